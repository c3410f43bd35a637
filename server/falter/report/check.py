"""A check in the terminal: only the findings, and then what was and was not read."""

from rich.console import Console
from rich.text import Text

from falter.project.results import SEVERITIES, CheckedFile, CheckSummary, place_name
from falter.report.gaps import gaps
from falter.report.schema import FunctionReport
from falter.report.terminal import print_finding
from falter.report.verdict import NOUNS
from falter.text import counted, log_line, without_commands
from falter_anchors.positions import decode


def findings_text(console: Console, file: CheckedFile, function: FunctionReport) -> str:
    """A function's findings and notes, in the colours that `console` has."""
    name = place_name(file.path, file.cell)
    with console.capture() as captured:
        for finding in function.findings:
            print_finding(console, log_line(name), decode(file.source), finding)
        grounds = [("", " ".join(function.grounds))] if function.grounds else []
        for words, reason in (*grounds, *gaps(function)):
            place = f"{function.name} at {name}:{function.start_line}"
            console.print(
                Text(log_line(f"note: {place}. {words}{reason.rstrip('.')}.") + "\n", "dim")
            )
    return without_commands(captured.get())


def summary_lines(summary: CheckSummary, diff: str | None) -> list[Text]:
    rows = [
        Text(log_line(f"skipped {each.path}: {each.reason}"), "dim")
        for each in (*summary.skipped, *summary.skipped_functions)
    ]
    if not (summary.functions or summary.findings):
        since = "" if diff is None or rows else f" has changed since {diff}"
        return [*rows, Text(log_line(f"No function{since or ' was checked'}."), "bold")]
    counts = [counted(summary.findings[e], NOUNS[e]) for e in SEVERITIES if summary.findings[e]]
    found = ", ".join(counts) or ("no new findings" if summary.known else "no findings")
    kind = "function" if diff is None else "changed function"
    work = f"{counted(summary.functions, kind)} in {counted(summary.files, 'file')}"
    cached = f" ({summary.cached:,} from the cache)" if summary.cached else ""
    known = f" The baseline hides {summary.known:,}." if summary.known else ""
    if summary.tests:
        tests = counted(summary.tests, "function")
        rows.append(Text(f"The model did not read {tests} in test files; see --test-leads.", "dim"))
    unread = f" {counted(summary.unread, 'place')} could not be read." if summary.unread else ""
    last = Text.assemble(
        f"Checked {work}{cached}: ", (found, "bold"), f".{known}", (unread, "bold")
    )
    return [*rows, last]
