"""Reads a model's tensors a few rows at a time, so that it never has to fit in memory."""

import re
from pathlib import Path
from typing import Protocol

import torch
from safetensors import safe_open

from falter.errors import FalterError
from falter.models.files import weight_files

# Models that also see images keep their text model under one of these names.
_TEXT_MODEL = re.compile(r"^language_model\.|(?<=^model\.)language_model\.")


class Checkpoint(Protocol):
    """Names and values are those of transformers' causal text model. A tied output is absent."""

    def __contains__(self, name: str) -> bool: ...

    def shape(self, name: str) -> tuple[int, ...]: ...

    def read(self, name: str, rows: slice = slice(None)) -> torch.Tensor:
        """In float32. Nothing of the file stays mapped."""


def open_checkpoint(path: Path) -> Checkpoint:
    return _Safetensors(path)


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
