"""Random models in memory, and GGUF files of them as llama.cpp's converter writes them."""

import inspect
import json
from functools import cache

import gguf
import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

CONTROL = ["<|endoftext|>", "<end_of_turn>"]
VOCABULARY = 1088
SHAPE = {
    "vocab_size": VOCABULARY,
    "hidden_size": 256,
    "intermediate_size": 192,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 64,
    "max_position_embeddings": 512,
    "initializer_range": 0.06,
    "bos_token_id": 0,
    "eos_token_id": 0,
    "pad_token_id": None,
}


def random_model(model_type, **changes):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(model_type, **SHAPE | changes)
    model = transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
    for name, parameter in model.named_parameters():
        if name.endswith(".bias") or "norm" in name:
            parameter += torch.randn_like(parameter) * 0.2
    return model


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
