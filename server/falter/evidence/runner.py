"""Runs a draft and its other versions on the same calls, in the sandbox."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from random import Random

from falter.evidence.job import Job
from falter.evidence.resolving import with_facts
from falter.evidence.separating import Run, Search, smallest
from falter.evidence.testing import ReachingTests
from falter.git import GitError
from falter.sandbox.box import Loading, Sandbox
from falter.sandbox.ignored import Ignored
from falter.sandbox.replies import KEPT_OUT, without_result
from falter.sandbox.suite import Suite
from falter_anchors.behaviour import Call, CouldNotRun, Outcome
from falter_anchors.calls.callee import Callee, function_offsets
from falter_anchors.calls.examples import find_examples
from falter_anchors.calls.inputs import Input, domain_test, make_inputs, type_test
from falter_anchors.calls.nearby import Constants, nearby
from falter_anchors.calls.scopes import Neighbours
from falter_anchors.calls.shrinking import size
from falter_anchors.evidence import (
    Behaviour,
    Evidence,
    Trial,
    Version,
    Witness,
    crashes,
    fails,
)
from falter_anchors.facts import Flaw
from falter_anchors.positions import Span
from falter_anchors.risk.from_execution import ordinary_inputs
from falter_anchors.trace.draft import Draft

_MOST_SEEDS = 12
_NO_NAME = re.compile(r"NameError: name '(\w+)' is not defined")
_STAR_IMPORT = re.compile(rb"(?m)^(if 0: )?from \S+ import \*")  # `if 0` stands for a `%run`


@dataclass(frozen=True)
class Calls:
    examples: tuple[Call, ...]  # the docstring's, and then the project's tests
    inputs: tuple[Input, ...]
    seeds: tuple[Call, ...] = ()  # the calls that inputs start from

    @classmethod
    def of(
        cls,
        source: bytes,
        offset: int,
        seed: int,
        path: Path | None = None,
        recorded: Sequence[Call] = (),
    ) -> "Calls":
        """The docstring's examples, and inputs like those and like the `recorded` calls."""
        neighbours = _beside(path)
        examples = find_examples(source, offset, neighbours)
        seeds = (*examples, *recorded)
        inputs = make_inputs(source, offset, seeds, seed=seed, neighbours=neighbours)
        return cls(tuple(examples), tuple(inputs), seeds)


def _why_not_run(draft: Draft) -> str:
    """Why the draft cannot be run at all, or nothing if it can."""
    if not draft.task.language.can_run:
        return f"the sandbox runs Python, and this is {draft.task.language.title}"
    if draft.function is None:
        return "it is not in a function"
    if draft.task.extent != "body" and draft.task.function:
        return "the rest of its function may not be written yet"
    return ""


class VersionRunner:
    """Runs each version once, on the calls made for `original`. With no sandbox, runs nothing."""

    def __init__(
        self,
        original: Draft,
        sandbox: Sandbox | None,
        seed: int = 0,
        path: Path | None = None,
        checkpoint: Callable[[], None] = lambda: None,
        suite: Suite | None = None,
        flaws: Callable[[Draft], tuple[Flaw, ...]] = lambda draft: (),
    ) -> None:
        self.original, self._sandbox, self._checkpoint = original, sandbox, checkpoint
        self._seed, self._path, self.flaws = seed, path, flaws
        self._offset = original.function.head.start if original.function else 0
        self._seen: dict[tuple[bytes, bool], Behaviour | CouldNotRun] = {}
        can_test = sandbox and not _why_not_run(original)
        self._tests = ReachingTests(suite, original, checkpoint) if suite and can_test else None

    @classmethod
    def of(cls, job: Job, original: Draft) -> "VersionRunner":
        sandbox = job.sandbox if job.may_run else None
        seed, checkpoint = job.settings.seed, job.monitor.checkpoint

        def flaws(draft: Draft) -> tuple[Flaw, ...]:
            return with_facts(job, draft, Evidence()).flaws

        suite = job.suite if job.settings.tests else None
        return cls(original, sandbox, seed, job.path, checkpoint, suite, flaws)

    @cached_property
    def _calls(self) -> Calls | CouldNotRun:
        if self._sandbox is None:
            return CouldNotRun("")
        if reason := _why_not_run(self.original):
            return CouldNotRun(reason)
        tests, recorded = self._tests.calls if self._tests else (), self._recorded()
        try:
            own = Calls.of(self.original.source, self._offset, self._seed, self._path, recorded)
        except GitError as error:
            reason = str(error).rstrip(".")
        except Exception as error:  # odd code must not cost the user what has been written
            reason = f"making its inputs failed ({type(error).__name__})"
        else:
            return replace(own, examples=own.examples + tests)
        return Calls(tests, ()) if tests else CouldNotRun(reason)

    def _recorded(self) -> list[Call]:
        """The tests' calls that give a result. The others may be meant to be refused."""
        calls = self._tests.arguments() if self._tests and self.original.is_whole else []
        seen = self._run(self.original, calls) if calls else []
        if isinstance(seen, CouldNotRun):
            return []
        return [c for c, got in zip(calls, seen, strict=True) if got.kind == "value"][:_MOST_SEEDS]

    @property
    def has_tests(self) -> bool:
        """Whether any of the project's tests can judge a version."""
        is_open = not self.original.is_whole and self._tests and self._tests.calls
        return bool(is_open) or self.is_tested

    @property
    def is_tested(self) -> bool:
        """Whether one of the project's tests passes or fails with the original."""
        if not (self._tests and self.original.is_whole):
            return False
        return any(e.meets is not None for e in self._tests.run(self.original, self._tests.calls))

    @property
    def calls(self) -> Calls:
        return self._calls if isinstance(self._calls, Calls) else Calls((), ())

    def run(self, draft: Draft, with_inputs: bool = True) -> Behaviour | CouldNotRun:
        """Runs a version on the examples and, if wanted, made-up inputs. No run is repeated."""
        if isinstance(self._calls, CouldNotRun):
            return self._calls
        if (key := (draft.text, with_inputs)) not in self._seen:
            calls = self._calls if with_inputs else Calls(self._calls.examples, ())
            self._seen[key] = self.observe(draft, calls)
        return self._seen[key]

    def behaviour(self, draft: Draft, with_inputs: bool = True) -> Behaviour | None:
        seen = self.run(draft, with_inputs)
        return seen if isinstance(seen, Behaviour) else None

    def outcome(self, draft: Draft, call: Call) -> Outcome | None:
        seen = self.observe(draft, Calls((call,), ()))
        return seen.examples[0] if isinstance(seen, Behaviour) else None

    def try_out(self, evidence: Evidence) -> Evidence:
        """Adds how the original and each version behave, with the smallest calls that show it."""
        evidence = with_behaviour(self.original, evidence, self.calls, self.run)
        if self._tests and self.original.is_whole:
            why = self._tests.why_unused(self.original)
            evidence = replace(evidence, not_tested="" if why == evidence.not_run else why)
        if evidence.trial is None:
            return evidence
        # Once tests have run, only the docstring's examples are missed.
        examples = [outcome for _, outcome in evidence.trial.docstring_examples]
        if evidence.trial.tests and examples and not any(each.is_evidence for each in examples):
            evidence = replace(evidence, not_run=f"{examples[0].text} (for its examples)")
        assert evidence.trial
        own, crash = self.original, evidence.trial.crash
        crash = self.smallest(crash, own, None) if crash and self._is_real(own, crash) else None
        versions = tuple(map(self._shrunk, evidence.versions))
        return replace(evidence, versions=versions, trial=replace(evidence.trial, crash=crash))

    def compared(self, version: Version) -> Version:
        """One more version, with how it behaves and the smallest call that tells it apart."""
        own = self.original
        (seen,) = with_behaviour(own, Evidence((version,)), self.calls, self.run).versions
        return self._shrunk(seen)

    def _shrunk(self, version: Version) -> Version:
        witness = version.witness and self.smallest(version.witness, self.original, version.draft)
        return replace(version, witness=witness) if witness else version

    def observe(self, draft: Draft, calls: Calls) -> Behaviour | CouldNotRun:
        """Runs a version on the given calls."""
        if not draft.is_whole:
            return CouldNotRun("it is unfinished, or does not parse")
        tests = [each for each in calls.examples if each.test]
        examples = tuple(each for each in calls.examples if not each.test)
        tested = self._tests.run(draft, tests) if self._tests else []
        called = self._call(draft, Calls(examples, calls.inputs))
        if isinstance(called, CouldNotRun):
            if all(each.meets is None for each in tested):
                return called
            blocked = (without_result("blocked", called.reason),)
            called = Behaviour(blocked * len(examples), blocked * len(calls.inputs))
        return replace(called, examples=(*called.examples, *tested))

    def _call(self, draft: Draft, calls: Calls) -> Behaviour | CouldNotRun:
        if not calls.examples and not calls.inputs:
            if not function_offsets(draft.source):
                return CouldNotRun("another part of its file does not parse")
            return CouldNotRun("no arguments could be made for it; add type hints or an example")
        every = [*calls.examples, *(each.call for each in calls.inputs)]
        outcomes = self._run(draft, every)
        if isinstance(outcomes, CouldNotRun):
            return outcomes
        # What is random on one call may only seem steady on another.
        if random := next((each for each in outcomes if each.kind == "random"), None):
            return CouldNotRun(random.text)
        count = len(calls.examples)
        outcomes[:count] = self._confirmed(draft, calls.examples, outcomes[:count])
        kept_out = [e for e in outcomes if e.kind == "blocked" and e.text.endswith(KEPT_OUT)]
        if kept_out and not any(map(fails, outcomes)):
            return CouldNotRun(kept_out[0].text)
        if not any(each.is_evidence for each in outcomes):
            return CouldNotRun(outcomes[0].text)
        return Behaviour(tuple(outcomes[:count]), tuple(outcomes[count:]))

    def _run(
        self, draft: Draft, calls: Sequence[Call], loading: Loading = "slice"
    ) -> list[Outcome] | CouldNotRun:
        assert self._sandbox
        return _run(self._sandbox, draft, calls, self._checkpoint, loading)

    def _confirmed(
        self, draft: Draft, examples: Sequence[Call], seen: Sequence[Outcome]
    ) -> list[Outcome]:
        """Drops each failure that does not show in the whole file, or under a doctest runner.

        The first run loads only a slice of the file, and only part of an example's setup.
        """
        outcomes = list(seen)
        failed = [index for index, each in enumerate(seen) if fails(each)]
        if not failed or draft.function is None or self._sandbox is None:
            return outcomes
        whole = self._run(draft, [examples[index] for index in failed], "whole")
        if not isinstance(whole, CouldNotRun):
            for index, outcome in zip(failed, whole, strict=True):
                if outcome.kind in ("value", "raised") and not fails(outcome):
                    outcomes[index] = outcome
        places = {n: len(examples[n].transcript) - 1 for n in failed if fails(outcomes[n])}
        if transcript := max((examples[n].transcript for n in places), key=len, default=()):
            loading: Loading = "slice" if isinstance(whole, CouldNotRun) else "whole"
            offset = draft.function.head.start
            passes = self._sandbox.replay(
                draft.source, offset, transcript, self._checkpoint, loading
            )
            for index, place in places.items():
                if 0 <= place < len(passes) and passes[place] is not False:
                    meets = passes[place] if transcript[place].want else None
                    outcomes[index] = replace(outcomes[index], meets=meets)
        return outcomes

    def _is_real(self, draft: Draft, crash: Witness) -> bool:
        """Whether the call still crashes once the whole file has run."""
        if crash.own.kind != "raised":  # a call that has to be stopped is slow to try again
            return True
        whole = self._run(draft, [crash.call], "whole")
        return isinstance(whole, CouldNotRun) or whole[0].kind != "value"

    @cached_property
    def _is_valid(self) -> Callable[[Call], bool]:
        return domain_test(self.original.source, self._offset, self.calls.seeds)

    def smallest(self, witness: Witness, draft: Draft, other: Draft | None) -> Witness:
        second = partial(self.outcomes, other) if other else None
        return smallest(witness, partial(self.outcomes, draft), second, self._is_valid)

    def outcomes(self, draft: Draft, calls: Sequence[Call]) -> list[Outcome]:
        assert self._sandbox
        return outcomes_of(self._sandbox, draft, self._checkpoint, calls)

    @cached_property
    def starting_calls(self) -> list[Call]:
        """Where a search starts. The hints add the arguments and values that no test passes."""
        calls, source = self.calls, self.original.source
        known = [*(replace(e, expected=None) for e in calls.seeds), *(e.call for e in calls.inputs)]
        if calls.seeds:
            with suppress(Exception):  # as in `_calls`
                hinted = make_inputs(source, self._offset, (), 16, self._seed, self.neighbours)
                known += [each.call for each in hinted if each.origin != "guessed"]
        return known

    def search(self, second: Run, rows: frozenset[int], versions: Sequence[Callee]) -> Search:
        """A search for a call on which `second` differs from the original, at about these rows."""
        first, constants = partial(self.outcomes, self.original), Constants.of(versions)
        is_allowed = type_test(self.original.source, self._offset, self.neighbours)

        def near(call: Call, rng: Random) -> Call | None:
            return nearby(call, constants, rng)

        return Search(first, second, near, rows, self._is_valid, is_allowed, seed=self._seed)

    @cached_property
    def neighbours(self) -> Neighbours | None:
        return _beside(self._path)


def outcomes_of(
    sandbox: Sandbox, draft: Draft, checkpoint: Callable[[], None], calls: Sequence[Call]
) -> list[Outcome]:
    """One outcome for each call. Where the draft cannot be run, each says why."""
    seen = _run(sandbox, draft, calls, checkpoint) if calls else []
    if isinstance(seen, CouldNotRun):
        return [without_result("blocked", seen.reason)] * len(calls)
    # What is random on one call may only seem steady on another.
    random = next((each for each in seen if each.kind == "random"), None)
    return [random] * len(calls) if random else seen


def _run(
    sandbox: Sandbox,
    draft: Draft,
    calls: Sequence[Call],
    checkpoint: Callable[[], None],
    loading: Loading = "slice",
) -> list[Outcome] | CouldNotRun:
    if draft.function is None:
        return CouldNotRun("it is not in a function")
    seen = sandbox.run(draft.source, draft.function.head.start, calls, checkpoint, loading)
    return seen if isinstance(seen, CouldNotRun) else [_excused(draft, each) for each in seen]


def _beside(path: Path | None) -> Neighbours | None:
    # A hint can bring a value from another file into a call, and so into a finding.
    return Neighbours(path, Ignored(path.resolve()).read) if path else None


def _excused(draft: Draft, outcome: Outcome) -> Outcome:
    """Excuses a NameError for a name that IPython, gettext or a host program may supply."""
    missing = _NO_NAME.match(outcome.text) if outcome.kind == "raised" else None
    if missing is None or outcome.meets:
        return outcome
    name, stars = missing[1].encode(), _STAR_IMPORT.findall(draft.source)
    undefined = map(draft.syntax.text, draft.names.undefined(Span(0, len(draft.source))))
    # A star import hides every undefined name from a reader, but the sandbox has run it.
    is_shown_missing = stars and not any(stars) and name not in draft.task.language.builtins
    if is_shown_missing or name in undefined:
        return outcome
    return without_result("blocked", f"it needs `{missing[1]}`, which is defined outside its file")


def with_behaviour(
    draft: Draft,
    evidence: Evidence,
    calls: Calls,
    observe: Callable[[Draft], Behaviour | CouldNotRun],
) -> Evidence:
    """Adds what `observe` saw of the draft and its versions, and the calls that differ."""
    own = observe(draft)
    if isinstance(own, CouldNotRun):
        return replace(evidence, not_run=own.reason)
    trial = Trial(calls.examples, calls.inputs, own)
    ordinary = ordinary_inputs(trial)

    def smallest(indices: list[int]) -> int:
        return min(indices, key=lambda n: (n not in ordinary, size(calls.inputs[n].call)))

    def compared(version: Version) -> Version:
        theirs = observe(version.draft)
        if isinstance(theirs, CouldNotRun):
            return version
        witness = None
        if version.doubt and (apart := own.differences(theirs)):
            index = smallest(apart)
            witness = Witness(calls.inputs[index].call, own.inputs[index], theirs.inputs[index])
        return replace(version, behaviour=theirs, witness=witness)

    if crashed := [index for index in ordinary if crashes(own.inputs[index])]:
        index = smallest(crashed)
        trial = replace(trial, crash=Witness(calls.inputs[index].call, own.inputs[index]))
    return replace(evidence, versions=tuple(map(compared, evidence.versions)), trial=trial)
