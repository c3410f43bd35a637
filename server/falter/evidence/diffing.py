"""What a change did: a function and its earlier revision, run on the same calls."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from falter.evidence.diffing_in_tests import separate_in_tests
from falter.evidence.earlier import Earlier
from falter.evidence.job import Job
from falter.evidence.runner import VersionRunner, outcomes_of
from falter.evidence.separating import Run
from falter.sandbox.box import Sandbox
from falter.sandbox.replies import without_result
from falter.text import counted
from falter_anchors.behaviour import Call, Outcome
from falter_anchors.calls.callee import Callee, Function, find_callee
from falter_anchors.calls.earlier import EarlierCalls
from falter_anchors.calls.literals import parse_file
from falter_anchors.evidence import Change, Evidence, Separation, Witness, crashes
from falter_anchors.findings.finding import quote
from falter_anchors.findings.hunks import hunks
from falter_anchors.trace.code_lines import CodeLine
from falter_anchors.trace.draft import Draft

_NO_RESULT = "no call that could be made for it gives a result"
_UNSTEADY = "its result depends on when or where it runs"
_UNLIKE = "the two revisions' results cannot be compared"
_UNFIT = without_result("blocked", "its earlier signature cannot take these arguments")


def with_change(job: Job, runner: VersionRunner, earlier: Earlier, evidence: Evidence) -> Evidence:
    """The earlier function runs among the earlier modules, so a helper's change is its too."""
    draft, before = runner.original, earlier.draft
    assert draft.function and before.function
    now, old = (find_callee(e.source, e.function.head.start) for e in (draft, before) if e.function)
    if now is None or old is None:
        return replace(evidence, not_diffed="one of the two files does not parse")
    also = (*_what_else_changed(job, runner, earlier, now, old),)
    changed = [line for each in hunks(draft, before) for line in each.now or [each.beside]]
    rows = frozenset(line.row for line in changed)
    seen, why = _separate(job, runner, earlier, (now, old), rows, "signature" in also)
    has_tests = any(each.test for each in runner.calls.examples)
    if has_tests and "signature" not in also and not (seen.witness or why == _UNSTEADY):
        more = separate_in_tests(job, runner, earlier, (now, old), rows)
        visited = seen.visited | more.visited
        seen = replace(seen, witness=more.witness, calls=seen.calls + more.calls, visited=visited)
    if not seen.calls:
        return replace(evidence, not_diffed=why)
    return replace(evidence, change=Change(before, seen, also))


def _separate(
    job: Job,
    runner: VersionRunner,
    earlier: Earlier,
    callees: tuple[Callee, Callee],
    rows: frozenset[int],
    has_new_signature: bool,
) -> tuple[Separation, str]:
    """What the search saw, and the reason to give if that is nothing."""
    if not (calls := runner.starting_calls):
        return Separation(), _NO_RESULT
    reasons: list[str] = []

    def counts(witness: Witness) -> bool:
        """Under another signature, the earlier function may crash only on a value of a new type."""
        return not (has_new_signature and witness.other and crashes(witness.other))

    with Sandbox(job.path, job.settings.interpreter, stored_at=earlier.path) as sandbox:
        run_old = partial(outcomes_of, sandbox, earlier.draft, job.monitor.checkpoint)
        second = partial(_translated, EarlierCalls(*callees).of, run_old, reasons)
        search = runner.search(partial(_with_effects, second), rows, callees)
        search = replace(search, first=partial(_with_effects, search.first), counts=counts)
        seen = search.from_calls(calls)
    if seen.witness and not _is_steady(job, runner.original, seen.witness):
        return Separation(), _UNSTEADY
    if seen.left_out:
        return seen, next(iter(reasons), _UNLIKE)
    if seen.calls:
        return seen, ""
    # Where the new code cannot be called at all, as without its data files, the sandbox says why.
    blocked = (e.text for e in runner.outcomes(runner.original, calls[:1]) if not e.is_evidence)
    return seen, next(blocked, _NO_RESULT)


def _translated(
    translate: Callable[[Call], Call | None], run: Run, reasons: list[str], calls: Sequence[Call]
) -> list[Outcome]:
    """Runs each call as the earlier signature takes it, and notes why some say nothing."""
    own = [*map(translate, calls)]
    seen = iter(run([*filter(None, own)]))
    outcomes = [next(seen) if each else _UNFIT for each in own]
    reasons += [f"in the earlier revision, {e.text}" for e in outcomes if not e.is_evidence]
    return outcomes


def _with_effects(run: Run, calls: Sequence[Call]) -> list[Outcome]:
    """Callers may rely on what a function prints, and on what it leaves of its arguments."""
    return [
        replace(e, key=e.key + e.public, text=", ".join(filter(None, (e.text, e.effects))))
        for e in run(calls)
    ]


def _is_steady(job: Job, draft: Draft, witness: Witness) -> bool:
    """The two revisions ran in two sandboxes, so a third shows whether that alone matters."""
    with Sandbox(job.path, job.settings.interpreter) as sandbox:
        run = partial(outcomes_of, sandbox, draft, job.monitor.checkpoint)
        (again,) = _with_effects(run, [witness.call])
    return again.key == witness.own.key


def _what_else_changed(
    job: Job, runner: VersionRunner, earlier: Earlier, now: Callee, old: Callee
) -> Iterator[str]:
    def signature(callee: Callee) -> list[str]:
        parts = (callee.node.args, callee.node.returns, *callee.node.decorator_list)
        return [type(callee.node).__name__, *(ast.unparse(each) for each in parts if each)]

    if (now.owner_name, now.name) != (old.owner_name, old.name):
        yield "name"
    if earlier.is_moved:
        yield "file"
    if signature(now) != signature(old):
        yield "signature"
    if now.docstrings[-1].split() != old.docstrings[-1].split():
        yield "docstring"
    root, tests = job.suite.root, (each.test for each in runner.calls.examples if each.test)
    edits = (_has_changed(root / e.path, e.name.partition("[")[0], earlier) for e in tests if root)
    # A test that could not be run, or was not to be, tells of the change all the same.
    name = now.owner_name if now.name.startswith("__") and now.owners else now.name
    if any(edits) or name in earlier.names_in_new_tests():
        yield "tests"


def _has_changed(path: Path, name: str, earlier: Earlier) -> bool:
    """Whether a test is new or edited, or the data and fixtures in its file are."""

    def is_other_test(node: ast.AST) -> bool:
        return isinstance(node, Function) and node.name.startswith("test") and node.name != name

    def parts(body: list[ast.stmt]) -> Iterator[str]:
        for each in body:
            if isinstance(each, ast.ClassDef):
                yield from parts(each.body)
            elif not (is_other_test(each) or isinstance(each, ast.Import | ast.ImportFrom)):
                yield ast.dump(each)

    now, old = (parse_file(each)[1] for each in (path.read_bytes(), earlier.text_of(path)))
    return not (now and old) or bool({*parts(now.body)} - {*parts(old.body)})


def _not_run(lines: Iterable[CodeLine], seen: Separation) -> list[CodeLine]:
    """`else:` is never seen to run, nor is a line that only goes on with a statement."""
    return [e for e in lines if e.anchor and e.shape[1:] != (b":",) and e.row not in seen.visited]


def what_stayed(draft: Draft, change: Change) -> list[str]:
    """Sentences on how far a change was seen to keep the function's behaviour."""
    seen, before, found = change.separation, change.before.function, []
    assert before
    others = counted(seen.left_out, "other call")
    if {"name", "file"} & {*change.also}:
        found.append(f"It seems to replace `{before.name}`.")
    if seen.witness is None:
        calls = f"all {seen.calls} calls" if seen.calls > 1 else "the one call"
        found.append(f"It behaves as before on {calls} that could be compared.")
        new = (line for each in hunks(draft, change.before) for line in each.now)
        for line in _not_run(new, seen)[:1]:
            found.append(f"None of them runs `{quote(line.span.of(draft.source)).text}`.")
        if seen.left_out and "signature" in change.also:
            found.append(f"The earlier signature cannot take {others}.")
        elif seen.left_out:
            found.append(f"{others} could not be compared.")
    return found
