"""HTTP to one server.

Requests run on an event loop in a thread of their own. So the caller, who only waits on a queue,
can notice a cancellation at any moment and close a connection that is in the middle of a read.
"""

import asyncio
import json
import queue
import re
import threading
import time
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import TypeVar

import httpx
from pydantic import BaseModel

from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.models.remote.address import KEY_VARIABLE, parse_address

Body = Mapping[str, object]
Reply = TypeVar("Reply", bound=BaseModel)
# One JSON document of a reply, None at its end, or what went wrong.
Delivery = bytes | Exception | None

_POLL_SECONDS = 0.05
_RETRY_PAUSES = (0.25, 0.75)
_LONGEST_PAUSE = 5.0
_BUSY = (408, 429, 502, 503, 504)
_LARGEST_REPLY = 64 * 2**20


class Refused(FalterError):
    """The server answered with an error status."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_unsupported(self) -> bool:
        """Whether the request itself was at fault, and not the key or the server's health."""
        return self.status in (400, 404, 405, 422, 501)


class Malformed(FalterError):
    """The reply is not in the format that this backend reads."""


class Connection:
    def __init__(self, url: str, timeout: float) -> None:
        self.address = parse_address(url)
        self.timeout = timeout
        authorization = self.address.authorization
        try:
            self._client = httpx.AsyncClient(
                headers={"Authorization": authorization} if authorization else None,
                timeout=None,  # `Exchange` keeps the time
                follow_redirects=False,
                # With a transport of its own, the client takes no proxy from the environment.
                transport=httpx.AsyncHTTPTransport() if self.address.is_loopback else None,
            )
        except (ImportError, OSError, ValueError, httpx.InvalidURL):
            raise FalterError(
                "The proxy or the certificates that the environment names cannot be used. "
                "Check HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
            ) from None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="http", daemon=True)
        self._thread.start()

    def call(
        self,
        path: str,
        body: Body | None,
        shape: type[Reply],
        monitor: Monitor,
        timeout: float | None = None,
    ) -> Reply:
        """Sends a POST of `body`, or a GET without one, and waits for the whole reply."""
        with Exchange(self, monitor, timeout) as exchange:
            exchange.start(0, path, body, streamed=False)
            _, document = exchange.receive()
        return self.parse(document or b"", shape)

    def call_if_supported(
        self, path: str, body: Body | None, shape: type[Reply], monitor: Monitor
    ) -> Reply | None:
        try:
            return self.call(path, body, shape, monitor)
        except Malformed:
            return None
        except Refused as error:
            if error.is_unsupported:
                return None
            raise

    def parse(self, document: bytes, shape: type[Reply]) -> Reply:
        try:
            value = json.loads(document.decode(errors="replace"))
            if isinstance(value, dict) and (error := value.get("error")):
                # A stream has sent its status already, so a refusal in it brings its own.
                code = error.get("code") if isinstance(error, dict) else None
                raise Refused(
                    f"The server at {self.address} failed: {self._complaint(document)}. "
                    "Its log may say more.",
                    code if isinstance(code, int) else 0,
                )
            return shape.model_validate(value)
        except (ValueError, RecursionError):
            shown = self.address.quote(document.decode(errors="replace"))
            raise Malformed(
                f'The server at {self.address} sent a reply that Falter cannot read: "{shown}". '
                "Check --backend and --url; `falter doctor --url` tells which server answers."
            ) from None

    def truncated(self) -> FalterError:
        return FalterError(
            f"The server at {self.address} truncated the prompt, so the model did not see all "
            "of it. Give the server a larger context, or lower context_tokens."
        )

    def close(self) -> None:
        if self._loop.is_closed():
            return
        asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def send(
        self, path: str, body: Body | None, streamed: bool, deliver: Callable[[Delivery], None]
    ) -> Future[None]:
        """Starts a request. Cancelling the future closes its connection."""

        async def run() -> None:
            try:
                await self._request(path, body, streamed, deliver)
                deliver(None)
            except Exception as error:
                deliver(error)

        return asyncio.run_coroutine_threadsafe(run(), self._loop)

    async def _shut_down(self) -> None:
        requests = asyncio.all_tasks() - {asyncio.current_task()}
        for request in requests:
            request.cancel()
        await asyncio.gather(*requests, return_exceptions=True)
        await self._client.aclose()
        await self._loop.shutdown_asyncgens()

    async def _request(
        self, path: str, body: Body | None, streamed: bool, deliver: Callable[[Delivery], None]
    ) -> None:
        """Makes a request, and retries only until a first delivery, so no token comes twice."""
        request = self._client.build_request(
            "GET" if body is None else "POST",
            self.address.root + path,
            content=None if body is None else json.dumps(body),
            headers=None if body is None else {"Content-Type": "application/json"},
        )
        for pause in (*_RETRY_PAUSES, None):
            begun = False
            try:
                response = await self._client.send(request, stream=True)
                try:
                    if response.is_success:
                        async for document in self._documents(response, streamed):
                            begun = True
                            deliver(document)
                        return
                    if pause is None or response.status_code not in _BUSY:
                        raise await self._refusal(response, path)
                    with suppress(KeyError, ValueError):
                        pause = min(int(response.headers["Retry-After"]), _LONGEST_PAUSE)
                finally:
                    await response.aclose()
            except httpx.HTTPError as error:
                if begun or pause is None:
                    raise self._failure(error) from None
            await asyncio.sleep(pause)

    async def _documents(self, response: httpx.Response, streamed: bool) -> AsyncIterator[bytes]:
        """Reads server-sent events and JSON lines alike.

        httpx's own lines would not do: they also end at U+2028, which a token may hold.
        """
        pending = bytearray()
        async for chunk in response.aiter_bytes():
            pending += chunk
            if len(pending) > _LARGEST_REPLY:
                raise Malformed(
                    f"The server at {self.address} sent a reply of more than "
                    f"{_LARGEST_REPLY >> 20} MB. Check that --url names a model server."
                )
            if streamed and b"\n" in chunk:
                *lines, pending = pending.split(b"\n")
                for line in lines:
                    if document := _payload(bytes(line)):
                        yield document
        if document := _payload(bytes(pending)) if streamed else bytes(pending):
            yield document

    async def _refusal(self, response: httpx.Response, path: str) -> Refused:
        status = response.status_code
        if response.is_redirect:
            target = re.sub(r"(?<=//)[^/]*@|[?#].*", "", response.headers.get("Location", ""))
            return Refused(
                f"The server at {self.address} redirects to {self.address.quote(target)}, and "
                "Falter follows no redirect with your code. If you trust it, give that as --url.",
                status,
            )
        if status in (401, 403):
            remedy = f"Set {KEY_VARIABLE} to a key that it accepts."
        elif status in (404, 405):
            remedy = "Check --backend, --url and --model."
        elif status in _BUSY:
            remedy = "Try again when it is ready."
        else:
            remedy = "Its log may say more."
        said = b"".join([document async for document in self._documents(response, False)])
        return Refused(
            f"The server at {self.address} answered {path.partition('?')[0]} with status {status}: "
            f"{self._complaint(said)}. {remedy}",
            status,
        )

    def _failure(self, error: httpx.HTTPError) -> FalterError:
        detail = self.address.quote(str(error)).rstrip(".") or type(error).__name__
        if isinstance(error, httpx.ConnectError | httpx.ProxyError):
            return FalterError(
                f"Cannot reach a server at {self.address} ({detail}). Start it, or correct --url."
            )
        return FalterError(
            f"The server at {self.address} dropped the connection ({detail}). "
            "See its log, and try again."
        )

    def _complaint(self, document: bytes) -> str:
        said: object = document.decode(errors="replace")
        with suppress(ValueError, RecursionError):
            said = json.loads(str(said))
        for key in ("error", "message", "detail"):
            if isinstance(said, dict) and said.get(key):
                said = said[key]
        return f'"{self.address.quote(str(said))}"'


class Exchange:
    """Requests in flight together. Leaving the `with` block closes those that remain.

    A request that is stopped has `grace` seconds to end by itself before it is cut off.
    """

    def __init__(
        self,
        connection: Connection,
        monitor: Monitor,
        timeout: float | None = None,
        grace: float = 0.0,
    ) -> None:
        self._connection = connection
        self._grace = grace
        self._monitor = monitor
        self._timeout = min(connection.timeout, timeout or connection.timeout)
        self._inbox: queue.SimpleQueue[tuple[int, Delivery]] = queue.SimpleQueue()
        self._open: dict[int, Future[None]] = {}
        self.progressed()

    def __enter__(self) -> "Exchange":
        return self

    def __exit__(self, *_: object) -> None:
        for row in list(self._open):
            self.stop(row)

    def start(self, row: int, path: str, body: Body | None, *, streamed: bool) -> None:
        self._open[row] = self._connection.send(
            path, body, streamed, lambda delivery: self._inbox.put((row, delivery))
        )
        self.progressed()

    def stop(self, row: int) -> None:
        wait([self._open[row]], self._grace)
        self._open.pop(row).cancel()

    def progressed(self) -> None:
        """Restarts the timeout. All rows share it, since a server may make them take turns."""
        self._deadline = time.monotonic() + self._timeout

    def receive(self) -> tuple[int, bytes | None]:
        """The next document of any open row, or None for a row whose reply is over."""
        while time.monotonic() < self._deadline:
            self._monitor.checkpoint()
            try:
                row, delivery = self._inbox.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            if row not in self._open:
                continue
            if isinstance(delivery, Exception):
                raise delivery
            return row, delivery
        raise FalterError(
            f"The server at {self._connection.address} stalled: nothing came for "
            f"{self._timeout:g} seconds. See its log, or raise timeout_seconds if it is only slow."
        )


def _payload(line: bytes) -> bytes:
    """The JSON in one line of a stream, or nothing for a line that only frames it."""
    line = line.strip()
    if line.startswith((b":", b"event:", b"id:", b"retry:")):
        return b""
    line = line.removeprefix(b"data:").lstrip()
    return b"" if line == b"[DONE]" else line
