"""A forward pass as a table of phases. Packing writes it, with every offset; the kernels run it."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from falter.models.local.runner import Floats
from falter.models.local.vocabulary import VocabularySpec

ABSENT = -1


class Kind(IntEnum):
    NORMALISE = 0  # the residual stream
    PROJECT = 1  # to queries, keys and values
    ATTEND = 2
    GATE = 3  # the first half of the MLP
    OUTPUT = 4  # of attention or of the MLP
    MERGE = 5  # that output into the residual stream
    NORMALISE_WANTED = 6
    UNEMBED = 7


class Phase(NamedTuple):
    kind: int
    layer: int = ABSENT
    block: int = ABSENT  # the first of its matrix
    depth: int = 0  # blocks of inputs
    panels: int = 0  # blocks of outputs
    bias: int = ABSENT  # where they start in `Weights.floats`
    gains: int = ABSENT  # likewise, of a norm; for PROJECT, those of queries and then of keys
    rotation: int = ABSENT  # which table of frequencies
    window: int = ABSENT  # how many tokens a query sees, itself included


PHASE = np.dtype([(name, np.int64) for name in Phase._fields])


class ModelShape(NamedTuple):
    """`hidden`, `inner`, `head` and `vocabulary` are counted in blocks of 64."""

    layers: int
    hidden: int
    inner: int
    heads: int
    key_heads: int
    head: int
    vocabulary: int
    epsilon: float
    attention_scale: float
    has_gelu: bool  # or else SiLU


class Weights(NamedTuple):
    """Flat arrays, in the order in which a forward pass reads them."""

    program: NDArray[np.void]  # of PHASE
    blocks: NDArray[np.int8]  # each raised by the product's offset
    scales: NDArray[np.uint16]  # float16
    floats: Floats  # biases, and the gains of norms


@dataclass(frozen=True)
class Rotation:
    """One table of the rotary embedding."""

    frequencies: tuple[float, ...]
    scale: float


@dataclass(frozen=True)
class Facts:
    """All that is known of a packed model, besides its arrays."""

    shape: ModelShape
    vocabulary_size: int
    window: int
    rotations: tuple[Rotation, ...]
    embedding_scale: float
    vocabulary: VocabularySpec
