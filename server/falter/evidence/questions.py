"""Runs the versions that the model weighed, and asks about one that the tests cannot rule out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from falter.evidence.job import Job
from falter.evidence.runner import VersionRunner
from falter.sandbox.sources import import_base, project_of
from falter_anchors.behaviour import Call, Outcome, ProjectTest
from falter_anchors.calls.callee import find_callee
from falter_anchors.calls.literals import parse_expression, unbound_names
from falter_anchors.calls.new_tests import NewTest
from falter_anchors.evidence import OpenQuestion, Witness, crashes
from falter_anchors.positions import readable
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.swaps import Swap

_IMPORT = re.compile(r"from \S+ import (\w+)")


def tried(runner: VersionRunner, swap: Swap) -> tuple[Swap, Witness | None]:
    """Runs a change of code that fails nothing. A witness means that only the user can decide.

    That two versions agree proves little, as no call may have reached the case in which they part.
    So it rules a swap out only where they were seen to go other ways, and to agree all the same.
    """
    draft, other = runner.original, swap.applied(runner.original)
    theirs = runner.behaviour(other, with_inputs=False)
    if theirs and theirs.failed:
        test = runner.calls.examples[theirs.failed[0]].test
        what = f"`{test.name}`" if test else "an example"
        return _ruled_out(swap, f"its version fails {what}"), None
    callees = [find_callee(e.source, e.function.head.start) for e in (draft, other) if e.function]
    rows = frozenset([swap.row])
    search = runner.search(partial(runner.outcomes, other), rows, [*filter(None, callees)])
    seen = search.from_calls(runner.starting_calls)
    if witness := seen.witness:
        assert witness.other
        is_worse = crashes(witness.other) and not crashes(witness.own)
        return replace(swap, crashes=is_worse), None if is_worse else witness
    keeps_rows = draft.text.count(b"\n") == other.text.count(b"\n")
    if seen.takes_other_paths and keeps_rows:
        why = f"its version takes another path, and gives the same on all {seen.calls} calls"
        return _ruled_out(swap, why), None
    return swap, None


def _ruled_out(swap: Swap, why: str) -> Swap:
    return replace(swap, is_idle=True, ruled_out=why)


def first_question(job: Job, runner: VersionRunner, swaps: Iterable[Swap]) -> OpenQuestion | None:
    for swap in swaps:
        if witness := tried(runner, swap)[1]:
            return question_on(job, runner, witness, swap)
    return None


def question_on(
    job: Job,
    runner: VersionRunner,
    witness: Witness,
    swap: Swap | None,
    versions: Sequence[Draft] = (),
) -> OpenQuestion:
    """Without a swap, `versions` are those that gave the witness's two outcomes."""
    assert witness.other
    versions = (runner.original, swap.applied(runner.original)) if swap else versions
    pairs = zip(versions, (witness.own, witness.other), strict=True)
    tests = tuple(_new_test(job, runner, witness.call, *each) for each in pairs)
    return OpenQuestion(witness, swap, tests)


def _new_test(
    job: Job, runner: VersionRunner, call: Call, version: Draft, outcome: Outcome
) -> NewTest | None:
    """A test of this outcome, whose check was seen to hold. None in a project without tests."""
    beside = next((each.test for each in runner.calls.examples if each.test), None)
    function, root = version.function, job.suite.root
    if not (beside and function and root and job.path):
        return None
    checks = [*_checks(call.code, outcome, b"async" in function.head.of(version.source)[:5])]
    seen = runner.outcomes(version, [Call(trial, call.setup) for *_, trial in checks])
    holding = (check for check, got in zip(checks, seen, strict=True) if got.key == "1")
    if (check := next(holding, None)) is None:
        return None
    imports = {found[1]: each for each in call.setup if (found := _IMPORT.fullmatch(each))}
    own = Call(check[0], tuple(each for each in call.setup if each not in imports.values()))
    module = _module_name(job, version)
    for name in unbound_names([*own.setup, own.code, check[1]]):
        is_library = name == "asyncio"
        imports.setdefault(name, "import asyncio" if is_library else f"from {module} import {name}")
    path, raises = str(root / beside.path), outcome.kind == "raised"
    return NewTest(
        path, _name_of(beside), function.name, own, check[1], raises, (*imports.items(),)
    )


def _checks(code: str, outcome: Outcome, is_async: bool) -> Iterator[tuple[str, str, str]]:
    """Ways to state an outcome: what is checked, what is expected, and a trial of that."""
    actual = f"asyncio.run({code})" if is_async else code
    if outcome.kind == "raised" and outcome.error and outcome.is_deliberate:
        yield actual, outcome.error, f"issubclass({outcome.error}, BaseException)"
    elif outcome.kind == "value":
        text = outcome.text
        if text.startswith("yields "):
            actual, code, text = f"list({actual})", f"list({code})", text.removeprefix("yields ")
        code = f"(await {code})" if is_async else code
        if parse_expression(text) and "…" not in text:
            yield actual, text, f"{code} == {text}"
        yield f"repr({actual})", repr(text), f"repr({code}) == {text!r}"


def _module_name(job: Job, version: Draft) -> str:
    assert job.path
    path = job.path.resolve()
    base = import_base(path, project_of(path), readable(version.source))
    return ".".join(path.relative_to(base).with_suffix("").parts).removesuffix(".__init__")


def _name_of(test: ProjectTest) -> str:
    return ".".join(test.id.partition("[")[0].split("::")[1:])
