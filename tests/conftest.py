import os

import pytest
from hypothesis import settings

from falter.models.backend import Monitor
from falter.models.local.load import load_engine
from falter.settings import Settings
from tests.projects import make_environment

pytest_plugins = ["tests.markers", "tests.servers"]
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_stored_profiles_or_consent(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FALTER_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def engine():
    """The real 135M model, on the default CPU path."""
    return load_engine(Settings(model=MODEL, device="cpu"), Monitor())


@pytest.fixture(scope="session")
def exact_engine():
    return load_engine(Settings(model=MODEL, device="cpu", exact=True), Monitor())


@pytest.fixture(scope="session")
def with_pytest(tmp_path_factory):
    # FALTER_TEST_PYTEST names an environment with pytest, to try the guest on another Python.
    packages = ("pytest", "pluggy", "iniconfig", "packaging", "pygments")
    named = os.environ.get("FALTER_TEST_PYTEST")
    return named or make_environment(tmp_path_factory.mktemp("with-pytest"), packages)


@pytest.fixture
def active_environment(with_pytest, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", with_pytest)
