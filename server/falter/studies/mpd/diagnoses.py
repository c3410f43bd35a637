"""Runs two prompts that mean the same, and intervenes where their answers differ."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from string import ascii_lowercase

from pydantic import BaseModel, ConfigDict

from falter.calibration.cluster import Worker
from falter.calibration.digits.snippets import Snippet, tasks, values_of
from falter.calibration.workers import one_by_one
from falter.models.backend import Prompt
from falter.models.local.inspector import Activations, Inspector
from falter.studies.shared.pairs import load_pairs
from falter.studies.shared.rows import StudyRows
from falter.verbs.inspect.digits import prompt_text
from falter.verbs.inspect.perturbation import Goal, Lenses, amplification, intervene
from falter_anchors.positions import shared_start

_LEAD = "The answer is "
PART, REPAIRS_PART = "mpd-", "repairs-"
_MOST_TOKENS = 8
_NUMBER = re.compile(rb"\d+(?:[.,]\d+)*")
_UNFINISHED = re.compile(rb"\d+(?:[.,]\d+)*[.,]?")
_MORE_DIGITS = re.compile(rb"[.,]?\d")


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
            return inspector.vocabulary.encode_whole(prompt)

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
    """Makes pairs of the brewing tasks. Each family gets both changes in turn."""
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
        # Still decimal: after 0x3 a model answers 0x7, which would count as a flip to 0.
        code, variable = re.sub(r"\b\d\b", r'int("\g<0>")', task.code), task.variable
    assert values_of(code)[variable] == task.answer, code
    texts = prompt_text(task.code, task.variable), prompt_text(code, variable)
    change = "Variables renamed" if renames else "Numbers respelled"
    return PromptPair(task.id, change, *texts, str(task.answer), True)


class RestoringLayers(BaseModel):
    """The layers at which each intervention brings the original's answer back."""

    model_config = ConfigDict(frozen=True)

    patching: tuple[int, ...]
    attention: tuple[int, ...]
    mlp: tuple[int, ...]
    chances: tuple[float, ...]  # of the original's token, under each patch


class PairDiagnosis(BaseModel):
    model_config = ConfigDict(frozen=True)

    change: str
    truth: str
    original: str  # the number that the model gave; empty if it gave none
    variant: str
    answer_tokens: list[int]  # the original's
    layers: int
    first_divergence: int | None
    amplification: float
    restoring: RestoringLayers | None  # where the answer changed

    @property
    def is_changed(self) -> bool:
        return self.original != self.variant

    @property
    def was_right(self) -> bool:
        return self.original.replace(",", "") == self.truth

    @property
    def is_flip(self) -> bool:
        return self.was_right and self.variant.replace(",", "") != self.truth


def diagnose_all(rows: StudyRows, name: str, pairs: Sequence[PromptPair]) -> list[PairDiagnosis]:
    def work(worker: Worker, pair: PromptPair) -> PairDiagnosis:
        return diagnose(worker.inspector, pair)

    return rows.part(PART + name, PairDiagnosis, pairs, "Diagnosing pairs", one_by_one(work))


def diagnose(inspector: Inspector, pair: PromptPair) -> PairDiagnosis:
    most, prompts = 1 if pair.is_code else _MOST_TOKENS, pair.tokens(inspector)
    (written, readings), (other, own_readings) = (
        _answer(inspector, each, most) for each in prompts
    )
    original, variant = (_number_in(inspector, each) for each in (written, other))
    # Before any answer, so that pairs which agree and pairs which do not are measured alike.
    states = readings[0].states, own_readings[0].states
    restoring = None
    if original and original != variant:
        step = shared_start(written, other)
        rest = original[len(b"".join(map(inspector.vocabulary.text, written[:step]))) :]
        goal = Goal(rest, most - step) if pair.is_code else Goal(rest, most - step, _MORE_DIGITS)
        prompt = prompts[1] + written[:step]
        found = intervene(inspector, prompt, readings[step].states, written[step], goal)
        restoring = RestoringLayers(
            patching=found.patching.restoring,
            attention=found.attention.restoring,
            mlp=found.mlp.restoring,
            chances=tuple(round(each, 3) for each in found.patching.chances.tolist()),
        )
    return PairDiagnosis(
        change=pair.change,
        truth=pair.answer,
        original=original.decode(),
        variant=variant.decode(),
        answer_tokens=written,
        layers=inspector.layers,
        first_divergence=Lenses.of(inspector, *states).first_divergence,
        amplification=round(amplification(*states), 4),
        restoring=restoring,
    )


def _answer(
    inspector: Inspector, prompt: list[int], most: int
) -> tuple[list[int], list[Activations]]:
    """Decodes greedily, until the number has ended."""
    written: list[int] = []
    readings: list[Activations] = []
    while len(written) < most:
        readings += inspector.read([prompt + written])
        written.append(int(readings[-1].logits.argmax()))
        text = b"".join(map(inspector.vocabulary.text, written))
        if not (inspector.vocabulary.text(written[-1]) and _UNFINISHED.fullmatch(text)):
            break
    return written, readings


def _number_in(inspector: Inspector, written: list[int]) -> bytes:
    number = _NUMBER.match(b"".join(map(inspector.vocabulary.text, written)))
    return number[0] if number else b""
