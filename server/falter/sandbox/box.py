"""Runs a function on some calls, or a program to its end, where it can do no harm."""

import re
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path
from typing import Literal, Self

from falter.errors import FalterError
from falter.sandbox import isolation, replies
from falter.sandbox.folders import Folder
from falter.sandbox.fork_server import ForkServer, Lost, Silent
from falter.sandbox.interpreters import find_interpreter
from falter.sandbox.sources import Sources
from falter_anchors.behaviour import Call, CouldNotRun, Doctest, Outcome

# What of the file is run. "slice": what the function depends on. "tolerant": the same, of a file
# that may be broken elsewhere. "whole": all that an import runs.
Loading = Literal["tolerant", "slice", "whole"]
_Request = dict[str, object]
# By the wall clock. These only back up the budgets in steps and CPU time, so they are generous.
_CALL_SECONDS = 10.0
_LOAD_SECONDS = 60.0
_SLOWDOWN = 10
_MORE_PATIENCE = 4
_WORKER_CPU_SECONDS = 120
_MOST_SLOW_STOPS = 3
_LINE_END = re.compile(rb"\r\n?")
TRIAL_START = """\
import os, socket
def is_refused(action):
    try:
        action()
    except OSError:
        return True
assert is_refused(lambda: open({file!r}).read())
"""
_SELF_CHECK = """\
assert is_refused(lambda: open({file!r}, "w"))
assert is_refused(lambda: socket.socket().connect({address!r}))
assert is_refused(lambda: os.fork() or os._exit(0))
scratch = os.statvfs(".")
assert {is_mac} or scratch.f_blocks * scratch.f_frsize <= {most_bytes}
"""


@cache
def why_unavailable() -> str | None:
    """Why no code can be run, and the remedy. None once a trial has shown the isolation to hold."""
    if reason := isolation.why_missing():
        return reason
    try:
        with ExitStack() as stack:
            file = stack.enter_context(tempfile.NamedTemporaryFile())
            server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            trial = (TRIAL_START + _SELF_CHECK).format(
                file=file.name,
                address=server.getsockname(),
                is_mac=sys.platform == "darwin",
                most_bytes=isolation.SCRATCH_BYTES,
            )
            if stack.enter_context(Sandbox())._passes(trial, 5):
                return None
        cause = "it did not refuse a file, a connection and a fork, or did not cap its disk"
    except (FalterError, OSError) as error:
        cause = str(error).rstrip(".")
    name, remedy = isolation.isolation_name(), isolation.remedy(cause)
    return f"Code is not run, as {name} failed its trial: {cause}. {remedy}"


def carry_on() -> None:
    pass


class Sandbox:
    """Serves requests to run code, one at a time. `path` is the file that the source stands for,
    which decides the sibling modules and the interpreter, unless `interpreter` names one.
    `stored_at` is that file in a copy of another revision, whose modules are then used."""

    def __init__(
        self, path: Path | None = None, interpreter: str = "", stored_at: Path | None = None
    ) -> None:
        self._stored_at = stored_at
        self._path = path.parent.resolve() / path.name if path else None
        self._choice = interpreter
        self._lock = threading.RLock()
        self._folder: Folder | None = None
        self._server: ForkServer | None = None
        self._preload: set[str] = set()  # for the server to import before its next fork
        self._preloaded: set[str] = set()
        self._may_preload = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._disconnect()
            if self._folder:
                self._folder.remove()
                self._folder = None

    def run(
        self,
        source: bytes,
        offset: int,
        calls: Sequence[Call],
        checkpoint: Callable[[], None] = carry_on,
        loading: Loading = "tolerant",
    ) -> list[Outcome] | CouldNotRun:
        """One outcome for each call. `offset` is in the function's head; `checkpoint` is called
        while waiting, and may raise to cancel."""
        examples = [statement for call in calls for statement in call.setup]
        work = partial(self._call, calls, checkpoint)
        return self._with_function(source, offset, examples, loading, work)

    def replay(
        self,
        source: bytes,
        offset: int,
        transcript: Sequence[Doctest],
        checkpoint: Callable[[], None],
        loading: Loading,
    ) -> list[bool | None]:
        """Whether a doctest runner passes each entry, as far as they could be run."""

        def work(request: _Request, line_count: int) -> list[Outcome] | CouldNotRun:
            request["transcript"] = list(map(asdict, transcript))
            return self._run_worker(request, len(transcript), line_count, checkpoint)

        seen = self._with_function(source, offset, [e.source for e in transcript], loading, work)
        return [] if isinstance(seen, CouldNotRun) else [e.meets for e in seen if e.kind == "value"]

    def _with_function(
        self,
        source: bytes,
        offset: int,
        examples: Sequence[str],
        loading: Loading,
        work: Callable[[_Request, int], list[Outcome] | CouldNotRun],
    ) -> list[Outcome] | CouldNotRun:
        if reason := why_unavailable():
            return CouldNotRun(f"there is no sandbox. {reason}")
        try:
            text = _LINE_END.sub(b"\n", source).decode("utf-8-sig")
        except UnicodeDecodeError:
            return CouldNotRun("its file is not UTF-8")
        line = _LINE_END.sub(b"\n", source[:offset]).count(b"\n") + 1
        with self._serving():
            try:
                return work(self._request(text, line, examples, loading), text.count("\n") + 1)
            except FalterError as error:
                return CouldNotRun(str(error).rstrip("."))

    def passes(self, program: str, seconds: float = 10) -> bool:
        """Whether it ran to its end within `seconds` of CPU time."""
        if reason := why_unavailable():
            raise FalterError(reason)
        with self._serving():
            return self._passes(program, seconds)

    def printed(
        self, programs: Sequence[str], seconds: float, checkpoint: Callable[[], None] = carry_on
    ) -> replies.Printed:
        """What the last program prints. Those before it run first, and leave it their names.
        Together they get `seconds` of CPU time."""
        if reason := why_unavailable():
            raise FalterError(reason)
        request = {"programs": programs, "seconds": seconds, "idle_seconds": seconds}
        patience = _CALL_SECONDS + seconds * _SLOWDOWN
        with self._serving():
            try:
                server, reply = self._ask(request, patience, checkpoint)
                if isinstance(reply, int):
                    return replies.Printed((), replies.why_ended(reply))
                if not isinstance(server.receive(patience, checkpoint), int):
                    raise Lost("it answered too often")
                return replies.printed_of(reply)
            except Lost as error:
                self._disconnect()
                return replies.Printed((), f"the sandbox was lost: {error}")

    @contextmanager
    def _serving(self) -> Iterator[None]:
        """Holds the lock. After an error the server may be amid a reply, so it is dropped."""
        with self._lock:
            try:
                yield
            except BaseException:
                self._disconnect()
                raise

    def _passes(self, program: str, seconds: float) -> bool:
        if seconds <= 0:
            return False
        if "numpy" in program:
            self._preload.add("numpy")
        request = {"program": program, "seconds": seconds, "idle_seconds": _CALL_SECONDS}
        usual = _CALL_SECONDS + seconds * _SLOWDOWN
        # Silence or a lost server says little of the program: the server ends one that blocks.
        for patience in (usual, usual * _MORE_PATIENCE):
            with suppress(Lost):
                server, first = self._ask(request, patience, carry_on)
                if isinstance(first, int):
                    return False
                if first == {"passed": True} and server.receive(patience, carry_on) == 0:
                    return True
            self._disconnect()
        return False

    def _request(self, text: str, line: int, examples: Sequence[str], loading: Loading) -> _Request:
        self._prepare()
        module = self._sources.refresh(text, "\n".join(examples))
        if "async def" in text:
            self._preload.add("asyncio")
        request: _Request = {"source": text, "line": line, "seconds": _WORKER_CPU_SECONDS}
        request |= {"module": module.name, "file": str(module.file), "own": [f"{module.own}/"]}
        return request | {"is_valid": loading != "tolerant", "is_whole": loading == "whole"}

    def _call(
        self,
        calls: Sequence[Call],
        checkpoint: Callable[[], None],
        request: _Request,
        line_count: int,
    ) -> list[Outcome] | CouldNotRun:
        outcomes: list[Outcome] = []
        slow_stops = 0
        while True:
            rest = calls[len(outcomes) :]
            request["calls"] = [asdict(replace(call, transcript=())) for call in rest]
            batch = self._run_worker(request, len(rest), line_count, checkpoint)
            if isinstance(batch, CouldNotRun):
                return batch
            outcomes += batch
            slow_stops += sum(each.text in (replies.TOO_SLOW, replies.WAITS) for each in batch[-1:])
            if len(outcomes) == len(calls) or slow_stops == _MOST_SLOW_STOPS:
                untried = replies.without_result("blocked", "earlier calls used up the time")
                return outcomes + [untried] * (len(calls) - len(outcomes))

    def _run_worker(
        self,
        request: Mapping[str, object],
        count: int,
        line_count: int,
        checkpoint: Callable[[], None],
    ) -> list[Outcome] | CouldNotRun:
        """The outcomes of as many calls as one worker gets through: one at least."""
        try:
            server, loaded = self._ask(request, _LOAD_SECONDS, checkpoint)
        except Lost as error:
            self._disconnect()
            self._may_preload = False  # a package may not survive being imported before a fork
            return CouldNotRun(f"the sandbox was lost while loading it: {error}")
        if isinstance(loaded, int):
            return CouldNotRun(f"while loading what it depends on, {replies.why_ended(loaded)}")
        self._preload |= replies.names_of(loaded.get("imported"))
        outcomes: list[Outcome] = []
        is_last = False
        try:
            while not isinstance(reply := server.receive(_CALL_SECONDS, checkpoint), int):
                if len(outcomes) == count:
                    raise Lost("it answered too often")
                outcomes.append(replies.outcome_of(reply, line_count))
                is_last = reply.get("is_last") is True
            # A worker that ends on purpose says so; otherwise the next call is to blame.
            ending = None if is_last else replies.ending_of(reply)
        except Silent:
            self._disconnect()
            ending = replies.without_result("stopped", replies.WAITS)
        except Lost as error:
            self._disconnect()
            ending = replies.without_result("blocked", f"the sandbox was lost: {error}")
        if "unrunnable" in loaded:
            return CouldNotRun(replies.text_of(loaded["unrunnable"]))
        return [*outcomes, ending][:count] if ending else outcomes

    def _ask(
        self, request: Mapping[str, object], seconds: float, checkpoint: Callable[[], None]
    ) -> tuple[ForkServer, dict[str, object] | int]:
        """Sends a request and awaits its first reply, on a new server if the old one has died."""
        try:
            return self._ask_once(request, seconds, checkpoint)
        except Silent:
            raise
        except Lost:
            self._disconnect()
        return self._ask_once(request, seconds, checkpoint)

    def _ask_once(
        self, request: Mapping[str, object], seconds: float, checkpoint: Callable[[], None]
    ) -> tuple[ForkServer, dict[str, object] | int]:
        folder = self._prepare()
        if self._server is None:
            scratch = Path(tempfile.mkdtemp(dir=folder.path))
            try:
                self._server = ForkServer(
                    self._interpreter, folder.sources, scratch, self._project, checkpoint
                )
            except Lost as error:
                python = self._interpreter.executable
                raise FalterError(f"{python} did not start in the sandbox ({error}).") from None
            self._preloaded.clear()
        fresh = self._preload - self._preloaded if self._may_preload else set()
        self._preloaded |= fresh
        self._server.send({**request, "preload": sorted(fresh)})
        return self._server, self._server.receive(seconds, checkpoint)

    def _prepare(self) -> Folder:
        if self._folder is None:
            self._interpreter = find_interpreter(self._path, self._choice)
            self._folder = Folder()
            own = Sources(self._path, self._folder.sources, self._interpreter)
            self._sources, self._project = own, own.project
            if self._stored_at:
                self._sources = Sources(self._stored_at, self._folder.sources, self._interpreter)
        return self._folder

    def _disconnect(self) -> None:
        if self._server:
            self._server.close()
            self._server = None
