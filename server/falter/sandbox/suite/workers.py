"""Has the isolated server run tests, and goes on after one that ends its worker."""

import socket
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

from falter.errors import FalterError
from falter.sandbox import box, isolation, replies
from falter.sandbox.folders import Folder
from falter.sandbox.fork_server import ForkServer, Lost
from falter.sandbox.interpreters import Interpreter, find_interpreter
from falter.sandbox.suite.messages import Message, strings_of
from falter.sandbox.suite.version import Version

_SILENT_SECONDS = 120  # only backs up the worker's own limits
_TOO_MANY = 1000  # the server's word for a worker that it ended
_MOST_MESSAGES = 100_000
_TRIAL = """\
assert is_refused(lambda: open({sources!r} + "/new", "w"))
assert is_refused(lambda: socket.socket().connect({address!r}))
assert is_refused(lambda: socket.socket(socket.AF_UNIX))
assert os.getuid() or os.statvfs(os.devnull).f_flag & os.ST_RDONLY
scratch = os.statvfs(".")
assert scratch.f_blocks * scratch.f_frsize <= {most_bytes}
"""


@cache
def why_unavailable() -> str | None:
    """Why no tests can be run, and the remedy. None once their isolation has passed a trial."""
    if sys.platform == "darwin":
        return "on macOS, the processes that tests start cannot be capped. Run Falter on Linux"
    if reason := box.why_unavailable():
        return f"there is no sandbox. {reason}"
    try:
        with ExitStack() as stack:
            file = stack.enter_context(tempfile.NamedTemporaryFile())
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            workers = stack.enter_context(closing(Workers(find_interpreter(None, ""), None)))
            trial = (box.TRIAL_START + _TRIAL).format(
                file=file.name,
                sources=str(isolation.TEST_SOURCES),
                address=listener.getsockname(),
                most_bytes=isolation.TEST_SCRATCH_BYTES,
            )
            if list(workers.ask({"trial": trial}, lambda: None)) == [0]:
                return None
        cause = "it did not refuse a file and a connection, or did not cap its disk"
    except (FalterError, OSError, Lost) as error:
        cause = str(error).rstrip(".")
    return f"the sandbox for tests failed its trial: {cause}. {isolation.remedy(cause)}"


class Workers:
    def __init__(self, interpreter: Interpreter, project: Path | None) -> None:
        self.interpreter, self._project = interpreter, project
        self.folder = Folder()
        self._server: ForkServer | None = None
        self._hints: dict[str, dict[str, None]] = {}  # what the server can have ready, in order
        self._sent: dict[str, int] = {}
        self._may_warm = True

    def close(self) -> None:
        self._disconnect()
        self.folder.remove()

    def run(
        self, version: Version, asked: Mapping[str, object], checkpoint: Callable[[], None]
    ) -> Iterator[Message]:
        """The "listed" and "ended" messages. A test that its worker did not outlive is ended here,
        and a new worker takes the rest. `FalterError` if a worker fails outside any test."""
        done = strings_of(asked.get("done"))
        self._hint("own", [version.layout.module.partition(".")[0]])
        self._hint("packages", ["pytest", "unittest", "falter_guest.suite.with_pytest"])
        while True:
            request = {**version.request(), **asked, "done": done}
            test, has_entered, last = "", False, dict[str, object]()
            try:
                for message in self.ask(request, checkpoint):
                    if isinstance(message, int):
                        last = {"status": message} | last
                    elif (event := message.get("event")) in ("listed", "ended"):
                        done += strings_of([message.get("test")])
                        test, has_entered = "", False
                        yield message
                    elif event == "started":
                        test, has_entered = "".join(strings_of([message.get("test")])), False
                    elif event == "entered":
                        has_entered = True
                    else:
                        last = message
            except Lost as error:
                self._may_warm = False  # a package may not survive being imported before a fork
                raise FalterError(f"the sandbox was lost: {error}") from None
            if last.get("event") == "finished":
                return self._take_hints(last, version)
            if last.get("event") == "failed":
                raise FalterError(f"{replies.text_of(last.get('problem'))}. See that `pytest` runs")
            ending = {"event": "ended", "is_cut": True, **_ending(last, has_entered)}
            if not test or test in done:
                raise Unloadable(ending)
            done.append(test)
            yield ending | {"test": test}

    def ask(
        self, request: Mapping[str, object], checkpoint: Callable[[], None]
    ) -> Iterator[dict[str, object] | int]:
        """One worker's messages, and at last its exit status."""
        server = self._server or self._connect(checkpoint)
        fresh = {kind: list(each)[self._sent.get(kind, 0) :] for kind, each in self._hints.items()}
        self._sent = {kind: len(each) for kind, each in self._hints.items()}
        server.send({**request, "warm": fresh if self._may_warm else {}})
        self._server = None  # until it has finished, since it cannot be left amid a reply
        try:
            for _ in range(_MOST_MESSAGES):
                if isinstance(message := server.receive(_SILENT_SECONDS, checkpoint), int):
                    self._server = server
                    yield message
                    return
                yield message
            raise Lost("it answered too often")
        finally:
            if self._server is not server:
                server.close()

    def _connect(self, checkpoint: Callable[[], None]) -> ForkServer:
        folder, self._sent = self.folder, {}
        empty = Path(tempfile.mkdtemp(dir=folder.path))
        try:
            return ForkServer(
                self.interpreter, folder.sources, empty, self._project, checkpoint, for_tests=True
            )
        except Lost as error:
            python = self.interpreter.executable
            raise FalterError(f"{python} did not start in the sandbox ({error}).") from None

    def _disconnect(self) -> None:
        if self._server:
            self._server.close()
            self._server = None

    def _take_hints(self, message: Message, version: Version) -> None:
        tests = {*version.layout.test_files, *version.layout.conftests}
        files = [each for each in strings_of(message.get("files")) if each.endswith(".py")]
        self._hint("own", [each.partition(".")[0] for each in strings_of(message.get("own"))])
        self._hint("packages", strings_of(message.get("packages")))
        self._hint("tests", [each for each in files if each in tests])
        self._hint("modules", [each for each in files if each not in tests])

    def _hint(self, kind: str, names: list[str]) -> None:
        self._hints.setdefault(kind, {}).update(dict.fromkeys(names))


class Unloadable(FalterError):
    """A worker ended outside any test, most likely while it imported them."""

    def __init__(self, ending: Message) -> None:
        super().__init__(f"while the tests were imported, {replies.text_of(ending.get('text'))}")
        self.ending = ending


def _ending(last: Message, has_entered: bool) -> dict[str, object]:
    """What it says of the function that a worker ran out of time, or died."""
    status = last.get("status")
    if last.get("event") == "overrun":
        text = replies.TOO_SLOW if last.get("is_busy") else replies.WAITS
        is_to_blame = last.get("line") is not None and not last.get("lack")
        text = text if is_to_blame else replies.text_of(last.get("lack")) or f"{text}, elsewhere"
    elif status == _TOO_MANY or not isinstance(status, int):
        text, is_to_blame = "it starts too many processes or threads", False
    else:
        text, is_to_blame = replies.why_ended(status), has_entered and status < 0
    verdict = {"kind": "stopped", "meets": False} if is_to_blame else {"kind": "blocked"}
    return {**last, "event": "ended", "text": text, **verdict}
