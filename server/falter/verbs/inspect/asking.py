"""Chooses the call and the digit to ask about, and with consent finds the true answer."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from falter.evidence.job import Job
from falter.evidence.runner import Calls
from falter.inspection import Digit
from falter.sandbox.box import Sandbox, why_unavailable
from falter.sandbox.guest import names
from falter.verbs.inspect.digits import DERIVATIONS, guess_digit, with_digit
from falter.verbs.inspect.excerpt import REACHED, Excerpt, make_excerpt
from falter.verbs.inspect.site import ValueSite, cannot_ask, find_site
from falter_anchors.behaviour import Call, CouldNotRun
from falter_anchors.calls.callee import last_name
from falter_anchors.calls.literals import is_literal, parse_expression
from falter_anchors.syntax.tree import Syntax

ASKABLE = "Choose a whole number, a truth value, or something with a length"
_MOST_CALLS = 12
HOST = b"def falter_host():\n    return None\n"  # the sandbox runs calls beside some function
_NOT_ASKED = "nothing was run. With evidence set to execution, Falter runs the code in a sandbox"


@dataclass(frozen=True)
class ValueQuestion:
    site: ValueSite
    excerpt: Excerpt
    digit: Digit
    truth: int | None = None
    why_unknown: str = ""  # completes "The true value is unknown, since ..."

    @property
    def asked(self) -> tuple[str, str]:
        """The code, and the variable in it that holds the digit."""
        return with_digit(self.excerpt.code, self.excerpt.variable, self.digit)


def make_question(job: Job, offset: int) -> ValueQuestion:
    """The question about the value at `offset`, with its true answer if the code may be run."""
    with _not_too_deep(job.syntax, offset):
        site = find_site(job.syntax, offset)
        calls = _calls(site, job.syntax, job.settings.seed, job.path)
        if not job.may_run:
            return _guessed(site, calls[0], _NOT_ASKED)
        if unavailable := why_unavailable():
            return _guessed(site, calls[0], f"there is no sandbox. {unavailable.rstrip('.')}")
        reasons = []
        for call in calls:
            found = _run(site, make_excerpt(site, call), job.sandbox, job.monitor.checkpoint)
            if isinstance(found, ValueQuestion):
                return found
            reasons.append(found.reason)
        return _guessed(site, calls[0], reasons[0])


def guess_question(syntax: Syntax, offset: int, seed: int) -> ValueQuestion:
    """The question about the value at `offset`, from the look of the code alone."""
    with _not_too_deep(syntax, offset):
        site = find_site(syntax, offset)
        return _guessed(site, _calls(site, syntax, seed, None)[0], _NOT_ASKED)


@contextmanager
def _not_too_deep(syntax: Syntax, offset: int) -> Iterator[None]:
    try:
        yield
    except RecursionError as error:
        line = syntax.lines.line_of(offset) + 1
        raise cannot_ask(line, "its code is nested too deeply", "Split the expression") from error


def _guessed(site: ValueSite, call: Call | None, why: str) -> ValueQuestion:
    digit = guess_digit(site)
    if digit is None:
        raise cannot_ask(site.line, "no digit can be derived from it", ASKABLE)
    return ValueQuestion(site, make_excerpt(site, call), digit, why_unknown=why)


def _calls(site: ValueSite, syntax: Syntax, seed: int, path: Path | None) -> list[Call | None]:
    """The docstring's examples, then the file's own calls, then made-up ones."""
    if site.function is None:
        return [None]
    name, head = site.function.name, syntax.lines.span(site.function.lineno - 1).start
    inputs = Calls.of(syntax.source, head, seed, path).inputs
    own = [
        Call(ast.unparse(node))
        for node in reversed(list(names.in_scope(site.module.body)))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == name
        if all(map(is_literal, [*node.args, *(each.value for each in node.keywords)]))
    ]
    examples = [each.call for each in inputs if each.origin == "example"]
    calls = dict.fromkeys([*examples, *own, *(each.call for each in inputs)])
    direct = [each for each in calls if last_name(parse_expression(each.code)) == name]
    if not direct:
        raise cannot_ask(
            site.line,
            f"no arguments could be made for `{name}`",
            "Give it type hints, or an example in its docstring",
        )
    return [*direct[:_MOST_CALLS]]


def _run(
    site: ValueSite, excerpt: Excerpt, sandbox: Sandbox, checkpoint: Callable[[], None]
) -> ValueQuestion | CouldNotRun:
    setup = (f"{REACHED} = []", excerpt.marked)
    derived = [each.format(excerpt.variable) for each in DERIVATIONS.values()]
    subject = f"`{excerpt.call}`" if excerpt.call else "the code"
    ran = sandbox.run(HOST, 0, [Call(f"bool({REACHED})", setup)], checkpoint)
    if isinstance(ran, CouldNotRun) or ran[0].kind != "value":
        reason = ran.reason if isinstance(ran, CouldNotRun) else ran[0].text
        return CouldNotRun(f"{subject} failed: {reason.replace('the example itself', 'it')}")
    if ran[0].text != "True":
        return CouldNotRun(f"{subject} does not reach line {site.line}")
    kind = f"type({excerpt.variable}).__name__"
    ran = sandbox.run(HOST, 0, [Call(each, setup) for each in (kind, *derived)], checkpoint)
    if isinstance(ran, CouldNotRun):
        return ran
    if random := next((each for each in ran if each.kind == "random"), None):
        return CouldNotRun(f"{subject} failed: {random.text}")
    type_name = ran[0].text.strip("'")
    for digit, outcome in zip(DERIVATIONS, ran[1:], strict=True):
        is_digit = outcome.kind == "value" and outcome.text in [*"0123456789"]
        if is_digit and (digit == "truth value") == (type_name == "bool"):
            return ValueQuestion(site, excerpt, digit, int(outcome.text))
    if type_name == "NoneType" and excerpt.call:  # another call may give a value
        return CouldNotRun(f"{subject} gives `None` there")
    raise cannot_ask(site.line, f"no digit can be derived from a `{type_name}`", ASKABLE)
