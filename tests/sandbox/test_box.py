import subprocess
import sys
import tempfile
import time

import pytest

from falter.errors import Cancelled, FalterError
from falter.sandbox import box as module
from falter.sandbox.box import Sandbox, why_unavailable
from falter.sandbox.fork_server import Lost, Silent
from falter.sandbox.isolation import isolation_name
from falter.sandbox.replies import outcome_of
from falter_anchors.behaviour import Call, Outcome
from tests.sandbox.running import body, run


def test_isolation_is_available_here():
    assert why_unavailable() is None
    assert isolation_name().startswith(("bubblewrap ", "Seatbelt"))


def test_without_isolation_nothing_runs(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(module, "why_unavailable", why_unavailable.__wrapped__)
    assert "Install" in run(Sandbox(), "def f(): pass", "f()").reason
    with pytest.raises(FalterError, match="bubblewrap"):
        Sandbox().passes("")


def test_a_tool_that_refuses_is_quoted(tmp_path, monkeypatch):
    isolation_name()
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'no namespaces' >&2")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "no namespaces" in why_unavailable.__wrapped__()


@pytest.mark.parametrize(
    "program",
    ["assert False", "exit(0)", "import os; os._exit(0)", "while True: pass", "input()", "("],
)
def test_only_a_program_that_reaches_its_end_passes(box, program):
    assert not box.passes(program, seconds=0.1)


def test_a_large_program_with_numpy_passes():
    with Sandbox() as box:
        assert box.passes(f"import numpy\nassert numpy.size([{'1' * 10**6!r}]) == 1")


@pytest.mark.parametrize("fault", [Lost, Silent])
def test_a_program_gets_a_second_try_on_a_fresh_server(box, monkeypatch, fault):
    assert box.passes("")
    ask, tries = box._ask, []

    def fail_once(request, seconds, checkpoint):
        tries.append((seconds, box._server))
        if len(tries) == 1:
            raise fault
        return ask(request, seconds, checkpoint)

    monkeypatch.setattr(box, "_ask", fail_once)
    assert box.passes("")
    assert tries[1][0] > tries[0][0]
    assert tries[1][1] is None


@pytest.mark.skipif(sys.platform != "linux", reason="needs the CPU clock of another process")
def test_a_program_that_blocks_is_ended_without_a_second_try(box, monkeypatch):
    assert box.passes("")
    server = box._server
    monkeypatch.setattr(module, "_CALL_SECONDS", 0.5)
    assert not box.passes("import time\ntime.sleep(1000)", seconds=2)
    assert box.passes("import time\nwhile time.process_time() < 0.7: pass", seconds=2)
    assert box._server is server


def test_the_folder_of_a_dead_process_is_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "falter-other/sources").mkdir(parents=True)
    dying = "import os, falter.sandbox.box as b\ns = b.Sandbox()\ns.passes('')\nos._exit(0)"
    with Sandbox() as living, Sandbox() as later:
        assert living.passes("")
        before = set(tmp_path.iterdir())
        subprocess.run([sys.executable, "-c", dying], check=True, timeout=60)
        (stale,) = set(tmp_path.iterdir()) - before
        assert later.passes("")
        assert not stale.exists()
        assert before < set(tmp_path.iterdir())
    assert [each.name for each in tmp_path.iterdir()] == ["falter-other"]


def test_a_warm_call_takes_under_50_ms(box):
    def seconds():
        start = time.perf_counter()
        body(box, "return 1")
        return time.perf_counter() - start

    assert any(seconds() < 0.05 for _ in range(20))


def test_it_recovers_from_a_dead_server_and_from_cancelling(box):
    def cancel():
        raise Cancelled

    body(box, "return 1")
    box._server._process.kill()
    box._server._process.wait()
    assert body(box, "return 1").text == "1"
    with pytest.raises(Cancelled):
        box.run(b"def f(): return 2", 0, [Call("f()")], cancel)
    assert body(box, "return 3").text == "3"


def test_no_calls_is_a_check_that_it_loads(box):
    assert run(box, "def f(): pass") == []


def test_replies_are_bounded_and_typed():
    forged = {"kind": "value", "text": "\x1b", "key": "k" * 9999, "line": 9, "visited": [1, [], -1]}
    assert outcome_of(forged, 3) == Outcome("value", r"\x1b", "k" * 500, visited=frozenset({1}))
    assert outcome_of({"kind": []}, 3).kind == "blocked"
