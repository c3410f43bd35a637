"""All that follows from the one list of languages."""

import runpy
from pathlib import Path

from falter_anchors.syntax.languages import LANGUAGES
from tests.polyglot import SAMPLES

SCRIPT = Path(__file__).parents[3] / "scripts/write-languages"


def test_the_extension_and_the_hook_know_every_language():
    for path, text in runpy.run_path(str(SCRIPT))["wanted"]().items():
        assert path.read_text("utf-8") == text, f"run {SCRIPT.name}"


def test_every_language_with_braces_has_a_sample():
    sampled = {each.language for each in SAMPLES.values()}
    assert sampled == {each for each in LANGUAGES if each.has_braces}
