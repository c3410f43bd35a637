import os
import subprocess
import venv
from importlib.metadata import distribution

import pytest

from tests.sandbox.suite.shop import Shop

_PYTEST = ("pytest", "pluggy", "iniconfig", "packaging", "pygments")


def make_environment(folder, packages=()):
    """A project's own environment, without the many plugins in Falter's."""
    venv.create(folder, symlinks=True)
    (target,) = folder.glob("lib/*/site-packages")
    for name in packages:
        found = distribution(name)
        for top in {each.parts[0] for each in found.files} - {"..", "__pycache__"}:
            subprocess.run(["cp", "-a", found.locate_file(top), target], check=True)
    return str(folder)


@pytest.fixture(scope="session")
def with_pytest(tmp_path_factory):
    # FALTER_TEST_PYTEST names an environment with pytest, to try the guest on another Python.
    named = os.environ.get("FALTER_TEST_PYTEST")
    return named or make_environment(tmp_path_factory.mktemp("with-pytest"), _PYTEST)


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
