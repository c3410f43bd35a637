"""How much each strategy loses when a problem's names or numbers change."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from falter.calibration.statistics import (
    ProblemBootstrap,
    chi_squared,
    holm,
    mcnemar,
    share_of,
)
from falter.calibration.tables import side_by_side, table
from falter.evidence.strategies.topics import Strategy
from falter.studies.shared.pairs import QuestionPair
from falter.studies.shared.rows import StudyRows
from falter.studies.strategies.answers import solutions_to
from falter.studies.strategies.topics import ARITHMETIC, NAMES

PART = "strategies-"
# Claude Haiku 4.5 on 1,000 problems of GSM-Symbolic.
_PAPER_DROP = "CoT 1.3, PAL 1.7, SBSC between"
_PAPER_BREAKS = "CoT 1.8%, PAL 3.1%, SBSC between"
_PAPER_TEST = "p = 0.096"


@dataclass(frozen=True)
class PairRow:
    """How one strategy fared on one pair."""

    problem: str  # the original
    change: str
    was_right: bool
    is_right: bool  # on the variant
    unanswered: int  # of the two
    tokens: int

    @property
    def broke(self) -> bool:
        return self.was_right and not self.is_right


Marks = Mapping[Strategy, Sequence[PairRow]]


def _marked(
    rows: StudyRows, strategy: Strategy, pairs: list[QuestionPair]
) -> Iterator[tuple[str, PairRow]]:
    questions = [each.text for pair in pairs for each in (pair.original, pair.variant)]
    found = solutions_to(rows, [strategy], ARITHMETIC, questions)[strategy]
    for pair in pairs:
        one, other = found[pair.original.text], found[pair.variant.text]
        right = pair.original.is_answered_by(one.answer), pair.variant.is_answered_by(other.answer)
        unanswered, tokens = (not one.answer) + (not other.answer), one.tokens + other.tokens
        yield pair.id, PairRow(pair.original.id, pair.change, *right, unanswered, tokens)


def measure_robustness(
    rows: StudyRows, strategies: Sequence[Strategy], pairs: Sequence[QuestionPair]
) -> str:
    return describe_robustness(
        {e: rows.file.part(PART + e, PairRow, pairs, partial(_marked, rows, e)) for e in strategies}
    )


def describe_robustness(marks: Marks) -> str:
    header = ["Measure", *(NAMES[each] for each in marks), "The paper"]
    parts = [side_by_side(header, map(_column, marks.values()))]
    if len(marks) > 1:
        parts += ["## Do the strategies differ?", _tests(marks)]
    if any(len({each.problem for each in own}) < len(own) for own in marks.values()):
        parts.append(
            "Several pairs share an original. Only the drop's interval allows for that, so the "
            "other intervals and the p-values are too small."
        )
    return "\n\n".join(parts)


def _column(own: Sequence[PairRow]) -> list[tuple[str, str, str]]:
    broke, changes = [each.broke for each in own], sorted({each.change for each in own})
    lost = [100 * (each.was_right - each.is_right) for each in own]
    drop = ProblemBootstrap([each.problem for each in own], broke).mean(lost)
    return [
        ("Right on the original", share_of(each.was_right for each in own), ""),
        ("Right on the variant", share_of(each.is_right for each in own), ""),
        ("Drop, in points", f"{drop:.1f}", _PAPER_DROP),
        ("Break rate: right, then wrong", share_of(broke), _PAPER_BREAKS),
        *(
            (f"… with other {change}", share_of(e.broke for e in own if e.change == change), "")
            for change in changes
            if len(changes) > 1
        ),
        ("… of the originals that were right", share_of(e.broke for e in own if e.was_right), ""),
        ("Wrong, then right", share_of(each < 0 for each in lost), ""),
        ("No answer", share_of(n < each.unanswered for each in own for n in (0, 1)), ""),
        ("Tokens written a question", f"{np.mean([each.tokens for each in own]) / 2:.0f}", ""),
    ]


def _tests(marks: Marks) -> str:
    broke = {strategy: [each.broke for each in own] for strategy, own in marks.items()}
    right = {strategy: [each.was_right for each in own] for strategy, own in marks.items()}
    overall, rows = chi_squared(list(broke.values())), []
    for what, of in (("Broke", broke), ("Right on the original", right)):
        rivals = list(combinations(of, 2))
        tests = [mcnemar(of[first], of[second]) for first, second in rivals]
        adjusted = holm([test[2] for test in tests])
        rows += [
            [what, f"{NAMES[a]}, {NAMES[b]}", f"{above}, {below}", f"{p:.3f}", f"{corrected:.3f}"]
            for (a, b), (above, below, p), corrected in zip(rivals, tests, adjusted, strict=True)
        ]
    header = ["Outcome", "Strategies", "Under that one only", "Exact McNemar p", "After Holm"]
    return f"Broke against held: {overall}. The paper has {_PAPER_TEST}.\n\n{table(header, rows)}"
