"""What a model is given to read, and where its tokens lie in the unchanged file."""

from bisect import bisect_left
from itertools import accumulate, pairwise

from falter_anchors.positions import Span, is_inside_character, readable
from falter_anchors.syntax.context import Context
from falter_anchors.syntax.symbols import Symbol
from falter_anchors.syntax.task import Task
from falter_anchors.syntax.tree import Syntax
from falter_anchors.trace import Choice, Step, Trace
from falter_anchors.trace.draft import Draft, Token
from falter_anchors.trace.signals import measure


def reading_context(syntax: Syntax, task: Task) -> Context:
    """The function and the heads around it. The declarations that it uses are added to it."""
    heads = (
        syntax.lines.indent_at(each.head.start) + each.head.of(task.source) + b"\n"
        for each in task.parents
    )
    return Context("", readable(b"".join(heads) + task.source[task.start : task.span.start]), "")


def brief_head(syntax: Syntax, task: Task) -> str:
    """What leads up to the body in a second reading: the signature, and one line of docstring."""
    assert task.function
    own = Symbol(syntax, task.function.span, task.parents, task.function)
    head = syntax.lines.indent_at(task.function.head.start) + task.function.head.of(task.source)
    lead = readable(task.lead)
    return readable(head) + (f'{lead}"""{own.summary}"""' if task.function.docstring else "") + lead


def _code(task: Task) -> Span:
    """The body's code, from where the lead ends."""
    start = task.span.start
    if task.function and task.function.docstring:
        start = max(start, task.function.docstring.end)
    rest = task.source[start : task.span.end]
    return Span(task.span.end - len(rest.lstrip(b" \t\f\r\n;")), task.span.end)


def reading_text(task: Task) -> str:
    """The body to be read. Its last line end shows whether the model expected more."""
    return readable(_code(task).of(task.source)) + "\n"


def unread_draft(task: Task) -> Draft:
    """The code as if a model had been sure of every line, for facts and runs alone."""
    lines = reading_text(task).encode().splitlines(keepends=True)
    steps = (Step(choice, (choice,)) for choice in (Choice(each, 0.0) for each in lines))
    return read_draft(task, Trace(tuple(steps), "end"))


def read_draft(task: Task, trace: Trace) -> Draft:
    """Places `trace`, the model's reading of `reading_text`, in the file."""
    code = _code(task)
    text = code.of(task.source)
    # Where the model's text lacks the first byte of a CRLF, in that text's offsets.
    pairs = [n for n in range(len(text)) if text[n : n + 2] == b"\r\n"] if b"\r" in text else []
    dropped = [offset - count for count, offset in enumerate(pairs)]

    def place(offset: int, toward: int) -> int:
        found = min(
            max(code.start + offset + bisect_left(dropped, offset), task.span.start), code.end
        )
        while is_inside_character(task.source, found):
            found += toward
        return found

    edges = accumulate((len(step.chosen.text) for step in trace.steps), initial=0)
    tokens = tuple(
        Token(
            step,
            Span(place(start - trace.overlap, -1), place(stop - trace.overlap, 1)),
            signal,
            trace.text[start : stop + 80],
        )
        for step, signal, (start, stop) in zip(
            trace.steps, measure(trace.steps), pairwise(edges), strict=True
        )
    )
    return Draft(task, trace, task.span.of(task.source), tokens, "complete")
