"""What `check` made of one function, in a row that holds none of its code."""

from collections.abc import Mapping
from dataclasses import dataclass

from falter.calibration.cluster import Worker
from falter.calibration.reading.specimens import Specimen, Version
from falter.evidence.job import Job
from falter.evidence.prompts import TaskTooLong
from falter.evidence.reader import read_body, reader_for
from falter.evidence.reading_ladder import ReadingLadder
from falter.result import Result
from falter_anchors.findings.finding import Severity
from falter_anchors.risk.from_trace import token_measures
from falter_anchors.syntax.definitions import Definition
from falter_anchors.trace.code_lines import code_lines


@dataclass(frozen=True)
class Mark:
    code: str
    severity: Severity
    is_on_fault: bool


@dataclass(frozen=True)
class Row:
    """With the defaults, it is the row of a function that could not be read."""

    is_faulty: bool
    lines: int = 0  # of code
    faulty_lines: int = 0
    rank: int | None = None  # of the first faulty line among the riskiest, from 1
    surprisal_rank: int | None = None  # the same, by each line's most surprising token
    surprisal: float = 0.0  # of all its tokens
    risk: float = 0.0
    marks: tuple[Mark, ...] = ()
    run_risk: float = 0.0  # with execution, where the study has that
    run_marks: tuple[Mark, ...] = ()
    not_diffed: bool = False


def row_of_specimen(worker: Worker, specimen: Specimen) -> Row:
    with specimen.job(worker) as job:
        return row_of(job, specimen.function_of(specimen.versions[0])[1], specimen.versions[0])


def row_of(job: Job, function: Definition | None, version: Version) -> Row:
    if function is None:
        return Row(version.is_faulty)
    reader, lines = reader_for(job, function), job.syntax.lines
    try:
        draft = read_body(reader)
    except TaskTooLong:
        return Row(version.is_faulty)
    results, surprisal = [*ReadingLadder(reader).climb(draft)], token_measures(draft).surprisal
    peaks = {e.row: max((surprisal[n] for n in e.steps), default=0.0) for e in code_lines(draft)}

    def rank(scores: Mapping[int, float]) -> int | None:
        order = enumerate(sorted(scores, key=lambda row: -scores[row]), 1)
        return next((place for place, row in order if row in version.faulty_rows), None)

    def marks(result: Result) -> tuple[Mark, ...]:
        return tuple(
            Mark(each.code, each.severity, lines.line_of(each.span.start) in version.faulty_rows)
            for each in result.assessment.findings
        )

    first, last = results[0], results[-1]
    return Row(
        version.is_faulty,
        len(peaks),
        len(peaks.keys() & version.faulty_rows),
        rank(first.assessment.risk_by_row(lines)),
        rank(peaks),
        round(sum(surprisal), 2),
        round(first.assessment.risk, 4),
        marks(first),
        round(last.assessment.risk, 4),
        marks(last) if job.may_run else (),
        bool(last.assessment.not_diffed),
    )
