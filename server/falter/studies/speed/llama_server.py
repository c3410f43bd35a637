"""Runs a llama-server for the length of a `with` block."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx

from falter.errors import FalterError


class RunningServer(NamedTuple):
    url: str
    pid: int


@contextmanager
def llama_server(
    executable: Path | str, gguf: Path, args: Sequence[str] = (), timeout: float = 180
) -> Iterator[RunningServer]:
    """Serves `gguf` on a free loopback port, from when it is loaded until the block ends."""
    port = free_port()
    command = [str(executable), "-m", str(gguf), *args, "--host", "127.0.0.1", "--port", str(port)]
    # llama-server also takes options from LLAMA_* variables, which would change what is measured.
    env = {name: value for name, value in os.environ.items() if not name.startswith("LLAMA_")}
    url = f"http://127.0.0.1:{port}"
    with serving(command, env, f"{url}/health", timeout) as pid:
        yield RunningServer(url, pid)


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


@contextmanager
def serving(
    command: Sequence[str], env: Mapping[str, str], health_url: str, timeout: float
) -> Iterator[int]:
    """Starts `command`, yields its process id once `health_url` answers, and always stops it."""
    with tempfile.TemporaryFile() as log:
        try:
            process = subprocess.Popen(
                command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        except OSError as error:
            raise FalterError(
                f"Cannot start {command[0]}: {error.strerror}. Install it, or give its full path."
            ) from error
        try:
            if problem := _wait_until_healthy(process, health_url, timeout):
                _stop(process)
                log.seek(0)
                tail = "\n".join(log.read().decode(errors="replace").splitlines()[-10:])
                raise FalterError(
                    f"{command[0]} {problem}. Check its model and options. Its log ends:\n{tail}"
                )
            yield process.pid
        finally:
            _stop(process)


def _wait_until_healthy(process: "subprocess.Popen[bytes]", url: str, timeout: float) -> str | None:
    """Waits for the server, and returns what went wrong, if anything."""
    deadline = time.monotonic() + timeout
    with httpx.Client(trust_env=False, timeout=2) as client:
        while process.poll() is None:
            with suppress(httpx.TransportError):
                if client.get(url).is_success:
                    return None
            if time.monotonic() > deadline:
                return f"was not ready after {timeout:g} seconds"
            time.sleep(0.1)
    return f"exited with status {process.returncode}"


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.terminate()
    try:
        process.wait(10)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
