"""Recognises code that reaches beyond its arguments: chance, the clock, files, the network."""

from __future__ import annotations

import _random
import os
import sys
from pathlib import Path
from types import FrameType
from typing import Any, Optional

Finding = Optional[tuple[str, str]]  # a kind of outcome, and why

USES_CHANCE = ("random", "it uses random numbers")
WRITES_SCRATCH = ("", "it writes in the scratch folder")
_READS = ("blocked", "it reads input")
_DEBUGS = ("blocked", "it reads input, in the debugger")
_FORKS = ("blocked", "it forks a process")
HALTING = (_READS, _DEBUGS, _FORKS)  # code that went on might ask again for ever
GET_VARIABLE = type(os.environ).__getitem__.__code__
_CHANCE = {"random", "getrandbits", "urandom", "getrandom"}
_CLOCKS = ("time", "monotonic", "perf_counter", "process_time", "clock_gettime")
_CLOCK = {*_CLOCKS, *(f"{each}_ns" for each in _CLOCKS), "now", "utcnow", "today"}
# These read the clock only when they are given no time.
_CALENDAR = {"localtime", "gmtime", "ctime", "asctime", "strftime"}
_LOOKS = {"stat", "lstat", "access", "listdir", "scandir", "getcwd"}
BUILTINS = _CHANCE | _CLOCK | _CALENDAR | _LOOKS

_NETWORK = ("__new__", "getaddrinfo", "gethostbyname", "gethostbyaddr", "gethostname")
_PROGRAMS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn")
_THREADS = ("_thread.start_new_thread", "_thread.start_joinable_thread")
_CHANGES = ("os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.truncate", "sqlite3.connect")
_FIXED = {
    **{f"socket.{each}": ("blocked", "it needs the network") for each in _NETWORK},
    **dict.fromkeys(_PROGRAMS, ("blocked", "it runs another program")),
    **dict.fromkeys(_THREADS, ("blocked", "it starts a thread")),
    **dict.fromkeys(("os.fork", "os.forkpty"), _FORKS),
    **dict.fromkeys(("os.kill", "os.killpg"), ("blocked", "it signals a process")),
    "builtins.input": _READS,
    "builtins.breakpoint": _DEBUGS,
}
EVENTS = {"open", *_FIXED, *_CHANGES}
# Their use of the clock, of chance and of files does not show in a result.
_HOUSEKEEPING = ("logging", "linecache", "warnings", "tempfile", "zoneinfo", "gettext")
_SCHEDULERS = ("asyncio", "selectors", "threading", "queue")


def by_builtin(function: Any, caller: FrameType, has_written: bool) -> Finding:
    name, owner = function.__name__, getattr(function, "__self__", None)
    home = getattr(owner, "__name__", "")
    if name in _CHANCE and (home == "posix" or isinstance(owner, _random.Random)):
        return USES_CHANCE
    is_clock = name in _CLOCK and (home == "time" or isinstance(owner, type))
    if (is_clock or (name in _CALENDAR and home == "time")) and _package(caller) not in _SCHEDULERS:
        return "random", "it depends on the clock"
    if name in _LOOKS and home == "posix" and not has_written:
        return "blocked", "it looks for files"
    return None


def by_event(event: str, arguments: tuple[Any, ...], caller: FrameType, scratch: str) -> Finding:
    if event == "socket.__new__" and caller.f_back and caller.f_back.f_code.co_name == "socketpair":
        return None  # every event loop has one
    if event == "os.fork" and _package(caller) == "multiprocessing":
        return "blocked", "it needs other processes"
    if event in _FIXED:
        return _FIXED[event]
    if isinstance(arguments[0], int):
        return _READS if arguments[0] == 0 else None
    name = os.fsdecode(arguments[0])
    if name in (os.devnull, ":memory:"):
        return None
    if name in ("/dev/stdin", "/dev/tty"):
        return _READS
    path = Path(os.path.normpath(Path(scratch, name)))
    if event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
        if os.access(path, os.R_OK):
            return None
    elif path.is_relative_to(scratch):
        return WRITES_SCRATCH
    return "blocked", f"it needs the file {name!r}"


def numpy_chance() -> object:
    """The state of NumPy's generator, whose compiled functions no profiler sees."""
    get_state = getattr(sys.modules.get("numpy.random"), "get_state", None)
    if get_state is None:
        return None
    _, words, *rest = get_state()
    return words.tobytes(), rest


def is_incidental(frame: FrameType | None, file: str, only_imports: bool = False) -> bool:
    """Whether an import or a library's housekeeping stands between `file` and this frame."""
    while frame and frame.f_code.co_filename != file:
        if _is_import(frame) or (not only_imports and _package(frame) in _HOUSEKEEPING):
            return True
        frame = frame.f_back
    return False


def is_importing(frame: FrameType | None) -> bool:
    while frame and not _is_import(frame):
        frame = frame.f_back
    return frame is not None


def first_outside(frame: FrameType, packages: tuple[str, ...]) -> FrameType:
    while frame.f_back and _package(frame) in packages:
        frame = frame.f_back
    return frame


def _is_import(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith("<frozen importlib")


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
