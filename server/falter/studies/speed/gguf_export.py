"""Writes a Llama or SmolLM3 model as a GGUF file, so that llama.cpp can run the same weights."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import gguf
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from falter.atomic import replacing
from falter.errors import FalterError

Precision = Literal["f16", "q8_0"]
_Json = dict[str, Any]
_Type = gguf.GGMLQuantizationType

# A GGUF file names its pre-tokenizer instead of describing it, so only known ones can be written.
_PRE_TOKENIZERS = {
    ("llama", "ByteLevel"): "gpt-2",
    ("llama", "Digits", "ByteLevel"): "smollm",
    ("smollm3", "Split", "ByteLevel"): "smaug-bpe",
}


def export_gguf(folder: Path, out: Path, precision: Precision) -> Path:
    """Converts the safetensors model in `folder`. `out` appears whole, or not at all."""
    config = _read_json(folder / "config.json")
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    scaling = rope.get("rope_type") or rope.get("type") or "default"
    if config.get("model_type") not in ("llama", "smollm3") or scaling != "default":
        raise _unsupported(folder, "it is not a Llama or SmolLM3 model with plain rotary positions")
    shards = sorted(folder.glob("*.safetensors"))
    if not shards:
        raise FalterError(f"There are no safetensors weights in {folder}. Download them first.")

    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as partial:
        writer = gguf.GGUFWriter(partial, config["model_type"])
        try:
            _describe_model(writer, config, precision)
            writer.add_rope_freq_base(rope.get("rope_theta") or config.get("rope_theta", 1e4))
            _describe_tokenizer(writer, folder, config)
            _write_tensors(writer, shards, config, precision)
        finally:
            writer.close()
    return out


def _describe_model(writer: gguf.GGUFWriter, config: _Json, precision: Precision) -> None:
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    kinds = gguf.LlamaFileType
    writer.add_file_type(kinds.MOSTLY_Q8_0 if precision == "q8_0" else kinds.MOSTLY_F16)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads") or heads)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: _Json) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    splitter = tokenizer.get("pre_tokenizer") or {}
    steps = splitter.get("pretokenizers", [splitter])
    stages = (config["model_type"], *(step.get("type", "") for step in steps))
    if stages not in _PRE_TOKENIZERS:
        raise _unsupported(folder, "its tokenizer is not that of GPT-2 or SmolLM")

    tokens = [f"[PAD{index}]" for index in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    for text, index in tokenizer["model"]["vocab"].items():
        tokens[index], kinds[index] = text, gguf.TokenType.NORMAL
    for added in tokenizer.get("added_tokens", []):
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]], kinds[added["id"]] = added["content"], kind

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[stages])
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    # The merges, the special tokens and the chat template.
    gguf.SpecialVocab(folder, load_merges=True, n_vocab=len(tokens)).add_to_gguf(writer, quiet=True)


def _write_tensors(
    writer: gguf.GGUFWriter, shards: list[Path], config: _Json, precision: Precision
) -> None:
    """Lists the tensors in one pass and converts them in another, as the table comes first."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, shard in _tensors(shards):
        shape = tuple(shard.get_slice(name).get_shape())
        kind = _storage(shape, precision)
        target = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if target is None:
            raise _unsupported(shards[0].parent, f"llama.cpp has no place for its tensor {name}")
        size = int(np.prod(gguf.quant_shape_to_byte_shape(shape, kind)))
        writer.add_tensor_info(target, shape, np.dtype(np.float32), size, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()

    heads = config["num_attention_heads"]
    for name, shard in _tensors(shards):
        values = shard.get_tensor(name).float().numpy()
        if ".q_proj." in name:
            values = _interleave(values, heads)
        elif ".k_proj." in name:
            values = _interleave(values, config.get("num_key_value_heads") or heads)
        writer.write_tensor_data(gguf.quantize(values, _storage(values.shape, precision)))


def _tensors(shards: list[Path]) -> Iterator[tuple[str, Any]]:
    for path in shards:
        with safe_open(path, "pt") as shard:
            for name in sorted(shard.keys()):
                if not name.endswith("rotary_emb.inv_freq"):
                    yield name, shard


def _storage(shape: tuple[int, ...], precision: Precision) -> _Type:
    if len(shape) == 1:
        return _Type.F32
    block = gguf.GGML_QUANT_SIZES[_Type.Q8_0][0]
    return _Type.Q8_0 if precision == "q8_0" and shape[-1] % block == 0 else _Type.F16


def _interleave(rows: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Reorders a head's rows: llama.cpp rotates neighbours, where transformers pairs halves."""
    return rows.reshape(heads, 2, -1, *rows.shape[1:]).swapaxes(1, 2).reshape(rows.shape)


def _read_json(path: Path) -> _Json:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError) as error:
        raise FalterError(f"Cannot read {path}: {error}. Download the model again.") from error


def _unsupported(folder: Path, reason: str) -> FalterError:
    return FalterError(
        f"Cannot write {folder} as a GGUF file: {reason}. "
        "Convert it with llama.cpp's convert_hf_to_gguf.py."
    )
