"""A GGUF file's metadata and tensors, as llama.cpp stores them."""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from falter.errors import FalterError
from falter.models.local.runner import Floats

_LONG_LIST = 1000  # only a tokenizer's lists are longer


@dataclass(frozen=True)
class _StoredTensor:
    shape: tuple[int, ...]  # rows first
    kind: gguf.GGMLQuantizationType
    offset: int
    size: int


class _QuickGgufReader(gguf.GGUFReader):
    """Steps over the tokenizer's lists, on which the library spends seconds and much memory."""

    def _get_field_parts(self, orig_offs: int, raw_type: int) -> Any:
        if raw_type == gguf.GGUFValueType.ARRAY:
            data = self.data.data
            kind, count = struct.unpack_from("<IQ", data, orig_offs)
            if count > _LONG_LIST:
                end = orig_offs + 12
                if kind == gguf.GGUFValueType.STRING:
                    for _ in range(count):
                        end += 8 + struct.unpack_from("<Q", data, end)[0]
                else:
                    end += count * np.dtype(self.gguf_scalar_to_np[kind]).itemsize
                return end - orig_offs, [], [], []
        return super()._get_field_parts(orig_offs, raw_type)


class GgufFile:
    def __init__(self, path: Path) -> None:
        reader = _QuickGgufReader(path)
        self.path = path
        # A long list reads as None.
        self.metadata: dict[str, Any] = {key: f.contents() for key, f in reader.fields.items()}
        self.architecture: str = self.metadata["general.architecture"]
        self.tensors = {
            each.name: _StoredTensor(
                tuple(reversed(each.shape.tolist())),
                each.tensor_type,
                each.data_offset,
                each.n_bytes,
            )
            for each in reader.tensors
        }
        if self.metadata.get("split.count", 1) > 1:
            raise FalterError(
                f"{path.name} is one part of a model. Join the parts with "
                "`llama-gguf-split --merge`, and give the whole file."
            )

    def get(self, key: str, default: Any = None) -> Any:
        """A value of the file's own architecture."""
        return self.metadata.get(f"{self.architecture}.{key}", default)

    def read(self, name: str, start: int = 0, stop: int | None = None) -> Floats:
        """These rows, dequantised."""
        stored = self.tensors[name]
        rows = len(range(stored.shape[0])[start:stop])
        width = stored.size // stored.shape[0]
        data = np.fromfile(self.path, np.uint8, rows * width, offset=stored.offset + start * width)
        values = gguf.dequantize(data.reshape(rows, width), stored.kind)
        return values.reshape(rows, *stored.shape[1:])

    def refusal(self, reason: str) -> FalterError:
        return FalterError(
            f"Falter cannot run {self.path.name} itself: {reason}. Serve it with llama-server "
            "and set the backend to llamacpp, or use the model's safetensors weights."
        )
