"""A report as a compiler would print it: the code, each span underlined, and the reason."""

from rich.cells import cell_len
from rich.console import Console
from rich.syntax import Syntax
from rich.text import Text

from falter.report.gaps import gaps
from falter.report.schema import FileReport, FindingReport, FunctionReport, Report
from falter.report.verdict import verdict
from falter.text import printable, split_lines
from falter_anchors.findings.registry import RULES

_COLOURS = {"error": "bold red", "warning": "bold yellow", "information": "bold cyan"}
_GUTTER = "bright_blue"


def print_report(console: Console, report: Report) -> None:
    for file in report.files:
        for function in file.functions:
            _heading(console, file, function, report.calibrated)
            if function.prompt:
                _prompt(console, function.prompt)
            if function.reasoning:
                console.print(Text(printable(function.reasoning) + "\n", "dim"))
            if function.candidates:
                _candidates(console, function)
            elif not function.skipped:
                _listing(console, file, function)
                _removed(console, function)
                console.print()
                if function.grounds:
                    console.print(Text(printable(" ".join(function.grounds)) + "\n"))
            if function.skipped:
                console.print(Text(printable(function.skipped) + "\n"))
            for words, reason in gaps(function):
                console.print(Text(f"{words}{printable(reason)}.\n", "dim"))
            for finding in function.findings:
                print_finding(console, file.path, file.text, finding)


def _heading(
    console: Console, file: FileReport, function: FunctionReport, calibrated: bool
) -> None:
    words = (
        "unchanged" if function.risk is None else verdict(function.findings, function, calibrated)
    )
    place = f"  {printable(file.path)}:{function.start_line}  "
    console.print(Text.assemble((printable(function.name), "bold"), (place, "dim"), words))


def _prompt(console: Console, prompt: str) -> None:
    console.print(Text("The model saw:", "dim"))
    for line in split_lines(prompt):
        console.print(Text.assemble((" > ", _GUTTER), (printable(line), "dim")))
    console.print()


def _listing(console: Console, file: FileReport, function: FunctionReport) -> None:
    code = "\n".join(
        map(printable, split_lines(file.text)[function.start_line - 1 : function.end_line])
    )
    coloured = Syntax(
        "", Syntax.guess_lexer(file.path).replace("default", "python"), theme="ansi_dark"
    ).highlight(code)
    width = len(str(function.end_line))
    for number, line in enumerate(coloured.split("\n"), function.start_line):
        console.print(Text.assemble((f" {number:>{width}} | ", _GUTTER), line))


def _removed(console: Console, function: FunctionReport) -> None:
    if function.removed:
        console.print(Text("Removed:", "dim"))
        gutter = f" {'-':>{len(str(function.end_line))}} | "
        for line in split_lines(function.removed):
            console.print(Text.assemble((gutter, _GUTTER), (printable(line), "red")))


def _candidates(console: Console, function: FunctionReport) -> None:
    for number, each in enumerate(function.candidates, 1):
        standing = ("better", "bold green") if each.is_better else ("not shown to be better", "dim")
        if each.follows_hint:
            standing = ("follows the hint; not shown to be better", "yellow")
        console.print(Text.assemble((f"\nCandidate {number}  ", "bold"), standing))
        for line in each.diff.split("\n"):
            style = {"+": "green", "-": "red", "@": _GUTTER}.get(line[:1], "")
            console.print(Text(line[:1] + printable(line[1:]), style))
        for words in each.grounds:
            console.print(Text.assemble((" = ", _GUTTER), (printable(words), "dim")))
    console.print()


def print_finding(console: Console, path: str, text: str, finding: FindingReport) -> None:
    colour = _COLOURS[finding.severity]
    title, _, reason = finding.message.partition(". ")
    line = split_lines(text)[finding.line - 1]
    end = finding.end_column - 1 if finding.end_line == finding.line else len(line)
    left, right = (cell_len(printable(line[:column])) for column in (finding.column - 1, end))
    pad = " " * (len(str(finding.line)) + 1)
    notes = [
        *finding.notes,
        *(f"Line {each.line}: {each.message}" for each in finding.related),
        *(f"Fix: {each.title}" for each in finding.fixes),
        *([] if finding.fixes else [RULES[finding.code].advice]),
    ]
    rows = [
        Text.assemble((f"{finding.severity}[{finding.code}]", colour), (f": {title}", "bold")),
        Text.assemble(
            (f"{pad}--> ", _GUTTER), f"{printable(path)}:{finding.line}:{finding.column}"
        ),
        Text.assemble((f" {finding.line} | ", _GUTTER), printable(line)),
        Text.assemble((f"{pad} | ", _GUTTER), " " * left, ("^" * max(right - left, 1), colour)),
        Text.assemble((f"{pad} = ", _GUTTER), printable(reason)),
        *(Text.assemble((f"{pad} = ", _GUTTER), (printable(note), "dim")) for note in notes),
    ]
    console.print(*rows, "", sep="\n")
