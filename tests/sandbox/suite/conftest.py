import pytest

from tests.projects import make_environment
from tests.sandbox.suite.shop import Shop


@pytest.fixture
def bare(tmp_path):
    return make_environment(tmp_path / "bare")


@pytest.fixture(scope="session")
def warm_shop(tmp_path_factory, with_pytest):
    shop = Shop(tmp_path_factory.mktemp("shop"), with_pytest)
    with shop.suite:
        yield shop


@pytest.fixture
def shop(warm_shop, tmp_path, monkeypatch):
    """One project, emptied for each test, so that its server starts only once."""
    monkeypatch.setenv("FALTER_CACHE", str(tmp_path / "cache"))
    warm_shop.empty()
    return warm_shop
