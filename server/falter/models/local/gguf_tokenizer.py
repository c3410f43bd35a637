"""A GGUF file's tokenizer: transformers builds it, and the splits that it lacks are added."""

from typing import Any

import transformers
from tokenizers import Regex, pre_tokenizers

from falter.models.local.gguf_file import GgufFile

_GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_CJK = "[\u4e00-\u9fa5\u0800-\u4e00\uac00-\ud7ff]+"
# A file only names the patterns that cut text before merging. They apply one after another.
_SPLITS = {
    "deepseek-coder": (r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", _CJK, r"\p{N}"),
    "falcon": (r"[\p{P}$+<=>^~|`]+", _GPT2, r"[0-9][0-9][0-9]"),
    **dict.fromkeys(
        ("smollm", "starcoder", "refact", "command-r", "codeshell", "exaone", "mellum2"),
        (r"\p{N}", _GPT2),
    ),
}
_LIKE_GPT2 = ("default", "gpt-2", "mellum", "mpt", "olmo", "phi-2")
# A file names one end token. Gemma, Llama 3 and Phi end a turn with another.
_TURN_ENDS = ("<end_of_turn>", "<|eot_id|>", "<|end|>")


def read_tokenizer(file: GgufFile) -> Any:
    from transformers.integrations.gguf.gguf_tokenizer_mapping import GGUF_PRE_TOKENIZER_SPLITS

    # AutoTokenizer would refuse an architecture that transformers does not read.
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(
        file.path.parent, gguf_file=file.path.name, local_files_only=True
    )
    name = file.metadata.get("tokenizer.ggml.pre", "default")
    if file.metadata["tokenizer.ggml.model"] != "gpt2":
        return tokenizer
    if name in _SPLITS:
        splits = [pre_tokenizers.Split(Regex(each), "isolated") for each in _SPLITS[name]]
        spelling = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
        tokenizer.backend_tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*splits, spelling])
    elif name not in (*_LIKE_GPT2, *GGUF_PRE_TOKENIZER_SPLITS):
        raise file.refusal(f"it does not know how the tokenizer {name} splits text")
    return tokenizer


def turn_ends(tokenizer: Any) -> list[int]:
    known = tokenizer.get_added_vocab()
    return [known[name] for name in _TURN_ENDS if name in known]
