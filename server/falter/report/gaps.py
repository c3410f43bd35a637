"""What a result leaves out: evidence that could not be had, and doubts that were withdrawn."""

from falter.report.schema import FunctionReport
from falter_anchors.assessment import Assessment


def gaps(about: Assessment | FunctionReport) -> list[tuple[str, str]]:
    """Fixed words, and the reason that follows them, which may hold anyone's text."""
    found = (
        ("Its names could not be looked up: ", about.not_resolved),
        ("No other versions could be written: ", about.not_compared),
        ("The project's tests were not used: ", about.not_tested),
        ("It could not be run: ", about.not_run),
        ("It could not be compared with its earlier revision: ", about.not_diffed),
        *(("A doubt was withdrawn: ", f"{e.message} But {e.reason}") for e in about.withdrawn),
    )
    return [(words, " ".join(reason.split()).rstrip(".")) for words, reason in found if reason]
