import json
import re
from pathlib import Path

import pytest
from pydantic.alias_generators import to_camel

from falter import __version__
from falter.settings import Settings, resolve_settings

ROOT = Path(__file__).parents[1]


def resolve(tmp_path, project, **chosen):
    (tmp_path / "pyproject.toml").write_text(f"[tool.falter]\n{project}\n")
    problems = []
    return resolve_settings(tmp_path / "src" / "deep", chosen, problems.append), problems


def test_choices_come_before_the_project_and_that_before_defaults(tmp_path):
    settings, problems = resolve(tmp_path, "max-tokens = 7\nseed = 3", maxTokens=9, mode=None)
    assert (settings, problems) == (Settings(max_tokens=9, seed=3), [])


@pytest.mark.parametrize(
    "line",
    [
        'url = "http://x"',
        'backend = "ollama"',
        'evidence = "execution"',
        'interpreter = "bin/python"',
        'model = "a/b"',
        'model = "auto"',
        'model = "~nobody-here/x"',
        "inline_completion = true",
        'draft_model = "a/b"',
    ],
)
def test_a_cloned_project_cannot_reach_out(tmp_path, line):
    settings, (problem,) = resolve(tmp_path, line)
    assert settings == Settings() and "may not set" in problem


@pytest.mark.parametrize(
    "line", ["seed = -1", "idle_seconds = inf", "sede = 1", "seed = ", "mode = []"]
)
def test_a_bad_value_is_named_and_left_out(tmp_path, line):
    settings, (problem,) = resolve(tmp_path, line)
    assert settings == Settings() and "pyproject.toml" in problem


def test_the_extension_and_the_docs_have_every_setting_with_its_default():
    manifest = json.loads((ROOT / "client-vscode" / "package.json").read_text())
    sections = manifest["contributes"]["configuration"]
    sections = sections if isinstance(sections, list) else [sections]
    declared = {name: spec for each in sections for name, spec in each["properties"].items()}
    documented = dict(
        re.findall(
            r"^\| `(\w+)` \| `(.*?)` \|",
            (ROOT / "docs/reference/settings.md").read_text(),
            re.MULTILINE,
        )
    )
    for name, default in Settings().model_dump().items():
        assert declared[f"falter.{to_camel(name)}"]["default"] == default
        assert json.loads(documented[name]) == default
    assert manifest["version"] == __version__


def test_a_projects_paths_count_from_its_own_folder(tmp_path):
    (tmp_path / "weights").mkdir()
    assert resolve(tmp_path, 'model = "weights"')[0].model == str(tmp_path / "weights")
    assert resolve_settings(tmp_path / ".." / "other", {}, print) == Settings()
