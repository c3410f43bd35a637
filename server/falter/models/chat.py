"""What a model's templates put around the user's words, for the local engine and for servers.

Profiles and caches rely on a prompt that is the same every day, and jobs on a model that answers
at once. Some templates give neither.
"""

import re
from collections.abc import Callable, Mapping, Sequence

Messages = Sequence[Mapping[str, str]]
# Applies a model's template, with its generation prompt and with thinking off. Empty if it cannot.
Render = Callable[[Messages], str]

# The tokens before the prefix, the suffix and the middle: Qwen and CodeGemma, StarCoder, DeepSeek.
INFILL_TOKENS = (
    ("<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>"),
    ("<fim_prefix>", "<fim_suffix>", "<fim_middle>"),
    tuple(f"<\uff5cfim\u2581{part}\uff5c>" for part in ("begin", "hole", "end")),
)

_WORDS = "FalterUserWords"
_SYSTEM = "You are a helpful AI assistant."
# Only these flags turn off the header of SmolLM3's template, which also leaves its turn open.
_SMOLLM3_HEADER = "Reasoning Mode: /"
_SMOLLM3_SYSTEM = (
    "You are a helpful AI assistant named SmolLM, trained by Hugging Face."
    " /no_think /system_override"
)
# Each way to write a date, and in that way the day that Llama 3's template falls back on.
_DATES = (
    (re.compile(r"\b\d{1,2} [^\W\d]+ 20\d\d\b"), "26 Jul 2024"),
    (re.compile(r"\b[^\W\d]+ \d{1,2}, 20\d\d\b"), "July 26, 2024"),
    (re.compile(r"\b20\d\d-\d\d-\d\d\b"), "2024-07-26"),
)
_OPEN_THOUGHT = re.compile(r"<(think|thought)>\s*\Z")
_HARMONY_TURN = "<|start|>assistant"


def chat_frame(render: Render) -> tuple[str, str] | None:
    """The text before the user's words, and from them to the first word of the answer.

    None if the template leaves the words bare, drops them or repeats them.
    """
    frame = _frame(render, [])
    if frame is None:
        return None
    if any(date.search(frame[0]) for date, _ in _DATES):
        # A date often comes in a long default system text, which one of our own replaces.
        system = _SMOLLM3_SYSTEM if _SMOLLM3_HEADER in frame[0] else _SYSTEM
        other = _frame(render, [{"role": "system", "content": system}])
        if other and len(other[0]) < len(frame[0]):
            frame = other
    before, after = frame
    for date, fixed in _DATES:
        before = date.sub(fixed, before)
    return before, open_answer(after)


def open_answer(after: str) -> str:
    """Extends the text after the user's words, so that what follows it is the final answer."""
    if thought := _OPEN_THOUGHT.search(after):
        return f"{after}</{thought[1]}>\n\n"
    if after.endswith(_HARMONY_TURN):
        return after + "<|channel|>final<|message|>"
    return after


def _frame(render: Render, earlier: Messages) -> tuple[str, str] | None:
    text = render([*earlier, {"role": "user", "content": _WORDS}])
    if text.count(_WORDS) != 1 or text.strip() == _WORDS:
        return None
    before, _, after = text.partition(_WORDS)
    return before, after
