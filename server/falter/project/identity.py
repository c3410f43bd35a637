"""All that a result depends on besides the code, found without loading a local model."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from falter.errors import FalterError
from falter.models.backend import Backend, Monitor
from falter.models.cache import data_folder
from falter.models.files import DEFAULT_MODEL, fingerprint
from falter.models.local.load import obtain
from falter.project.storing import digest, falter_digest
from falter.settings import Settings

# Every other setting counts, so that a new one cannot be forgotten. `model` and `profile` are
# only names, and what they name counts instead.
_IMMATERIAL = {
    *("model", "profile", "threads", "draft_model", "interpreter", "timeout_seconds"),
    *("idle_seconds", "code_lens", "inline_completion"),
}
_BESIDE_WEIGHTS = (
    *("config.json", "chat_template.jinja", "tokenizer_config.json", "tokenizer.json"),
    *("tokenizer.model", "vocab.json", "merges.txt"),
)


@dataclass(frozen=True)
class Identity:
    model: str  # as the user knows it
    key: str


def identify(
    settings: Settings, backend: Callable[[Settings], Backend], monitor: Monitor
) -> Identity:
    if settings.backend == "local" and not settings.url:
        name = settings.model or DEFAULT_MODEL
        weights = _local_weights(name, settings, monitor)
    else:
        served = backend(settings)
        name, weights = served.name, f"{served.weights} {served.quantisation}"
    chosen = settings.model_dump_json(exclude=_IMMATERIAL)
    return Identity(name, digest(falter_digest(), weights, chosen, *_profiles(settings.profile)))


def _local_weights(name: str, settings: Settings, monitor: Monitor) -> str:
    try:
        path = obtain(name, settings, monitor)
        return digest(fingerprint(path), *(_content(path / file) for file in _BESIDE_WEIGHTS))
    except OSError as error:
        raise FalterError(
            f"Cannot read the model {name}: {error.strerror}. Check its permissions."
        ) from error


def _profiles(named: str) -> list[bytes]:
    """Which of the user's own applies is known only with the model loaded, so all count."""
    if named == "generic":
        return [b"generic"]
    own = sorted(data_folder().glob("profiles/*.json"))
    return [b"named" if named else b"", *map(_content, [Path(named).expanduser(), *own])]


def _content(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():
            return path.read_bytes()
    return b""
