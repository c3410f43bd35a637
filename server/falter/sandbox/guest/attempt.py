"""Makes one call, and puts what came of it into the fields of an outcome."""

from __future__ import annotations

import ast
import dis
import inspect
import io
import itertools
import re
from collections.abc import Iterator
from types import CodeType, TracebackType
from typing import Any, Callable

from . import expectation, ignored, limits, names, values
from .loading import Loader
from .parsing import why_not_imported
from .slicing import Slicer
from .watch import OUT_OF_MEMORY, Watch, unwritten

Fields = dict[str, Any]
_MOST_STEPS = 50_000
_MOST_EXAMPLE_STEPS = 250_000  # a docstring's example is often the large case
_MOST_ITEMS = 200
_EXAMPLE = "<example>"
_EXITS = ("Exit", "Abort")  # how Click, Typer and pytest end the program
_KEEP = "__falter_keep__"


class CallAttempt:
    def __init__(self, call: dict[str, Any], slicer: Slicer, watch: Watch) -> None:
        self._slicer, self._watch = slicer, watch
        self._expected: str | None = call["expected"]
        self._code: CodeType | None = None
        self._kept: list[tuple[str, Any, str, str]] = []
        self._yielded: values.Yielded | None = None
        self._has_returned = False
        self.names: set[str] = set()
        try:
            setup = [ast.parse(each) for each in call["setup"]]
            tree = ast.parse(call["code"].strip(), mode="eval")
            assigned: set[str] = set()
            for part in (*(statement for each in setup for statement in each.body), tree):
                self.names |= names.read([part]) - assigned
                assigned |= names.bound([part])
            self._setup = [compile_example(each, "exec") for each in setup]
            self._code = compile_example(_keeping_arguments(tree), "eval")
        except (SyntaxError, ValueError, RecursionError):
            self.names = set()

    def run(self, loader: Loader, send: Callable[[Fields], None]) -> Fields:
        """Returns the call's outcome, or gives it to `send` if the worker has to end amid it."""
        if self._code is None:
            return _without_result("blocked", "the call does not parse")
        self._watch.last_words = lambda: send({**self._interrupted(), "is_last": True})
        self._watch.most_steps = _MOST_STEPS if self._expected is None else _MOST_EXAMPLE_STEPS
        first = self._once(loader, self._expected)
        is_crash = first["kind"] == "raised" and not first["meets"]
        if (is_crash or first.get("meets") is False) and loader.may_lack_setup():
            if is_crash:
                why = f"it may need top-level code that was not run ({first['text']})"
                return _without_result("blocked", why)
            first["meets"] = None
        if first["kind"] in ("value", "raised"):
            self._watch.last_words = lambda: send({**first, "is_last": True})
            second = self._once(loader, None)
            if second["kind"] == "random":
                return second
            if second["kind"] in ("value", "raised") and second["key"] != first["key"]:
                return _without_result("random", "the same call gave two results")
        return first

    def _once(self, loader: Loader, expected: str | None) -> Fields:
        watch = self._watch
        if watch.has_written:
            limits.wipe(watch.scratch)
        watch.reset()
        self._kept, self._yielded, self._has_returned = [], None, False
        try:
            with watch.guard():
                outcome = self._observe(loader, expected)
        except MemoryError:
            watch.note("stopped", OUT_OF_MEMORY)
        except BaseException as error:
            if not watch.has_verdict:
                watch.note("blocked", f"the example itself raised {values.show_error(error)}")
        return self._interrupted() if watch.has_verdict else outcome

    def _observe(self, loader: Loader, expected: str | None) -> Fields:
        assert self._code
        watch = self._watch
        loader.renew()
        scope = {**loader.namespace, _KEEP: self._keep}
        for code in self._setup:
            self._traced(code, scope)
        watch.printed.clear()
        try:
            value = self._traced(self._code, scope)
        except MemoryError:
            raise
        except BaseException as error:
            return {} if watch.has_verdict else self._raised(error, expected)
        self._has_returned = not watch.has_verdict

        def evaluate(tree: ast.Expression) -> Any:
            loader.require(names.read([tree]) - scope.keys())
            return eval(compile_example(tree, "eval"), {**loader.namespace, **scope})

        return self._returned(value, expected, evaluate)

    def _traced(self, code: CodeType, scope: dict[str, Any]) -> Any:
        self._watch.trace(True)
        try:
            value = eval(code, scope)
            if inspect.iscoroutine(value) or inspect.isasyncgen(value):
                from .awaiting import settle  # asyncio is slow to import

                value = settle(value, _MOST_ITEMS)
            if values.is_lazy(value):
                self._yielded = values.Yielded([])
                self._yielded.items.extend(itertools.islice(value, _MOST_ITEMS))
                self._yielded.is_cut = len(self._yielded.items) == _MOST_ITEMS
                return self._yielded
            return value
        finally:
            self._watch.trace(False)

    def _keep(self, label: str, value: Any) -> Any:
        if not isinstance(value, (int, float, str, bytes, type)):
            self._watch.trace(False)
            self._kept.append((label, value, values.canonical(value), values.public(value)))
            self._watch.trace(True)
        return value

    def _returned(self, value: Any, expected: str | None, evaluate: expectation.Evaluate) -> Fields:
        printed = self._watch.printed.decode(errors="replace")
        lines = self._lines()
        is_yielded = isinstance(value, values.Yielded)
        given, verb = (value.items, "yields ") if is_yielded else (value, "")
        key, public = verb + values.canonical(given), verb + values.public(given)
        # A function that gives a value may do as it likes with its arguments, except in a diff.
        has_effects = value is None or self._slicer.is_method
        effects, changed = [], []
        if printed:
            key += f" prints {printed!r}" * has_effects
            public += f" prints {printed!r}"
            effects.append(f"prints {values.show(printed)}")
        for label, kept, before, was_public in self._kept:
            if (after := values.canonical(kept)) != before:
                key += f" {label}={after}" * has_effects
                effects.append(f"{label} becomes {values.show(kept)}")
                changed += [kept] * has_effects
                if (is_public := values.public(kept)) != was_public:
                    public += f" becomes {is_public}"
        meets = None
        if expected is not None:
            stubs_entered = self._watch.stubs_entered
            try:
                meets = expectation.meets_value(expected, value, printed, changed, evaluate)
            except Exception:
                meets = None
            if self._watch.stubs_entered != stubs_entered:
                meets = None
        return {
            **lines,
            "kind": "value",
            "text": ", ".join([values.show(value), *effects * has_effects]),
            "effects": "" if has_effects else ", ".join(effects),
            "key": values.key(key),
            "public": values.key(public),
            "layout": values.layout(key),
            "meets": meets,
        }

    def _raised(self, error: BaseException, expected: str | None) -> Fields:
        watch = self._watch
        trail = list(trail_of(error.__traceback__))
        in_file = [each for each in trail if each.tb_frame.f_code.co_filename == watch.file]
        inside = [each for each in in_file if each.tb_lineno in watch.lines]
        text, name = values.show_error(error), type(error).__name__
        if not inside:
            return _without_result("blocked", f"the example itself raised {text}")
        if self._is_the_sandboxes_doing(error, is_from_helper=inside[-1] is not trail[-1]):
            return _without_result("blocked", f"it needs what the sandbox lacks ({text})")
        if reason := why_not_imported(error):
            return _without_result("blocked", reason)
        if isinstance(error, AttributeError) and watch.has_run_empty_init:
            return _without_result("blocked", unwritten("__init__"))
        return {
            **self._lines(),
            "kind": "raised",
            "text": text,
            "key": f"raises {name}",
            "error": name,
            "line": inside[-1].tb_lineno - 1,
            "meets": None if expected is None else expectation.meets_error(expected, error),
            "is_deliberate": is_deliberate(error, watch.is_own),
        }

    def _is_the_sandboxes_doing(self, error: BaseException, is_from_helper: bool) -> bool:
        if type(error) is NameError and (match := re.search(r"'(\w+)'", str(error))):
            return self._slicer.may_define(match[1])
        return (
            isinstance(error, (ImportError, io.UnsupportedOperation))
            or (isinstance(error, TypeError) and ignored.EVENT in str(error))
            or (isinstance(error, OSError) and error.errno is not None)
            or (isinstance(error, (NotImplementedError, FileNotFoundError)) and is_from_helper)
            or (isinstance(error, RecursionError) and "setrecursionlimit" in self._slicer.source)
            or (isinstance(error, RuntimeError) and "start new thread" in str(error))
        )

    def _interrupted(self) -> Fields:
        kind, text = self._watch.verdict()
        if kind == "stopped" and not self._watch.visited:
            kind, text = "blocked", f"before the function was reached, {text}"
        elif kind == "stopped" and self._has_returned:
            kind, text = "blocked", f"while its result was examined, {text}"
        elif kind == "stopped" and self._yielded and self._yielded.items:
            kind, text = "blocked", f"it may be meant to yield for ever, and {text}"
        return {**_without_result(kind, text), **self._lines()}

    def _lines(self) -> Fields:
        line, visited = self._watch.line, self._watch.visited
        return {"line": line and line - 1, "visited": [each - 1 for each in visited]}


def is_deliberate(error: BaseException, is_own: Callable[[str], bool]) -> bool:
    """Whether it is an exit, or comes from a `raise` or an `assert` in an `is_own` file."""
    *_, last = trail_of(error.__traceback__)
    code = last.tb_frame.f_code
    is_raised = dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    is_exit = isinstance(error, SystemExit) or type(error).__name__ in _EXITS
    return is_exit or (is_raised and is_own(code.co_filename))


def _without_result(kind: str, text: str) -> Fields:
    return {"kind": kind, "text": text, "key": kind}


def compile_example(tree: ast.Module | ast.Expression | ast.Interactive, mode: str) -> CodeType:
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    code: CodeType = compile(tree, _EXAMPLE, mode, flags, dont_inherit=True)
    return code


def _keeping_arguments(tree: ast.Expression) -> ast.Expression:
    """Passes the receiver and the arguments through `_KEEP`, to see later whether they changed."""

    def kept(label: str, node: ast.expr) -> ast.expr:
        if isinstance(node, (ast.Constant, ast.Starred)):
            return node
        place = {"lineno": node.lineno, "col_offset": node.col_offset}
        keep, name = ast.Name(_KEEP, ast.Load()), ast.Constant(label)
        call = ast.Call(keep, [name, node], [])
        for each in (keep, name, call):
            vars(each).update(place)
        return call

    call = tree.body.value if isinstance(tree.body, ast.Await) else tree.body
    if isinstance(call, ast.Call):
        if isinstance(call.func, ast.Attribute):
            call.func.value = kept("self", call.func.value)
        call.args = [kept(f"argument {at}", each) for at, each in enumerate(call.args, 1)]
        for keyword in call.keywords:
            keyword.value = kept(keyword.arg or "**", keyword.value)
    return tree


def trail_of(traceback: TracebackType | None) -> Iterator[TracebackType]:
    while traceback:
        yield traceback
        traceback = traceback.tb_next
