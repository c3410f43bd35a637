"""The paper's question sets, and how an answer to each is marked."""

import json
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import xxhash

from falter.calibration.data import read_rows
from falter.errors import FalterError

QuestionSet = Literal["gsm8k", "hotpotqa", "reclor"]
_NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")
_LETTERS = "ABCD"


@dataclass(frozen=True)
class DatasetQuestion:
    id: str
    kind: QuestionSet
    text: str
    answer: str

    def is_answered_by(self, output: str) -> bool:
        if self.kind == "gsm8k":
            numbers = [float(each.replace(",", "")) for each in _NUMBER.findall(output)]
            return bool(numbers) and abs(numbers[-1] - float(self.answer)) < 1e-6
        final = re.split(r"(?i)answer(?: is|:)", output)[-1]
        if self.kind == "reclor":
            letter = re.search(rf"\b[{_LETTERS}]\b", final)
            return letter is not None and letter[0] == self.answer
        return f" {_plain(self.answer)} " in f" {_plain(final)} "


def _plain(text: str) -> str:
    return " ".join(w for w in re.findall(r"\w+", text.lower()) if w not in ("a", "an", "the"))


def final_number(solution: str) -> str:
    """The answer of a worked solution in GSM8K's format."""
    return solution.rpartition("####")[2].strip().replace(",", "")


def _gsm8k(row: dict[str, Any]) -> tuple[str, str]:
    return f"{row['question']}\nSolve it in a few short steps.", final_number(row["answer"])


def _hotpotqa(row: dict[str, Any]) -> tuple[str, str]:
    """Poses the question with the supporting paragraphs only, so that a small model has room."""
    needed = {title for title, _ in row["supporting_facts"]}
    context = "\n".join(
        f"{title}: {''.join(text)}" for title, text in row["context"] if title in needed
    )
    ask = 'Reason briefly, and end with "Answer:" and the answer.'
    return f"{context}\n\n{row['question']}\n{ask}", row["answer"]


def _reclor(row: dict[str, Any]) -> tuple[str, str]:
    options = "\n".join(f"{n}. {text}" for n, text in zip(_LETTERS, row["answers"], strict=True))
    ask = "Answer with one letter."
    return f"{row['context']}\n\n{row['question']}\n{options}\n{ask}", _LETTERS[row["label"]]


_READERS: dict[QuestionSet, Callable[[dict[str, Any]], tuple[str, str]]] = {
    "gsm8k": _gsm8k,
    "hotpotqa": _hotpotqa,
    "reclor": _reclor,
}


def load_questions(
    name: QuestionSet, folder: Path | None, own: Path | None, count: int
) -> list[DatasetQuestion]:
    """Loads a fixed random subset. `own` is the user's copy of HotpotQA or ReClor."""
    if name != "gsm8k" and own is None:
        raise FalterError(
            f"Falter does not download {name}. Give its labelled JSON file with --file."
        )
    try:
        rows = read_rows("gsm8k-test", folder) if own is None else rows_of(own)
        pairs = [_READERS[name](row) for row in rows]
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise FalterError(
            f"Cannot read {own or 'gsm8k-test'} as {name} ({type(error).__name__}: {error}). Give "
            "the file as its authors publish it, from a part that has answers."
        ) from error
    if not pairs:
        raise FalterError(f"{own} holds no questions. Give the file as its authors publish it.")
    random.Random(0).shuffle(pairs)
    return [
        DatasetQuestion(xxhash.xxh3_64_hexdigest(ascii(pair).encode()), name, *pair)
        for pair in dict.fromkeys(pairs)
    ][:count]


def rows_of(path: Path) -> list[dict[str, Any]]:
    text = path.read_text("utf-8-sig").strip()
    return list(json.loads(text) if text.startswith("[") else map(json.loads, text.splitlines()))
