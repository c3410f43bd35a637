"""The project's tests of the functions in one file."""

import threading
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from functools import cached_property, partial
from itertools import zip_longest
from pathlib import Path
from typing import Self, TypeVar

from falter.errors import FalterError
from falter.git import repository_of
from falter.sandbox import replies
from falter.sandbox.box import carry_on
from falter.sandbox.interpreters import find_interpreter
from falter.sandbox.suite import messages
from falter.sandbox.suite.files import ProjectCopy
from falter.sandbox.suite.functions import functions_of
from falter.sandbox.suite.layout import lay_out, root_of
from falter.sandbox.suite.reach import ReachMap
from falter.sandbox.suite.version import Version
from falter.sandbox.suite.workers import Unloadable, Workers, why_unavailable
from falter_anchors.behaviour import Call, CouldNotRun, Outcome, ProjectTest

MOST_TESTS, MOST_ARGUMENTS = 60, 16
TEST_SECONDS = 1.5  # of CPU time, on top of a multiple of what the test took before
_PATIENCE = 3
_VERSION_SECONDS = 5.0  # what a function's tests may have taken together, beyond the first
_Item = TypeVar("_Item")
_Checkpoint = Callable[[], None]


class Suite:
    """Serves one request at a time. `source` is the whole text of the file at `path`, saved or not,
    and `offset` lies in the function's head. `checkpoint` may raise to cancel."""

    def __init__(self, path: Path | None, interpreter: str = "") -> None:
        self._path = path.parent.resolve() / path.name if path else None
        self._choice = interpreter
        self._lock = threading.RLock()
        self._workers: Workers | None = None
        self._independent: set[str] = set()  # tests that fail alike with and without earlier ones
        # After `reaching`: one line on the tests that could not be looked at, with the remedy.
        self.left_out = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            if self._workers:
                self._workers.close()
                self._workers = None

    @cached_property
    def root(self) -> Path | None:
        """The folder from which the tests' ids start. None for a file in no project."""
        if self._path is None or {"site-packages", "dist-packages"} & set(self._path.parts):
            return None
        return root_of(self._path)

    def reaching(
        self, source: bytes, offset: int, checkpoint: _Checkpoint = carry_on
    ) -> list[Call] | CouldNotRun:
        """The tests that enter the function, most direct first."""
        self.left_out = ""
        return self._with_version(source, offset, partial(self._reaching, checkpoint))

    def run(
        self, source: bytes, offset: int, tests: Sequence[Call], checkpoint: _Checkpoint = carry_on
    ) -> list[Outcome] | CouldNotRun:
        """One outcome for each test."""
        if not tests:
            return []
        names = [each.test.id if each.test else "" for each in tests]
        outcomes = self._with_version(source, offset, partial(self._run, names, checkpoint))
        return outcomes or CouldNotRun("its tests are no longer there")

    def arguments(
        self, source: bytes, offset: int, checkpoint: _Checkpoint = carry_on
    ) -> list[Call]:
        """The calls that the tests make, as far as they can be written as source text."""
        calls = self._with_version(source, offset, partial(self._arguments, checkpoint))
        return [] if isinstance(calls, CouldNotRun) else calls

    def observe(
        self,
        source: bytes,
        offset: int,
        calls: Sequence[Call],
        names: Iterable[str] = (),
        checkpoint: _Checkpoint = carry_on,
    ) -> list[messages.Observed]:
        """What comes of these variations. Without any, of each call that these tests make.

        `names` are the attributes whose values are most worth varying.
        """
        tests = [*dict.fromkeys(each.test.id for each in calls if each.test)]
        variations: dict[str, dict[str, list[Sequence[str]]]] = {}
        for each in calls:
            if each.test and each.setup:
                variations.setdefault(each.test.id, {}).setdefault(each.entry, []).append(
                    each.setup
                )
        observe = {"names": sorted(names), "variations": variations}

        def observed(version: Version) -> list[messages.Observed]:
            with closing(self._endings(tests, version, checkpoint, observe=observe)) as endings:
                return [e for name, end in endings for e in messages.observed(name, end, version)]

        found = self._with_version(source, offset, observed)
        return [] if isinstance(found, CouldNotRun) else found

    def _with_version(
        self, source: bytes, offset: int, work: Callable[[Version], list[_Item]]
    ) -> list[_Item] | CouldNotRun:
        if self._path is None or self.root is None:
            return []
        with self._lock:
            try:
                text = source.decode()
                if (function := functions_of(source).at(offset)) is None:
                    return CouldNotRun("the function does not parse")
                interpreter = self._prepare(self.root).interpreter
                layout = lay_out(self.root, self._path, text, interpreter, self._copy)
                if not layout.test_files:
                    return []
                if reason := why_unavailable():
                    raise FalterError(reason)
                return work(Version(source, function, layout, self._copy))
            except UnicodeDecodeError:
                return CouldNotRun("its file is not UTF-8")
            except (FalterError, OSError) as error:
                return CouldNotRun(str(error).rstrip("."))

    def _prepare(self, root: Path) -> Workers:
        if self._workers is None:
            interpreter = find_interpreter(self._path, self._choice)
            self._workers = Workers(interpreter, repository_of(root) or root)
            self._copy = ProjectCopy(self._workers.folder.sources)
            self._reach = ReachMap(root, self._workers)
        return self._workers

    def _reaching(self, checkpoint: _Checkpoint, version: Version) -> list[Call]:
        self._reach.learn(version, checkpoint)
        calls: list[Call] = []
        seconds = 0.0
        for name, test in list(self._reach.reaching(version).items())[:MOST_TESTS]:
            seconds += test.seconds
            if not calls or seconds <= _VERSION_SECONDS:
                calls.append(Call(name, test=ProjectTest(name, test.line)))
        if problems := self._reach.problems(version):
            self.left_out = f"{problems[0].rstrip('.')}. {_remedy(problems[0])}"
        elif unlearned := self._reach.unlearned:
            self.left_out = (
                f"the tests are slow, so {len(unlearned)} of {len(version.layout.test_files)} "
                f"files were not run to their end, such as {unlearned[0]}. Ask again to go on"
            )
        if self.left_out and not calls:
            raise FalterError(self.left_out)
        return calls

    def _run(self, names: list[str], checkpoint: _Checkpoint, version: Version) -> list[Outcome]:
        """A test may rely on earlier ones, so its first failure is confirmed after those."""
        found = dict(zip(names, self._run_only(names, checkpoint, version), strict=True))
        failed = [n for n, e in found.items() if e.meets is False and e.kind != "stopped"]
        doubted = [each for each in failed if each not in self._independent]
        longer = self._reach.up_to(doubted)
        if set(longer) - set(names) and sum(map(self._reach.seconds, longer)) <= _VERSION_SECONDS:
            again = dict(zip(longer, self._run_only(longer, checkpoint, version), strict=True))
            for name in (each for each in doubted if each in again):
                if again[name].key == found[name].key:
                    self._independent.add(name)
                elif again[name].is_evidence:
                    found[name] = again[name]
        return [found[each] for each in names]

    def _run_only(
        self, names: list[str], checkpoint: _Checkpoint, version: Version
    ) -> list[Outcome]:
        found: dict[str, list[Outcome]] = {}
        untried = replies.without_result("blocked", "it is no longer among the tests")
        try:
            with closing(self._endings(names, version, checkpoint)) as endings:
                for name, message in endings:
                    outcome = messages.outcome_of(message, version)
                    found.setdefault(name, []).append(outcome)
                    if outcome.kind == "stopped":  # the others would most likely take as long
                        untried = replies.without_result("blocked", "an earlier test was stopped")
                        break
        except Unloadable as error:
            untried = messages.outcome_of(error.ending, version)
        # A name without parameters stands for several cases, of which a failure says most.
        order = {False: 0, True: 1, None: 2}
        return [min(found.get(each, [untried]), key=lambda e: order[e.meets]) for each in names]

    def _arguments(self, checkpoint: _Checkpoint, version: Version) -> list[Call]:
        spelling = version.functions(version.layout.file).spelling(version.function)
        names = [each.code for each in self._reaching(checkpoint, version)] if spelling else []
        names = names[:MOST_ARGUMENTS]
        made = []
        with closing(self._endings(names, version, checkpoint, spelling)) as endings:
            for _, message in endings:
                made.append(messages.calls_of(message))
                if message.get("is_cut"):
                    break
        in_turn = dict.fromkeys(call for each in zip_longest(*made) for call in each if call)
        return [*in_turn][:MOST_ARGUMENTS]

    def _endings(
        self,
        names: list[str],
        version: Version,
        checkpoint: _Checkpoint,
        spelling: dict[str, str] | None = None,
        observe: Mapping[str, object] | None = None,
    ) -> Generator[tuple[str, messages.Message], None, None]:
        assert self._workers
        wanted = {each.partition("::")[0] for each in names}
        files = [each for each in version.layout.test_files if each in wanted]
        limits = {each: TEST_SECONDS + _PATIENCE * self._reach.seconds(each) for each in names}
        asked = {"files": files, "tests": limits, "seconds": TEST_SECONDS, "spelling": spelling}
        asked |= {"is_learning": False, "repeats": not (spelling or observe), "observe": observe}
        for message in self._workers.run(version, asked, checkpoint) if files else ():
            if isinstance(name := message.get("test"), str):
                yield (name if name in limits else name.partition("[")[0]), message


def _remedy(problem: str) -> str:
    if "not installed" in problem:
        return "Install it, or name the project's Python in the `interpreter` setting"
    return "Mend that, and the tests there will count"
