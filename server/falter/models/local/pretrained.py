"""Reads models with transformers: safetensors and GGUF only, and never their own code."""

from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
import transformers
from jinja2 import TemplateError
from tokenizers import Tokenizer

from falter.errors import FalterError
from falter.models.chat import Messages, chat_frame
from falter.models.local import gguf_config, gguf_tokenizer
from falter.models.local.checkpoint import GgufCheckpoint, missing_tensor, open_checkpoint
from falter.models.local.families import steady_window
from falter.models.local.gguf_config import ROPE_TENSORS
from falter.models.local.gguf_file import GgufFile
from falter.models.local.vocabulary import VocabularySpec, is_byte_level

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
    """Reads the config, which needs no weights, and refuses a model that no runner could load."""
    folder, options = _source(path)
    if path.is_file():
        return _gguf_config(GgufFile(path))
    config = transformers.AutoConfig.from_pretrained(folder, **options)
    if getattr(config, "transformers_weights", None):
        raise FalterError(
            "This model's config.json names a weights file of its own, which could be pickled. "
            "Remove transformers_weights from it."
        )
    _model_class(config)
    return config


def _gguf_config(file: GgufFile) -> Any:
    if file.architecture not in gguf_config.ARCHITECTURES:
        folder, options = _source(file.path)
        try:
            config = transformers.AutoConfig.from_pretrained(folder, **options)
        except ValueError as error:
            raise file.refusal(f"it does not know the architecture {file.architecture}") from error
        gguf_config.mend_rope(config, file)
        return config
    config, checkpoint = gguf_config.own_config(file), GgufCheckpoint(file)
    used = {checkpoint.stored_name(name) for name in _tensor_names(config)}
    if unused := file.tensors.keys() - used - ROPE_TENSORS:
        raise file.refusal(f"it has no use for the tensor {min(unused)}")
    return config


def _model_class(config: Any) -> Any:
    """The class that loads the model. Mistral 3 runs on text alone in its class for images."""
    if config.model_type == "mistral3":
        return transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING[type(config)]
    if type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        raise FalterError(
            f"This is a {config.model_type} model, which does not continue text. "
            "Choose a causal language model."
        )
    return transformers.AutoModelForCausalLM


def _tensor_names(config: Any) -> list[str]:
    with torch.device("meta"):
        return list(transformers.AutoModelForCausalLM.from_config(config).state_dict())


def read_model(path: Path, dtype: torch.dtype | str, device: str = "cpu") -> Any:
    config, (folder, options) = read_config(path), _source(path)
    # By default, transformers fetches kernels from the hub and imports them.
    common = {"config": config, "dtype": dtype, "use_kernels": False, "output_loading_info": True}
    if device != "cpu":
        common["device_map"] = device  # so that the weights need not fit in main memory too
    if path.is_dir():
        load = _model_class(config).from_pretrained
        model, report = load(folder, use_safetensors=True, **options, **common)
    elif GgufFile(path).architecture in gguf_config.ARCHITECTURES:
        checkpoint = open_checkpoint(path)
        kind = common["dtype"] = dtype if isinstance(dtype, torch.dtype) else torch.float16
        names = (name for name in _tensor_names(config) if name in checkpoint)
        weights = {name: checkpoint.read(name).to(device, kind) for name in names}
        load = transformers.MODEL_FOR_CAUSAL_LM_MAPPING[type(config)].from_pretrained
        model, report = load(None, state_dict=weights, **common)
    else:
        # No option keeps its GGUF loader from fetching kernels for some layers.
        with patch("transformers.integrations.gguf.kernels.kernelize_ggml_layers"):
            common["quantization_config"] = transformers.GgufConfig(dequantize=True)
            model, report = _model_class(config).from_pretrained(folder, **options, **common)
    if report["missing_keys"]:  # transformers would fill them with noise
        raise missing_tensor(min(report["missing_keys"]))
    return model.eval().requires_grad_(False)


def read_vocabulary(path: Path) -> VocabularySpec:
    folder, options = _source(path)
    if path.is_file():
        tokenizer = gguf_tokenizer.read_tokenizer(GgufFile(path))
        others = gguf_tokenizer.turn_ends(tokenizer)
    else:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **options)
        _restore_splits(tokenizer.backend_tokenizer, path / "tokenizer.json")
        others = []
    ends = {*_end_tokens(path), *others, tokenizer.eos_token_id} - {None}
    return VocabularySpec(
        tokenizer=tokenizer.backend_tokenizer.to_str(),
        chat_frame=chat_frame(partial(_render, tokenizer)),
        end_tokens=tuple(sorted(ends)),
        ends_answers=not ends.isdisjoint(_after_an_answer(tokenizer)),
    )


def _restore_splits(built: Any, file: Path) -> None:
    """Puts back the splits of training, which transformers' byte-level classes replace."""
    if file.exists() and is_byte_level(built):
        stated = Tokenizer.from_file(str(file))
        if is_byte_level(stated):
            built.pre_tokenizer = stated.pre_tokenizer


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


def check_quantisation(config: Any) -> None:
    """Refuses a quantised checkpoint that needs a library or a GPU that this machine lacks."""
    from transformers.quantizers import AutoHfQuantizer

    if stated := getattr(config, "quantization_config", None):
        try:
            quantiser = AutoHfQuantizer.from_config(stated, pre_quantized=True)
            quantiser.validate_environment(device_map=None, weights_only=True)
        except (ImportError, RuntimeError, ValueError) as error:
            raise FalterError(
                f"This model is quantised in a way that cannot run here: {str(error).rstrip('.')}. "
                "Choose its unquantised weights or a GGUF file."
            ) from error


def window_of(whole: Any) -> int:
    config = whole.get_text_config()
    longest = getattr(config, "max_position_embeddings", None)
    if longest and getattr(config, "rope_parameters", None):
        return steady_window(config)
    return int(longest or _DEFAULT_WINDOW)
