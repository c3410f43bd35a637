"""Quantises a model's matrices into blocks, and writes the program that reads them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch
import transformers
from scipy.linalg import hadamard

from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.models.local import pretrained
from falter.models.local.checkpoint import Checkpoint, open_checkpoint
from falter.models.local.families import (
    Config,
    ModelFamily,
    family_of,
    head_size,
    rope_settings,
    steady_window,
)
from falter.models.local.int8 import BLOCK, LONGEST, SHORT_SUM
from falter.models.local.int8.processor import Product
from falter.models.local.int8.program import ABSENT, PHASE, Facts, Kind, ModelShape, Phase, Rotation

_ROWS_AT_ONCE = 8 * BLOCK
_EMBEDDINGS = "model.embed_tokens"
_MIX = torch.tensor(hadamard(BLOCK), dtype=torch.float32)


def can_pack(path: Path) -> bool:
    whole = pretrained.read_config(path)
    if family_of(whole) is None:
        return False
    config = whole.get_text_config()
    # The kernels check no bounds, so whatever they assume is checked here.
    sizes = (config.hidden_size, config.intermediate_size, head_size(config))
    return not any(size % BLOCK for size in sizes) and not (
        config.num_attention_heads % config.num_key_value_heads
    )


def pack(name: str, path: Path, folder: Path, product: Product, monitor: Monitor) -> Facts:
    """Writes the packed arrays to `folder`, holding only a few rows of one tensor at a time."""
    whole = pretrained.read_config(path)
    family, config = family_of(whole), whole.get_text_config()
    assert family
    with torch.device("meta"):
        skeleton = transformers.AutoModelForCausalLM.from_config(config, trust_remote_code=False)
    rotations = _rotations(type(skeleton.model.rotary_emb)(config), config)
    tensors = _Tensors(open_checkpoint(path), skeleton, whole.tie_word_embeddings)
    packer = _Packer(tensors, family, config)
    program = [*packer.program(list(rotations))]

    def report(done: float) -> None:
        monitor.checkpoint()
        monitor.status("loading", f"Preparing {name} for this processor (once)", done)

    np.save(folder / "program.npy", np.array(program, PHASE))
    np.save(folder / "floats.npy", torch.cat(packer.floats).numpy())
    packer.write_matrices(folder, product, report)
    with (folder / "embeddings.npy").open("wb") as file:
        _write_header(file, np.float16, tensors.shape(_EMBEDDINGS))
        for rows in tensors.pieces(_EMBEDDINGS):
            monitor.checkpoint()
            file.write(rows.half().numpy().tobytes())
    shape = ModelShape(
        layers=config.num_hidden_layers,
        hidden=config.hidden_size // BLOCK,
        inner=config.intermediate_size // BLOCK,
        heads=config.num_attention_heads,
        key_heads=config.num_key_value_heads,
        head=head_size(config) // BLOCK,
        vocabulary=program[-1].panels,
        epsilon=float(config.rms_norm_eps),
        attention_scale=float(family.attention_scale(config)),
        has_gelu=family.activation(config) != "silu",
    )
    return Facts(
        shape=shape,
        vocabulary_size=config.vocab_size,
        window=steady_window(config),
        rotations=tuple(rotations.values()),
        embedding_scale=family.embedding_scale(config),
        vocabulary=pretrained.read_vocabulary(path),
    )


def quantise(matrix: torch.Tensor, product: Product) -> tuple[torch.Tensor, torch.Tensor]:
    """Blocks [output block, input block, lane, output, input of the lane], and their scales."""
    groups = _whole_blocks(matrix).view(-1, BLOCK, matrix.shape[1] // BLOCK, BLOCK) @ _MIX
    least = groups.abs().amax(dim=3) / 127
    if product.has_short_sums:
        by_bit = groups.square().unflatten(3, [2] * (BLOCK.bit_length() - 1))
        squares = by_bit.sum(dim=[-stride.bit_length() for stride in SHORT_SUM])
        least = least.maximum(squares.amax(dim=(3, 4)).sqrt() / LONGEST)
    # The bounds hold only if a scale is never rounded down.
    nearest = least.clamp_(min=1e-7).half()
    above = nearest.nextafter(torch.tensor(torch.inf).half())
    scales = torch.where(nearest < least * (1 - 1e-5), above, nearest)[..., None]
    rounded = groups.div_(scales.float()).round_().to(torch.int8)
    rounded.view(torch.uint8).add_(product.offset)
    lanes = rounded.unflatten(3, (-1, product.group)).permute(0, 2, 3, 1, 4)
    return lanes.contiguous(), scales.permute(0, 2, 3, 1).contiguous()


def _whole_blocks(rows: torch.Tensor) -> torch.Tensor:
    return torch.cat([rows, rows.new_zeros(-len(rows) % BLOCK, *rows.shape[1:])])


def _rotations(rotary: Any, config: Config) -> dict[str, Rotation]:
    def read(prefix: str) -> Rotation:
        frequencies = tuple(getattr(rotary, f"{prefix}inv_freq").tolist())
        if 2 * len(frequencies) > head_size(config):
            raise FalterError("This model's RoPE is wider than its heads. Correct its config.")
        return Rotation(frequencies, float(getattr(rotary, f"{prefix}attention_scaling")))

    return {kind: read(kind and f"{kind}_") for kind in rope_settings(config)}


class _Tensors:
    """A checkpoint's tensors, each held to the shape that transformers gives it."""

    def __init__(self, checkpoint: Checkpoint, skeleton: Any, is_tied: bool) -> None:
        self._checkpoint = checkpoint
        self._shapes = {name: tuple(each.shape) for name, each in skeleton.state_dict().items()}
        is_shared = is_tied and "lm_head.weight" not in checkpoint
        self.unembedding = _EMBEDDINGS if is_shared else "lm_head"

    def shape(self, module: str, part: str = "weight") -> tuple[int, ...]:
        name = f"{module}.{part}"
        if (found := self._checkpoint.shape(name)) != self._shapes[name]:
            raise FalterError(
                f"The model's {name} has the shape {found}, where its config gives "
                f"{self._shapes[name]}. Download the model again."
            )
        return found

    def vector(self, module: str, part: str = "weight") -> torch.Tensor:
        self.shape(module, part)
        return self._checkpoint.read(f"{module}.{part}")

    def bias(self, module: str) -> torch.Tensor:
        has_one = f"{module}.bias" in self._shapes
        return self.vector(module, "bias") if has_one else torch.zeros(self.shape(module)[0])

    def pieces(self, module: str) -> Iterator[torch.Tensor]:
        for start in range(0, self.shape(module)[0], _ROWS_AT_ONCE):
            yield self._checkpoint.read(f"{module}.weight", slice(start, start + _ROWS_AT_ONCE))


class _Packer:
    """Gives each tensor its place as the program first asks for it."""

    def __init__(self, tensors: _Tensors, family: ModelFamily, config: Config) -> None:
        self._tensors, self._family, self._config = tensors, family, config
        self.floats: list[torch.Tensor] = []
        self._matrices: list[tuple[str, float]] = []  # each with a factor
        self._blocks = 0

    def program(self, rotations: Sequence[str]) -> Iterator[Phase]:
        for layer in range(self._config.num_hidden_layers):
            kind = self._config.layer_types[layer] if rotations != [""] else ""
            yield from self._layer(layer, rotations.index(kind))
        yield Phase(Kind.NORMALISE_WANTED, gains=self._gains(["model.norm"]))
        scale = self._family.logit_scale(self._config)
        yield self._product(Kind.UNEMBED, [self._tensors.unembedding], scale)

    def _layer(self, layer: int, rotation: int) -> Iterator[Phase]:
        family, config = self._family, self._config

        def named(modules: Iterable[str] | None) -> list[str]:
            return [f"model.layers.{layer}.{each}" for each in modules or ()]

        before, after = named(family.norms_before), named(family.norms_after)
        scale = family.residual_scale(config)
        yield Phase(Kind.NORMALISE, gains=self._gains(before[:1]))
        yield self._product(Kind.PROJECT, named(family.projections))._replace(
            layer=layer,
            gains=self._gains(named(family.query_and_key_norms)),
            rotation=rotation if family.rotates(config, layer) else ABSENT,
        )
        yield Phase(Kind.ATTEND, layer, window=family.sliding_window(config, layer) or ABSENT)
        yield self._product(Kind.OUTPUT, named(["self_attn.o_proj"]), scale)
        yield Phase(Kind.MERGE, gains=self._gains(after[:1]))
        yield Phase(Kind.NORMALISE, gains=self._gains(before[1:]))
        yield self._product(Kind.GATE, named(family.gate_and_up))
        yield self._product(Kind.OUTPUT, named(["mlp.down_proj"]), scale)
        yield Phase(Kind.MERGE, gains=self._gains(after[1:]))

    def _place(self, vectors: Sequence[torch.Tensor]) -> int:
        start = sum(map(len, self.floats))
        self.floats += vectors
        return start if vectors else ABSENT

    def _gains(self, norms: Sequence[str]) -> int:
        return self._place([self._tensors.vector(n) + self._family.norm_offset for n in norms])

    def _product(self, kind: Kind, modules: Sequence[str], factor: float = 1.0) -> Phase:
        """A phase that multiplies by these modules, whose outputs lie one after another."""
        biases = [_whole_blocks(self._tensors.bias(each)) * factor for each in modules]
        depth = self._tensors.shape(modules[0])[1] // BLOCK
        first, panels = self._blocks, sum(map(len, biases)) // BLOCK
        self._matrices += [(each, factor) for each in modules]
        self._blocks += depth * panels
        return Phase(kind, block=first, depth=depth, panels=panels, bias=self._place(biases))

    def write_matrices(
        self, folder: Path, product: Product, report: Callable[[float], None]
    ) -> None:
        size = self._blocks * BLOCK * BLOCK
        with (folder / "blocks.npy").open("wb") as file, (folder / "scales.npy").open("wb") as side:
            _write_header(file, np.int8, (size,))
            _write_header(side, np.uint16, (size // BLOCK,))
            for module, factor in self._matrices:
                for rows in self._tensors.pieces(module):
                    report(min(file.tell() / size, 1))
                    blocks, scales = quantise(rows.mul_(factor), product)
                    file.write(blocks.numpy().data)
                    side.write(scales.numpy().data)


def _write_header(file: BinaryIO, dtype: type[np.generic], shape: tuple[int, ...]) -> None:
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
