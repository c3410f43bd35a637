"""A language server as a child process, which must answer in time."""

import json
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from cattrs import Converter
from pygls.io_ import StdoutWriter, run
from pygls.protocol import JsonRPCProtocol


class AnalyserFailed(Exception):
    """Its text completes "The analyser ..."."""


class Pipe(JsonRPCProtocol):
    """Messages stay plain JSON: making lsprotocol's objects would take longer than the answer."""

    def __init__(self, command: Sequence[str], folder: Path, variables: Mapping[str, str]) -> None:
        super().__init__(self, Converter())  # type: ignore[arg-type]
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env=variables,
            start_new_session=True,  # Ctrl-C is for Falter. The server ends when its input does.
        )
        self._ended: Future[None] = Future()
        self._is_late = False
        self.set_writer(StdoutWriter(self.process.stdin))  # type: ignore[arg-type]
        threading.Thread(target=self._read, name="analyser", daemon=True).start()

    def ask(self, method: str, params: object) -> Any:
        answer = self.send_request(method, params)
        wait([answer, self._ended], return_when=FIRST_COMPLETED)
        if not answer.done():
            raise AnalyserFailed("gave no answer in time" if self._is_late else "crashed")
        if answer.exception():
            raise AnalyserFailed("failed on this file")
        return answer.result()

    @contextmanager
    def deadline(self, seconds: float) -> Iterator[None]:
        """Ends the process when the time is up, which also ends a write that it does not read."""
        timer = threading.Timer(seconds, self._give_up)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()  # type: ignore[union-attr]

    def structure_message(self, data: dict[str, Any]) -> dict[str, Any]:
        return data

    def handle_message(self, message: Any) -> None:
        if "method" not in message and (answer := self._request_futures.pop(message["id"], None)):
            self._result_types.pop(message["id"], None)
            if "error" in message:
                answer.set_exception(AnalyserFailed(message["error"]))
            else:
                answer.set_result(message.get("result"))

    def _send_data(self, data: Any) -> None:
        body = json.dumps(data, default=self._serialize_message).encode()
        with suppress(OSError, ValueError):  # the next question finds that the process has ended
            self.writer.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))  # type: ignore[union-attr]

    def _give_up(self) -> None:
        self._is_late = True
        self.process.kill()

    def _read(self) -> None:
        assert self.process.stdout
        try:
            with self.process.stdout as output:
                run(threading.Event(), output, self)
        finally:
            self._ended.set_result(None)
