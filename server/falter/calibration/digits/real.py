"""The questions that `inspect` asks about people's functions, with the sandbox's answers."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from falter.calibration.data import load_problems
from falter.calibration.digits.snippets import Snippet
from falter.calibration.projects import Split, load_tasks
from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.project.keys import digest
from falter.sandbox.box import Sandbox
from falter.sandbox.guest import names
from falter.verbs.inspect.asking import HOST, guess_question
from falter_anchors.behaviour import Call, CouldNotRun
from falter_anchors.calls import literals
from falter_anchors.positions import readable
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.tree import Syntax

_EACH, _TRIES = 2, 4  # questions about one function, and lines to try for them
_LONGEST = 900  # characters of a question


@dataclass(frozen=True)
class RealFunction:
    id: str
    syntax: Syntax
    lines: tuple[int, ...]  # that compute a value


def exercises(split: Split, folder: Path | None) -> list[RealFunction]:
    """The published solutions to MBPP for a fit, or to HumanEval for a report."""
    if split == "report":
        files = {each.id: each.solution for each in load_problems("humaneval", folder)}
    else:
        problems = load_problems("mbpp", folder)
        files = {each.id: f"{each.solution}\n{_first_call(each.tests)}\n" for each in problems}
    return [e for name, text in files.items() for e in functions_in(name, text.encode())]


def _first_call(tests: str) -> str:
    """It stands in for an example, which MBPP's solutions lack."""
    match literals.parse(tests):
        case ast.Module([ast.Assert(ast.Compare(ast.Call() as call)), *_]):
            return ast.unparse(call)
    return ""


def in_projects(split: Split) -> list[RealFunction]:
    """Every function in the files that the corpus of real work has tasks in."""
    files = {f"{each.project}/{each.path}": each for each in load_tasks(split)}
    return [e for name, task in files.items() for e in functions_in(name, task.original.source)]


def functions_in(name: str, source: bytes) -> Iterator[RealFunction]:
    syntax, module = parse(source), literals.parse(readable(source))
    for node in ast.walk(module) if module else ():
        if isinstance(node, ast.FunctionDef):
            statements = (each for each in names.in_scope(node.body) if isinstance(each, ast.stmt))
            own = [each.lineno for each in statements if _computes(each)]
            yield RealFunction(f"{name}:{node.lineno}", syntax, tuple(own))


def _computes(node: ast.stmt) -> bool:
    """Any model follows `total = 0`, and such lines would flatter the figures."""
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return bool(node.value and not literals.is_literal(node.value))
    return isinstance(node, ast.AugAssign | ast.Return)


def real_snippets(functions: Sequence[RealFunction], count: int, monitor: Monitor) -> list[Snippet]:
    """Questions on a fixed random subset of the functions. Fewer are the first of more."""
    with Sandbox() as sandbox:

        def asked(function: RealFunction) -> Iterator[Snippet]:
            monitor.status("loading", "Running real functions")
            return islice(_questions(function, sandbox), _EACH)

        shuffled = sorted(functions, key=lambda each: digest(each.id))
        return list(islice(chain.from_iterable(map(asked, shuffled)), count))


def _questions(function: RealFunction, sandbox: Sandbox) -> Iterator[Snippet]:
    """Each is as it would be without execution, and is kept if its program runs."""
    seen, syntax = set(), function.syntax
    for line in sorted(function.lines, key=lambda n: digest(f"{function.id} {n}"))[:_TRIES]:
        with suppress(FalterError):  # `inspect` refuses that line
            question = guess_question(syntax, syntax.lines.span(line - 1).start, 0)
            code, variable = question.asked
            if code in seen or len(code) > _LONGEST:
                continue
            seen.add(code)
            ran = sandbox.run(HOST, 0, [Call(variable, (code,))])
            if isinstance(ran, CouldNotRun) or ran[0].kind != "value":
                continue
            name, text = f"{function.id}-{digest(code)[:8]}", ran[0].text
            if text.isdecimal():  # a minus would merge with the question's quote
                yield Snippet(name, question.digit, code, {variable: int(text)})
            else:
                yield Snippet(name, question.digit, code, {variable: -1}, other=text.strip("'\""))
