"""Whether code that a slice leaves out might have changed what the slice computes."""

from __future__ import annotations

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from . import names

_REPORTING = re.compile(
    r"p?print|pp|assert\w*|_?exit|write(lines)?|flush|sleep|main|testmod|show"
    r"|debug|info|warn(ing)?|error|exception|critical|log"
)


class Omissions:
    """What a slice for `function` drops. A call of that function is a test, and no set-up."""

    def __init__(self, kept: list[ast.stmt], dropped: list[ast.stmt], function: ast.AST) -> None:
        self._kept, self._dropped, self._function = kept, dropped, function
        self._nodes = list(_walk([*kept, *dropped]))
        self._modules: dict[str, set[str]] = defaultdict(set)
        for name, module in _imports(self._nodes):
            self._modules[name].add(module)

    def may_matter(self) -> bool:
        scopes = (*names.DEFINITIONS, ast.Lambda)
        read = names.read(each for each in names.in_scope(self._kept) if isinstance(each, scopes))
        used = {module for _, module in _imports(_walk(self._kept))}
        called = self._called()
        outside = [each for each in _walk(self._dropped) if isinstance(each, names.FUNCTIONS)]
        if any(read & _assigned_globally(each) for each in (*outside, *called)):
            return True
        rebound = names.bound(self._dropped) - self._modules.keys()
        if read & (rebound | self._changed_values(self._dropped)):
            return True
        if any(read & (self._changed_values(each.body) - names.local(each)) for each in called):
            return True
        running = [*self._dropped, *(statement for each in called for statement in each.body)]
        return any(used & self._origins(name, set()) for name in self._touched(running))

    def _called(self) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
        """The file's functions and methods that the dropped statements may reach, by name."""
        functions = defaultdict(list)
        for node in self._nodes:
            if isinstance(node, names.FUNCTIONS) and node is not self._function:
                functions[node.name].append(node)
        called = []
        pending = list(self._dropped)
        while pending:
            for node in names.in_scope([pending.pop()]):
                for function in functions.pop(_last_name(node), []):
                    called.append(function)
                    pending += function.body
        return called

    def _effects(self, statements: list[ast.stmt]) -> Iterator[ast.expr]:
        """What is assigned into, and the calls that are made for the sake of their effect."""
        for node in names.in_scope(statements):
            if isinstance(node, (ast.Attribute, ast.Subscript)):
                if not isinstance(node.ctx, ast.Load):
                    yield node
            elif isinstance(node, (ast.Expr, ast.Assign)) and isinstance(node.value, ast.Call):
                verb = _last_name(node.value.func)
                is_setter = verb.startswith("set") and verb != "set"
                is_bare = isinstance(node, ast.Expr) and not _REPORTING.fullmatch(verb)
                if (is_setter or is_bare) and not self._is_test(node.value):
                    yield node.value

    def _is_test(self, call: ast.Call) -> bool:
        return any(
            _last_name(node) == getattr(self._function, "name", None) for node in ast.walk(call)
        )

    def _changed_values(self, statements: list[ast.stmt]) -> set[str]:
        return names.changed(self._effects(statements)) - self._modules.keys()

    def _touched(self, statements: list[ast.stmt]) -> set[str]:
        effects = list(self._effects(statements))
        return {names.root(each) for each in effects} | names.changed(effects)

    def _origins(self, name: str, seen: set[str]) -> set[str]:
        """The modules whose state `name` may stand for, as after `context = getcontext()`."""
        if name in self._modules:
            return self._modules[name]
        if not name or name in seen:
            return set()
        seen.add(name)
        origins: set[str] = set()
        is_bound = hasattr(builtins, name)
        for node in self._nodes:
            if isinstance(node, (ast.Assign, ast.AnnAssign)) and name in names.bound([node]):
                if node.value and _may_be_shared(node.value):
                    origins |= self._origins(names.root(node.value), seen)
                is_bound = True
            elif isinstance(node, names.DEFINITIONS) and node.name == name:
                is_bound = True
        return origins if is_bound else self._modules.get("*", set())


def _walk(statements: Iterable[ast.stmt]) -> Iterator[ast.AST]:
    return (node for statement in statements for node in ast.walk(statement))


def _imports(nodes: Iterable[ast.AST]) -> Iterator[tuple[str, str]]:
    """Each imported name, with the top-level package that it comes from."""
    for node in nodes:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            for alias in node.names:
                module = getattr(node, "module", None) or alias.name
                yield alias.asname or alias.name.partition(".")[0], module.partition(".")[0]


def _assigned_globally(function: ast.FunctionDef | ast.AsyncFunctionDef) -> set[str]:
    return names.bound(function.body) - names.local(function)


def _last_name(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def _may_be_shared(value: ast.expr) -> bool:
    """Whether it may be an existing object: `getLogger("a")` or `current()`, not `zeros(3)`."""
    if not isinstance(value, ast.Call):
        return True
    name = _last_name(value.func)
    return name.startswith("get") or not (value.args or value.keywords or name[:1].isupper())
