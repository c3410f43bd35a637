"""A function's one verdict, in a few words that agree with its findings."""

from collections import Counter
from collections.abc import Sequence

from falter.report.schema import FindingReport, FunctionReport
from falter.text import counted
from falter_anchors.assessment import Assessment
from falter_anchors.findings.finding import Finding, Severity, percent
from falter_anchors.findings.registry import RULES

NOUNS: dict[Severity, str] = {"error": "error", "warning": "warning", "information": "note"}
_FAILURES = {
    "syntax-error": "does not parse",
    "cut-off": "is unfinished",
    "failed-test": "fails a test",
    "failed-example": "fails an example",
}


def verdict(
    findings: Sequence[Finding | FindingReport],
    about: Assessment | FunctionReport,
    calibrated: bool,
    none: str = "no findings",
    is_recent: bool = True,
) -> str:
    """A probability stands only beside a doubt. Without a warning, it says what was run.

    Unless that `is_recent`, the tests or other code may have changed since.
    """
    words = count_findings(findings) or none
    if grave := [each for each in findings if each.severity != "information"]:
        is_doubted = calibrated and about.risk and all(map(is_doubt, grave))
        return f"{words}, {percent(about.risk or 0)} likely to be wrong" if is_doubted else words
    if isinstance(about, FunctionReport) and about.stress:
        return words  # what was run is the model's code
    return f"{words}, {_what_ran(about, is_recent)}"


def count_findings(findings: Sequence[Finding | FindingReport]) -> str:
    """Names each seen failure, and counts the rest. Empty for none."""
    seen = {each.code for each in findings if each.severity == "error"} & _FAILURES.keys()
    counts = Counter(each.severity for each in findings if each.code not in seen)
    others = (counted(counts[each], noun) for each, noun in NOUNS.items() if counts[each])
    return ", ".join([*(words for code, words in _FAILURES.items() if code in seen), *others])


def is_doubt(finding: Finding | FindingReport) -> bool:
    return finding.code in RULES and RULES[finding.code].stage == "doubt"


def _what_ran(about: Assessment | FunctionReport, is_recent: bool) -> str:
    tallies = (("test", about.tests), ("example", about.examples))
    passed = [
        counted(each.total, noun)
        if each.passed == each.total
        else f"{each.passed} of {counted(each.total, noun)}"
        for noun, each in tallies
        if each and each.total
    ]
    if passed:
        which = " and ".join(passed)
        return f"passes {which}" if is_recent else f"passed {which} in an earlier run"
    if (about.tier if isinstance(about, Assessment) else about.evidence) == "execution":
        return "run without a test"
    return "could not be run" if about.not_run else "not run"
