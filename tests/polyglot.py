"""The same small functions in each language with braces."""

import textwrap
from dataclasses import dataclass

import pytest

from falter import targets
from falter_anchors.positions import Span
from falter_anchors.syntax.definitions import find_definitions
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import body_task
from falter_anchors.trace.draft import Draft, Token, make_draft
from falter_anchors.trace.signals import measure
from tests.scripted import trace


@dataclass(frozen=True)
class Sample:
    suffix: str
    head: str
    body: str  # indented by four spaces a level; its lines match in every language
    placeholder: str
    simple: str  # a statement
    unit: str = "    "
    before: str = ""
    after: str = ""

    @property
    def language(self):
        return targets.language_of(self.suffix)

    @property
    def outer(self):
        return self.unit if self.after else ""

    @property
    def indent(self):
        return self.outer + self.unit

    def function(self, body, name="total"):
        inner = textwrap.indent(body.replace("    ", self.unit), self.unit)
        head = self.head.replace("total", name)
        text = f"// Adds up the positive numbers.\n{head} {{\n{inner}{chr(10) * bool(body)}}}\n"
        return textwrap.indent(text, self.outer)

    def file(self, body):
        """`total` with this body, and another function after it."""
        return self.of(self.function(body), self.function(self.simple, "other"))

    def of(self, *functions):
        return self.before + "\n".join(functions) + self.after

    def read(self, source):
        return parse(source.encode(), self.language)

    def output(self, body, then=None):
        """What a model writes after the first line's indentation. It runs on past the brace."""
        then = f"\n{self.outer}}}\n\n{self.function('', 'more')}" if then is None else then
        return textwrap.indent(body.replace("    ", self.unit), self.indent).lstrip() + then

    def draft(self, body, source=None, then=None, stop="end"):
        source = source or self.file("")
        task = targets.require_task(self.read(source), source.index("total"))
        return make_draft(task, trace(self.output(body, then), stop))

    def reading(self, source, name="total"):
        """A draft of the code as it stands, with a token for each of its words."""
        syntax = self.read(source)
        task = body_task(syntax, named(syntax, name))
        text = task.span.of(syntax.source)
        read = trace(text.lstrip().decode())
        offset, tokens = task.span.end - len(text.lstrip()), []
        for step, signal in zip(read.steps, measure(read.steps), strict=True):
            span = Span(offset, offset := offset + len(step.chosen.text))
            tokens.append(Token(step, span, signal, syntax.source[span.start : span.start + 80]))
        return Draft(task, read, text, tuple(tokens), "complete")


def named(syntax, name):
    return next(each for each in find_definitions(syntax) if each.name == name)


def _body(start, loop, condition, end=";", result="return sum;"):
    return f"{start}\n{loop} {{\n    if {condition} {{\n        sum += x{end}\n    }}\n}}\n{result}"


_SCRIPT = _body("let sum = 0;", "for (const x of xs)", "(x > 0)")
_THROW = 'throw new Error("not implemented");'
SAMPLES = {
    "js": Sample(".js", "const total = (xs) =>", _SCRIPT, _THROW, "use(xs);", "  "),
    "ts": Sample(".ts", "export function total(xs: number[]): number", _SCRIPT, _THROW, "use(xs);"),
    "tsx": Sample(
        ".tsx", "total(xs: number[])", _SCRIPT, _THROW, "use(xs);", "  ", "class Sums {\n", "}\n"
    ),
    "go": Sample(
        ".go",
        "func (s *Sums) total(xs []int) int",
        _body("sum := 0", "for _, x := range xs", "x > 0", "", "return sum"),
        'panic("TODO")',
        "use(xs)",
        "\t",
        "package sums\n\n",
    ),
    "rust": Sample(
        ".rs",
        "pub fn total<'a>(xs: &'a [i32]) -> i32",
        _body("let mut sum = 0;", "for &x in xs", "x > 0", result="sum"),
        "todo!()",
        "keep(xs);",
    ),
    "java": Sample(
        ".java",
        "public static int total(int[] xs)",
        _body("int sum = 0;", "for (int x : xs)", "(x > 0)"),
        "throw new UnsupportedOperationException();",
        "use(xs);",
        before="class Sums {\n",
        after="}\n",
    ),
}
each_language = pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
