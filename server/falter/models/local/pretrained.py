"""Reads models with transformers: safetensors and GGUF only, and never their own code."""

from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from jinja2 import TemplateError

from falter.errors import FalterError
from falter.models.chat import Messages, chat_frame
from falter.models.local.checkpoint import missing_tensor
from falter.models.local.vocabulary import VocabularySpec

_ANSWER = "FalterAnswerWords"
_DEFAULT_WINDOW = 2048


def _source(path: Path) -> tuple[str, dict[str, Any]]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    options = {"local_files_only": True, "trust_remote_code": False}
    if path.is_file():
        return str(path.parent), {**options, "gguf_file": path.name}
    return str(path), options


def read_config(path: Path) -> Any:
    folder, options = _source(path)
    config = transformers.AutoConfig.from_pretrained(folder, **options)
    if getattr(config, "transformers_weights", None):
        raise FalterError(
            "This model's config.json names a weights file of its own, which could be pickled. "
            "Remove transformers_weights from it."
        )
    return config


def read_model(path: Path, dtype: torch.dtype | str) -> Any:
    folder, options = _source(path)
    if path.is_dir():
        options["use_safetensors"] = True
    model, report = transformers.AutoModelForCausalLM.from_pretrained(
        folder, dtype=dtype, output_loading_info=True, **options
    )
    if report["missing_keys"]:  # transformers would fill them with noise
        raise missing_tensor(min(report["missing_keys"]))
    return model.eval().requires_grad_(False)


def read_vocabulary(path: Path) -> VocabularySpec:
    folder, options = _source(path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **options)
    ends = {*_end_tokens(path), tokenizer.eos_token_id} - {None}
    return VocabularySpec(
        tokenizer=tokenizer.backend_tokenizer.to_str(),
        chat_frame=chat_frame(partial(_render, tokenizer)),
        end_tokens=tuple(sorted(ends)),
        ends_answers=not ends.isdisjoint(_after_an_answer(tokenizer)),
    )


def _end_tokens(path: Path) -> list[int]:
    if (path / "generation_config.json").exists():
        generation = transformers.GenerationConfig.from_pretrained(path, local_files_only=True)
    else:
        generation = transformers.GenerationConfig.from_model_config(read_config(path))
    ends: Any = generation.eos_token_id
    return ends if isinstance(ends, list) else [ends]


def _render(tokenizer: Any, messages: Messages, is_open: bool = True) -> str:
    if not tokenizer.chat_template:
        return ""
    try:
        text: str = tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=is_open, enable_thinking=False
        )
    except TemplateError:  # how a template refuses a role
        return ""
    return text


def _after_an_answer(tokenizer: Any) -> list[int]:
    """The tokens that close the assistant's turn. Some templates leave that to the next turn."""
    question = {"role": "user", "content": "Go on."}
    exchange = [question, {"role": "assistant", "content": _ANSWER}]
    texts = (_render(tokenizer, each, is_open=False) for each in (exchange, [*exchange, question]))
    closing = "".join(text.partition(_ANSWER)[2] for text in texts)
    return list(tokenizer.encode(closing, add_special_tokens=False))


def window_of(config: Any) -> int:
    return int(getattr(config.get_text_config(), "max_position_embeddings", _DEFAULT_WINDOW))


def is_plain_llama(config: Any) -> bool:
    """Whether the model is one of the Llama-shaped ones that the fast runners know."""
    if config.model_type not in ("llama", "mistral", "qwen2"):
        return False
    rope = (config.rope_parameters or {}).get("rope_type", "default")
    return (
        config.hidden_act == "silu"
        and rope in ("default", "linear", "llama3", "yarn")  # others vary with the length
        and not getattr(config, "sliding_window", None)
        and not getattr(config, "quantization_config", None)
        and not getattr(config, "attention_bias", False)
        and not getattr(config, "mlp_bias", False)
    )


def head_size(config: Any) -> int:
    return int(getattr(config, "head_dim", 0) or config.hidden_size // config.num_attention_heads)
