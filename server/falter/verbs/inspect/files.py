"""Both inspections, on a file on disk. Input is checked before the model is loaded."""

from collections.abc import Sequence
from pathlib import Path

from falter import targets
from falter.models.local.inspector import require_local
from falter.report.convert import report_file
from falter.result import skipped
from falter.verbs.files import FileJobs, offset_of
from falter.verbs.inspect.flip import explain_flip
from falter.verbs.inspect.results import Inspection, InspectionReport
from falter.verbs.inspect.runs import find_words, require_function, reword
from falter.verbs.inspect.site import find_site
from falter.verbs.inspect.value import inspect_value


def inspect_file(
    jobs: FileJobs, path: Path, line: int, rewordings: Sequence[tuple[str, str]] = ()
) -> InspectionReport:
    """The value at `line`; or, with old and new words, the flip of the function there."""
    require_local(jobs.settings)
    file, syntax = jobs.open(path, will_write=False)
    offset = offset_of(file, line)
    inspection: Inspection
    if rewordings:
        own = require_function(syntax, offset)
        replacements = [find_words(syntax, own, *each) for each in rewordings]
        reword(syntax, own, replacements)
        with jobs.job(file, syntax) as job:
            inspection = explain_flip(job, offset, replacements)
    else:
        find_site(syntax, offset)
        with jobs.job(file, syntax) as job:
            inspection = inspect_value(job, offset)

    functions = []
    if function := targets.function_at(syntax, offset):
        functions = [skipped(function.name, function.code_span, "It was inspected, not scored.")]
    files = [report_file(str(path), file.source, functions)]
    return InspectionReport(
        model=inspection.model, calibrated=False, files=files, inspection=inspection
    )
