"""Tiny models with random weights, around real tokenizers."""

import copy
import inspect

import torch
import transformers
from scipy.linalg import hadamard
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from tests.servers import model_folder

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


def save_model(folder, architecture, tokenizer, **changes):
    torch.manual_seed(0)
    ends = {"eos_token_id": tokenizer.eos_token_id, "bos_token_id": tokenizer.bos_token_id}
    options = copy.deepcopy(ARCHITECTURES[architecture] | ends | changes)
    config = transformers.AutoConfig.for_model(architecture, vocab_size=len(tokenizer), **options)
    model = transformers.AutoModelForCausalLM.from_config(config)
    for name, parameter in model.named_parameters():
        if name.endswith("_proj.bias") or "norm" in name:
            parameter.data += torch.randn_like(parameter) * 0.2
    round_weights(model)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
