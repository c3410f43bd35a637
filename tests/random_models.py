"""Tiny models with random weights: in memory, in a folder, or as llama.cpp converts them."""

import copy
import inspect
import json
from functools import cache

import gguf
import numpy as np
import torch
import transformers
from scipy.linalg import hadamard
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from tests.servers import model_folder

CONTROL = ["<|endoftext|>", "<end_of_turn>"]
VOCABULARY = 1088
INFILL = ["<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>"]
_SHAPE = {
    "hidden_size": 128,
    "intermediate_size": 192,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 64,
    "max_position_embeddings": 512,
    "initializer_range": 0.08,
}
ARCHITECTURES = {
    "llama": _SHAPE,
    "qwen2": _SHAPE | {"head_dim": 128, "num_key_value_heads": 1},
    "mistral": _SHAPE | {"sliding_window": 8},
    "qwen3": _SHAPE | {"num_key_value_heads": 4, "attention_bias": True},
    "smollm3": _SHAPE | {"no_rope_layers": [1, 0], "pad_token_id": 0},
    "gemma3_text": _SHAPE
    | {
        "hidden_size": 192,
        "num_attention_heads": 3,
        "num_key_value_heads": 1,
        "query_pre_attn_scalar": 40,
        "sliding_window": 19,
        "layer_types": ["sliding_attention", "full_attention"],
        "rope_parameters": {
            "sliding_attention": {"rope_type": "default", "rope_theta": 100.0},
            "full_attention": {"rope_type": "linear", "rope_theta": 1e4, "factor": 8.0},
        },
    },
    "phi3": _SHAPE
    | {"hidden_size": 256, "partial_rotary_factor": 0.75, "sliding_window": 70, "pad_token_id": 0},
    "granite": _SHAPE
    | {
        "hidden_size": 256,
        "mlp_bias": True,
        "attention_multiplier": 0.07,
        "embedding_multiplier": 5.0,
        "residual_multiplier": 0.3,
        "logits_scaling": 2.0,
    },
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 2, "n_positions": 512, "initializer_range": 0.2},
    "mamba": {"hidden_size": 16, "num_hidden_layers": 2, "initializer_range": 0.5},
}
SHAPE = _SHAPE | {
    "vocab_size": VOCABULARY,
    "hidden_size": 256,
    "initializer_range": 0.06,
    "bos_token_id": 0,
    "eos_token_id": 0,
    "pad_token_id": None,
}


def _build(model_type, options, bias):
    """Norms, and the biases whose names end in `bias`, get noise: they start as ones and zeros."""
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(model_type, **copy.deepcopy(options))
    model = transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
    for name, parameter in model.named_parameters():
        if name.endswith(bias) or "norm" in name:
            parameter += torch.randn_like(parameter) * 0.2
    return model


def random_model(model_type, **changes):
    return _build(model_type, SHAPE | changes, ".bias")


def save_model(folder, architecture, tokenizer, **changes):
    ends = {"eos_token_id": tokenizer.eos_token_id, "bos_token_id": tokenizer.bos_token_id}
    options = ARCHITECTURES[architecture] | ends | {"vocab_size": len(tokenizer)} | changes
    model = _build(architecture, options, "_proj.bias")
    round_weights(model)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def byte_level(infill=False):
    """SmolLM2's tokenizer, without its chat template."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(model_folder())
    tokenizer.chat_template = None
    tokenizer.add_tokens(INFILL if infill else [])
    return tokenizer


def byte_fallback():
    """Built as Llama 2's is: a marker for spaces, a start token, and bytes for the unknown."""
    core = Tokenizer(models.BPE(byte_fallback=True, unk_token="<unk>"))
    core.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
    special = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    trainer = trainers.BpeTrainer(vocab_size=700, special_tokens=special, show_progress=False)
    core.train_from_iterator(inspect.getsource(inspect).splitlines(), trainer)
    core.decoder = decoders.Sequence(
        [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    )
    core.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, bos_token="<s>", eos_token="</s>"
    )


@torch.no_grad()
def round_weights(model):
    """To values that int8 holds, so that a small fault in a kernel is not lost in rounding."""
    mix = torch.tensor(hadamard(64), dtype=torch.float32)
    for each in model.modules():
        if isinstance(each, torch.nn.Linear) and each.in_features % 64 == 0:
            groups = each.weight.view(-1, 64) @ mix
            scales = (groups.abs().amax(1, keepdim=True) / 127).clamp(min=1e-7).half().float()
            each.weight.view(-1, 64)[:] = (groups / scales).round() * scales @ mix / 64


@cache
def _vocabulary():
    """Its merges cross every boundary, so a wrong split gives other tokens."""
    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY,
        special_tokens=CONTROL,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    lines = inspect.getsource(json.decoder).splitlines(keepends=True)
    core.train_from_iterator([*lines, *["x = 12345 + f(x)\n"] * 50], trainer)
    learned = json.loads(core.to_str())["model"]
    return sorted(learned["vocab"], key=learned["vocab"].get), learned["merges"]


def converted(model, architecture):
    """The tensors, under llama.cpp's names."""
    config = model.config
    number = next(k for k, name in gguf.MODEL_ARCH_NAMES.items() if name == architecture)
    names, tensors = gguf.get_tensor_name_map(number, config.num_hidden_layers), {}
    for name, values in model.named_parameters():
        if architecture in ("llama", "smollm3", "granite") and (
            ".q_proj" in name or ".k_proj" in name
        ):
            halves = values.unflatten(0, (-1, 2, config.head_dim // 2))
            values = halves.transpose(1, 2).flatten(0, 2)
        if architecture == "gemma3" and name.endswith("norm.weight"):
            values = values + 1
        tensors[names.get_name(name, try_suffixes=(".weight", ".bias"))] = values.numpy()
    return tensors


def write_gguf(path, model, architecture, keys=(), tensors=None, kind="F32"):
    """A key that starts with a dot belongs to the architecture."""
    config, (tokens, merges) = model.config, _vocabulary()
    metadata = {
        ".context_length": config.max_position_embeddings,
        ".embedding_length": config.hidden_size,
        ".block_count": config.num_hidden_layers,
        ".feed_forward_length": config.intermediate_size,
        ".attention.head_count": config.num_attention_heads,
        ".attention.head_count_kv": config.num_key_value_heads,
        ".attention.key_length": config.head_dim,
        ".attention.value_length": config.head_dim,
        ".attention.layer_norm_rms_epsilon": getattr(config, "rms_norm_eps", 1e-5),
        ".rope.freq_base": float(config.rope_parameters.get("rope_theta", 1e6)),
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "gpt-2",
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.token_type": [3 if token in CONTROL else 1 for token in tokens],
        "tokenizer.ggml.merges": [" ".join(pair) for pair in merges],
    }
    writer = gguf.GGUFWriter(path, architecture)
    writer.add_bos_token_id(0)
    writer.add_eos_token_id(0)
    for key, value in (metadata | dict(keys)).items():
        type_ = gguf.GGUFValueType.UINT32 if type(value) is int else None
        name = architecture + key if key.startswith(".") else key
        writer.add_key_value(name, value, type_ or gguf.GGUFValueType.get_type(value))
    for name, values in (converted(model, architecture) | (tensors or {})).items():
        stored = gguf.GGMLQuantizationType[kind if np.ndim(values) == 2 else "F32"]
        writer.add_tensor(name, gguf.quantize(np.float32(values), stored), raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
