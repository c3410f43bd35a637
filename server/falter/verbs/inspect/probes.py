"""Linear probes that read a digit from each layer's state, and how often they were right."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from scipy.special import softmax

from falter.atomic import write_atomically
from falter.cache import data_folder
from falter.errors import FalterError
from falter.models.backend import Backend
from falter.models.local.runner import Floats
from falter.verbs.inspect.brewing import DIGITS
from falter.verbs.inspect.verdict import Judge

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "shipped"
FIT_COMMAND = "`falter calibrate --digit-probes`"


class Accuracy(BaseModel):
    """How often the probes were right on questions that they were not fitted on."""

    model_config = ConfigDict(frozen=True)

    count: int
    share: float
    low: float  # the lower end of its 95% interval
    guessing: float  # what always naming the commonest digit would score

    @property
    def beats_guessing(self) -> bool:
        return self.low > self.guessing

    @property
    def is_reliable(self) -> bool:
        """Whether they are right more often than not."""
        return self.beats_guessing and self.low > 0.5


class ProbeRecord(BaseModel):
    model_config = ConfigDict(frozen=True)

    version: int = FORMAT_VERSION
    model: str
    weights: str
    by_layer: tuple[Accuracy, ...]  # on generated code
    # Of the last quarter's probes together, on real code.
    plain: Accuracy | None
    derived: Accuracy | None
    # There, the resolution index against right answers: an AUROC, with its interval.
    index_auroc: tuple[float, float, float] | None
    judge: Judge | None = None


@dataclass(frozen=True)
class ProbeWeights:
    slopes: NDArray[np.float16]  # [layer, hidden, digit]
    biases: Floats  # [layer, digit]

    def read(self, states: Floats) -> Floats:
        """From [..., layer, hidden] to [..., layer, digit]."""
        logits = states[..., None, :] @ self.slopes.astype(np.float32)
        return np.asarray(softmax(logits[..., 0, :] + self.biases, axis=-1))


@dataclass(frozen=True)
class DigitProbes:
    weights: ProbeWeights
    record: ProbeRecord

    @property
    def trusted(self) -> NDArray[np.bool_]:
        """The layers whose probe is better than guessing."""
        return np.array([each.beats_guessing for each in self.record.by_layer])


def own_path(weights: str) -> Path:
    return data_folder() / "probes" / f"{weights}.safetensors"


def find_probes(backend: Backend) -> DigitProbes:
    """The user's own for these weights, or else the shipped ones."""
    own = own_path(backend.weights)
    for path in [own] if own.exists() else sorted(SHIPPED.glob("*.safetensors")):
        if (probes := read_probes(path)).record.weights == backend.weights:
            return probes
    raise FalterError(
        f"There are no digit probes for {backend.name}. Fit them once with {FIT_COMMAND} and "
        "the same --model. That runs published solutions to exercises, in a sandbox."
    )


def read_probes(path: Path) -> DigitProbes:
    try:
        with safe_open(path, "np") as file:
            raw = json.loads(file.metadata()["record"])
            if raw["version"] != FORMAT_VERSION:
                raise ValueError(f"format {raw['version']}, and this Falter reads {FORMAT_VERSION}")
            record = ProbeRecord.model_validate(raw)
            slopes, biases = file.get_tensor("slopes"), file.get_tensor("biases")
        if not slopes.shape[::2] == biases.shape == (len(record.by_layer), DIGITS):
            raise ValueError("their shapes do not fit")
        if not (np.isfinite(slopes).all() and np.isfinite(biases).all()):
            raise ValueError("a weight is not a number")
    except (OSError, SafetensorError, ValueError, LookupError, TypeError) as error:
        raise FalterError(
            f"Cannot use the probes in {path} ({str(error).splitlines()[0][:120]}). "
            f"Delete that file, or fit them again with {FIT_COMMAND}."
        ) from error
    return DigitProbes(ProbeWeights(slopes, biases), record)


def write_probes(probes: DigitProbes, path: Path) -> None:
    data = save(vars(probes.weights), {"record": probes.record.model_dump_json()})
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)
    except OSError as error:
        raise FalterError(
            f"Cannot write {path}: {error.strerror}. Choose another place with --output."
        ) from error
