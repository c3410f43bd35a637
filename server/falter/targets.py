"""From a place in a file to the task that the user means."""

import re

from falter.errors import Slip
from falter_anchors.positions import Lines, Span
from falter_anchors.syntax.definitions import Definition, around, find_definitions
from falter_anchors.syntax.intent import reasons_to_leave
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.languages import LANGUAGES
from falter_anchors.syntax.task import Task, body_task, comment_task, rest_task
from falter_anchors.syntax.tree import Syntax

_URI = re.compile(r"[a-z][a-z0-9+.-]+:/[^?#]*")


def what_is_a_stub(language: Language) -> str:
    return f"A stub is a function whose body is {language.stub_bodies}."


def language_of(name: str) -> Language | None:
    """The language that the suffix of a path or URI names."""
    return next((each for each in LANGUAGES if _path_in(name).endswith(each.suffixes)), None)


def language_named(editor_id: str) -> Language | None:
    """The language that has this name in LSP."""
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


def functions_in(syntax: Syntax, span: Span | None = None) -> list[Definition]:
    """The functions with code that touch `span`. One inside another is read as a part of that."""
    lines = syntax.lines
    return [
        each
        for each in find_definitions(syntax)
        if each.is_function and not any(parent.is_function for parent in each.parents)
        if span is None
        or (lines.around(each.start).start <= span.end and span.start <= each.span.end)
        if each.statements and not each.is_stub and not _is_declared(syntax, each)
    ]


def _is_declared(syntax: Syntax, function: Definition) -> bool:
    roles = syntax.roles("structure")
    nodes = (syntax.node_at(each.start) for each in function.statements)
    return all(roles.nearest(node, "placeholder") for node in nodes)


def outer_functions(syntax: Syntax) -> list[Definition]:
    """Stubs and functions with code, from the top down. One inside another is a part of that."""
    stubs = [e for e in find_stubs(syntax) if not any(p.is_function for p in e.parents)]
    return sorted([*stubs, *functions_in(syntax)], key=lambda each: each.head.start)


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
    raise Slip(f"There is no stub or comment at line {line}. {remedy}")


def require_subject(syntax: Syntax, functions: list[Definition], offset: int) -> Definition | Task:
    """The one of `functions` at `offset`, or a comment there that asks for code.

    The comment that documents a function is a part of that, and no request for code.
    """
    span = syntax.lines.around(offset)
    documented = [e for e in functions if e.documentation and e.documentation.overlaps(span)]
    if not documented and (task := find_task(syntax, offset)):
        return task.function if task.function and task.function.is_stub else task
    if found := documented or around(functions, syntax, offset):
        return found[-1]
    starts = ", ".join(str(syntax.lines.line_of(each.head.start) + 1) for each in functions[:12])
    remedy = f"There is a function at line {starts}." if starts else "Write one first."
    line = syntax.lines.line_of(offset) + 1
    raise Slip(f"There is no function or comment at line {line}. {remedy}")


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
        raise Slip(f"Line {line} is not in a function. Choose a line of a function.")
    if not function.statements or function.is_stub:
        raise Slip(f"{function.name} has no code yet. Generate its body first.")
    return rest_task(syntax, function, offset)


def whole_lines(span: Span, lines: Lines, language: Language) -> Span:
    """A function's lines, with the comment and the decorators above, and the closing brace."""
    openers = (*language.comment_openers, b"@", *[b"*"] * language.has_braces)
    first, last = map(lines.line_of, span)
    while first and lines.span(first - 1).of(lines.source).lstrip().startswith(openers):
        first -= 1
    if language.has_braces and last + 1 < len(lines):
        last += lines.span(last + 1).of(lines.source).startswith(lines.indent_at(span.start) + b"}")
    return Span(lines.span(first).start, lines.span(last).end)
