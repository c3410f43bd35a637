"""Where a server is and the secrets that open it, kept apart so that only the first is shown."""

import base64
import ipaddress
import os
import re
from dataclasses import dataclass, field

import httpx

from falter.errors import FalterError

KEY_VARIABLE = "FALTER_API_KEY"
_QUOTE_LENGTH = 200
_VERSION = re.compile(r"/(v\d+\w*|beta)(/|$)")


@dataclass(frozen=True)
class Address:
    root: str  # without credentials, and without a final /v1
    api_bases: tuple[str, ...]  # where under the root OpenAI's API may lie, likeliest first
    is_loopback: bool
    authorization: str | None = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)

    def __str__(self) -> str:
        return self.root

    def quote(self, text: str) -> str:
        """A server's words, made fit for a message: short, printable and free of secrets."""
        for secret in self.secrets:
            text = text.replace(secret, "***")
        text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text[: 20 * _QUOTE_LENGTH])
        text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
        return text if len(text) <= _QUOTE_LENGTH else text[:_QUOTE_LENGTH] + "…"


def parse_address(text: str) -> Address:
    url = _parse_url(text.strip())
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise FalterError(f"{KEY_VARIABLE} holds a character that no key has. Set it again.")
    login = f"{url.username}:{url.password}".encode()
    basic = base64.b64encode(login).decode() if url.userinfo else ""
    given = url.raw_path.decode().rstrip("/")
    path = given.removesuffix("/v1")
    is_whole_base = path == given and _VERSION.search(path)
    return Address(
        root=f"{url.scheme}://{url.netloc.decode()}{path}",
        api_bases=("", "/v1") if is_whole_base else ("/v1", ""),
        is_loopback=_is_loopback(url.host),
        authorization=f"Bearer {key}" if key else f"Basic {basic}" if basic else None,
        secrets=tuple(secret for secret in (key, basic, url.password or url.username) if secret),
    )


def _parse_url(text: str) -> httpx.URL:
    # The message never repeats the URL: where a password lies in a bad one is unknown.
    bad = FalterError(
        "The server's URL is not valid. Write it like http://localhost:8080, "
        f"with no query, and put any key in {KEY_VARIABLE}."
    )
    try:
        url = httpx.URL(text if "://" in text else f"http://{text}")
        valid = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16
    except (httpx.InvalidURL, ValueError):
        raise bad from None
    if not valid or url.query or url.fragment or "@" in url.path:
        raise bad
    return url


def _is_loopback(host: str) -> bool:
    try:
        ip = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return ip.is_loopback or ip.is_unspecified
