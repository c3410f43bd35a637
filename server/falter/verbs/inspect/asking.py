"""Chooses the call and the digit to ask about, and with consent finds the true answer."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from falter.evidence.runner import Calls
from falter.sandbox.box import Sandbox, why_unavailable
from falter.sandbox.guest import names
from falter.settings import Settings
from falter.verbs.inspect.digits import DERIVATIONS, with_digit
from falter.verbs.inspect.excerpt import REACHED, Excerpt, make_excerpt
from falter.verbs.inspect.guessing import guess_digit
from falter.verbs.inspect.place import Place, cannot_ask, find_place
from falter.verbs.inspect.results import Digit
from falter_anchors.behaviour import Call, CouldNotRun
from falter_anchors.calls.callee import last_name
from falter_anchors.calls.literals import is_literal, parse_expression
from falter_anchors.syntax.tree import Syntax

ASKABLE = "Choose a whole number, a truth value, or something with a length"
_MOST_CALLS = 12
_HOST = b"def falter_host():\n    return None\n"  # the sandbox runs calls beside some function
_NOT_ASKED = "nothing was run. With evidence set to execution, Falter runs the code in a sandbox"


@dataclass(frozen=True)
class Question:
    place: Place
    excerpt: Excerpt
    digit: Digit
    truth: int | None = None
    why_unknown: str = ""  # completes "The true value is unknown, since ..."

    @property
    def asked(self) -> tuple[str, str]:
        """The code, and the variable in it that holds the digit."""
        return with_digit(self.excerpt.code, self.excerpt.variable, self.digit)


def make_question(
    settings: Settings,
    syntax: Syntax,
    offset: int,
    path: Path | None,
    checkpoint: Callable[[], None],
) -> Question:
    try:
        return _question(settings, syntax, offset, path, checkpoint)
    except RecursionError as error:
        line = syntax.lines.line_of(offset) + 1
        raise cannot_ask(line, "its code is nested too deeply", "Split the expression") from error


def _question(
    settings: Settings,
    syntax: Syntax,
    offset: int,
    path: Path | None,
    checkpoint: Callable[[], None],
) -> Question:
    place = find_place(syntax, offset)
    calls = _calls(place, syntax, settings.seed, path)
    why = _NOT_ASKED
    if settings.evidence == "execution":
        if unavailable := why_unavailable():
            why = f"there is no sandbox. {unavailable.rstrip('.')}"
        else:
            reasons = []
            with Sandbox(path, settings.interpreter) as sandbox:
                for call in calls:
                    found = _run(place, make_excerpt(place, call), sandbox, checkpoint)
                    if isinstance(found, Question):
                        return found
                    reasons.append(found.reason)
            why = reasons[0]
    digit = guess_digit(place)
    if digit is None:
        raise cannot_ask(place.line, "no digit can be derived from it", ASKABLE)
    return Question(place, make_excerpt(place, calls[0]), digit, why_unknown=why)


def _calls(place: Place, syntax: Syntax, seed: int, path: Path | None) -> list[Call | None]:
    """The docstring's examples, then the file's own calls, then made-up ones."""
    if place.function is None:
        return [None]
    name, head = place.function.name, syntax.lines.span(place.function.lineno - 1).start
    inputs = Calls.of(syntax.source, head, seed, path).inputs
    own = [
        Call(ast.unparse(node))
        for node in reversed(list(names.in_scope(place.module.body)))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == name
        if all(map(is_literal, [*node.args, *(each.value for each in node.keywords)]))
    ]
    examples = [each.call for each in inputs if each.origin == "example"]
    calls = dict.fromkeys([*examples, *own, *(each.call for each in inputs)])
    direct = [each for each in calls if last_name(parse_expression(each.code)) == name]
    if not direct:
        raise cannot_ask(
            place.line,
            f"no arguments could be made for `{name}`",
            "Give it type hints, or an example in its docstring",
        )
    return [*direct[:_MOST_CALLS]]


def _run(
    place: Place, excerpt: Excerpt, sandbox: Sandbox, checkpoint: Callable[[], None]
) -> Question | CouldNotRun:
    setup = (f"{REACHED} = []", excerpt.marked)
    derived = [each.format(excerpt.variable) for each in DERIVATIONS.values()]
    subject = f"`{excerpt.call}`" if excerpt.call else "the code"
    ran = sandbox.run(_HOST, 0, [Call(f"bool({REACHED})", setup)], checkpoint)
    if isinstance(ran, CouldNotRun) or ran[0].kind != "value":
        reason = ran.reason if isinstance(ran, CouldNotRun) else ran[0].text
        return CouldNotRun(f"{subject} failed: {reason.replace('the example itself', 'it')}")
    if ran[0].text != "True":
        return CouldNotRun(f"{subject} does not reach line {place.line}")
    kind = f"type({excerpt.variable}).__name__"
    ran = sandbox.run(_HOST, 0, [Call(each, setup) for each in (kind, *derived)], checkpoint)
    if isinstance(ran, CouldNotRun):
        return ran
    if random := next((each for each in ran if each.kind == "random"), None):
        return CouldNotRun(f"{subject} failed: {random.text}")
    type_name = ran[0].text.strip("'")
    for digit, outcome in zip(DERIVATIONS, ran[1:], strict=True):
        is_digit = outcome.kind == "value" and outcome.text in [*"0123456789"]
        if is_digit and (digit == "truth value") == (type_name == "bool"):
            return Question(place, excerpt, digit, int(outcome.text))
    if type_name == "NoneType" and excerpt.call:  # another call may give a value
        return CouldNotRun(f"{subject} gives `None` there")
    raise cannot_ask(place.line, f"no digit can be derived from a `{type_name}`", ASKABLE)
