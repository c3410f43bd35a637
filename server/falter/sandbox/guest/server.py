"""The fork server. It runs no candidate code itself: each request gets a fresh worker.

A request is one line of JSON. The reply is the worker's lines, each after ">", and then "="
with the worker's exit status.
"""

from __future__ import annotations

import gc
import importlib
import json
import os
import select
import signal
import site
import sys
import time
from contextlib import suppress
from typing import Any, BinaryIO, NoReturn

from . import limits, printing, worker

_MOST_LINE_BYTES = 1 << 20
_IDLE_POLLS = 20
_IDLE_SHARE = 0.002  # of a processor; a busy machine still gives a running program more
_COMMON = ("collections", "copy", "dataclasses", "hashlib", "heapq", "math", "random", "string")


def main() -> None:
    requests, replies, nothing = take_pipes()
    config = json.loads(requests.readline())
    os.chdir(config["scratch"])
    limits.cap_memory()
    # Packages and their `.pth` lines are code, and only a worker is barred from forking.
    if config["trusts_packages"]:
        find_packages(config)
    preload(_COMMON)
    os.dup2(nothing, 2)
    write(replies, b"=0\n")
    for line in requests:
        request = json.loads(line)
        preload(request["preload"])
        reader, writer = os.pipe()
        child = os.fork()
        if not child:
            for descriptor in (requests.fileno(), replies, reader):
                os.close(descriptor)
            _work(config, request, writer)
        os.close(writer)
        if "idle_seconds" in request:
            _end_if_idle(child, reader, request["idle_seconds"])
        with os.fdopen(reader, "rb") as messages:
            while (message := messages.readline(_MOST_LINE_BYTES)).endswith(b"\n"):
                write(replies, b">" + message)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        is_clean = limits.wipe(config["scratch"])
        write(replies, b"=%d\n" % status)
        if not is_clean:
            return


def take_pipes() -> tuple[BinaryIO, int, int]:
    """The requests, the replies, and the null device that takes their place."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    return requests, replies, nothing


def _end_if_idle(child: int, pipe: int, seconds: float) -> None:
    """Waits for the worker's first word, and kills it if it blocks instead."""
    if sys.platform != "linux":
        return
    clock = ~child << 3 | 2  # what `clock_getcpuclockid` gives
    used, polls = 0.0, 0  # polls are counted, since the whole machine may have been paused
    with suppress(OSError):
        while not select.select([pipe], [], [], seconds / _IDLE_POLLS)[0]:
            polls += 1
            if (now := time.clock_gettime(clock)) - used > seconds * _IDLE_SHARE:
                used, polls = now, 0
            elif polls == _IDLE_POLLS:
                os.kill(child, signal.SIGKILL)
                return


def find_packages(config: dict[str, Any]) -> None:
    for folder in config["packages"]:
        site.addsitedir(folder)
    if config["has_system_packages"]:
        site.main()
    else:
        site.setquit()


def preload(names: tuple[str, ...]) -> None:
    for name in names:
        with suppress(BaseException):
            importlib.import_module(name)
    if names:
        gc.freeze()  # or each worker's collector would copy every page


def _work(config: dict[str, Any], request: dict[str, Any], pipe: int) -> NoReturn:
    def send(message: dict[str, Any]) -> None:
        write(pipe, json.dumps(message).encode() + b"\n")

    try:
        limits.confine(bytes.fromhex(config["filter"]), request["seconds"])
        if not config["trusts_packages"]:
            find_packages(config)
        if "program" in request:
            worker.run_program(request, send)
        elif "programs" in request:
            send(printing.run(request["programs"], request["seconds"]))
        else:
            sys.path.insert(0, config["sources"])
            worker.run_calls(config, request, send)
    except BaseException:
        os._exit(1)
    os._exit(0)


def write(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]
