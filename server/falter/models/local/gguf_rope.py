"""A GGUF file's rotary embedding, in transformers' words. Its own reader drops the scaling."""

from typing import Any

from falter.models.local.gguf_file import GgufFile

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


def rope_scaling(file: GgufFile) -> dict[str, Any]:
    """Empty if there is none. A file that scales in an unknown way is refused."""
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
    """Of transformers' kinds, only LongRoPE takes a divisor for each frequency."""
    return {
        "rope_type": "longrope",
        "short_factor": short,
        "long_factor": long,
        "original_max_position_embeddings": switch,
        "factor": window / switch,
        "attention_factor": amplitude,
    }
