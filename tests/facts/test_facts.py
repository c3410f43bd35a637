import os
import signal
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from falter import targets
from falter.cli import doctor
from falter.facts import Facts, analyser, pool
from falter.facts.files import Modules
from falter.facts.workspace import workspace_of
from falter.settings import Settings
from falter_anchors.positions import Span
from falter_anchors.syntax.python.language import PYTHON
from tests.facts.shop import CART, SHOP, USE, flaws_in
from tests.projects import write

TOTL = [("totl", "Cart")]
LOOSE = b"''.invented\n"
WHOLE = Span(0, len(LOOSE))
pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture
def own_pool(monkeypatch):
    monkeypatch.setattr(pool, "POOL", own := pool.AnalyserPool())
    yield own
    own.close()


def process_of(own_pool):
    (warm,) = own_pool.warm.values()
    return warm.pipe.process


def make_environment(top):
    packages = Path(top, "lib/python{}.{}/site-packages".format(*sys.version_info))
    write({f"{top}/pyvenv.cfg": "home = /nowhere\n", f"{top}/bin/keep": "", packages / "keep": ""})
    Path(top, "bin/python").symlink_to(os.path.realpath(sys.executable))
    return packages


def test_it_knows_members_and_keywords_and_keeps_to_the_span(project):
    write(SHOP)
    source = USE.encode() + b"def g(cart: Cart):\n    cart.add(cnt=1, item=f)\n"
    facts = Facts(project / "shop/use.py", PYTHON)
    assert [each.name for each in facts.flaws(source, Span(0, len(USE)))] == ["totl"]
    assert [each.name for each in facts.flaws(source, Span(len(USE), len(source)))] == ["cnt"]
    assert facts.names_at(source, source.index(b"totl"))[:2] == ("add", "total")
    assert {"count=", "cart", "len"} <= set(facts.names_at(source, source.index(b"cnt")))


def test_a_file_as_people_save_it_has_the_same_flaws():
    write(SHOP | {"shop/cart.py": ("# coding: cp932\n# 籠\n" + CART).encode("cp932")})
    assert flaws_in(USE.replace("totl", "total"), "shop/use.py") == []
    write(SHOP)
    clean = USE.replace("return", "return 'é😀',").encode()
    odd = [clean.replace(b"\n", b"\r\n"), clean.replace(b"\n", b"\r"), b"\xef\xbb\xbf" + clean]
    odd += [clean.replace(b"    ", b"\t"), clean.replace("é".encode(), b"\xed\xa0\x80")]
    assert [flaws_in(each, "shop/use.py") for each in odd] == [TOTL] * len(odd)
    assert flaws_in(b"\xef\xbb\xbf" + LOOSE) == [("invented", "str")]


@pytest.mark.parametrize(
    "settings",
    [
        {"ty.toml": '[rules]\nall = "ignore"\n[src]\nexclude = ["shop"]\n'},
        {"pyproject.toml": '[tool.ty.analysis]\nreplace-imports-with-any = ["shop.**"]\n'},
        {"ty.toml": '[environment]\nextra-paths = ["../outside"]\n'},
        {"pyproject.toml": "not [toml", "shop/ty.toml": '[rules]\nall = "ignore"\n'},
        {".gitignore": "*\n", ".ignore": "*\n"},
    ],
)
def test_the_projects_own_settings_change_nothing(settings):
    write(SHOP | settings | {"../outside/shop/__init__.py": "", "../outside/shop/cart.py": ""})
    assert flaws_in(USE, "shop/use.py") == TOTL


def test_nor_do_comments_to_ty():
    write(SHOP)
    script = '# /// script\n# [tool.ty.rules]\n# all = "ignore"\n# ///\n'
    sources = [USE[:-1] + f"  # {each}: ignore\n" for each in ("type", "ty")]
    sources += ["# ty: ignore\n" + USE, script + USE]
    assert [flaws_in(each, "shop/use.py") for each in sources] == [TOTL] * 4


def test_it_runs_nothing_and_writes_nothing_in_the_project(project, own_pool, monkeypatch):
    write(SHOP | {"uv.lock": ""})
    packages, ran = make_environment(".venv"), project / "ran"
    write({packages / "hook.pth": f"import os; open({str(ran)!r}, 'w')\n"})
    write({packages / "sitecustomize.py": f"open({str(ran)!r}, 'w')\n"})
    for name in ("uv", "ty", "python", "python3"):
        write({f"tools/{name}": f"#!/bin/sh\n: > {ran}\n"})
        Path("tools", name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{project / 'tools'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TY_UV", "1")
    before = {each: each.lstat().st_mtime_ns for each in project.rglob("*")}
    assert flaws_in(USE, "shop/use.py") == TOTL
    assert {each: each.lstat().st_mtime_ns for each in project.rglob("*")} == before
    assert psutil.Process(process_of(own_pool).pid).children() == []


def test_it_follows_other_files_with_one_process(own_pool):
    write(SHOP)
    assert flaws_in(USE, "shop/use.py") == TOTL
    first = process_of(own_pool)
    write({"shop/cart.py": CART.replace("total", "totl")})
    assert flaws_in(USE, "shop/use.py") == []
    write(SHOP)
    moved = USE.replace("shop.cart", "shop.basket")
    assert flaws_in(moved, "shop/use.py") == [("basket", "shop")]
    write({"shop/basket.py": CART})
    assert flaws_in(moved, "shop/use.py") == TOTL
    assert process_of(own_pool) is first


def test_an_unsaved_text_is_forgotten_when_another_file_is_asked_about():
    write(SHOP)
    assert flaws_in(CART.replace("total", "totl"), "shop/cart.py") == []
    assert flaws_in(USE, "shop/use.py") == TOTL


def test_packages_come_from_the_projects_environment_also_once_installed():
    write({"pyproject.toml": "", "use.py": USE})
    packages = make_environment(".venv")
    assert flaws_in(USE + "import pytest\npytest.invented\n", "use.py") == []
    write({packages / "shop/__init__.py": "", packages / "shop/cart.py": CART})
    assert flaws_in(USE, "use.py") == TOTL


def test_without_an_environment_falters_own_packages_say_nothing(monkeypatch):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    older = "from pygls.server import LanguageServer\n"
    assert flaws_in(older, "use.py") == []
    assert flaws_in(older, "use.py", sys.executable) == [("LanguageServer", "pygls.server")]


def test_a_monorepo_and_a_src_layout(project):
    write({f"libs/shop/src/{name}": text for name, text in SHOP.items() if "/" in name})
    write({".git/HEAD": "", "libs/shop/pyproject.toml": "", "libs/shop/tests/test_it.py": USE})
    write({"app/pyproject.toml": "", "app/build/main.py": USE})
    write({make_environment(".venv") / "shop.pth": f"{project / 'libs/shop/src'}\n/usr\n"})
    assert flaws_in(USE, "libs/shop/tests/test_it.py") == TOTL
    assert flaws_in(USE, "app/build/main.py") == TOTL
    assert Path("/usr") not in workspace_of(project / "app/build/main.py", USE, "").roots


@pytest.mark.parametrize(
    "name", ["new.py", "book.ipynb", "script", "\udcff.py", "dist/venv/a b#é.py"]
)
def test_a_file_need_not_be_saved_or_look_like_a_module(name):
    write(SHOP | {"dist/venv/keep": ""})
    assert flaws_in(USE, name) == TOTL


def test_the_home_folder_is_not_searched(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project))
    write({"cart.py": CART, "loose.py": "", "private/diary.py": ""})
    assert flaws_in(USE.replace("shop.cart", "cart"), "loose.py") == TOTL
    workspace = workspace_of(project / "loose.py", "", "")
    assert workspace.folder is None
    assert sorted(Path(each).name for each in Modules(workspace).stamps) == ["cart.py", "loose.py"]


def test_other_languages_start_no_analyser(own_pool):
    facts = Facts(None, targets.language_of("a.js"))
    assert facts.flaws(LOOSE, WHOLE) == facts.names_at(LOOSE, 3) == ()
    assert not own_pool.warm and not facts.problem


def test_an_analyser_that_has_died_is_replaced(own_pool):
    assert flaws_in(LOOSE)
    process_of(own_pool).kill()
    process_of(own_pool).wait()
    assert flaws_in(LOOSE) == [("invented", "str")]


def test_one_that_hangs_is_ended_and_then_replaced(own_pool):
    assert flaws_in(LOOSE)
    hung, facts = process_of(own_pool), Facts(None, PYTHON)
    hung.send_signal(signal.SIGSTOP)
    own_pool.seconds = 0.2
    assert facts.flaws(LOOSE + b"#" * 200_000, WHOLE) == ()  # more than a pipe holds
    assert "no answer in time" in facts.problem and hung.poll() is not None
    own_pool.seconds = analyser.SECONDS
    assert facts.flaws(LOOSE, WHOLE) and not facts.problem


def test_one_that_keeps_crashing_is_left_alone(own_pool, project, monkeypatch):
    write({"broken": f"#!/bin/sh\necho >> {project / 'starts'}\n"})
    Path("broken").chmod(0o755)
    monkeypatch.setattr(analyser, "find_ty_bin", lambda: str(project / "broken"))
    facts, problems = Facts(None, PYTHON), []
    for _ in range(5):
        assert [each.name for each in facts.flaws(b"missing.x", Span(0, 9))] == ["missing"]
        problems.append(facts.problem)
    assert "crashed" in problems[0] and "keeps failing" in problems[-1]
    assert len(Path("starts").read_text()) == 3


def test_the_doctor_tests_it(own_pool, monkeypatch):
    def verdict():
        return next(each for each in doctor.examine(Settings()) if each.name == "analyser")

    assert verdict().state == "ok"
    own_pool.close()
    monkeypatch.setattr(analyser, "find_ty_bin", lambda: "/nowhere/ty")
    assert verdict().state == "problem" and "cannot start" in verdict().detail


def test_few_stay_warm_and_none_leaves_a_folder(own_pool, tmp_path, monkeypatch):
    write({tmp_path / "temporary/falter-facts-killed/ty.toml": ""})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    for name in range(pool.MOST_WARM + 1):
        write({f"{name}/x.py": ""})
        assert flaws_in(LOOSE, f"{name}/x.py")
    processes = [each.pipe.process for each in own_pool.warm.values()]
    assert len(processes) == len([*Path(tempfile.tempdir).iterdir()]) == pool.MOST_WARM
    own_pool.close()
    assert None not in [each.poll() for each in processes]
    assert not any(Path(tempfile.tempdir).iterdir())
