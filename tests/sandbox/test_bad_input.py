import os
import socket

import pytest

from falter.sandbox.box import Sandbox
from falter_anchors.behaviour import CouldNotRun
from tests.sandbox.running import body, one, run


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("while True: pass", "steps"),
        ("while True:\n    try:\n        while True: pass\n    except: pass", "steps"),
        ("import time\nwhile True: time.sleep(1)", "steps"),
        ("return sum(range(10**12))", "time"),
        ("return bytearray(1 << 31)", "memory"),
        ("while True: print('x' * 1000)", "printed"),
        ("import sys\nwhile True: sys.stderr.write('x' * 1000)", "printed"),
    ],
)
def test_runaway_code_is_stopped_and_the_text_says_why(box, code, why):
    outcome = body(box, code)
    assert (outcome.kind, outcome.meets) == ("stopped", None)
    assert why in outcome.text


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("return input()", "input"),
        ("while True:\n    try: input()\n    except: pass", "input"),
        ("import sys\nreturn sys.stdin.read()", "input"),
        ("try: input()\nexcept BaseException: return 1", "input"),
        ("import os\nos._exit(0)", "exits"),
        ("import os\nos.fork() or os._exit(0)", "forks"),
    ],
)
def test_what_needs_a_user_or_a_process_of_its_own_is_no_evidence(box, code, why):
    outcome = body(box, code)
    assert (outcome.kind, outcome.meets) == ("blocked", None)
    assert why in outcome.text


def test_calls_after_a_stop_or_an_exit_still_run(box):
    source = "import os\ndef f(x):\n    while x == 1: pass\n    return os._exit(0) if x == 2 else x"
    outcomes = run(box, source, "f(1)", "f(2)", "f(2)", "f(3)")
    assert [each.kind for each in outcomes] == ["stopped", "blocked", "blocked", "value"]
    assert outcomes[0].line == 2


def test_a_deadlock_is_stopped_by_the_wall_clock(box, monkeypatch):
    body(box, "import threading")
    with monkeypatch.context() as patch:
        patch.setattr("falter.sandbox.box._CALL_SECONDS", 0.3)
        outcome = body(box, "import threading\nthreading.Event().wait()")
    assert (outcome.kind, "waits" in outcome.text) == ("stopped", True)
    assert body(box, "return 1").text == "1"


@pytest.mark.parametrize(
    "action",
    [
        "os.fork() or os._exit(0)",
        "threading.Thread(target=int).start()",
        "os.execv(sys.executable, [sys.executable, '-V'])",
        "mmap.mmap(-1, 4096)",
        "resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))",
        "open('large', 'wb').write(bytes(1 << 25))",
    ],
)
def test_the_kernel_holds_the_caps_where_nothing_watches(box, action):
    assert box.passes(
        "import mmap, os, resource, sys, threading\n"
        f"try: {action}\nexcept (OSError, RuntimeError, ValueError): pass\nelse: assert False"
    )


@pytest.mark.parametrize(
    "code",
    [
        "return open({file!r}).read()",
        "open({file!r}, 'w').write('changed')",
        "open({file!r} + '.new', 'w')",
        "import os\nos.remove({file!r})",
        "import os\nreturn os.path.exists({file!r})",
        "try: return open({file!r}).read()\nexcept OSError: return ''",
        "import subprocess\nsubprocess.run(['rm', {file!r}])",
        "import os\nreturn os.system('rm ' + {file!r})",
    ],
)
def test_files_are_out_of_reach(box, tmp_path, code):
    file = tmp_path / "mine"
    file.write_text("mine")
    assert body(box, code.format(file=str(file))).kind == "blocked"
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "mine")


def test_the_network_is_out_of_reach(box):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"__import__('socket').create_connection({server.getsockname()})"
        assert body(box, connect).kind == "blocked"
        assert body(box, f"try: {connect}\nexcept OSError: return 0").kind == "blocked"
        assert not box.passes(connect)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_the_environment_and_the_home_folder_are_out_of_reach(tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "1")
    monkeypatch.setenv("HOME", str(tmp_path))
    with Sandbox() as box:
        assert box.passes("import os\nassert 'SECRET' not in os.environ")
        assert box.passes(f"import os\nassert not os.path.exists({os.environ['HOME']!r})")
        assert body(box, "import os\nreturn os.environ['SECRET']").kind == "blocked"


@pytest.mark.parametrize(
    "code",
    [
        "import no_such_package",
        "try: import no_such_package\nexcept ImportError: return 0",
        "import threading\nthreading.Thread(target=int).start()",
    ],
)
def test_what_the_sandbox_lacks_is_no_evidence(box, code):
    assert body(box, code).kind == "blocked"


def test_a_missing_package_at_the_top_is_named(box):
    result = run(box, "import no_such_package\ndef f(): return no_such_package.x", "f()")
    assert result == CouldNotRun("it needs `no_such_package`, which is not installed")


@pytest.mark.parametrize(
    "code",
    [
        "import random\nreturn random.random() < 2",
        "import random\nreturn random.choice([1, 1])",
        "import secrets\nreturn len(secrets.token_hex())",
        "import uuid\nreturn uuid.uuid4().version",
        "import time\nreturn time.time() > 0",
        "import datetime\nreturn datetime.datetime.now().year",
        "from datetime import date\nreturn date.today()",
    ],
)
def test_chance_and_the_clock_are_noticed_even_when_two_runs_agree(box, code):
    assert body(box, code).kind == "random"


def test_numpys_chance_is_noticed():
    with Sandbox() as box:
        assert body(box, "import numpy as np\nreturn np.random.rand() < 2").kind == "random"
        assert (
            body(box, "import numpy as np\nreturn np.arange(2)").key
            == body(box, "return [0, 1]").key
        )


def test_a_random_constant_cannot_be_run(box):
    result = run(box, "import random\nX = random.random()\ndef f(): return X", "f()")
    assert result == CouldNotRun("it uses random numbers")


def test_logging_and_temporary_files_are_neither_random_nor_blocked(box):
    source = """
        import logging, tempfile
        def f():
            logging.warning("hello")
            with tempfile.TemporaryDirectory() as folder:
                with open(folder + "/a", "w") as file:
                    file.write("text")
                return open(folder + "/a").read()
    """
    assert one(box, source).text == "'text'"


def test_one_candidate_leaves_nothing_for_the_next(box):
    assert box.passes("import math\nmath.pi = 3\nopen('left', 'w').close()")
    assert box.passes("import math, os\nassert math.pi > 3 and not os.listdir()")
