"""A check in the terminal: only the findings, and then what was and was not read."""

from rich.console import Console
from rich.text import Text

from falter.project.results import SEVERITIES, CheckedFile, Tally
from falter.report.gaps import gaps
from falter.report.schema import FunctionReport
from falter.report.terminal import print_finding
from falter.text import counted, log_line, without_commands

_NOUNS = {"error": "error", "warning": "warning", "information": "note"}


def findings_text(console: Console, file: CheckedFile, function: FunctionReport) -> str:
    """In the colours that `console` has."""
    shown = file.report([]).model_copy(update={"path": log_line(file.name)})
    with console.capture() as captured:
        for finding in function.findings:
            print_finding(console, shown, finding)
        for words, reason in gaps(function.not_compared, function.not_run):
            place = f"{function.name} at {file.name}:{function.start_line}"
            console.print(
                Text(log_line(f"note: {place}. {words}{reason.rstrip('.')}.") + "\n", "dim")
            )
    return without_commands(captured.get())


def summary(tally: Tally, diff: str | None) -> list[Text]:
    rows = [
        Text(log_line(f"skipped {each.path}: {each.reason}"), "dim")
        for each in (*tally.skipped, *tally.skipped_functions)
    ]
    if not (tally.functions or tally.findings):
        since = "" if diff is None or rows else f" has changed since {diff}"
        return [*rows, Text(log_line(f"No function{since or ' was checked'}."), "bold")]
    counts = [counted(tally.findings[e], _NOUNS[e]) for e in SEVERITIES if tally.findings[e]]
    found = ", ".join(counts) or ("no new findings" if tally.known else "no findings")
    kind = "function" if diff is None else "changed function"
    work = f"{counted(tally.functions, kind)} in {counted(tally.files, 'file')}"
    cached = f" ({tally.cached:,} from the cache)" if tally.cached else ""
    known = f" The baseline hides {tally.known:,}." if tally.known else ""
    if tally.uncalibrated:
        some = "" if tally.uncalibrated == tally.functions else f" for {tally.uncalibrated:,}"
        known += f" Risk is not calibrated{some}."
    unread = f" {counted(tally.unread, 'place')} could not be read." if tally.unread else ""
    last = Text.assemble(
        f"Checked {work}{cached}: ", (found, "bold"), f".{known}", (unread, "bold")
    )
    return [*rows, last]
