"""How much each strategy loses when a problem's names or numbers change."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from falter.calibration.statistics import (
    ProblemBootstrap,
    chi_squared,
    holm,
    mcnemar,
    share,
    share_of,
)
from falter.calibration.tables import side_by_side, table
from falter.calibration.workers import Workers
from falter.evidence.strategies.solving import Solution
from falter.evidence.strategies.topics import Strategy
from falter.studies.shared.pairs import QuestionPair
from falter.studies.strategies.answers import Solutions, solutions_to
from falter.studies.strategies.topics import ARITHMETIC, NAMES

# Claude Haiku 4.5 on 1,000 problems of GSM-Symbolic.
_PAPER_DROP = "CoT 1.3, PAL 1.7, SBSC between"
_PAPER_BREAKS = "CoT 1.8%, PAL 3.1%, SBSC between"
_PAPER_TEST = "p = 0.096"


@dataclass(frozen=True)
class _PairMarks:
    """Whether one strategy's answers are right, pair by pair."""

    original: list[bool]
    variant: list[bool]

    @classmethod
    def of(cls, pairs: Sequence[QuestionPair], found: dict[str, Solution]) -> "_PairMarks":
        return cls(
            [p.original.is_answered_by(found[p.original.text].answer) for p in pairs],
            [p.variant.is_answered_by(found[p.variant.text].answer) for p in pairs],
        )

    @property
    def broke(self) -> list[bool]:
        return [was and not now for was, now in zip(self.original, self.variant, strict=True)]


def measure_robustness(
    workers: Workers, strategies: Sequence[Strategy], pairs: Sequence[QuestionPair]
) -> str:
    questions = [each.text for pair in pairs for each in (pair.original, pair.variant)]
    return describe_robustness(pairs, solutions_to(workers, strategies, ARITHMETIC, questions))


def describe_robustness(pairs: Sequence[QuestionPair], solutions: Solutions) -> str:
    marks = {strategy: _PairMarks.of(pairs, found) for strategy, found in solutions.items()}
    columns = [_column(pairs, marks[strategy], found) for strategy, found in solutions.items()]
    parts = [side_by_side(["Measure", *(NAMES[each] for each in marks), "The paper"], columns)]
    if len(marks) > 1:
        parts += ["## Do the strategies differ?", _tests(marks)]
    if len({pair.original.id for pair in pairs}) < len(pairs):
        parts.append(
            "Several pairs share an original. Only the drop's interval allows for that, so the "
            "other intervals and the p-values are too small."
        )
    return "\n\n".join(parts)


def _column(
    pairs: Sequence[QuestionPair], marks: _PairMarks, found: dict[str, Solution]
) -> list[tuple[str, str, str]]:
    broke = marks.broke
    lost = 100.0 * np.subtract(marks.original, marks.variant, dtype=float)
    drop = ProblemBootstrap([pair.original.id for pair in pairs], broke).mean(lost)
    by_change = {
        change: [each for each, pair in zip(broke, pairs, strict=True) if pair.change == change]
        for change in sorted({pair.change for pair in pairs})
    }
    return [
        ("Right on the original", share_of(marks.original), ""),
        ("Right on the variant", share_of(marks.variant), ""),
        ("Drop, in points", f"{drop:.1f}", _PAPER_DROP),
        ("Break rate: right, then wrong", share_of(broke), _PAPER_BREAKS),
        *(
            (f"… with other {change}", share_of(each), "")
            for change, each in by_change.items()
            if len(by_change) > 1
        ),
        ("… of the originals that were right", share(sum(broke), sum(marks.original)), ""),
        ("Wrong, then right", share_of(lost < 0), ""),
        ("No answer", share_of(not each.answer for each in found.values()), ""),
        ("Tokens written a question", f"{np.mean([e.tokens for e in found.values()]):.0f}", ""),
    ]


def _tests(marks: dict[Strategy, _PairMarks]) -> str:
    overall = chi_squared([each.broke for each in marks.values()])
    rows = []
    for what, of in (
        ("Broke", {strategy: each.broke for strategy, each in marks.items()}),
        ("Right on the original", {strategy: each.original for strategy, each in marks.items()}),
    ):
        rivals = list(combinations(of, 2))
        tests = [mcnemar(of[first], of[second]) for first, second in rivals]
        adjusted = holm([test[2] for test in tests])
        rows += [
            [what, f"{NAMES[a]}, {NAMES[b]}", f"{above}, {below}", f"{p:.3f}", f"{corrected:.3f}"]
            for (a, b), (above, below, p), corrected in zip(rivals, tests, adjusted, strict=True)
        ]
    header = ["Outcome", "Strategies", "Under that one only", "Exact McNemar p", "After Holm"]
    return f"Broke against held: {overall}. The paper has {_PAPER_TEST}.\n\n{table(header, rows)}"
