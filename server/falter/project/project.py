"""A user's code and all that Falter keeps about it, with the one loop over functions."""

import os
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

from falter import targets
from falter.errors import Cancelled, FalterError, NoResult
from falter.evidence.job import Job
from falter.models.backend import Backend, Monitor
from falter.models.connect import BackendHolder
from falter.project.baseline import Baseline, choose_baseline
from falter.project.cache import Cache, DiskCache
from falter.project.changes import Changes
from falter.project.places import Place
from falter.project.planning import FilePlan, Plans, find_files, plan_file
from falter.project.results import FileResult, UnreadFile
from falter.project.source_file import SourceFile
from falter.result import Result, final, moved, skipped
from falter.settings import Settings
from falter.skipping import require_within_limits
from falter_anchors.positions import Span
from falter_anchors.syntax.definitions import Definition, find_definitions
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import Task

_Target = TypeVar("_Target", bound=Definition | Task)
LOST = "Left, since the code that was written above it does not parse."
_PLANS_IN_MEMORY = 2**23  # bytes; the rest waits on disk


class Project:
    """The files, git, settings, model, cache and baseline. Each is opened on first use.

    `settings` may be a function of a folder. `backends` may outlive the project, which does not
    close it. `baseline` names a file or "none"; without it, the nearest one applies.
    """

    def __init__(
        self,
        settings: Settings | Callable[[Path], Settings],
        monitor: Monitor,
        backends: BackendHolder,
        *,
        uses_cache: bool = True,
        baseline: str | os.PathLike[str] | None = None,
        updates_baseline: bool = False,
    ) -> None:
        self._settings_in = cache(settings) if callable(settings) else lambda _: settings
        self.monitor, self._backends = monitor, backends
        self._uses_cache, self._baseline = uses_cache, baseline
        self.updates_baseline = updates_baseline

    @cached_property
    def cache(self) -> Cache:
        return DiskCache(self.monitor.warned) if self._uses_cache else Cache()

    @cached_property
    def baseline(self) -> Baseline | None:
        return choose_baseline(self._baseline, self.updates_baseline)

    def settings_for(self, path: Path) -> Settings:
        return self._settings_in(path.absolute().parent)

    def backend(self, settings: Settings) -> Backend:
        return self._backends.get(settings, self.monitor)

    def open(self, path: Path, will_write: bool = False) -> SourceFile:
        """Reads the one file that a verb is to work on, or says why it cannot."""
        file = SourceFile.read(path)
        if targets.is_declaration_file(path.name):
            raise FalterError(
                f"The functions of {path} are meant to be empty. Give a file with code."
            )
        require_within_limits(str(path), file.source, file.language)
        if will_write:
            file.require_writable()
        return file

    @contextmanager
    def plan(self, places: Sequence[Place], diff: str | None = None) -> Iterator[Plans]:
        """Reads each file at these places once, and refuses bad input.

        With `diff`, only the functions that have changed since that revision are planned.
        """
        changes = None if diff is None else Changes(diff, self.monitor.warned, places)
        self.monitor.status("loading", "Looking for functions")
        with (
            tempfile.SpooledTemporaryFile(_PLANS_IN_MEMORY) as spool,
            closing(changes) if changes else nullcontext(),
        ):
            plans = Plans(spool, changes)
            files, plans.skipped = find_files(places, self.monitor.warned)
            for each in files:
                self.monitor.checkpoint()
                found = plan_file(each, changes, self.cache, self.settings_for)
                if isinstance(found, FilePlan):
                    plans.add(found)
                elif found:
                    plans.skipped.append(found)
            named = {os.path.realpath(each.path) for each in places}
            unread = (each for each in plans.skipped if isinstance(each, UnreadFile))
            if refused := [each for each in unread if os.path.realpath(each.path) in named]:
                causes = ", or ".join(f"{e.path} ({e.reason.rstrip('.')})" for e in refused)
                raise FalterError(f"Cannot check {causes}. Correct that, or leave it out.")
            yield plans

    def job(self, file: SourceFile, monitor: Monitor | None = None) -> Job:
        settings, path = self.settings_for(file.path), file.path.absolute()
        return Job(self.backend(settings), settings, monitor or self.monitor, file.syntax, path)

    def each(
        self,
        file: SourceFile,
        functions: Iterable[_Target | Result],
        verb: Callable[[Job, _Target], Iterator[Result]],
        explain: Callable[[Job, Exception], str],
        monitor: Monitor | None = None,
    ) -> Generator[Result, None, None]:
        """Runs a verb on each function from the top down, so that each sees the code above it.

        All share one job, which starts with the first that needs it. A `Result` in place of a
        function is known already. If the verb fails, `explain` says why that function is
        skipped, or raises to end the loop.
        """
        job = None
        with ExitStack() as stack:
            for each in functions:
                self.monitor.checkpoint()
                if isinstance(each, Result):
                    yield moved(each, len(job.syntax.source) - len(file.source) if job else 0)
                    continue
                job = job or stack.enter_context(self.job(file, monitor))
                result = _attempt(job, file, each, verb, explain)
                if (source := result.edit.apply(job.syntax.source)) != job.syntax.source:
                    job = job.on(parse(source, file.language))
                yield result

    def run(
        self,
        file: SourceFile,
        functions: Sequence[_Target | Result],
        verb: Callable[[Job, _Target], Iterator[Result]],
        is_futile: Callable[[Result], bool] = lambda result: bool(result.skipped),
    ) -> FileResult:
        """Runs `each` to its end, and skips a function for which the verb has no result.

        If every result `is_futile`, the first such failure is raised instead.
        """
        failures = []

        def explain(job: Job, error: Exception) -> str:
            if not isinstance(error, NoResult):
                raise error
            failures.append(error)
            return str(error)

        results, source = list(self.each(file, functions, verb, explain)), file.source
        if failures and all(map(is_futile, results)):
            raise failures[0]
        for each in results:
            source = each.edit.apply(source)
        # If no model was needed, none is loaded only for its name.
        settings, is_idle = (
            self.settings_for(file.path),
            all(isinstance(e, Result) for e in functions),
        )
        model = settings.model if is_idle else self.backend(settings).name
        return FileResult(file, source, results, model)


def _attempt(
    job: Job,
    file: SourceFile,
    target: _Target,
    verb: Callable[[Job, _Target], Iterator[Result]],
    explain: Callable[[Job, Exception], str],
) -> Result:
    """Runs the verb on a function of `file`, wherever the edits above have moved it."""
    span = Span(target.start, target.span.end) if isinstance(target, Task) else target.code_span
    span = span.shifted(len(job.syntax.source) - len(file.source))
    if job.syntax is not file.syntax:
        found = (each for each in find_definitions(job.syntax) if each.code_span == span)
        if not isinstance(now := next(found, None), type(target)):
            return skipped(target.name, span, LOST)
        target = now
    try:
        return final(verb(job, target))
    except Cancelled:
        raise
    except Exception as error:
        return replace(skipped(target.name, span, explain(job, error)), has_failed=True)
