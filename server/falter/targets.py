"""From a place in a file to the task that the user means."""

import re

from falter.errors import FalterError
from falter_anchors.positions import Span
from falter_anchors.syntax.definitions import Definition, around, find_definitions
from falter_anchors.syntax.intent import reasons_to_leave
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.languages import LANGUAGES
from falter_anchors.syntax.python import PYTHON
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import Task, body_task, comment_task, rest_task
from falter_anchors.syntax.tree import Syntax

_URI = re.compile(r"[a-z][a-z0-9+.-]+:/[^?#]*")


def what_is_a_stub(language: Language) -> str:
    return f"A stub is a function whose body is {language.stub_bodies}."


def read(source: bytes, language: Language = PYTHON) -> Syntax:
    return parse(source, language)


def language_of(name: str) -> Language | None:
    """By the suffix of a path or URI."""
    return next((each for each in LANGUAGES if _path_in(name).endswith(each.suffixes)), None)


def language_named(editor_id: str) -> Language | None:
    """By its name in LSP."""
    return next((each for each in LANGUAGES if editor_id in each.editor_ids), None)


def is_declaration_file(name: str) -> bool:
    return any(_path_in(name).endswith(each.declaration_suffixes) for each in LANGUAGES)


def _path_in(name: str) -> str:
    uri = _URI.match(name)
    return (uri[0] if uri else name).lower()


def find_stubs(syntax: Syntax) -> list[Definition]:
    return [each for each in find_definitions(syntax) if each.is_stub]


def find_todos(syntax: Syntax) -> list[Definition]:
    """The stubs that plainly wait to be written. The others are filled only when pointed at."""
    return [stub for stub, reason in reasons_to_leave(syntax).items() if reason is None]


def why_left(syntax: Syntax, function: Definition) -> str | None:
    """Why a job on the whole file passes over this function, if it is a stub but no to-do."""
    reason = reasons_to_leave(syntax).get(function)
    return reason and f"Left, since {reason}. To have it written, give its line."


def find_task(syntax: Syntax, offset: int) -> Task | None:
    """The stub at `offset`, or else the comment."""
    line = syntax.lines.around(offset)
    for stub in find_stubs(syntax):
        task = body_task(syntax, stub)
        end = stub.inside.end if stub.inside else task.span.end
        if Span(task.start, end).touches(line.start):
            return task
    return comment_task(syntax, offset)


def require_task(syntax: Syntax, offset: int) -> Task:
    if task := find_task(syntax, offset):
        return task
    lines = [str(syntax.lines.line_of(stub.head.start) + 1) for stub in find_stubs(syntax)]
    remedy = what_is_a_stub(syntax.language)
    if lines:
        remedy = f"The stubs are at line {', '.join(lines[:12])}."
    line = syntax.lines.line_of(offset) + 1
    raise FalterError(f"There is no stub or comment at line {line}. {remedy}")


def function_at(syntax: Syntax, offset: int) -> Definition | None:
    functions = [each for each in find_definitions(syntax) if each.is_function]
    found = around(functions, syntax, offset)
    # In a function, a line such as `const next = x => x + 1` is one of its statements.
    while syntax.language.has_braces and len(found) > 1 and found[-1].inside is None:
        found.pop()
    return next(reversed(found), None)


def require_rest(syntax: Syntax, offset: int) -> Task:
    """The task of writing a function again from the statement at `offset`."""
    function = function_at(syntax, offset)
    line = syntax.lines.line_of(offset) + 1
    if function is None:
        raise FalterError(f"Line {line} is not in a function. Choose a line of a function.")
    if not function.statements or function.is_stub:
        raise FalterError(f"{function.name} has no code yet. Generate its body first.")
    return rest_task(syntax, function, offset)
