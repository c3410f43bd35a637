"""A trace, placed in the file: the new text, and where each token lies in it."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from tree_sitter import Node

from falter_anchors.positions import Span, is_inside_character
from falter_anchors.syntax.boundary import find_boundary
from falter_anchors.syntax.definitions import Definition, around, find_definitions
from falter_anchors.syntax.endings import (
    Ending,
    closing_text,
    code_length,
    first_new_error,
    last_whole_statement,
    with_tail,
)
from falter_anchors.syntax.errors import ParseError
from falter_anchors.syntax.extraction import extract_code
from falter_anchors.syntax.layout import clean, lay_out
from falter_anchors.syntax.names import Names, names_of
from falter_anchors.syntax.nesting import Nesting, find_nesting
from falter_anchors.syntax.recovery import parse, parse_unfinished
from falter_anchors.syntax.task import Task
from falter_anchors.syntax.tree import Roles, Syntax
from falter_anchors.trace import Step, Trace
from falter_anchors.trace.signals import Signal, measure

_Options = ParamSpec("_Options")
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Token:
    step: Step
    span: Span  # in the new file, widened to whole characters
    signal: Signal
    onward: bytes  # what the model wrote from this token on; the first few words of it


@dataclass(frozen=True, eq=False)
class Draft:
    task: Task
    trace: Trace
    text: bytes  # what replaces the task's span
    tokens: tuple[Token, ...]  # the trace's first steps: those that made it into the file
    ending: Ending

    @cached_property
    def source(self) -> bytes:
        """The whole file, with the draft in it."""
        return self.task.filled(self.text)

    @property
    def span(self) -> Span:
        return Span(self.task.span.start, self.task.span.start + len(self.text))

    @cached_property
    def error(self) -> ParseError | None:
        return first_new_error(self.task, self.text)

    @cached_property
    def syntax(self) -> Syntax:
        if self.error:
            return parse_unfinished(
                self.source[: self.span.end], self.task.language, self.task.start
            )
        return parse(self.source, self.task.language, self.span)

    @cached_property
    def parts(self) -> Roles:
        return self.syntax.roles("parts", self.span)

    @cached_property
    def names(self) -> Names:
        return names_of(self.syntax)

    @cached_property
    def nesting(self) -> Nesting:
        """The open brackets and strings, at offsets that count from the task's start."""
        return find_nesting(
            Syntax(self.source[self.task.start : self.span.end], self.task.language)
        )

    @cached_property
    def undefined(self) -> list[Node]:
        """The uses of names that nothing defines."""
        return [] if self.error else self.names.undefined(self.span)

    @cached_property
    def function(self) -> Definition | None:
        """The function that was written in, or else the first that was written."""
        functions = [each for each in find_definitions(self.syntax) if each.is_function]
        if self.task.function:
            start = self.task.function.head.start
            own = [each for each in functions if each.head.start == start]
            own = own or around(functions, self.syntax, start)
            return own[-1] if own else self.task.function
        return next((each for each in functions if self.span.holds(each.head.start)), None)

    @cached_property
    def is_empty(self) -> bool:
        """Whether the model wrote nothing, only placeholders, or only the function over again."""
        if self.task.extent == "body" and self.function and len(self.function.statements) == 1:
            inner = (
                each for each in find_definitions(self.syntax) if self.function in each.parents
            )
            if any(each.name == self.function.name for each in inner):
                return True
        if self.task.extent == "body" and self.function and self.function.is_stub:
            return not self.error or not self._has_code
        return not self._has_code

    @property
    def is_whole(self) -> bool:
        """Whether it is code that parses and that the model finished."""
        return self.ending == "complete" and not (self.error or self.is_empty)

    @property
    def is_first_choice(self) -> bool:
        """Whether it is the greedy version, apart from steps that repeat the prompt's end."""
        if self.trace.taken_back:  # the greedy one was written, and had a flaw
            return True
        steps = self.trace.steps[bool(self.trace.overlap) :]
        return all(step.chosen.text == step.top[0].text for step in steps[: len(self.tokens) - 2])

    @property
    def is_taken_as_given(self) -> bool:
        """Whether its tokens only stand in for a reading, as no model was asked."""
        return all(len(token.step.top) == 1 for token in self.tokens)

    @property
    def _has_code(self) -> bool:
        leaves = self.syntax.leaves(self.span)
        return any(not self.parts.nearest(leaf, "comment") for leaf in leaves)

    def visible(self, span: Span) -> Span:
        """The span without the white space at its ends."""
        text = span.of(self.source)
        start = span.end - len(text.lstrip())
        return Span(start, start + len(text.strip()))

    def step_at(self, offset: int) -> int:
        """The first token that ends after `offset`."""
        return bisect_right(self.tokens, offset, key=lambda token: token.span.end)

    def node_of(self, token: Token) -> Node:
        """The token's syntax node. White space belongs to the node that it lies in."""
        visible = self.visible(token.span)
        start = visible.start if visible.end > visible.start else token.span.start
        return self.syntax.node_at(min(start, max(self.span.end - 1, 0)))


def once_per_draft(
    compute: Callable[Concatenate[Draft, _Options], _Value],
) -> Callable[Concatenate[Draft, _Options], _Value]:
    """Keeps a function's result for as long as the draft lives. It must not hold the draft."""
    known = WeakKeyDictionary[Draft, dict[object, _Value]]()

    def recall(draft: Draft, /, *args: _Options.args, **kwargs: _Options.kwargs) -> _Value:
        own, key = known.setdefault(draft, {}), (args, *kwargs.items())
        if key not in own:
            own[key] = compute(draft, *args, **kwargs)
        return own[key]

    return recall


def given_draft(task: Task, text: bytes) -> Draft:
    """Code that no model has written or read."""
    return Draft(task, Trace((), "end"), text, (), "complete")


def raw_text(task: Task, trace: Trace) -> bytes:
    """The task's block as the model has it: kept code, lead and output."""
    opening = task.kept + task.lead
    # The overlap can reach back before the block, into text that is not the model's to change.
    return (
        opening[: max(len(opening) - trace.overlap, 0)]
        + trace.text[max(trace.overlap - len(opening), 0) :]
    )


def make_draft(task: Task, trace: Trace, tidy: bool = True) -> Draft:
    """Places a trace in the file. With `tidy`, code that was cut off ends at a whole statement."""
    raw = raw_text(task, trace)
    opening = len(task.kept) + len(task.lead.rstrip())
    extracted = extract_code(task, raw[:opening] + clean(raw[opening:]))
    raw = extracted.text
    boundary = find_boundary(task, raw)
    ending: Ending = "complete"
    if boundary and boundary.repeating:
        ending = "repeating"
    elif not boundary and trace.stop in ("length", "lost"):
        ending = "lost" if trace.stop == "lost" else "out of tokens"
    lines = raw[opening : boundary.offset if boundary else None].split(b"\n")
    end = opening + code_length(task, lines)
    closing = b""
    if ending != "complete" and tidy:
        end = last_whole_statement(task, raw[:end], opening, ending) or end
        closing = closing_text(task, raw[:end])

    layout = lay_out(task, raw[:end] + closing)
    first = len(task.kept) + len(task.lead) - trace.overlap
    edges = list(accumulate((len(step.chosen.text) for step in trace.steps), initial=first))
    # Doubt over words that were dropped says nothing about the code.
    steps = [
        certain(step) if extracted.preamble_end and stop <= extracted.preamble_end else step
        for step, stop in zip(trace.steps, edges[1:], strict=True)
    ]
    tokens = []
    for step, signal, (began, ended) in zip(steps, measure(steps), pairwise(edges), strict=True):
        start, stop = extracted.place(began), extracted.place(ended)
        # The token just after the code chose to end it, so it counts.
        if start > end:
            break
        placed = layout.place(min(stop, end) if closing else stop)
        span = _whole_characters(layout.text, layout.place(start), placed)
        span = Span(task.span.start + span.start, task.span.start + span.end)
        tokens.append(Token(step, span, signal, trace.text[began - first : ended - first + 80]))
    return Draft(task, trace, with_tail(task, layout.text), tuple(tokens), ending)


def certain(step: Step) -> Step:
    choice = step.chosen._replace(logprob=0.0)
    return replace(step, chosen=choice, top=(choice,))


def _whole_characters(text: bytes, start: int, end: int) -> Span:
    while is_inside_character(text, start):
        start -= 1
    while is_inside_character(text, end):
        end += 1
    return Span(start, end)
