"""Ctrl-C and a closed pipe, in real processes."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

# Ctrl-C comes at a chosen import, and not at a chosen time.
AT_IMPORT = """
import signal, sys, falter.cli
class Trap:
    def find_spec(self, name, *rest):
        if name == {module!r}:
            signal.raise_signal(signal.SIGINT)
sys.meta_path.insert(0, Trap())
falter.cli.main()
"""
COMMAND = """
import signal, subprocess, sys, threading, time
from falter.cli.stopping import run_until_stopped
def press(*_):
    signal.raise_signal(signal.SIGINT)
class Doomed:
    __del__ = press
def command():
    child = subprocess.Popen(["sleep", "60"], stdout=-3, stderr=-3, start_new_session=True)
    print(child.pid, flush=True)
    threading.Thread(target=time.sleep, args=[60]).start()
{}
run_until_stopped(command)
"""


def heed():
    signal.signal(signal.SIGINT, signal.default_int_handler)


def python(code, *words, **more):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-c", code, *words]
    return subprocess.Popen(command, **pipes | more, text=True, preexec_fn=heed)


@pytest.mark.parametrize(
    ("module", "words"),
    [
        ("falter.cli.stopping", ["--help"]),
        ("pydantic", ["generate", "a.py"]),
        ("pygls", ["serve"]),
    ],
)
def test_ctrl_c_during_an_import_is_quiet(module, words):
    process = python(AT_IMPORT.format(module=module), *words)
    assert (*process.communicate(timeout=60), process.returncode) == ("", "", 130)


@pytest.mark.parametrize(
    "rest",
    [
        "    try: press()\n    except KeyboardInterrupt: raise ImportError('as C modules do')",
        "    try: press()\n    finally: press()",
        "    Doomed()\n    time.sleep(60)",
    ],
    ids=["disguised", "twice", "swallowed"],
)
def test_ctrl_c_ends_the_command_and_its_children_whatever_a_library_does(rest):
    process = python(COMMAND.format(rest))
    child, errors = process.communicate(timeout=30)
    assert (errors, process.returncode) == ("", 130)
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(int(child)).status() != psutil.STATUS_ZOMBIE:
            assert psutil.Process(int(child)).status() != psutil.STATUS_SLEEPING


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("serve", "Content-Length: 2\r\n\r\n{}"),
        ("mcp", '{"jsonrpc":"2.0","id":1,"method":"ping"}\n'),
    ],
)
def test_ctrl_c_ends_a_server_whose_input_stays_open(command, message):
    with python("import falter.cli; falter.cli.main()", command) as process:
        process.stdin.write(message)
        process.stdin.flush()
        assert process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130 and process.stderr.read() == ""


@pytest.mark.parametrize("words", [["--help"], ["--version"], ["check", "empty.py"]])
def test_a_closed_pipe_is_quiet_and_is_not_taken_for_findings(words, tmp_path):
    (tmp_path / "empty.py").touch()
    reading, writing = os.pipe()
    os.close(reading)
    process = python("import falter.cli; falter.cli.main()", *words, stdout=writing, cwd=tmp_path)
    os.close(writing)
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == 141 and "Error" not in errors
