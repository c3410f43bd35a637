"""The fork server for a project's tests. It speaks as the one for calls does.

It is process 1 of its namespace, so no test can signal it, and it can end all that a test started.
"""

from __future__ import annotations

import _thread
import json
import os
import re
import resource
import select
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from .. import limits
from ..server import find_packages, take_pipes, write
from . import surroundings, worker
from .mirror import Mirror
from .warming import Warmth

TOO_MANY = 1000  # in place of an exit status
_MOST_PROCESSES, _MOST_THREADS = 32, 256
_MOST_LINE_BYTES = 1 << 20
_POLL_SECONDS = 0.02
_CPU_SECONDS = 120
_OPEN_FILES = 1024


def main() -> None:
    assert os.getpid() == 1
    requests, replies, nothing = take_pipes()
    config = json.loads(requests.readline())
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    limits.cap_memory()
    limits.cap(resource.RLIMIT_NOFILE, _OPEN_FILES)
    # It does not bind root, and before Linux 5.14 it counted the user's other processes too.
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= (5, 14):
        limits.cap(resource.RLIMIT_NPROC, _MOST_THREADS)
    surroundings.set_variables(config["scratch"])
    find_packages(config)
    mirror, warmth = Mirror(Path(config["sources"]), Path(config["scratch"])), Warmth()
    os.dup2(nothing, 2)
    write(replies, b"=0\n")
    for line in requests:
        request = json.loads(line)
        warmth.add(request.get("warm", {}), mirror)
        mirror.restore()
        reader, writer = os.pipe()
        child = os.fork()
        if not child:
            for descriptor in (requests.fileno(), replies, reader):
                os.close(descriptor)
            _work({**config, **request, "root": str(mirror.root)}, writer)
        os.close(writer)
        status = _relay(child, reader, replies)
        os.close(reader)
        write(replies, b"=%d\n" % status)


def _work(request: dict[str, Any], pipe: int) -> NoReturn:
    try:
        limits.cap(resource.RLIMIT_CPU, _CPU_SECONDS)
        os.setsid()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        worker.work(request, pipe)
    finally:
        os._exit(1)


def _relay(child: int, reader: int, replies: int) -> int:
    """Passes on the worker's lines until it ends, and then ends all else. Gives its status."""
    census, unsent = _Census(child), b""
    status: int | None = None
    while True:
        is_ready = select.select([reader], [], [], _POLL_SECONDS)[0]
        chunk = os.read(reader, 1 << 16) if is_ready else b""
        *lines, unsent = (unsent[:_MOST_LINE_BYTES] + chunk).split(b"\n")
        write(replies, b"".join(b">%s\n" % each for each in lines))
        if status is not None:
            if not chunk:
                return status
        elif (status := TOO_MANY if census.is_over() else _reap(child)) is not None:
            with suppress(ProcessLookupError):
                os.kill(-1, signal.SIGKILL)
            with suppress(ChildProcessError):
                while True:
                    os.wait()
        elif is_ready and not chunk:
            time.sleep(0.002)  # it has closed the pipe, and is about to end


def _reap(child: int) -> int | None:
    while (ended := os.waitpid(-1, os.WNOHANG))[0]:
        if ended[0] == child:
            return os.waitstatus_to_exitcode(ended[1])
    return None


class _Census:
    """Counts threads and processes without /proc, since their ids are given out in order."""

    def __init__(self, first: int) -> None:
        self._alive, self._newest, self._due = {first}, first, 0.0

    def is_over(self) -> bool:
        if time.monotonic() < self._due:
            return False
        self._due, newest = time.monotonic() + _POLL_SECONDS, _next_id()
        if newest is None:
            return True
        since = self._newest if newest > self._newest else 1
        self._alive = set(filter(_exists, (*self._alive, *range(since + 1, newest))))
        self._newest = newest
        processes = sum(map(_is_process, self._alive))
        return len(self._alive) > _MOST_THREADS or processes > _MOST_PROCESSES


def _next_id() -> int | None:
    found, done = [], _thread.allocate_lock()

    def look() -> None:
        found.append(_thread.get_native_id())
        done.release()

    done.acquire()
    try:
        _thread.start_new_thread(look, ())
    except RuntimeError:
        return None
    done.acquire()
    return found[0]


def _exists(task: int) -> bool:
    with suppress(OSError):
        os.kill(task, 0)
        return True
    return False


def _is_process(task: int) -> bool:
    with suppress(OSError):
        time.clock_gettime(~task << 3 | 2)  # what `clock_getcpuclockid` gives; a thread has none
        return True
    return False
