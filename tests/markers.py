"""Sorts the tests into `model`, `slow` and `quick`, so that `pytest -m quick` takes a minute.

A test is quick unless its fixtures, its file or a mark of its own say otherwise.
"""

import os
from pathlib import Path

import pytest

from falter.models.local import load

HERE = Path(__file__).parent
FIXTURES = {
    "model": {"engine", "exact_engine", "gguf_file", "lasting_editor"},
    "slow": {"opened"},
}
# Files and folders in which tests get the model, or take their time, in some other way.
PLACES = {
    "model": [
        *("cli/test_commands.py", "cli/test_install.py", "cli/test_report.py"),
        *("lsp/test_evidence.py", "lsp/test_neovim.py", "lsp/test_protocol.py"),
        *("lsp/test_transport.py", "project/test_run.py", "verbs/test_files.py"),
        *("studies/test_commands.py", "studies/test_strategies.py", "studies/test_studies.py"),
        *("models", "verbs/inspect/test_jobs.py"),
    ],
    "slow": [
        *("calibration/test_ray.py", "cli/test_stopping.py", "cli/test_without_engine.py"),
        *("mcp", "sandbox", "studies", "evidence/test_testing.py", "verbs/repair/test_healing.py"),
    ],
}


def pytest_configure(config):
    config.addinivalue_line("markers", "model: needs a real model")
    config.addinivalue_line("markers", "slow: compiles, starts a browser or a server, or waits")
    config.addinivalue_line("markers", "quick: neither; given to every other test")
    for place in (*PLACES["model"], *PLACES["slow"]):
        if not (HERE / place).exists():
            raise pytest.UsageError(f"tests/markers.py names {place}, which does not exist.")


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in items:
        for name, fixtures in FIXTURES.items():
            is_listed = any(item.path.is_relative_to(HERE / each) for each in PLACES[name])
            if is_listed or fixtures.intersection(item.fixturenames):
                item.add_marker(name)
        if not any(map(item.get_closest_marker, FIXTURES)):
            item.add_marker("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Keeps real models from a quick test, and from the processes that it starts."""
    if not item.get_closest_marker("quick"):
        return (yield)

    def locate(name, *arguments, real=load.locate):
        if name.startswith("HuggingFaceTB/"):
            pytest.fail(f"This test loads {name}. Mark it with `pytest.mark.model`.")
        return real(name, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(load, "locate", locate)
        patch.setenv("HF_HUB_CACHE", f"{os.devnull}/a-quick-test-has-no-model")
        patch.setenv("HF_HUB_OFFLINE", "1")
        return (yield)
