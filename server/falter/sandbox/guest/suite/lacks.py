"""Tells when a test has failed for want of something that the sandbox withholds."""

from __future__ import annotations

import errno
import os
import re
import shutil
import sys
import zlib
from collections.abc import Iterator
from typing import Any

from ..attempt import trail_of
from ..values import show_error
from .tracing import Tracer, stack_of

NETWORK = "it needs the network"
SERVER = "it needs a server, such as a database, which the sandbox cannot reach"
_LOCAL = re.compile(r"|localhost|sandbox|127\.[\d.]+|0\.0\.0\.0|::1?")
_REFUSALS = (errno.EPERM, errno.EROFS, errno.ENOSPC, errno.ENETUNREACH, errno.EMFILE)
_NO_SERVER = re.compile(r"connection refused|(could not|can't|failed to) connect", re.IGNORECASE)
_PLUMBING = re.compile(r"^<frozen|/python3[.\d]*/(os|_collections_abc|genericpath|pathlib)\b")
_EVENTS = frozenset(
    ("open", "os.listdir", "os.scandir", "sqlite3.connect", "subprocess.Popen", "socket.bind")
) | {f"socket.{each}" for each in ("connect", "sendto", "getaddrinfo", "gethostbyname")}


class Lacks:
    def __init__(self, request: dict[str, Any], tracer: Tracer) -> None:
        self._tracer, self._scratch = tracer, request["scratch"]
        self._withheld: dict[str, str] = request["withheld"]  # why, by path
        self._may_serve = False
        sys.addaudithook(self._on_audit)
        self._watch_lookups(set(request["variables"]))

    def _watch_lookups(self, users_variables: set[int]) -> None:
        """Asking for a variable, or whether a file exists, raises no event and often no error."""
        tracer, get, stat = self._tracer, type(os.environ).__getitem__, os.stat

        def is_asked_by_project() -> bool:
            files = (each.f_code.co_filename for each in stack_of(sys._getframe(2)))
            return next(e for e in files if not _PLUMBING.search(e)).startswith(tracer.prefix)

        def get_variable(variables: Any, name: str) -> Any:
            try:
                return get(variables, name)
            except KeyError:
                if zlib.crc32(os.fsencode(name)) in users_variables and is_asked_by_project():
                    tracer.seen.lack = tracer.seen.lack or _needs_variable(repr(name))
                raise

        def stat_file(path: Any, **options: Any) -> os.stat_result:
            try:
                return stat(path, **options)
            except FileNotFoundError:
                if not tracer.seen.lack and is_asked_by_project():
                    tracer.seen.lack = self._by_path(os.fsdecode(path))
                raise

        type(os.environ).__getitem__ = get_variable  # type: ignore[method-assign]
        os.stat = stat_file
        for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            able.add(stat_file)

    def _on_audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS and not self._tracer.seen.lack:
            try:
                self._tracer.seen.lack = self._by_event(event, arguments)
            except Exception:  # it would be raised in the test
                return

    def _by_event(self, event: str, arguments: tuple[Any, ...]) -> str:
        if event == "socket.bind":
            self._may_serve = True
        elif event == "subprocess.Popen":
            self._may_serve, program = True, os.fsdecode(arguments[0])
            if not os.path.exists(program) and not shutil.which(program):
                return f"it needs the program `{program}`, which is not in the sandbox"
            if os.path.basename(program) == "git":
                return self._by_path(os.path.join(os.fsdecode(arguments[2] or "."), ".git"))
        elif event in ("socket.connect", "socket.sendto"):
            if not _LOCAL.fullmatch(arguments[1][0]):
                return NETWORK
            return "" if self._may_serve else SERVER
        elif event.startswith("socket."):
            return "" if _LOCAL.fullmatch(os.fsdecode(arguments[0] or "")) else NETWORK
        elif self._withheld and (event != "open" or not arguments[2] & os.O_CREAT):
            return self._by_path(os.fsdecode(arguments[0]))
        return ""

    def _by_path(self, path: str) -> str:
        whole = os.path.abspath(path)
        if not whole.startswith(self._tracer.prefix) or "__pycache__" in whole:
            return ""
        name = part = whole[len(self._tracer.prefix) :]
        while part and part not in self._withheld:
            part = os.path.dirname(part)
        is_missing = part and not os.access(whole, os.F_OK)
        return f"it needs {name}, which {self._withheld[part]}" if is_missing else ""

    def behind(self, error: BaseException) -> str:
        """What the error, or one that led to it, shows to be missing."""
        return next(filter(None, map(self._by_error, causes_of(error))), "")

    def _by_error(self, error: BaseException) -> str:
        text, frames = show_error(error), [each.tb_frame for each in trail_of(error.__traceback__)]
        if isinstance(error, ModuleNotFoundError) and error.name:
            return self._by_module(error.name)
        if isinstance(error, ConnectionRefusedError):
            return SERVER
        if isinstance(error, OSError) and error.errno:
            path = os.fsdecode(error.filename) if isinstance(error.filename, (str, bytes)) else ""
            is_outside = os.path.isabs(path) and not path.startswith(self._scratch)
            if error.errno in _REFUSALS or is_outside:
                return f"it needs what the sandbox lacks ({text})"
            return path and self._by_path(path)
        if type(error) is KeyError and frames and frames[-1].f_globals is vars(os):
            return _needs_variable(str(error))
        if isinstance(error, RuntimeError) and "start new thread" in text:
            return "it starts too many threads"
        is_foreign = frames and not frames[-1].f_code.co_filename.startswith(self._tracer.prefix)
        is_driver = is_foreign and type(error).__name__ in ("OperationalError", "InterfaceError")
        return SERVER if is_driver and _NO_SERVER.search(text) else ""

    def _by_module(self, name: str) -> str:
        package, _, last = name.rpartition(".")
        folders = getattr(sys.modules.get(package), "__path__", ()) if package else sys.path
        for path in (f"{folder}/{last}{suffix}" for folder in folders for suffix in (".py", "")):
            if reason := self._by_path(path):
                return reason
        # A package that is there, and lacks such a module, was imported wrongly.
        return "" if package in sys.modules else f"it needs `{name}`, which is not installed"


def _needs_variable(name: str) -> str:
    return f"it needs the environment variable {name}"


def causes_of(error: BaseException) -> Iterator[BaseException]:
    """The error, those that it was raised from, and those that it groups."""
    found = [error]
    for each in found:
        yield each
        grouped = each.exceptions if "ExceptionGroup" in type(each).__name__ else ()  # type: ignore[attr-defined]
        for cause in (each.__cause__, *grouped):
            if cause is not None and len(found) < 20 and all(cause is not e for e in found):
                found.append(cause)
