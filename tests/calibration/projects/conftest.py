"""A tiny project, and the tasks that are drawn from it."""

import pytest

from falter.calibration.projects import tasks_in
from tests.calibration.projects.shop import FILES, write


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FALTER_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("FALTER_WORKSPACES", raising=False)
        yield


@pytest.fixture(scope="session")
def python(with_pytest):
    return f"{with_pytest}/bin/python"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return write(tmp_path_factory.mktemp("home") / "shop", FILES)


@pytest.fixture(scope="module")
def tasks(shop, python, own_cache):
    return {each.name: each for each in tasks_in(shop, python, 10)}
