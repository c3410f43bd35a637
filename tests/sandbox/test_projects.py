import subprocess
import sys
import venv

import pytest

from falter.sandbox.box import Sandbox
from falter_anchors.behaviour import CouldNotRun
from tests.sandbox.running import one, run, write


@pytest.fixture(autouse=True)
def no_active_environment(monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)


def test_a_package_in_a_src_layout(tmp_path):
    source = """
        from . import rates
        from shop.tax import tax
        OTHER = 100
        def f(): return rates.RATE + tax()
        def g(): pass
        raise SystemExit
    """
    files = {
        "pyproject.toml": "",
        "src/shop/__init__.py": "from .prices import f, g",
        "src/shop/prices.py": "stale = on disk",
        "src/shop/rates.py": "RATE = 1",
        "src/shop/tax.py": "from shop.prices import OTHER\ndef tax(): return OTHER",
    }
    write(tmp_path, files)
    with Sandbox(tmp_path / "src/shop/prices.py") as box:
        assert one(box, source).text == "101"
        write(tmp_path, {"src/shop/rates.py": "RATE = 20"})
        assert one(box, source).text == "120"
    with Sandbox(tmp_path / "tests/check.py") as box:
        write(tmp_path, {"src/shop/__init__.py": ""})
        assert one(box, "from shop.rates import RATE\ndef f(): return RATE").text == "20"


@pytest.mark.parametrize(
    ("package", "source"),
    [
        ("functools", "import functools\ndef f(): return functools.wraps and __name__"),
        ("tools", "from acme.tools import other\ndef f(): return other.tools.__name__"),
    ],
)
def test_a_package_in_a_namespace_keeps_its_whole_name(tmp_path, package, source):
    write(tmp_path, {"pyproject.toml": "", f"src/acme/{package}/__init__.py": "stale = on disk"})
    write(tmp_path, {f"src/acme/{package}/other.py": "from acme import tools"})
    with Sandbox(tmp_path / f"src/acme/{package}/__init__.py") as box:
        assert one(box, source).text == f"'acme.{package}'"


@pytest.mark.parametrize("is_home", [False, True])
def test_only_imported_source_is_readable(tmp_path, monkeypatch, is_home):
    if is_home:
        monkeypatch.setenv("HOME", str(tmp_path))
    hidden = [".env", ".git/config", "other.py", "notes/a.py", "lib/.env", "lib/key.pem"]
    write(tmp_path, dict.fromkeys([*hidden, "lib/__init__.py"], "X = 1"))
    (tmp_path / ".git/config").write_text("")
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "lib/link.py").symlink_to(tmp_path / ".env")
    with Sandbox(tmp_path / "main.py") as box:
        assert one(box, "import lib\ndef f(): return lib.X").text == "1"
        source = "import lib\ndef f(name): return open(lib.__path__[0] + '/../' + name).read()"
        calls = [f"f({name!r})" for name in ["lib/__init__.py", "lib/link.py", *hidden]]
        seen, *unseen = run(box, source, *calls)
        assert (seen.kind, {each.kind for each in unseen}) == ("value", {"blocked"})
        assert box.passes(f"import os\nassert not os.path.exists({str(tmp_path)!r})")


@pytest.mark.parametrize("symlinks", [True, False])
def test_the_projects_own_packages_are_used(tmp_path, symlinks):
    venv.create(tmp_path / ".venv", symlinks=symlinks)
    write(next(tmp_path.glob(".venv/lib/*/site-packages")), {"theirs.py": "X = 7"})
    with Sandbox(tmp_path / "main.py") as box:
        assert one(box, "import theirs\ndef f(): return theirs.X").text == "7"
        assert not box.passes("import pytest")


def test_the_projects_packages_run_only_under_the_process_cap(tmp_path):
    venv.create(tmp_path / ".venv", symlinks=True)
    cap = "import resource; CAP = resource.getrlimit(resource.RLIMIT_NPROC)"
    files = {"early.pth": "import early", "early.py": cap, "late.py": cap}
    write(next(tmp_path.glob(".venv/lib/*/site-packages")), files)
    source = "import sys, late\ndef f(): return sys.modules['early'].CAP + late.CAP"
    with Sandbox(tmp_path / "main.py") as box:
        assert [one(box, source).text for _ in range(2)] == ["(0, 0, 0, 0)"] * 2


@pytest.mark.parametrize("rest", [{}, {".venv/lib/python3.11/os.py": ""}])
def test_a_fake_interpreter_never_runs_outside(tmp_path, rest):
    mark = tmp_path / "mark"
    write(tmp_path, {".venv/bin/python": f"#!/bin/sh\necho > {mark}", **rest})
    (tmp_path / ".venv/bin/python").chmod(0o755)
    with Sandbox(tmp_path / "main.py") as box:
        assert isinstance(run(box, "def f(): pass", "f()"), CouldNotRun)
    assert not mark.exists()


def test_a_link_in_the_environment_opens_no_other_folder(tmp_path):
    write(tmp_path, {"private/key.py": "", "project/.venv/lib/python3.11/x": ""})
    write(tmp_path, {"project/.venv/pyvenv.cfg": "home = /", "project/.venv/bin/x": ""})
    (tmp_path / "project/.venv/bin/python").symlink_to(sys.executable)
    (tmp_path / "project/.venv/lib/python3.11/site-packages").symlink_to(tmp_path / "private")
    with Sandbox(tmp_path / "project/main.py") as box:
        assert box.passes(f"import os\nassert not os.path.exists({str(tmp_path / 'private')!r})")


def test_a_missing_interpreter_is_named(tmp_path):
    with Sandbox(interpreter=str(tmp_path / "python")) as box:
        assert str(tmp_path / "python") in run(box, "def f(): pass", "f()").reason
