"""What a baseline hides, and what an update keeps."""

import json
import os
import shutil
from pathlib import Path

import pytest

from falter import Falter, Settings
from falter.errors import Cancelled, FalterError
from falter.models.connect import BackendHolder
from falter.project.baseline import Baseline
from falter.result import skipped
from tests.project.test_run import Ran, Watching
from tests.projects import commit, function, git, write
from tests.servers import MODEL

NAME = ".falter-baseline"
SHOP = '''def total(prices):
    """Return the sum of the prices."""
    return sum(prices) + shipping
'''
MENDED = SHOP.replace(" + shipping", "")
RELEASED = Path(__file__).parents[1] / "released" / "ba775e3" / "falter-baseline"


@pytest.fixture(autouse=True)
def released(in_project):
    shutil.copy(RELEASED, NAME)
    commit({"shop.py": SHOP, "other.py": "x = 1\n"})


def noted():
    rows = map(json.loads, Path(NAME).read_text().splitlines())
    return [each["path"] for each in rows if each.get("note") == "set by the host"]


def update(engine, *paths, **options):
    return Ran(engine, *paths, baseline=NAME, accepts=True, **options)


def test_a_released_baseline_opens_whole_and_applies_in_the_api_too(engine, monkeypatch):
    update(engine, sensitivity="quiet")
    assert Path(NAME).read_bytes() == RELEASED.read_bytes()
    monkeypatch.setattr(BackendHolder, "get", lambda *unused: engine)
    falter = Falter(Settings(model=MODEL, sensitivity="quiet"))
    reports = (falter.check("shop.py", baseline=each) for each in (None, NAME, "none"))
    assert [len(each.files[0].functions[0].findings) for each in reports] == [0, 0, 1]


def test_accepted_findings_hide_no_new_one_whether_or_not_the_result_is_cached(engine):
    old = "def f():\n" + "".join(f"    old{n}()\n" for n in range(5))
    write({"a.py": old})
    assert len(update(engine, "a.py").found) >= 5
    assert Ran(None, "a.py", baseline=NAME).found == []
    write({"a.py": old + "    typo()\n"})
    assert Ran(engine, "a.py").found == [("f", 2), ("f", 3), ("f", 4)]
    assert Ran(None, "a.py", baseline=NAME).found == [("f", 7)]


@pytest.mark.parametrize(
    ("files", "paths", "diff"),
    [
        ({"shop.py": SHOP.replace(":\n", "\n")}, [], None),
        ({"shop.py": "<<<<<<< HEAD\n" + MENDED}, [], None),
        ({"shop.py": MENDED.encode("utf-16")}, [], None),
        ({"shop.py": "# @generated\n" + MENDED}, [], None),
        ({"shop.py": MENDED + function("g")}, ["shop.py:g"], None),
        ({"shop.py": function("g")}, ["shop.py:g"], None),
        ({"shop.py": None, "sub/moved.py": SHOP}, ["other.py"], None),
        ({"shop.py": None, "moved.py": SHOP.replace(":\n", "\n")}, [], None),
        ({"shop.py": None, "moved.py": SHOP.encode("utf-16")}, [], None),
        ({"shop.py": None}, [], "HEAD"),
    ],
)
def test_an_update_keeps_what_it_did_not_read(engine, files, paths, diff):
    Path("shop.py").unlink()
    write({name: content for name, content in files.items() if content})
    update(engine, *paths, diff=diff)
    assert noted() == ["shop.py"]


def test_an_update_keeps_what_a_failure_an_interrupt_or_a_sparse_checkout_hid(engine, monkeypatch):
    class Stopping(Watching):
        def advanced(self, message):
            raise Cancelled

    def failing(job, function):
        if function.name == "total":
            raise MemoryError
        yield skipped(function.name, function.span, "Not read.")

    write({"shop.py": MENDED})
    with pytest.raises(Cancelled):
        update(engine, monitor=Stopping())
    monkeypatch.setattr("falter.verbs.check.check", failing)
    assert update(engine).summary.failures == 1
    git("update-index", "--skip-worktree", "shop.py")
    Path("shop.py").unlink()
    update(engine)
    assert noted() == ["shop.py"]


def test_a_note_follows_a_rename_outside_the_diff_and_goes_with_its_line_or_file(engine):
    git("mv", "shop.py", "store.py")
    assert update(None, diff="HEAD").read == [] and noted() == ["store.py"]
    kept = Path(NAME).read_bytes()
    write({"store.py": MENDED})
    update(engine)
    assert noted() == []
    write({NAME: kept})
    Path("store.py").unlink()
    update(engine)
    assert noted() == []


def test_a_note_that_is_written_during_an_update_is_not_lost():
    baseline = Baseline(Path(NAME))
    Path(NAME).write_bytes(edited := RELEASED.read_bytes().replace(b"the host", b"the shop"))
    with pytest.raises(FalterError, match="was changed"):
        baseline.save()
    assert Path(NAME).read_bytes() == edited


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="gives a file away")
def test_an_update_in_a_container_leaves_the_baseline_to_its_owner():
    os.chown(NAME, 1234, 5678)
    Baseline(Path(NAME)).save()
    assert (Path(NAME).stat().st_uid, Path(NAME).stat().st_gid) == (1234, 5678)
