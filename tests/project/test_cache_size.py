"""The cache removes what is old, and nothing that is in use."""

import os
import subprocess
import sys
import time

from falter.cache import cache_folder, claim, trim_folders
from falter.models.backend import Monitor
from falter.models.local.load import _trim_cache, load_engine
from falter.project import cache
from falter.project.cache import DiskCache
from falter.settings import Settings
from tests.projects import write
from tests.servers import MODEL

SIZE = 8192
DIGEST = "0123456789abcdef"
OLD_WEIGHTS, OLD_KERNELS = f"v0-8-128-{DIGEST}", f"AVX2-{DIGEST}"


def age(path, days):
    for each in (*path.rglob("*"), path):
        os.utime(each, (time.time() - days * 24 * 3600,) * 2)


def folders(parent, **days):
    for name, idle in days.items():
        write({parent / name / "blocks.npy": b"0" * SIZE})
        age(parent / name, idle)


def trimmed(parent, room):
    trim_folders(parent, "[a-z_]+", room * SIZE, lambda each: not each.name.startswith("old"))
    return {each.name for each in parent.glob("[a-z]*")}


def test_outdated_unused_and_then_the_oldest_folders_go_but_none_of_today(tmp_path):
    parent = tmp_path / "weights"
    folders(parent, today=0.5, recent=3, older=10, old_in_use=2, kept=80, unused=100)
    claim(parent / "today")
    assert trimmed(parent, 10) == {"today", "recent", "old_in_use", "kept"}
    assert trimmed(parent, 2) == {"today", "old_in_use"}
    folders(parent, other=0.5)
    assert trimmed(parent, 0) == {"today", "other"}


def test_a_claimed_folder_stays_until_its_process_ends(tmp_path):
    parent = tmp_path / "weights"
    folders(parent, own=0, theirs=0)
    claim(parent / "own")
    code = "import sys, pathlib, falter.cache as c; c.claim(pathlib.Path(sys.argv[1]))"
    command = [sys.executable, "-c", code + "; print(flush=True); input()", parent / "theirs"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        folders(parent, own=100, theirs=100)
        assert trimmed(parent, 0) == {"own", "theirs"}
        other.kill()
    folders(parent, own=100, theirs=100)
    assert trimmed(parent, 0) == {"own"}


def test_loading_a_model_trims_weights_and_kernels_and_leaves_the_studies(engine):
    for name in ("weights", "kernels"):  # a cache of its own, which shares only what is packed
        shared = (cache_folder() / name).resolve()
        (cache_folder() / name).unlink()
        (cache_folder() / name).mkdir()
        for each in shared.glob("[!.]*"):
            (cache_folder() / name / each.name).symlink_to(each)
    for name in ("weights", "kernels", "studies", "data"):
        folders(cache_folder() / name, **{OLD_KERNELS if name == "kernels" else OLD_WEIGHTS: 8})
    load_engine(Settings(model=MODEL, device="cpu", threads=1), Monitor()).close()
    left = cache_folder().glob(f"*/*-{DIGEST}")
    assert {each.parent.name for each in left} == {"studies", "data"}


def test_a_shared_folder_loses_only_what_falter_put_there(tmp_path, monkeypatch):
    monkeypatch.setenv("FALTER_CACHE", str(shared := tmp_path / "shared"))
    theirs = {"llama": 400, "v1-finetuned": 400, f"run-{DIGEST}": 400}
    for name, own in {"weights": OLD_WEIGHTS, "kernels": OLD_KERNELS}.items():
        folders(shared / name, **theirs, **{own: 400})
    _trim_cache()
    for name in ("weights", "kernels"):
        assert {each.name for each in (shared / name).glob("[!.]*")} == {*theirs}


def test_results_beyond_the_limit_go_least_recently_used_first(monkeypatch):
    monkeypatch.setattr(cache, "RESULTS_LIMIT", 3 * 4096)
    first = DiskCache(print)
    keys = a, b, c, d, e = [letter * 32 for letter in "abcde"]
    for days, key in enumerate((a, b, c, d), 2):
        first.put(key, key)
        age(cache_folder() / "checks" / "1" / key[:2], days)
    later = DiskCache(print)
    assert later.get(d, str) == d
    later.trim()
    assert c in later  # a run that adds nothing does not look
    later.put(e, e)
    later.trim()
    assert [each for each in keys if each in later] == [a, d, e]


def test_trimming_results_removes_no_other_file():
    top, records = cache_folder() / "checks", DiskCache(print)
    theirs = [top / "2019/01/scan.pdf", top / "1/aa/notes.txt", top / "1/bb" / ("b" * 30) / "kept"]
    write(dict.fromkeys(theirs, b"theirs"))
    records.put(key := "a" * 32, "old")
    age(top, 400)
    records.trim()
    assert key not in records and all(each.exists() for each in theirs)
