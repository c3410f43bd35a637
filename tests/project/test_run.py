"""The cache, the baseline and failures, with the real model."""

import gc
import json
import shutil
from pathlib import Path

import pytest

from falter.cache import cache_folder
from falter.errors import Cancelled, FalterError
from falter.models.backend import Monitor
from falter.operations import check_paths
from falter.project import outline, result_cache
from falter.project.baseline import Baseline
from falter.project.cache import falter_digest
from falter.project.keys import reading_key
from falter.report.convert import report_checked
from falter.settings import Settings
from falter.verbs.check import check
from falter_anchors.syntax.python.language import PYTHON
from falter_anchors.trace import Trace
from tests.projects import function, project_with, write
from tests.scripted import WARY
from tests.servers import MODEL, model_folder

F, G = function("f", "missing"), function("g", "absent")


class Watching(Monitor):
    def __init__(self):
        self.read, self.warnings = [], []

    def advanced(self, message):
        self.read.append(message.partition(": ")[2].partition(" in ")[0])

    def warned(self, problem):
        self.warnings.append(problem)


class Ran:
    def __init__(
        self, engine, *paths, monitor=None, baseline=None, accepts=False, diff=None, **settings
    ):
        self.monitor = monitor = monitor or Watching()
        options = {"baseline": baseline or "none", "updates_baseline": accepts}
        run = check_paths(
            project_with(engine, monitor, options, model=MODEL, **settings), paths, diff
        )
        self.files = files = [*map(report_checked, run.files())]
        self.summary, self.read = run.summary, monitor.read
        self.functions = [each for file in files for each in file.functions]
        self.found = [(e.name, finding.line) for e in self.functions for finding in e.findings]


def test_only_what_changed_is_read_again_and_results_move_with_their_function(engine, monkeypatch):
    write({"a.py": F + G})
    first = Ran(engine)
    assert (first.read, first.found) == (["f", "g"], [("f", 2), ("g", 4)])
    with monkeypatch.context() as patch:
        patch.setattr(outline, "_outline", None)
        again = Ran(None)
    assert again.functions == first.functions and again.summary.cached == 2

    Path("a.py").unlink()
    write({"b.py": "\n" + G + "\n" + F.replace("missing", "missing  # falter: ignore")})
    moved = Ran(engine)
    assert (moved.read, moved.found) == (["f"], [("g", 3)])
    assert [each.line for each in moved.functions[0].lines] == [3]
    write({"b.py": G + "absent = 1\n"})
    assert Ran(engine).read == ["g"]


def test_the_key_holds_what_changes_a_result_and_nothing_else(monkeypatch):
    def key(**settings):
        chosen = Settings(**{"model": MODEL} | settings)
        return reading_key(result_cache.identify(project_with(None), chosen).settings, "f")

    for name in ("config.json", "tokenizer.json", "tokenizer_config.json"):
        write({f"model/{name}": (model_folder() / name).read_bytes()})
    write({"model/model.safetensors": b"one"})
    shutil.copy(WARY, "profile.json")
    keys = [key(), key(sensitivity="quiet"), key(evidence="agreement"), key(exact=True)]
    keys += [key(model="model"), key(profile="profile.json"), key(profile="generic")]
    assert key(threads=3, draft_model="none", check_on_save=True) == keys[0]
    assert key(evidence="trace", interpreter="python3") == keys[0]
    write({"model/model.safetensors": b"two", "profile.json": "{}"})
    keys += [key(model="model"), key(profile="profile.json")]
    monkeypatch.setenv("FALTER_DATA", "data")
    write({"data/profiles/own.json": "{}"})
    keys.append(key())
    monkeypatch.setattr(result_cache, "falter_digest", lambda: "newer")
    assert len({*keys, key()}) == len(keys) + 1


def test_another_version_of_a_parser_uses_no_old_result(engine, monkeypatch):
    write({"a.py": F})
    Ran(engine)
    with monkeypatch.context() as patch:
        patch.setitem(vars(PYTHON), "parser_version", "newer")
        falter_digest.cache_clear()
        read = Ran(engine).read
    falter_digest.cache_clear()
    assert read == ["f"] and Ran(None).read == []


def test_a_damaged_or_unwritable_cache_costs_only_time(engine, monkeypatch):
    write({"a.py": F, "file": ""})
    first = Ran(engine)
    for path in (cache_folder() / "checks").glob("*/*/*"):
        path.write_bytes(path.read_bytes().replace(b'"name":"f"', b'"name":"g"'))
    assert (again := Ran(engine)).read == ["f"] and again.found == first.found
    assert Ran(None).found == first.found
    monkeypatch.setenv("FALTER_CACHE", "file")
    assert (unkept := Ran(engine)).found == first.found
    assert "FALTER_CACHE" in unkept.monitor.warnings[0]


def test_an_interrupt_keeps_what_is_done_and_no_trace_is_held(engine):
    def traces():
        gc.collect()
        return [each for each in gc.get_objects() if type(each) is Trace]

    class Stopping(Watching):
        def advanced(self, message):
            if message.startswith("Checking 3 of 3"):
                assert len(traces()) == len(before)
                raise Cancelled

    write({"a.py": F + G + function("h")})
    before = traces()
    with pytest.raises(Cancelled):
        Ran(engine, monitor=Stopping())
    assert Ran(engine).read == ["h"]


def test_a_result_of_running_code_is_not_kept(engine):
    write({"a.py": 'def f(x):\n    """f(1) == 2"""\n    return x\n'})
    for _ in range(2):
        ran = Ran(engine, evidence="execution")
        assert ran.read == ["f"] and ran.summary.findings["error"] == 1


def test_one_failing_function_is_skipped_but_a_failing_model_ends_the_run(engine, monkeypatch):
    def failing(job, function):
        if function.name == "f":
            raise RecursionError("too deep")
        return check(job, function)

    write({"a.py": F + G, "bad.json": "{"})
    with monkeypatch.context() as patch:
        patch.setattr("falter.verbs.check.check", failing)
        ran = Ran(engine)
    assert ran.found == [("g", 4)] and "RecursionError" in ran.functions[0].skipped
    assert ran.summary.failures == 1
    assert Ran(engine).read == ["f"]
    with pytest.raises(FalterError, match="is damaged"):
        Ran(engine, profile="bad.json")


def test_a_baseline_hides_old_findings_wherever_they_move_and_shows_new_ones(engine):
    def rows():
        return [json.loads(line) for line in Path("known").read_text().splitlines()]

    write({"a.py": F, "b.py": G})
    Ran(engine, baseline="known", accepts=True)
    of_f = {"path": "a.py", "function": "f", "code": "undefined-name", "text": "return missing"}
    version, first, of_g = rows()
    assert (version, first) == ({"falter_baseline": 1}, of_f)
    noted = Path("known").read_text().replace('missing"', 'missing", "note": "injected"')
    Path("known").write_text(noted, newline="\r\n")

    Path("a.py").unlink()
    write({"sub/c.py": "\n" + F.replace("    ", "\t") + G})
    ran = Ran(engine, baseline="known")
    assert (ran.found, ran.summary.known) == ([("g", 5)], 2)

    Ran(engine, "sub/c.py:f", baseline="known", accepts=True)
    renamed = of_f | {"path": "sub/c.py", "note": "injected"}
    assert rows()[1:] == [of_g, renamed]
    write({"b.py": "", "sub/c.py": F.replace("    ", "\t")})
    Ran(engine, baseline="known", accepts=True)
    assert rows()[1:] == [renamed]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"falter_baseline": 2}\n', "Upgrade"),
        ('{"falter_baseline": 1}\n<<<<<<< HEAD\n', "merge conflict at line 2"),
        ('{"falter_baseline": 1}\n\n{"path": 1}\n', "Line 3"),
        ("export PATH\n", "Line 1"),
        (b"\xff\xfe{\0", "not UTF-8"),
    ],
)
def test_a_file_that_is_no_baseline_is_refused(text, words):
    write({"known": text})
    with pytest.raises(FalterError, match=words):
        Baseline(Path("known"))


def test_only_the_owner_can_read_the_cache_even_one_that_was_open(engine):
    old = cache_folder() / "checks/1/ab/old"
    write({"a.py": F, old: "code"})
    for each in (old, *old.parents[:3]):
        each.chmod(0o755)
    Ran(engine)
    everything = [cache_folder() / "checks", *(cache_folder() / "checks").rglob("*")]
    assert len(everything) > 5 and not any(each.stat().st_mode & 0o077 for each in everything)
