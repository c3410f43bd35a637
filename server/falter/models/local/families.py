"""The families of models that the int8 kernels know, and how each differs from Llama.

Which projections have a bias, and the frequencies of each kind of RoPE scaling, are not listed:
packing reads them off transformers' own modules, built without weights.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Config = Any  # transformers' own, of the text model
ACTIVATIONS = ("silu", "gelu_pytorch_tanh")
# The last two change their frequencies once a text passes a length, so the window ends there.
_ROPE_KINDS = ("default", "linear", "llama3", "yarn", "dynamic", "longrope")
_UNKNOWN_TO_KERNELS = (
    *("quantization_config", "use_bidirectional_attention"),
    *("attn_logit_softcapping", "final_logit_softcapping"),
)


def head_size(config: Config) -> int:
    return int(getattr(config, "head_dim", 0) or config.hidden_size // config.num_attention_heads)


def _one(config: Config) -> float:
    return 1.0


def _in_every_layer(config: Config, layer: int) -> int | None:
    window: int | None = config.sliding_window
    return window


def _by_layer_type(config: Config, layer: int) -> int | None:
    is_sliding = config.layer_types[layer] == "sliding_attention"
    return _in_every_layer(config, layer) if is_sliding else None


@dataclass(frozen=True)
class ModelFamily:
    """How a family differs from Llama. Tensors are named as within one layer."""

    projections: tuple[str, ...] = ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj")
    gate_and_up: tuple[str, ...] = ("mlp.gate_proj", "mlp.up_proj")
    # Around attention, and around the MLP.
    norms_before: tuple[str, str] = ("input_layernorm", "post_attention_layernorm")
    norms_after: tuple[str, str] | None = None
    query_and_key_norms: tuple[str, str] | None = None
    norm_offset: float = 0.0  # added to every norm's weights
    activation: Callable[[Config], str] = lambda config: config.hidden_act
    rotates: Callable[[Config, int], bool] = lambda config, layer: True
    sliding_window: Callable[[Config, int], int | None] = lambda config, layer: None
    attention_scale: Callable[[Config], float] = lambda config: head_size(config) ** -0.5
    embedding_scale: Callable[[Config], float] = _one
    residual_scale: Callable[[Config], float] = _one
    logit_scale: Callable[[Config], float] = _one


_QUERY_AND_KEY_NORMS = ("self_attn.q_norm", "self_attn.k_norm")
_GEMMA_3 = ModelFamily(
    norms_before=("input_layernorm", "pre_feedforward_layernorm"),
    norms_after=("post_attention_layernorm", "post_feedforward_layernorm"),
    query_and_key_norms=_QUERY_AND_KEY_NORMS,
    norm_offset=1.0,
    activation=lambda config: config.hidden_activation,
    sliding_window=_by_layer_type,
    attention_scale=lambda config: config.query_pre_attn_scalar**-0.5,
    embedding_scale=lambda config: config.hidden_size**0.5,
)

FAMILIES = {
    "llama": ModelFamily(),
    "mistral": ModelFamily(sliding_window=_in_every_layer),
    "qwen2": ModelFamily(sliding_window=_by_layer_type),
    "qwen3": ModelFamily(query_and_key_norms=_QUERY_AND_KEY_NORMS, sliding_window=_by_layer_type),
    "smollm3": ModelFamily(
        rotates=lambda config, layer: bool(config.no_rope_layers[layer]),  # 1 means that it does
        sliding_window=_by_layer_type,
    ),
    "gemma3_text": _GEMMA_3,
    "gemma3": _GEMMA_3,  # its vision tower is left out
    "phi3": ModelFamily(
        projections=("self_attn.qkv_proj",),
        gate_and_up=("mlp.gate_up_proj",),
        sliding_window=_in_every_layer,
    ),
    "granite": ModelFamily(
        attention_scale=lambda config: config.attention_multiplier,
        embedding_scale=lambda config: config.embedding_multiplier,
        residual_scale=lambda config: config.residual_multiplier,
        logit_scale=lambda config: 1 / config.logits_scaling,
    ),
}


def family_of(whole: Config) -> ModelFamily | None:
    """The model's family, or None if the kernels lack it, or one of the model's options."""
    family, config = FAMILIES.get(whole.model_type), whole.get_text_config()
    if family is None or family.activation(config) not in ACTIVATIONS:
        return None
    if any(getattr(each, name, None) for each in (whole, config) for name in _UNKNOWN_TO_KERNELS):
        return None
    kinds = (each.get("rope_type", "default") for each in rope_settings(config).values())
    return family if all(kind in _ROPE_KINDS for kind in kinds) else None


def rope_settings(config: Config) -> dict[str, dict[str, Any]]:
    """RoPE's settings by type of layer, or under "" where all layers rotate alike."""
    settings = config.rope_parameters
    kinds = dict.fromkeys(getattr(config, "layer_types", None) or ())
    return {kind: settings[kind] for kind in kinds if kind in settings} or {"": settings}


def steady_window(config: Config) -> int:
    """The longest text over which the frequencies of RoPE stay as they start."""
    switches = [
        each["original_max_position_embeddings"]
        for each in rope_settings(config).values()
        if each.get("rope_type") == "longrope"
    ]
    return int(min([config.max_position_embeddings, *switches]))
