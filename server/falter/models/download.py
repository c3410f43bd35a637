"""Fetches single files from huggingface.co, and says why when that fails."""

import errno
import logging
import os
import shutil
import socket
import ssl
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from falter.errors import Cancelled, FalterError
from falter.models.backend import Monitor

_Result = TypeVar("_Result")
_DISK_ERRORS = (errno.EACCES, errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.ENOTDIR)
_OTHER_FOLDER = "Free some space, or set HF_HOME to a folder that you can write to."


def fetch(name: str, file: str, monitor: Monitor) -> Path | None:
    """Downloads one file into the hub's cache. None if the hub has no such file."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import tqdm  # type: ignore[attr-defined]

    furthest = 0.0  # a download may have two bars, one for the network and one for the disk

    class Progress(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            self.size = options.get("total") or 0
            done = options.get("initial") or 0
            super().__init__(total=self.size, initial=done, disable=True)  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            nonlocal furthest
            self.n += n or 0
            furthest = max(furthest, self.n)
            monitor.checkpoint()
            if self.size >= 1e6:
                message = f"Downloading {name}: {file} ({self.size / 1e6:,.0f} MB)"
                monitor.status("loading", message, min(furthest / self.size, 1))

    return _ask(name, lambda: Path(hf_hub_download(name, file, tqdm_class=Progress)))


def size_on_hub(name: str, file: str) -> int | None:
    """The size of one file in bytes. None if the hub has no such file."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    return _ask(name, lambda: get_hf_file_metadata(hf_hub_url(name, file)).size or 0)


def require_disk(name: str, snapshot: Path, size: int) -> None:
    """Refuses a download that would not fit. What an interrupted one has left counts as done."""
    kept = sum(file.stat().st_size for file in snapshot.parents[1].glob("blobs/*"))
    if size - kept > (free := shutil.disk_usage(snapshot).free):
        raise FalterError(
            f"Cannot store {name}: it takes {size / 1e9:.1f} GB, and {snapshot.parents[2]} has "
            f"{free / 1e9:.1f} GB free. {_OTHER_FOLDER}"
        )


def _ask(name: str, request: Callable[[], _Result]) -> _Result | None:
    from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return request()
    except Cancelled:
        raise
    except GatedRepoError as error:
        raise FalterError(
            f"{name} is gated. Accept its terms at huggingface.co/{name}, and set HF_TOKEN to a "
            "token of that account."
        ) from error
    except RepositoryNotFoundError:
        return None
    except Exception as error:  # the hub's HTTP clients have errors of their own
        causes = list(_causes(error))
        if _status(causes) == 404:
            return None
        raise FalterError(f"Cannot download {name}: {_explain(causes)}") from error


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _status(causes: list[BaseException]) -> int:
    codes = (getattr(getattr(each, "response", None), "status_code", 0) for each in causes)
    return next(filter(None, codes), 0)


def _explain(causes: list[BaseException]) -> str:
    from huggingface_hub import constants
    from huggingface_hub.errors import FileMetadataError, OfflineModeIsEnabled

    def has(kind: type) -> bool:
        return any(isinstance(each, kind) for each in causes)

    hub = urlsplit(constants.ENDPOINT)
    detail = (str(causes[-1]).strip().splitlines() or [type(causes[-1]).__name__])[0][:200]
    if constants.HF_HUB_OFFLINE or has(OfflineModeIsEnabled):
        return (
            f"offline mode is on, so {hub.hostname} cannot be reached. Unset HF_HUB_OFFLINE, or "
            "give a folder as the model."
        )
    for each in causes:
        if isinstance(each, OSError) and each.errno in _DISK_ERRORS:
            return f"it cannot be stored ({each.strerror}). {_OTHER_FOLDER}"
    if status := _status(causes):
        return _explain_status(status, hub.hostname)
    if has(ssl.SSLCertVerificationError):
        return (
            f"the certificate of {hub.hostname} is not trusted. If your network inspects TLS, "
            "set SSL_CERT_FILE to its certificate authority's file."
        )
    if (authorities := os.environ.get("SSL_CERT_FILE")) and not _holds_certificates(authorities):
        return f"SSL_CERT_FILE names {authorities}, which holds no certificates. Correct it."
    if has(FileMetadataError):
        return (
            f"something other than the hub answers for {hub.hostname}. Sign in to your network, "
            "or check HF_ENDPOINT and your proxy."
        )
    proxies = getproxies()
    # The client fails on a proxy that it cannot speak to, even if this request would not use it.
    if has(ValueError) or has(ImportError):
        for kind in ("all", "https", "http"):
            if proxies.get(kind, "").startswith("socks"):
                return (
                    f"the SOCKS proxy in {kind.upper()}_PROXY cannot be used. Write it as "
                    "socks5://HOST:PORT and run `pip install socksio`, or name an HTTP proxy."
                )
    kind = next((each for each in (hub.scheme, "all") if each in proxies), "")
    if kind and not proxy_bypass(hub.netloc):  # its address is left out, as it may hold a password
        return f"the proxy in {kind.upper()}_PROXY failed ({detail}). Correct or unset it."
    if has(ssl.SSLError):
        return f"TLS with {hub.hostname} failed ({detail}). Check your network and HF_ENDPOINT."
    if has(socket.gaierror):
        return (
            f"the name {hub.hostname} cannot be resolved. Connect to the network once, or give "
            "a folder as the model."
        )
    return (
        f"{hub.hostname} cannot be reached ({detail}). Connect to the network and try again, "
        "or give a folder as the model."
    )


def _explain_status(status: int, host: str | None) -> str:
    if status == 429:
        return f"{host} is limiting your requests. Wait a few minutes, or set HF_TOKEN."
    if status in (401, 403):
        return f"{host} refuses access (HTTP {status}). Check the name, HF_TOKEN and any firewall."
    if status == 407:
        return "the proxy wants a password. Give it in HTTPS_PROXY, as http://USER:PASSWORD@HOST."
    return f"{host} answers with HTTP {status}. Try again later."


def _holds_certificates(file: str) -> bool:
    try:
        ssl.create_default_context(cafile=file)
    except OSError:
        return False
    return True
