"""What the tests say of each version, and which lines the nearest passing program changes."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import chain, islice
from typing import Literal

from pydantic import BaseModel

from falter.calibration.cluster import Worker
from falter.calibration.corpus.solving import BRANCH
from falter.calibration.data import Problem
from falter.sandbox.box import Sandbox
from falter_anchors.positions import decode
from falter_anchors.syntax.definitions import find_definitions
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import body_task
from falter_anchors.trace.code_lines import code_lines
from falter_anchors.trace.draft import Draft, given_draft
from falter_anchors.trace.mutations import Mutation, mutations_of

Source = Literal["sample", "reference", "edit"]
MOST_CHANGED = 2  # lines, and at most half of them, for a repair to count as small
_MOST_EDITS = 80
_MOST_FULL_TESTS = 4  # of edits that pass the quick ones
_TEST_SECONDS, _QUICK_SECONDS, _EDIT_SECONDS = 6, 1, 0.02  # of CPU time
# Ends well if any program does. One process for all is far cheaper, and usually none passes.
_SIEVE = """\
import signal
def interrupt(*_):
    raise TimeoutError
signal.signal(signal.SIGVTALRM, interrupt)
tests = compile({tests!r}, "tests", "exec")
for program in {programs!r}:
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, {seconds})
        exec(program, names := {{"__name__": "program"}})
        exec(tests, names)
        break
    except BaseException:
        pass
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
else:
    raise SystemExit
"""


@dataclass(frozen=True)
class Solved:
    problem: Problem
    texts: dict[str, bytes]  # of the versions that are whole, by name

    @property
    def id(self) -> str:
        return self.problem.id

    def drafts(self) -> dict[str, Draft]:
        """The drafts by name. Those with the same text are the same object."""
        task = self.problem.task()[1]
        distinct = {text: given_draft(task, text) for text in self.texts.values()}
        return {name: distinct[text] for name, text in self.texts.items()}


class NearestRepair(BaseModel):
    source: Source
    rows: list[int]  # the wrong lines, from 0
    size: int  # lines changed, added or removed


class Label(BaseModel):
    passes: bool
    passes_quick: bool = False  # the original set's tests alone
    repair: NearestRepair | None = None  # only a small one


class Labels(BaseModel):
    version: Literal[1] = 1
    is_sound: bool  # some program is known to pass the tests
    labels: dict[str, Label]


def run_tests(sandbox: Sandbox, problem: Problem, source: bytes) -> Label:
    text = decode(source)
    quick = sandbox.passes(f"{text}\n{problem.quick_tests}", _QUICK_SECONDS)
    whole = quick and sandbox.passes(f"{text}\n{problem.tests}", _TEST_SECONDS)
    return Label(passes=whole, passes_quick=quick)


def passes(sandbox: Sandbox, problem: Problem, source: bytes) -> bool:
    return run_tests(sandbox, problem, source).passes


def label(worker: Worker, item: Solved) -> Labels:
    sandbox, problem, drafts = worker.sandbox, item.problem, item.drafts()
    labels = {e: run_tests(sandbox, problem, e.source) for e in dict.fromkeys(drafts.values())}
    right: list[tuple[Source, Draft]] = [("sample", each) for each in labels if labels[each].passes]
    is_sound = bool(right) or passes(sandbox, problem, problem.solution.encode())
    if is_sound and (reference := _reference(problem)):
        right.append(("reference", reference))
    for draft in {each for name, each in drafts.items() if not name.startswith(BRANCH)}:
        if is_sound and not labels[draft].passes:
            labels[draft].repair = _nearest_repair(sandbox, problem, draft, right)
    return Labels(is_sound=is_sound, labels={name: labels[each] for name, each in drafts.items()})


def _reference(problem: Problem) -> Draft | None:
    syntax, name = parse(problem.solution.encode()), problem.task()[1].name
    functions = [e for e in find_definitions(syntax) if e.name == name and not e.parents]
    if not functions:
        return None
    task = body_task(syntax, functions[-1])
    return given_draft(task, task.span.of(task.source))


def _nearest_repair(
    sandbox: Sandbox, problem: Problem, draft: Draft, right: list[tuple[Source, Draft]]
) -> NearestRepair | None:
    # One word changed is nearer than any line written anew.
    if edit := _passing_edit(sandbox, problem, draft):
        return NearestRepair(source="edit", rows=[edit.row], size=1)
    return small_repair(draft, right)


def small_repair(draft: Draft, right: list[tuple[Source, Draft]]) -> NearestRepair | None:
    """The change to the nearest of the passing versions, if that is a small one."""
    limit = min(MOST_CHANGED, max(len(code_lines(draft)) // 2, 1))
    repairs = (compare(draft, other, source) for source, other in right)
    return min((r for r in repairs if 0 < r.size <= limit), key=lambda r: r.size, default=None)


def compare(wrong: Draft, right: Draft, source: Source) -> NearestRepair:
    """Finds the lines that differ, up to renaming. A missing line is blamed on the next one."""
    lines = code_lines(wrong)
    own, theirs = ([(e.depth, e.shape) for e in code_lines(each)] for each in (wrong, right))
    rows, size = set(), 0
    for kind, start, end, first, last in SequenceMatcher(None, own, theirs, False).get_opcodes():
        if kind != "equal" and lines:
            size += max(end - start, last - first)
            rows |= {each.row for each in lines[start:end] or [lines[min(start, len(lines) - 1)]]}
    return NearestRepair(source=source, rows=sorted(rows), size=size)


def _passing_edit(sandbox: Sandbox, problem: Problem, draft: Draft) -> Mutation | None:
    edits, tests = mutations_of(draft)[:_MOST_EDITS], problem.quick_tests or problem.tests

    def promising(among: list[Mutation]) -> Iterator[Mutation]:
        programs = [decode(draft.task.filled(each.text)) for each in among]
        sieve = _SIEVE.format(tests=tests, programs=programs, seconds=_EDIT_SECONDS)
        if among and sandbox.passes(sieve, 1 + len(among) * _EDIT_SECONDS):
            half = len(among) // 2
            yield from chain(promising(among[:half]), promising(among[half:])) if half else among

    likely = islice(promising(edits), _MOST_FULL_TESTS)
    return next((e for e in likely if passes(sandbox, problem, draft.task.filled(e.text))), None)
