import pytest
from hypothesis import settings

from falter.models.backend import Monitor
from falter.models.local.load import load_engine
from falter.settings import Settings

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
