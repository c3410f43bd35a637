"""The isolated fork server, from outside. Nothing that it says is trusted."""

import json
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from falter.sandbox import isolation
from falter.sandbox.interpreters import Interpreter

_GUEST = Path(__file__).resolve().parent / "guest"
# The guest is loaded by its path, since Falter is not installed for the project's interpreter.
_BOOT = """\
import sys, types
del sys.path[0]
guest = sys.modules["falter_guest"] = types.ModuleType("falter_guest")
guest.__path__ = [sys.argv.pop()]
from falter_guest.{server} import main
main()
"""
_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA")
_START_SECONDS = 30
_POLL_SECONDS = 0.05
_MOST_LINE_BYTES = 1 << 21


class Lost(Exception):
    """The server ended, or broke the protocol."""


class Silent(Lost):
    """The server did not answer in time."""


class ForkServer:
    def __init__(
        self,
        interpreter: Interpreter,
        sources: Path,
        empty: Path,
        project: Path | None,
        checkpoint: Callable[[], None],
        for_tests: bool = False,
    ) -> None:
        boot = _BOOT.format(server="suite.server" if for_tests else "server")
        python = [str(interpreter.executable), "-S", "-s", "-B", "-c", boot, str(_GUEST)]
        readable = [*interpreter.readable, _GUEST]
        if for_tests:
            launch = isolation.launch_for_tests(python, readable, sources, empty, project)
            sources = isolation.TEST_SOURCES
        else:
            launch = isolation.launch(python, [*readable, sources], empty, project)
        environment = {f"{pool}_NUM_THREADS": "1" for pool in _THREAD_POOLS}
        environment |= {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "TZ": "UTC"}
        environment |= {"HOME": str(launch.scratch), "TMPDIR": str(launch.scratch)}
        try:
            self._process = subprocess.Popen(
                launch.command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=tempfile.gettempdir(),
                env=environment,
                pass_fds=launch.descriptors,
                start_new_session=True,
            )
        except OSError as error:
            raise Lost(str(error)) from error
        finally:
            for descriptor in launch.descriptors:
                os.close(descriptor)
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._pipes = (self._process.stdin, self._process.stdout, self._process.stderr)
        self._in, self._out, self._errors = (pipe.fileno() for pipe in self._pipes)
        for descriptor in (self._in, self._errors):
            os.set_blocking(descriptor, False)
        self._unsent, self._unread = b"", b""
        self.send(
            {
                "scratch": str(launch.scratch),
                "sources": str(sources),
                "packages": [str(each) for each in interpreter.packages],
                "has_system_packages": interpreter.has_system_packages,
                "trusts_packages": interpreter.is_falters_own,
                "filter": launch.worker_filter.hex(),
            }
        )
        try:
            self.receive(_START_SECONDS, checkpoint)
        except BaseException as error:
            complaint = self._complaint()
            self.close()
            if isinstance(error, Lost):
                raise Lost(complaint or str(error)) from None
            raise

    def send(self, request: Mapping[str, object]) -> None:
        """Queues a request. `receive` writes it, so a server that does not read cannot hang us."""
        self._unsent += json.dumps(request).encode() + b"\n"

    def receive(self, seconds: float, checkpoint: Callable[[], None]) -> dict[str, object] | int:
        """The worker's next message, or at last its exit status."""
        deadline = time.monotonic() + seconds
        while b"\n" not in self._unread:
            checkpoint()
            if time.monotonic() > deadline:
                raise Silent("it did not answer")
            if len(self._unread) > _MOST_LINE_BYTES:
                raise Lost("its answer was too long")
            self._exchange()
        line, _, self._unread = self._unread.partition(b"\n")
        with suppress(ValueError, RecursionError):
            message = json.loads(line[1:])
            if line.startswith(b"=") and isinstance(message, int):
                return message
            if line.startswith(b">") and isinstance(message, dict):
                return message
        raise Lost("its answer made no sense")

    def close(self) -> None:
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        for pipe in self._pipes:
            pipe.close()

    def _exchange(self) -> None:
        poll = select.poll()
        poll.register(self._out, select.POLLIN)
        if self._unsent:
            poll.register(self._in, select.POLLOUT)
        for descriptor, _ in poll.poll(_POLL_SECONDS * 1000):
            if descriptor == self._in:
                try:
                    self._unsent = self._unsent[os.write(self._in, self._unsent) :]
                except BlockingIOError:
                    pass
                except OSError:
                    raise Lost("it ended") from None
            elif chunk := os.read(self._out, 1 << 16):
                self._unread += chunk
            else:
                raise Lost("it ended")

    def _complaint(self) -> str:
        with suppress(OSError, IndexError):
            lines = os.read(self._errors, 1 << 14).decode(errors="replace").strip().splitlines()
            return "".join(filter(str.isprintable, lines[-1]))[:300]
        return ""
