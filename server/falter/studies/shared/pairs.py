"""Word problems in pairs: an original, and a variant that is as hard."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
import xxhash

from falter.calibration.data import read_rows
from falter.errors import FalterError
from falter.studies.shared import variants
from falter.studies.shared.calculations import read_calculations
from falter.studies.shared.questions import DatasetQuestion, final_number, rows_of

# Only "numbers" changes the answer. "symbolic" is whatever GSM-Symbolic's template changes.
Change = Literal["names", "wording", "numbers", "symbolic"]
MostSteps = Annotated[
    int | None, typer.Option(min=1, help="Keep only word problems of at most so many steps.")
]


@dataclass(frozen=True)
class QuestionPair:
    change: Change
    original: DatasetQuestion  # the bare question, with no instruction
    variant: DatasetQuestion
    steps: int  # calculations in the original's solution

    @property
    def id(self) -> str:
        return f"{self.original.id}-{self.variant.id}"


def load_pairs(
    changes: Sequence[Change],
    folder: Path | None,
    count: int | None = None,
    most_steps: int | None = None,
    seed: int = 0,
) -> list[QuestionPair]:
    """A fixed random subset of GSM8K. A smaller subset is the start of every larger one.

    Each problem gives one pair, so that pairs are independent. It takes the change that is rarest
    so far among those that suit it.
    """
    rows = read_rows("gsm8k-test", folder)
    random.Random(seed).shuffle(rows)
    pairs: list[QuestionPair] = []
    made = dict.fromkeys(changes, 0)
    for row in rows:
        if count is not None and len(pairs) >= count:
            break
        try:
            options = [
                make_pair(row, change, seed) for change in sorted(made, key=made.__getitem__)
            ]
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise _unreadable("gsm8k-test", "GSM8K", error) from error
        pair = next(filter(None, options), None)
        if pair and _is_short(pair, most_steps):
            pairs.append(pair)
            made[pair.change] += 1
    return pairs


def make_pair(row: dict[str, Any], change: Change, seed: int = 0) -> QuestionPair | None:
    """Makes a pair of a row of GSM8K. None if the change does not suit the problem."""
    original = _question(row["question"], row["answer"])
    chance = random.Random(f"{seed} {change} {original.text}")
    text, answer = None, original.answer
    if change == "names":
        text = variants.swap_names(original.text, chance)
    elif change == "wording":
        text = variants.reword_numbers(original.text)
    elif change == "numbers":
        steps = read_calculations(row["answer"])
        is_whole = steps and steps[-1].result == Fraction(answer)
        if steps and is_whole and (new := variants.change_numbers(original.text, steps, chance)):
            text, answer = new[0], str(new[1])
    return (
        QuestionPair(change, original, _question(text, answer), _steps(row["answer"]))
        if text
        else None
    )


def read_symbolic(
    path: Path, count: int | None = None, most_steps: int | None = None, seed: int = 0
) -> list[QuestionPair]:
    """Reads the user's copy of GSM-Symbolic. Every template comes once before any comes again."""
    try:
        pairs = [
            QuestionPair(
                "symbolic",
                _question(row["original_question"], row["original_answer"]),
                _question(row["question"], row["answer"]),
                _steps(row["original_answer"]),
            )
            for row in rows_of(path)
        ]
    except (OSError, LookupError, TypeError, AttributeError, ValueError) as error:
        raise _unreadable(path, "GSM-Symbolic", error) from error
    pairs = [pair for pair in dict.fromkeys(pairs) if _is_short(pair, most_steps)]
    random.Random(seed).shuffle(pairs)
    seen: dict[str, int] = {}
    rounds = {}
    for pair in pairs:
        rounds[pair] = seen[pair.original.id] = seen.get(pair.original.id, 0) + 1
    return sorted(pairs, key=rounds.__getitem__)[:count]


def _question(text: str, solution: str) -> DatasetQuestion:
    answer = final_number(solution)
    float(answer)  # marking needs a number
    name = xxhash.xxh3_64_hexdigest(ascii((text, answer)).encode())
    return DatasetQuestion(name, "gsm8k", text.strip(), answer)


def _steps(solution: str) -> int:
    """Counts a solution's steps. Some lines calculate without a note, and some hold two notes."""
    return max(solution.count("<<"), len(solution.rpartition("####")[0].strip().split("\n")))


def _is_short(pair: QuestionPair, most_steps: int | None) -> bool:
    return most_steps is None or pair.steps <= most_steps


def _unreadable(source: object, kind: str, error: Exception) -> FalterError:
    return FalterError(
        f"Cannot read {source} as {kind} ({type(error).__name__}: {error}). Give the JSON Lines "
        "file as its authors publish it."
    )
