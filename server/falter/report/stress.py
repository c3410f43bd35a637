"""A stress test in the terminal: the code, and what each rewording did to it."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from falter.report.schema import (
    AnswerReport,
    ChangeReport,
    FileReport,
    Report,
    StressReport,
    VariantReport,
)
from falter.report.terminal import print_report
from falter.result import AnchorShift, Verdict, is_fragile
from falter.text import counted, printable
from falter_anchors.findings.finding import plain, quote
from falter_anchors.findings.rewording_effect import contrast

VERDICTS = {
    "same": ("same code", "green"),
    "alike": ("other code, behaves alike", "green"),
    "differs": ("behaves differently", "bold yellow"),
    "unknown": ("other code", "cyan"),
    "unfinished": ("unfinished code", "dim"),
}
_EFFECTS: dict[Verdict, str] = {
    "differs": "changed the behaviour",
    "unknown": "gave other code of unknown behaviour",
    "unfinished": "gave unfinished code",
}
_VERBS = {"moved": "moves", "appeared": "appears", "vanished": "vanishes"}
_DEFORMATIONS = {
    "stable": "The same outline",
    "branching": "Another approach",
    "lengthening": "A longer version",
    "simplification": "A shorter version",
}


def print_stress(console: Console, report: Report, file: FileReport, number: int) -> None:
    """Prints the file's function with this number."""
    function = file.functions[number]
    alone = file.model_copy(update={"functions": [function]})
    print_report(console, report.model_copy(update={"files": [alone], "skipped": []}))
    if function.stress:
        _rewordings(console, function.stress)


def _rewordings(console: Console, stress: StressReport) -> None:
    if not stress.is_shown:
        console.print(Text("From the docstring as it stands, the model writes:", "bold"))
        console.print(
            Text(printable("".join(f"    {e}\n" for e in stress.code.split("\n"))), "dim")
        )
    width = max((len(VERDICTS[each.verdict][0]) for each in stress.variants), default=0)
    console.print(Text("Rewordings", "bold"))
    for variant in stress.variants:
        name, (words, colour) = (
            "narrowed" if variant.narrowed else variant.operator,
            VERDICTS[variant.verdict],
        )
        changes = printable(", ".join(map(change_words, variant.changes)))
        console.print(
            Text.assemble((f"  {name:<11} ", "dim"), (f"{words:<{width}}  ", colour), changes)
        )
        for line in deformation_words(variant):
            console.print(Text(f"{'':16}{printable(line)}", "dim"))
    for each in stress.skipped:
        console.print(Text(f"  Skipped {', '.join(each.operators)}: {each.reason}.", "dim"))
    console.print(Text(f"\n{conclusion(stress.verdicts).sentence}\n", "bold"))


class Conclusion(NamedTuple):
    title: str
    reason: str

    @property
    def sentence(self) -> str:
        return f"{self.title}: {self.reason}."


def conclusion(verdicts: Iterable[Verdict]) -> Conclusion:
    """Whether the wording is safe, by the rewordings that were tried."""
    counts = Counter(verdicts)
    tried = counted(counts.total(), "rewording")
    if seen := [(counts[each], effect) for each, effect in _EFFECTS.items() if counts[each]]:
        title = "matters" if counts["differs"] else "may matter"
        title = title if is_fragile(counts.elements()) else "mostly holds"
        parts = (f"{count} {effect}" for count, effect in seen)
        return Conclusion(f"The wording {title}", f"of {tried}, {', and '.join(parts)}")
    if not counts:
        return Conclusion("The wording is untested", "no rewording could be made")
    same = "code that behaves alike" if counts["alike"] else "the same code"
    return Conclusion("The wording is safe", f"{tried} gave {same}")


def change_words(change: ChangeReport) -> str:
    if change.old and change.new:
        return f"{change.old} → {change.new}"
    return f"+{change.new}" if change.new else f"-{change.old}"


def deformation_words(variant: VariantReport) -> list[str]:
    """A line for the reasoning and one for the code, where there is something to say."""
    lines = []
    if variant.reasoning_deformation not in (None, "stable"):
        shift = f": {_shift(variant.reasoning_anchors[0])}" if variant.reasoning_anchors else ""
        lines.append(
            f"{_DEFORMATIONS[variant.reasoning_deformation or 'stable']} of the plan{shift}"
        )
    if variant.anchors and variant.verdict != "unfinished":
        more = f", and {len(variant.anchors) - 1} more" if len(variant.anchors) > 1 else ""
        lines.append(f"{_DEFORMATIONS[variant.deformation]}: {_shift(variant.anchors[0])}{more}")
    return lines


def _shift(shift: AnchorShift) -> str:
    before, after = contrast(shift.before or "", shift.after or "")
    if shift.how == "changed":
        return plain((before, " becomes ", after))
    subject = quote(shift.before or shift.after or "")
    return plain((subject if subject.text else f"the {shift.anchor}", " ", _VERBS[shift.how]))


def answer_words(answer: AnswerReport) -> str:
    return printable(" ".join(("no result: " * answer.raises + answer.result).split("\n")))
