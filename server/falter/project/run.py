"""The check of many files: count the work, then do it function by function."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from falter.errors import FalterError
from falter.project.accepting import new_findings, prune
from falter.project.baseline import Baseline, Entry
from falter.project.changes import Changes
from falter.project.faults import Fault
from falter.project.notebook_file import part_at, parts_of
from falter.project.places import Place
from falter.project.planning import Plan, Target, find_targets, plan
from falter.project.progress import Pace, SurveyMonitor
from falter.project.reading import Order, Reader, Reading
from falter.project.results import Checked, CheckedFile, Tally, UnreadFile
from falter.project.storing import Store, digest
from falter.report.schema import FindingReport, FunctionReport, SkippedFile, place_name
from falter.settings import Settings
from falter.text import split_lines
from falter_anchors.findings.choosing import Candidate
from falter_anchors.positions import decode

OUTSIDE = "<file>"  # stands for a function, where a syntax error lies in none


class Survey:
    def __init__(
        self,
        reader: Reader,
        settings_in: Callable[[Path], Settings],
        store: Store,
        monitor: SurveyMonitor,
        baseline: Baseline | None = None,
        accepts: bool = False,
    ) -> None:
        """`settings_in` takes a folder. With `accepts`, new findings join the baseline."""
        self._reader, self._store, self._monitor = reader, store, monitor
        self._settings_in, self._identify = cache(settings_in), cache(reader.identify)
        self._baseline, self._accepts = baseline, accepts
        self._pace = Pace()
        self.tally = Tally()

    def run(self, places: Sequence[Place], diff: str | None = None) -> Iterator[CheckedFile]:
        """Bad input is refused before the model is loaded. One file is held at a time."""
        changes = None if diff is None else Changes(diff, self._monitor.warned)
        for place in places:
            if changes:
                changes.require(place.path)
            if not place.is_whole:
                plan(Target(place.path, (place,)), None, self._store)
        self._monitor.status("loading", "Looking for functions")
        targets, skipped = [], self.tally.skipped
        everything = list(find_targets(places, self._monitor.warned))
        self._require_named(places, everything, changes)
        for target, found in self._plans(everything, changes, skipped):
            targets.append(target)
            for order in self._unread(found):
                self._pace.add(order.function.size)
        plans = self._plans(targets, changes, [])
        self._reader.expect((o for _, found in plans for o in self._unread(found)), self._keep)
        is_all_read = changes is None
        for _, found in self._plans(targets, changes, skipped):
            yield from self._file(found, is_partial=changes is not None)
            is_all_read &= not found.outline.faults
        if self._baseline is not None and self._accepts:
            if is_all_read and not any(isinstance(each, UnreadFile) for each in skipped):
                self._baseline.prune_deleted([each.path for each in places])
            self._baseline.save()

    def _require_named(
        self,
        places: Sequence[Place],
        targets: Sequence[Target | SkippedFile],
        changes: Changes | None,
    ) -> None:
        paths = {os.path.realpath(each.path) for each in places}
        named = (each for each in targets if os.path.realpath(each.path) in paths)
        plans = (plan(e, changes, self._store) if isinstance(e, Target) else e for e in named)
        if unread := [each for each in plans if isinstance(each, UnreadFile)]:
            causes = ", or ".join(f"{each.path} ({each.reason.rstrip('.')})" for each in unread)
            raise FalterError(f"Cannot check {causes}. Correct that, or leave it out.")

    def _plans(
        self,
        targets: Iterable[Target | SkippedFile],
        changes: Changes | None,
        skipped: list[SkippedFile],
    ) -> Iterator[tuple[Target, Plan]]:
        for target in targets:
            self._monitor.checkpoint()
            if isinstance(target, SkippedFile):
                skipped.append(target)
            elif isinstance(found := plan(target, changes, self._store), Plan):
                yield target, found
            elif found:
                skipped.append(found)

    def _orders(self, found: Plan) -> Iterator[Order]:
        settings = self._settings_in(found.file.path.absolute().parent).for_reading()
        content = digest(found.file.source)
        for number in found.numbers:
            function = found.outline.functions[number]
            if function.is_broken:
                continue
            identity = self._identify(settings)
            if identity.model not in self.tally.models:
                self.tally.models.append(identity.model)
            key = digest("reading", identity.key, found.file.language.name, function.key)
            yield Order(key, digest(key, content, number), found.file, number, function, settings)

    def _unread(self, found: Plan) -> Iterator[Order]:
        return (order for order in self._orders(found) if self._kept(order) is None)

    def _kept(self, order: Order) -> Reading | None:
        return self._store.get(order.id, Reading) or self._store.get(order.id_in_place, Reading)

    def _keep(self, order: Order, reading: Reading) -> None:
        if reading.is_repeatable:
            self._store.put(order.id if reading.is_movable else order.id_in_place, reading)

    def _file(self, found: Plan, is_partial: bool) -> Iterator[CheckedFile]:
        """A notebook gives one for each cell that has something to check."""
        file, path, read = found.file, str(found.file.path), set[int]()
        parts, faults = parts_of(file), {each.part: each for each in found.outline.faults}
        orders: dict[int, list[Order]] = {number: [] for number in faults}
        for order in self._orders(found):
            orders.setdefault(part_at(file, order.function.first), []).append(order)
        self.tally.files += bool(orders or not is_partial)
        if not (orders or is_partial):
            yield CheckedFile(
                path, "".join(decode(e.source) for e in parts if not e.cell), iter(())
            )

        def checked(number: int) -> Iterator[Checked]:
            part = parts[number]
            where, lines = place_name(path, part.cell), split_lines(decode(part.source))
            if fault := faults.get(number):
                name, reading = _of_fault(found, fault)
                report = self._sifted(reading, file.path, name, lines)
                if not report.findings:
                    report = report.model_copy(update={"risk": None, "skipped": fault.reason})
                self.tally.add(report, where, is_function=name != OUTSIDE)
                yield Checked(name, report)
            for order in orders[number]:
                function = order.function
                reading = self._read(order).moved(function.first - part.above)
                report = self._sifted(reading, file.path, function.name, lines)
                self.tally.add(report, where)
                if not report.skipped:
                    read.add(order.number)
                yield Checked(function.name, report)

        for number in sorted(orders):
            part = parts[number]
            yield CheckedFile(path, decode(part.source), checked(number), part.cell)
        if self._baseline is not None and self._accepts and not faults:
            prune(self._baseline, found, read)

    def _read(self, order: Order) -> Reading:
        self._monitor.checkpoint()
        tally, function = self.tally, order.function
        reading = kept = self._kept(order)
        if reading is None:
            self._reader.prepare(order.settings)
            progress = self._pace.start(str(order.file.path), function.name, function.size)
            self._monitor.advanced(progress)
            reading = self._reader.read(order)
            self._keep(order, reading)
        tally.failed += reading.has_failed
        if not reading.report.skipped:
            tally.cached += kept is not None
            tally.uncalibrated += not reading.calibrated
        return reading

    def _sifted(self, reading: Reading, path: Path, name: str, lines: list[str]) -> FunctionReport:
        if (baseline := self._baseline) is None:
            return reading.report

        def entry(finding: FindingReport) -> Entry:
            return baseline.entry(path, name, finding.code, lines[finding.line - 1])

        self.tally.known += sum(baseline.knows(entry(e.finding)) for e in reading.candidates)
        return reading.report.showing(new_findings(baseline, reading, entry, self._accepts))


def _of_fault(found: Plan, fault: Fault) -> tuple[str, Reading]:
    """As the result of the function in which it lies."""
    above = parts_of(found.file)[fault.part].above
    name, first, last = OUTSIDE, fault.line, fault.line
    for each in found.outline.functions if fault.is_error else ():
        if each.first <= above + fault.line <= each.last:
            name, first, last = each.name, each.first - above, each.last - above
    findings = [fault.finding] if fault.finding else []
    report = FunctionReport(
        name=name.rpartition(".")[2], start_line=first, end_line=last, risk=1.0, findings=findings
    )
    return name, Reading(report=report, candidates=[*map(Candidate, findings)])
