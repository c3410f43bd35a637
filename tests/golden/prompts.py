"""The prompts that the verbs send, for each style of model, language and length of file."""

from contextlib import suppress
from functools import partial
from unittest.mock import patch

from falter import targets
from falter.evidence.context.recipes import OUTLINE
from falter.evidence.prompts import make_prompter
from falter.models.backend import Capabilities
from falter.result import final
from falter.verbs.check import check
from falter.verbs.generate import generate
from falter_anchors.trace import Choice, Step, Trace
from tests.jobs import job_on

STYLES = ("chat", "base", "infill")
# By file name: the file's head, a function with NAME and BODY to fill in, a body and a placeholder.
LANGUAGES = {
    "a.py": (
        "import math\n\nLIMIT = 10\n\n\n",
        'def NAME(xs: list[int]) -> int:\n    """Find the NAME of xs."""\n    BODY\n\n\n',
        "n = len(xs)\n    return n + LIMIT",
        "pass",
    ),
    "a.js": (
        'import { join } from "path";\n\nconst LIMIT = 10;\n\n',
        "/** Find the NAME of xs. */\nfunction NAME(xs) {\n  BODY\n}\n\n",
        "const n = xs.length;\n  return n + LIMIT;",
        "// TODO",
    ),
    "a.ts": (
        "interface Item {\n  price: number;\n}\n\nconst LIMIT = 10;\n\n",
        "// Find the NAME of xs.\nexport function NAME(xs: Item[]): number {\n  BODY\n}\n\n",
        "const n = xs.length;\n  return n + LIMIT;",
        'throw new Error("not implemented");',
    ),
    "a.go": (
        'package shop\n\nimport "fmt"\n\nconst LIMIT = 10\n\n',
        "// Find the NAME of xs.\nfunc NAME(xs []int) int {\n\tBODY\n}\n\n",
        "n := len(xs)\n\treturn n + LIMIT",
        'panic("not implemented")',
    ),
    "a.rs": (
        "use std::cmp;\n\nconst LIMIT: usize = 10;\n\n",
        "/// Find the NAME of xs.\nfn NAME(xs: &[i32]) -> usize {\n    BODY\n}\n\n",
        "let n = xs.len();\n    n + LIMIT",
        "todo!()",
    ),
    "A.java": (
        "import java.util.List;\n\nclass A {\n  static final int LIMIT = 10;\n\n",
        "  /** Find the NAME of xs. */\n  int NAME(List<Integer> xs) {\n    BODY\n  }\n\n",
        "int n = xs.size();\n    return n + LIMIT;",
        "throw new UnsupportedOperationException();",
    ),
}
METHOD = '''class Cart:
    """What a customer has chosen."""

    tax = 0.2

    def __init__(self, prices):
        self.prices = prices

    def later(self): ...

    def total(self):
        """Add up the prices."""
        net = sum(self.prices)
        # Add the tax.

        return net
'''


class _Heard(Exception):
    pass


class _Listener:
    """A model that writes a plan if it is asked to, and stops the verb at its next request."""

    name = weights = quantisation = "listener"

    def __init__(self, style):
        self.capabilities, self.heard = Capabilities(5, 4096, style, True, False), []

    def count_tokens(self, prompt):
        return len(f"{prompt.instruction}{prompt.text}{prompt.suffix}") // 3

    def generate(self, requests, monitor):
        (request,) = requests
        self._hear(request.prompt)
        if not request.prompt.text.endswith("1."):
            raise _Heard
        plan = Choice(b" Add them up.\n", -0.1)
        return [Trace((Step(plan, (plan,)),), "end")]

    def score(self, prompt, text, monitor):
        self._hear(prompt)
        self.heard.append(text)
        raise _Heard

    def _hear(self, prompt):
        self.heard += [prompt.instruction, prompt.text, prompt.suffix]


def _file(name, is_stub, is_long):
    head, function, body, placeholder = LANGUAGES[name]
    comment = "#" if name == "a.py" else "//"
    other = f"{body} {comment}{' and so on' * 80 * is_long}"
    bodies = {"mean": other, "range_of": other, "total": placeholder if is_stub else body}
    bodies |= {"last_total": other}
    code = "".join(function.replace("NAME", n).replace("BODY", e) for n, e in bodies.items())
    return head + code + "}\n" * (name == "A.java")


def _writing(model, name, source, marker=" total(", hint="", find=targets.require_task, **settings):
    job = job_on(source, model, name=name, **settings)
    final(generate(job, find(job.syntax, source.index(marker)), hint))


def _reading(model, name, source):
    job = job_on(source, model, name=name)
    (function,) = (each for each in targets.functions_in(job.syntax) if each.name == "total")
    final(check(job, function))


def _cases():
    for length, is_long in (("short", False), ("long", True)):
        for name in LANGUAGES:
            yield f"writing {length} {name}", _writing, (name, _file(name, True, is_long)), {}
            yield f"reading {length} {name}", _reading, (name, _file(name, False, is_long)), {}
        stub, cart = _file("a.py", True, is_long), _file("a.py", False, is_long).split("def tot")[0]
        cart += "# Filler.\n" * 80 * is_long + METHOD
        yield f"reading a method, {length}", _reading, ("a.py", cart), {}
        yield f"writing for a comment, {length}", _writing, ("a.py", cart, "# Add the tax"), {}
        rest = {"find": targets.require_rest}
        yield f"writing the rest, {length}", _writing, ("a.py", cart, "return net"), rest
        for option in ({"hint": "Use a loop."}, {"mode": "reasoning"}, {"context_tokens": 30}):
            yield f"writing with {next(iter(option))}, {length}", _writing, ("a.py", stub), option


def _heard(cases):
    """For each case, the instruction, text and suffix of each prompt, and then any text to read."""
    found = {}
    for style in STYLES:
        for title, verb, arguments, options in cases:
            model = _Listener(style)
            with suppress(_Heard):
                verb(model, *arguments, **options)
            found[f"{style}: {title}"] = model.heard
    return found


def _is_in_project(case):
    return "writing" in case[0] and "long" in case[0]


def _is_reading(case):
    return "reading" in case[0]


def current_prompts():
    """A long file gets its outline, which is the baseline of the study of real projects."""
    with patch("falter.evidence.writer.make_prompter", partial(make_prompter, recipe=OUTLINE)):
        outlined = _heard([*filter(_is_in_project, _cases())])
    others = (each for each in _cases() if not (_is_in_project(each) or _is_reading(each)))
    return _heard([*others]) | outlined


def current_reading_prompts():
    return _heard([*filter(_is_reading, _cases())])


def current_project_prompts():
    return _heard([*filter(_is_in_project, _cases())])
