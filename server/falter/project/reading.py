"""Has the model read one function, and keeps only what a report needs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import BaseModel, ConfigDict

from falter.errors import Cancelled, as_users_error
from falter.evidence.job import Job
from falter.models.backend import Backend, Monitor
from falter.project.identity import Identity, identify
from falter.project.outline import Listed
from falter.project.source_file import SourceFile
from falter.report.convert import report_file, report_finding
from falter.report.schema import FindingReport, FunctionReport
from falter.result import Result, final
from falter.settings import Settings
from falter.targets import functions_in
from falter.verbs.check import check
from falter_anchors.findings.choosing import Candidate
from falter_anchors.risk.from_trace import token_measures
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.python import PYTHON
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.tree import Syntax
from falter_anchors.trace.code_lines import code_lines
from falter_anchors.trace.surprises import find_surprises

_LINE_FIELDS = ("line", "start_line", "end_line")
_HARMLESS = b"def double(n: int) -> int:\n    return 2 * n\n"


@dataclass(frozen=True)
class Order:
    """One function to read."""

    id: str  # of the result, wherever the function stands
    id_in_place: str  # of a result that holds only for this very file
    file: SourceFile
    number: int  # in the file's outline
    function: Listed
    settings: Settings


class Reading(BaseModel):
    model_config = ConfigDict(frozen=True)

    report: FunctionReport  # as it is kept, its lines count from 0, at the function's first
    candidates: list[Candidate[FindingReport]] = []  # for a baseline to choose from
    calibrated: bool = False
    has_failed: bool = False
    is_repeatable: bool = True  # false if it tells of a passing failure, or of running the code
    is_movable: bool = True  # false if it depends on where the function stands

    def moved(self, by: int) -> "Reading":
        return _moved(self, by)[0]


class Reader(Protocol):
    def identify(self, settings: Settings) -> Identity: ...

    def expect(self, orders: Iterable[Order], keep: Callable[[Order, Reading], None]) -> None:
        """What will be asked for. A reader that works ahead hands each result to `keep`."""

    def prepare(self, settings: Settings) -> None:
        """Loads the model, if that happens here."""

    def read(self, order: Order) -> Reading: ...


class _Quiet(Monitor):
    """A check has its own count, which the steps within one function would drown."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    def checkpoint(self) -> None:
        self._monitor.checkpoint()


class LocalReader:
    def __init__(self, backend: Callable[[Settings], Backend], monitor: Monitor) -> None:
        """`backend` opens one on first use."""
        self._backend, self._monitor = backend, monitor
        self._parsed: tuple[SourceFile, Syntax, list[Definition]] | None = None

    def identify(self, settings: Settings) -> Identity:
        return identify(settings, self._backend, self._monitor)

    def expect(self, orders: Iterable[Order], keep: Callable[[Order, Reading], None]) -> None:
        pass

    def prepare(self, settings: Settings) -> None:
        self._backend(settings)

    def read(self, order: Order) -> Reading:
        file, settings, listed = order.file, order.settings, order.function
        tools = (self._backend(settings), settings, _Quiet(self._monitor))
        path = file.path.absolute()
        try:
            syntax, functions = self._parse(file)
            outcome = _checked(Job(*tools, syntax, path), functions[order.number])
            (report,) = report_file("", file.source, [outcome]).functions
        except Cancelled:
            raise
        except Exception as error:
            # If the simplest function fails too, the fault is not this one's, and ends the run.
            simplest = parse(_HARMLESS, PYTHON)
            _checked(Job(*tools, simplest, path), functions_in(simplest)[0])
            return _failed(listed, error)
        finally:
            # These remember the latest drafts, each with its trace and a tree of the whole file.
            for remembering in (code_lines, find_surprises, token_measures):
                remembering.cache_clear()
        written = None if outcome.skipped else outcome
        reading = Reading(
            report=report,
            candidates=[
                Candidate(report_finding(each.finding, syntax.lines), each.behind)
                for each in (written.assessment.candidates if written else ())
            ],
            calibrated=bool(written and written.calibrated),
            is_repeatable=settings.evidence != "execution" and not report.not_compared,
        )
        relative, lines = _moved(reading, -listed.first)
        # Whether a function parses can depend on the rest of its file.
        is_movable = all(0 <= line < listed.size for line in lines) and not any(
            each.finding.code == "syntax-error" for each in reading.candidates
        )
        return relative.model_copy(update={"is_movable": is_movable})

    def _parse(self, file: SourceFile) -> tuple[Syntax, list[Definition]]:
        if self._parsed is None or self._parsed[0] != file:
            syntax = parse(file.source, file.language)
            self._parsed = file, syntax, functions_in(syntax)
        return self._parsed[1:]


def _checked(job: Job, function: Definition) -> Result:
    with job:
        return final(check(job, function))


def failure(error: Exception) -> str:
    known = as_users_error(error)
    return str(known) if known else f"Falter failed on it ({type(error).__name__}: {error!s:.120})"


def _failed(listed: Listed, error: Exception) -> Reading:
    report = FunctionReport(
        name=listed.name.rpartition(".")[2],
        start_line=0,
        end_line=listed.last - listed.first,
        risk=None,
        skipped=failure(error),
    )
    return Reading(report=report, has_failed=True, is_repeatable=False)


def _moved(reading: Reading, by: int) -> tuple[Reading, list[int]]:
    """With every line number that it then holds."""
    lines = []

    def move(value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {key: move(each, key) for key, each in value.items()}
        if isinstance(value, list):
            return [move(each) for each in value]
        if name in _LINE_FIELDS and isinstance(value, int):
            lines.append(value := value + by)
        return value

    return Reading.model_validate(move(reading.model_dump())), lines
