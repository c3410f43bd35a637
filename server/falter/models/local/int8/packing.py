"""Quantises a model's matrices into the blocks that the kernels read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch

from falter.models.backend import Monitor
from falter.models.local import pretrained
from falter.models.local.int8 import BLOCK
from falter.models.local.int8.store import Facts, Shape

_ROWS_AT_ONCE = 32 * BLOCK


def can_pack(path: Path) -> bool:
    config = pretrained.read_config(path)
    if not pretrained.is_plain_llama(config):
        return False
    sizes = (config.hidden_size, config.intermediate_size, pretrained.head_size(config))
    # The kernels check no bounds, so whatever they assume is checked here.
    return (
        not any(size % BLOCK for size in sizes)
        and config.num_attention_heads % config.num_key_value_heads == 0
        and config.rope_parameters.get("partial_rotary_factor", 1) == 1
    )


def pack(name: str, path: Path, folder: Path, monitor: Monitor) -> Facts:
    model = pretrained.read_model(path, torch.float16 if path.is_file() else "auto")
    config, layers = model.config, model.model.layers
    shape = Shape(
        layers=len(layers),
        hidden=config.hidden_size // BLOCK,
        inner=config.intermediate_size // BLOCK,
        heads=config.num_attention_heads,
        key_heads=config.num_key_value_heads,
        head=pretrained.head_size(config) // BLOCK,
        vocabulary=-(-config.vocab_size // BLOCK),
        epsilon=config.rms_norm_eps,
    )
    attention = 2 * (shape.heads + shape.key_heads) * shape.head
    count = shape.hidden * (shape.layers * (attention + 3 * shape.inner) + shape.vocabulary)
    scales = []
    with (folder / "blocks.npy").open("wb") as file:
        _write_header(file, count * BLOCK * BLOCK)
        for matrix in _matrices(model):
            for rows in matrix.split(_ROWS_AT_ONCE):
                monitor.checkpoint()
                blocks, scale = quantise(rows)
                file.write(blocks.numpy().tobytes())
                scales.append(scale.numpy().ravel())
            done = file.tell() / (count * BLOCK * BLOCK)
            monitor.status("loading", f"Preparing {name} for this processor (once)", min(done, 1))
    np.save(folder / "scales.npy", np.concatenate(scales).view(np.uint16))

    norms = [n for layer in layers for n in (layer.input_layernorm, layer.post_attention_layernorm)]
    weights = [norm.weight for norm in (*norms, model.model.norm)]
    np.save(folder / "norms.npy", torch.cat(weights).float().numpy())
    biases = [
        torch.zeros(each.out_features) if each.bias is None else each.bias.float()
        for layer in layers
        for each in _projections(layer)
    ]
    np.save(folder / "biases.npy", torch.cat(biases).numpy())
    np.save(folder / "embeddings.npy", model.model.embed_tokens.weight.half().numpy())
    rotary = model.model.rotary_emb
    return Facts(
        shape=shape,
        vocabulary_size=config.vocab_size,
        window=pretrained.window_of(config),
        frequencies=tuple(rotary.inv_freq.tolist()),
        rotation_scale=float(rotary.attention_scaling),
        vocabulary=pretrained.read_vocabulary(path),
    )


def quantise(matrix: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Blocks [output block, input block, input, output], and their float16 scales."""
    padded = torch.nn.functional.pad(matrix.float(), (0, 0, 0, -len(matrix) % BLOCK))
    groups = padded.view(len(padded) // BLOCK, BLOCK, -1, BLOCK)
    scales = (groups.abs().amax(dim=3, keepdim=True) / 127).clamp(min=1e-7).half()
    rounded = (groups / scales.float()).round_().clamp_(-127, 127).to(torch.int8)
    return rounded.permute(0, 2, 3, 1).contiguous(), scales.permute(0, 2, 3, 1).contiguous()


def _projections(layer: Any) -> tuple[Any, Any, Any]:
    return layer.self_attn.q_proj, layer.self_attn.k_proj, layer.self_attn.v_proj


def _matrices(model: Any) -> Iterator[torch.Tensor]:
    for layer in model.model.layers:
        yield from (each.weight for each in _projections(layer))
        yield layer.self_attn.o_proj.weight
        # Gate and up alternate by block, so that one thread has both halves of an activation.
        pair = [
            each.weight.unflatten(0, (-1, BLOCK))
            for each in (layer.mlp.gate_proj, layer.mlp.up_proj)
        ]
        yield torch.stack(pair, dim=1).flatten(0, 2)
        yield layer.mlp.down_proj.weight
    yield model.lm_head.weight


def _write_header(file: BinaryIO, length: int) -> None:
    header = {"descr": "|i1", "fortran_order": False, "shape": (length,)}
    np.lib.format.write_array_header_1_0(file, header)
