"""Reads a model's tensors a few rows at a time, so that it never has to fit in memory."""

import re
from pathlib import Path
from typing import Protocol

import gguf
import torch
from safetensors import safe_open

from falter.errors import FalterError
from falter.models.files import weight_files
from falter.models.local.gguf_config import ARCHITECTURES
from falter.models.local.gguf_file import GgufFile

# Models that also see images keep their text model under one of these names.
_TEXT_MODEL = re.compile(r"^language_model\.|(?<=^model\.)language_model\.")


class Checkpoint(Protocol):
    """Tensors, as transformers' causal text model has them. A tied output is absent."""

    def __contains__(self, name: str) -> bool: ...

    def shape(self, name: str) -> tuple[int, ...]: ...

    def read(self, name: str, rows: slice = slice(None)) -> torch.Tensor:
        """Reads these rows in float32. Nothing of the file stays mapped."""


def open_checkpoint(path: Path) -> Checkpoint:
    return GgufCheckpoint(GgufFile(path)) if path.is_file() else _Safetensors(path)


def missing_tensor(name: str) -> FalterError:
    return FalterError(
        f"The weights lack {name}, so this is not a whole causal language model. "
        "Choose one that is, or download it again."
    )


class _Safetensors:
    def __init__(self, folder: Path) -> None:
        self._places: dict[str, tuple[Path, str]] = {}
        for file in weight_files(folder):
            with safe_open(file, "pt") as tensors:
                stored = tensors.keys()
            self._places |= {_TEXT_MODEL.sub("", name): (file, name) for name in stored}

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def shape(self, name: str) -> tuple[int, ...]:
        file, stored = self._place(name)
        with safe_open(file, "pt") as tensors:
            return tuple(tensors.get_slice(stored).get_shape())

    def read(self, name: str, rows: slice = slice(None)) -> torch.Tensor:
        file, stored = self._place(name)
        with safe_open(file, "pt") as tensors:
            mapped: torch.Tensor = tensors.get_slice(stored)[rows]
            return mapped.to(torch.float32, copy=True)

    def _place(self, name: str) -> tuple[Path, str]:
        if name not in self._places:
            raise missing_tensor(name)
        return self._places[name]


class GgufCheckpoint:
    """Undoes what llama.cpp's converter did to the names and the values."""

    def __init__(self, file: GgufFile) -> None:
        if file.architecture not in ARCHITECTURES:
            raise file.refusal(f"it cannot read {file.architecture} weights piece by piece")
        self._file, self._architecture = file, ARCHITECTURES[file.architecture]
        known = {name: number for number, name in gguf.MODEL_ARCH_NAMES.items()}
        self._names = gguf.get_tensor_name_map(known[file.architecture], file.get("block_count"))

    def stored_name(self, name: str) -> str | None:
        return self._names.get_name(name, try_suffixes=(".weight", ".bias"))

    def __contains__(self, name: str) -> bool:
        return self.stored_name(name) in self._file.tensors

    def shape(self, name: str) -> tuple[int, ...]:
        return self._file.tensors[self._place(name)].shape

    def read(self, name: str, rows: slice = slice(None)) -> torch.Tensor:
        stored, count = self._place(name), self.shape(name)[0]
        start, stop, step = rows.indices(count)
        if self._architecture.interleaves and (".attn_q." in stored or ".attn_k." in stored):
            heads = self._file.get("attention.head_count")
            if ".attn_k." in stored:
                heads = self._file.get("attention.head_count_kv", heads)
            head = count // heads
            first = start - start % head
            whole = torch.from_numpy(self._file.read(stored, first, stop + -stop % head))
            pairs = torch.unflatten(whole, 0, (-1, head // 2, 2))
            halves = pairs.transpose(1, 2).flatten(0, 2)
            return halves[start - first : stop - first : step]
        values = torch.from_numpy(self._file.read(stored, start, stop))[::step]
        return values - self._architecture.norm_offset if name.endswith("norm.weight") else values

    def _place(self, name: str) -> str:
        stored = self.stored_name(name)
        if stored is None or stored not in self._file.tensors:
            raise missing_tensor(name)
        return stored
