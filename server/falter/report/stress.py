"""A stress test in the terminal: the code, and what each rewording did to it."""

from rich.cells import cell_len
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
from falter.result import AnchorShift
from falter.text import printable
from falter_anchors.findings.finding import plain, quote
from falter_anchors.findings.rewording_effect import contrast

VERDICTS = {
    "same": ("same code", "green"),
    "alike": ("other code, behaves alike", "green"),
    "differs": ("behaves differently", "bold yellow"),
    "unknown": ("other code", "cyan"),
    "unfinished": ("unfinished code", "dim"),
}
_VERBS = {"moved": "moves", "appeared": "appears", "vanished": "vanishes"}
_WIDEST_CHANGES = 44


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
    changes = [_shortened(", ".join(map(change_words, each.changes))) for each in stress.variants]
    width = max(map(cell_len, changes), default=0)
    console.print(Text("Rewordings", "bold"))
    for variant, words in zip(stress.variants, changes, strict=True):
        name = "narrowed" if variant.narrowed else variant.operator
        padded = words + " " * (width - cell_len(words))
        verdict = VERDICTS[variant.verdict]
        console.print(Text.assemble((f"  {name:<11} ", "dim"), padded, "  ", verdict))
        for line in deformation_words(variant):
            console.print(Text(f"{'':16}{printable(line)}", "dim"))
    for each in stress.skipped:
        console.print(Text(f"  Skipped {', '.join(each.operators)}: {each.reason}.", "dim"))
    console.print()


def _shortened(text: str) -> str:
    text = printable(text)
    return text if len(text) <= _WIDEST_CHANGES else text[: _WIDEST_CHANGES - 1] + "…"


def change_words(change: ChangeReport) -> str:
    if change.old and change.new:
        return f"{change.old} → {change.new}"
    return f"+{change.new}" if change.new else f"-{change.old}"


def deformation_words(variant: VariantReport) -> list[str]:
    """A line for the reasoning and one for the code, where there is something to say."""
    lines = []
    if variant.reasoning_deformation not in (None, "stable"):
        shift = f": {_shift(variant.reasoning_anchors[0])}" if variant.reasoning_anchors else ""
        lines.append(f"{variant.reasoning_deformation} of the plan{shift}")
    if variant.anchors and variant.verdict != "unfinished":
        more = f", and {len(variant.anchors) - 1} more" if len(variant.anchors) > 1 else ""
        lines.append(f"{variant.deformation}: {_shift(variant.anchors[0])}{more}")
    return lines


def _shift(shift: AnchorShift) -> str:
    before, after = contrast(shift.before or "", shift.after or "")
    if shift.how == "changed":
        return plain((before, " becomes ", after))
    subject = quote(shift.before or shift.after or "")
    return plain((subject if subject.text else f"the {shift.anchor}", " ", _VERBS[shift.how]))


def answer_words(answer: AnswerReport) -> str:
    return printable(" ".join(("no result: " * answer.raises + answer.result).split("\n")))
