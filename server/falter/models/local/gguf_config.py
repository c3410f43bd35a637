"""The GGUF architectures that Falter reads itself, and the config that each file amounts to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import transformers

from falter.models.local.gguf_file import GgufFile

_Options = dict[str, Any]
_DEFAULT_THETA = 10000.0
_GEMMA_27B_LAYERS = 62  # its attention scale is not in the file; llama.cpp knows it by its depth
_DIVISORS, _SHORT, _LONG = (f"rope_{n}.weight" for n in ("freqs", "factors_short", "factors_long"))
ROPE_TENSORS = {_DIVISORS, _SHORT, _LONG}
_YARN_OPTIONS = {
    "scaling.yarn_attn_factor": "attention_factor",
    "scaling.yarn_beta_fast": "beta_fast",
    "scaling.yarn_beta_slow": "beta_slow",
}
_KNOWN = {
    *("dimension_count", "dimension_count_swa", "dimension_sections", "freq_base", "freq_base_swa"),
    *("scale_linear", "scaling.type", "scaling.factor", "scaling.original_context_length"),
    *("scaling.attn_factor", "scaling.finetuned", *_YARN_OPTIONS),
}


def _biases(file: GgufFile, common: _Options) -> _Options:
    return {
        "attention_bias": "blk.0.attn_q.bias" in file.tensors,
        "mlp_bias": "blk.0.ffn_up.bias" in file.tensors,
    }


def _granite(file: GgufFile, common: _Options) -> _Options:
    if not file.get("rope.scaling.finetuned", True):  # Granite's switch for RoPE
        raise file.refusal("it is a Granite model without rotary positions")
    return _biases(file, common) | {
        "attention_multiplier": file.get("attention.scale") or common["head_dim"] ** -0.5,
        "embedding_multiplier": file.get("embedding_scale") or 1.0,
        "residual_multiplier": file.get("residual_scale") or 1.0,
        "logits_scaling": file.get("logit_scale") or 1.0,
    }


def _phi3(file: GgufFile, common: _Options) -> _Options:
    rope = common["rope_parameters"]
    if rope["rope_type"] not in ("default", "longrope"):
        raise file.refusal(f"Phi-3 takes no {rope['rope_type']} RoPE scaling")
    return {
        "sliding_window": file.get("attention.sliding_window") or None,
        "original_max_position_embeddings": rope.get(
            "original_max_position_embeddings", common["max_position_embeddings"]
        ),
    }


def _gemma3(file: GgufFile, common: _Options) -> _Options:
    layers, window = common["num_hidden_layers"], file.get("attention.sliding_window")
    slides = file.get("attention.sliding_window_pattern", 6) if window else 1
    if isinstance(slides, int):
        slides = [(layer + 1) % slides for layer in range(layers)]
    local = {"rope_type": "default", "rope_theta": file.get("rope.freq_base_swa", _DEFAULT_THETA)}
    share = common["hidden_size"] // common["num_attention_heads"]
    return {
        "sliding_window": window or common["max_position_embeddings"],
        "layer_types": ["sliding_attention" if each else "full_attention" for each in slides],
        "rope_parameters": {
            "full_attention": common["rope_parameters"],
            "sliding_attention": local,
        },
        "query_pre_attn_scalar": share if layers == _GEMMA_27B_LAYERS else common["head_dim"],
        "final_logit_softcapping": file.get("final_logit_softcapping") or None,
    }


@dataclass(frozen=True)
class Architecture:
    model_type: str
    options: Callable[[GgufFile, _Options], _Options] = lambda file, common: {}
    interleaves: bool = False  # the rows of each query and key head, to rotate neighbours
    norm_offset: float = 0.0  # that the converter added to every norm's weights
    rotates_part: bool = False  # whether transformers' model can leave part of a head unrotated


ARCHITECTURES = {
    "llama": Architecture("llama", _biases, interleaves=True),
    "smollm3": Architecture("smollm3", interleaves=True),
    "granite": Architecture("granite", _granite, interleaves=True),
    "qwen2": Architecture("qwen2"),
    "qwen3": Architecture("qwen3"),
    "phi3": Architecture("phi3", _phi3, rotates_part=True),
    "gemma3": Architecture("gemma3_text", _gemma3, norm_offset=1.0),
}


def own_config(file: GgufFile) -> Any:
    architecture = ARCHITECTURES[file.architecture]
    hidden, heads = file.get("embedding_length"), file.get("attention.head_count")
    head = file.get("attention.key_length", hidden // heads)
    rope = {"rope_type": "default", "rope_theta": file.get("rope.freq_base", _DEFAULT_THETA)}
    if (rotated := file.get("rope.dimension_count", head)) != head:
        if not architecture.rotates_part:
            raise file.refusal("it rotates only a part of each head")
        rope["partial_rotary_factor"] = rotated / head
    common = {
        "vocab_size": file.tensors["token_embd.weight"].shape[0],
        "max_position_embeddings": file.get("context_length"),
        "num_hidden_layers": file.get("block_count"),
        "hidden_size": hidden,
        "intermediate_size": file.get("feed_forward_length"),
        "num_attention_heads": heads,
        "num_key_value_heads": file.get("attention.head_count_kv", heads),
        "head_dim": head,
        "rms_norm_eps": file.get("attention.layer_norm_rms_epsilon"),
        "rope_parameters": rope | rope_scaling(file),
        "tie_word_embeddings": "output.weight" not in file.tensors,
        "bos_token_id": file.metadata.get("tokenizer.ggml.bos_token_id"),
        "eos_token_id": file.metadata.get("tokenizer.ggml.eos_token_id"),
        "pad_token_id": None,
    }
    options = common | architecture.options(file, common)
    return transformers.AutoConfig.for_model(architecture.model_type, **options)


def mend_rope(config: Any, file: GgufFile) -> None:
    """Adds what transformers left out of the config that it read from this file."""
    scaling, rope = rope_scaling(file), getattr(config, "rope_parameters", None) or {}
    if "rope_theta" in rope:
        rope |= {"rope_theta": file.get("rope.freq_base", rope["rope_theta"]), **scaling}
    elif scaling:
        raise file.refusal(f"it cannot apply RoPE scaling to a {file.architecture} model")


def rope_scaling(file: GgufFile) -> dict[str, Any]:
    """The file's RoPE scaling, which transformers' own reader drops. It refuses unknown kinds."""
    prefix = f"{file.architecture}.rope."
    given = {k.removeprefix(prefix): v for k, v in file.metadata.items() if k.startswith(prefix)}
    if unknown := given.keys() - _KNOWN:
        raise file.refusal(f"it does not know the setting {prefix}{min(unknown)}")
    # As in llama.cpp, a factor without a type is linear, and a factor of 0 is none.
    kind = given.get("scaling.type", "linear")
    factor = given.get("scaling.factor") or given.get("scale_linear") or 1.0
    if kind == "none" or (kind == "linear" and factor == 1):
        kind, factor = "none", 1.0
    window = file.get("context_length")
    original = given.get("scaling.original_context_length", window)
    amplitude = given.get("scaling.attn_factor", 1.0)
    tensors = ROPE_TENSORS & file.tensors.keys()

    if tensors == {_SHORT, _LONG} and kind in ("none", "longrope"):
        short, long = (file.read(name).tolist() for name in (_SHORT, _LONG))
        return _by_frequency(short, long, original, window, amplitude)
    if tensors == {_DIVISORS} and kind in ("none", "linear"):
        divisors = (file.read(_DIVISORS) * factor).tolist()
        return _by_frequency(divisors, divisors, window, window, amplitude)
    if tensors or amplitude != 1 or kind not in ("none", "linear", "yarn"):
        raise file.refusal("it does not know this kind of RoPE scaling")
    if kind == "yarn":
        options = {name: given[key] for key, name in _YARN_OPTIONS.items() if key in given}
        sizes = {"factor": factor, "original_max_position_embeddings": original}
        return {"rope_type": "yarn", **sizes, **options}
    return {"rope_type": "linear", "factor": factor} if kind == "linear" else {}


def _by_frequency(
    short: list[float], long: list[float], switch: int, window: int, amplitude: float
) -> dict[str, Any]:
    """Scaling with a divisor for each frequency, which in transformers only LongRoPE has."""
    return {
        "rope_type": "longrope",
        "short_factor": short,
        "long_factor": long,
        "original_max_position_embeddings": switch,
        "factor": window / switch,
        "attention_factor": amplitude,
    }
