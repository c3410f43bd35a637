"""Two prompts that mean the same, and whose answer is a number."""

import re
from dataclasses import dataclass
from pathlib import Path
from random import Random
from string import ascii_lowercase

from falter.calibration.digits.snippets import Snippet, tasks, values_of
from falter.models.backend import Prompt
from falter.models.local.inspector import Inspector
from falter.studies.shared.pairs import load_pairs
from falter.verbs.inspect.digits import prompt_text

_LEAD = "The answer is "


@dataclass(frozen=True)
class PromptPair:
    id: str
    change: str
    original: str
    variant: str
    answer: str
    is_code: bool  # then the answer is one digit

    def tokens(self, inspector: Inspector) -> tuple[list[int], list[int]]:
        def encode(text: str) -> list[int]:
            if self.is_code:
                prompt = Prompt(text)
            elif inspector.engine.capabilities.style == "chat":
                prompt = Prompt(_LEAD, instruction=text)
            else:
                prompt = Prompt(f"{text}\n{_LEAD}")
            return inspector.vocabulary.encode_with(prompt, "")[0]

        return encode(self.original), encode(self.variant)


def word_problems(folder: Path | None, count: int, most_steps: int | None) -> list[PromptPair]:
    changes = {"names": "Names swapped", "wording": "Numbers reworded"}
    return [
        PromptPair(
            p.id, changes[p.change], p.original.text, p.variant.text, p.original.answer, False
        )
        for p in load_pairs(("names", "wording"), folder, count, most_steps)
    ]


def programs(count: int) -> list[PromptPair]:
    """The brewing tasks. Each family gets both changes in turn."""
    return [
        _program(each, renames=(number + number // 6) % 2 == 0)
        for number, each in enumerate(tasks(count, "pairs"))
    ]


def _program(task: Snippet, renames: bool) -> PromptPair:
    if renames:
        others = Random(task.id).sample(ascii_lowercase, len(ascii_lowercase))
        names = dict(zip(others, others[1:] + others[:1], strict=True))
        code, variable = (
            re.sub(r"\b[a-z]\b", lambda m: names[m[0]], task.code),
            names[task.variable],
        )
    else:
        code, variable = re.sub(r"\b\d\b", lambda m: hex(int(m[0])), task.code), task.variable
    assert values_of(code)[variable] == task.answer, code
    texts = prompt_text(task.code, task.variable), prompt_text(code, variable)
    change = "Variables renamed" if renames else "Numbers respelled"
    return PromptPair(task.id, change, *texts, str(task.answer), True)
