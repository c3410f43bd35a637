"""A tiny project, and the tasks that are drawn from it."""

import shutil
import venv
from pathlib import Path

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
def python(tmp_path_factory):
    """An environment with pytest alone. The plugins in ours would slow every run."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    ours, packages = Path(pytest.__file__).parents[1], next(folder.glob("lib/*/site-packages"))
    for name in ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments"):
        shutil.copytree(ours / name, packages / name)
    shutil.copy(ours / "py.py", packages)
    return str(folder / "bin/python")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return write(tmp_path_factory.mktemp("home") / "shop", FILES)


@pytest.fixture(scope="module")
def tasks(shop, python, own_cache):
    return {each.name: each for each in tasks_in(shop, python, 10)}
