"""Evidence that was asked for, and could not be had."""

from falter.report.schema import FunctionReport
from falter_anchors.assessment import Assessment


def gaps(about: Assessment | FunctionReport) -> list[tuple[str, str]]:
    """Fixed words, and the reason that follows them, which may hold anyone's text."""
    found = (
        ("Its names could not be looked up: ", about.not_resolved),
        ("No other versions could be written: ", about.not_compared),
        ("The project's tests were not used: ", about.not_tested),
        ("It could not be run: ", about.not_run),
    )
    return [(words, " ".join(reason.split())) for words, reason in found if reason]
