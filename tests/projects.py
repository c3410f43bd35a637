"""Small projects on disk, for checks."""

import json
import os
import subprocess
import venv
from importlib.metadata import distribution
from pathlib import Path
from types import SimpleNamespace

import pytest

from falter.cache import cache_folder
from falter.models.backend import Monitor
from falter.project.project import Project
from falter.settings import Settings

_GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def project_with(backend, /, monitor=None, options=None, **settings):
    """A project whose model is open already. With None, no model may be used."""
    backends = SimpleNamespace(get=lambda *unused: backend)
    return Project(Settings(**settings), monitor or Monitor(), backends, **options or {})


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def function(name, result="x"):
    return f"def {name}(x):\n    return {result}\n"


def git(*words):
    command = ["git", "-c", "user.name=T", "-c", "user.email=t@example.org", *words]
    done = subprocess.run(command, env=os.environ | _GIT, check=True, capture_output=True)
    return os.fsdecode(done.stdout)


def commit(files):
    write(files)
    if not Path(".git").exists():
        git("init", "-b", "main")
    git("add", "-A")
    git("commit", "-m", "Change")


def empty_cache(folder):
    """A cache with no results, but with the packed weights and the kernels."""
    for name in ("weights", "kernels"):
        (cache_folder() / name).mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(cache_folder() / name)
    return folder


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working folder, and an empty cache."""
    for folder in ("project", "cache"):
        (tmp_path / folder).mkdir()
    monkeypatch.setenv("FALTER_CACHE", str(empty_cache(tmp_path / "cache")))
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def notebook(*cells, language="python"):
    """As Jupyter saves it. A cell that starts with "## " is Markdown."""
    saved = [
        {
            "cell_type": "markdown" if each.startswith("## ") else "code",
            "metadata": {},
            "outputs": [{"text": ['"source": [\n']}],
            "source": each.splitlines(keepends=True),
        }
        for each in cells
    ]
    metadata = {"kernelspec": {"language": language}}
    return json.dumps({"cells": saved, "metadata": metadata, "nbformat": 4}, indent=1)


def make_environment(folder, packages=()):
    """A project's own environment, without the many plugins in Falter's."""
    venv.create(folder, symlinks=True)
    (target,) = folder.glob("lib/*/site-packages")
    for name in packages:
        found = distribution(name)
        for top in {each.parts[0] for each in found.files} - {"..", "__pycache__"}:
            subprocess.run(["cp", "-a", found.locate_file(top), target], check=True)
    return str(folder)
