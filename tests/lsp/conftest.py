"""One server for the tests that need no start of their own, since loading the model is slow."""

import json
from itertools import count

import pytest
import pytest_asyncio

from tests.lsp.editor import start_editor
from tests.projects import empty_cache

_numbers = count()
_THRESHOLD = {"risk": 0.1, "precision": None, "recall": 0.0, "false_alarms": 0.0}
_TIER = {
    "function": {"bias": 0.0, "terms": {}},
    "line": {"bias": 0.0, "terms": {"odd_token": {"weight": 20.0, "usual": 0.0}}},
    "thresholds": dict.fromkeys(("quiet", "balanced", "thorough"), _THRESHOLD),
}
READING = {
    "version": 1,
    "subject": {
        **{"model": "any model", "weights": "", "quantisation": "any", "prompt": "any"},
        "activity": "reading",
    },
    "fitted_on": "nothing: it warns of every function's oddest line",
    "tiers": dict.fromkeys(("trace", "agreement", "execution"), _TIER),
}


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def lasting_editor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (profile := folder / "reading.json").write_text(json.dumps(READING))
    options = {"evidence": None, "profile": str(profile), "maxTokens": 30, "repairTokens": 40}
    cache = empty_cache(tmp_path_factory.mktemp("cache"))
    async with start_editor(folder, cache=cache, **options) as editor:
        yield editor


@pytest_asyncio.fixture(loop_scope="session")
async def editor(lasting_editor):
    lasting_editor.configure()
    return await lasting_editor.start_afresh()


@pytest.fixture
def uri():
    return f"untitled:Untitled-{next(_numbers)}"
