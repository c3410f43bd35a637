"""Chooses the top-level statements that a function depends on."""

from __future__ import annotations
import __future__

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from . import names
from .omissions import Omissions
from .parsing import Unrunnable, parse

_IMPORTS = (ast.Import, ast.ImportFrom)


class Slicer:
    def __init__(self, source: str, line: int, is_valid: bool, is_whole: bool) -> None:
        """With `is_whole`, every statement is kept as it stands, as an import would run it."""
        tree, self._lost = parse(source, line, is_valid)
        self.is_whole = is_whole
        self.source = source
        *classes, function = _path_to(tree, line)
        self.is_method = bool(classes)
        self.name = (classes or [function])[0].name
        self.lines = range(function.lineno, (function.end_lineno or line) + 1)
        self.flags = 0
        self.statements: list[ast.stmt] = []
        self._binders: dict[str, list[int]] = defaultdict(list)
        self._changers: dict[str, list[int]] = defaultdict(list)
        self._reads: dict[int, set[str]] = {}
        self._function = function
        self._never_run: list[ast.stmt] = []
        self._doubts: dict[frozenset[int], bool] = {}
        for statement in tree.body:
            self._add(statement)
        self._definitions = {
            each.name: each for each in self.statements if isinstance(each, names.DEFINITIONS)
        }
        self._effects: dict[str, set[str]] = {}
        for index, statement in enumerate(self.statements):
            for name in self._changed_by(statement):
                self._changers[name].append(index)

    def needed_for(self, wanted: Iterable[str]) -> list[int]:
        """The statements that these names need, as indices in the file's order."""
        if self.is_whole:
            return list(range(len(self.statements)))
        chosen: set[int] = set()
        seen: set[str] = set()
        pending = list(wanted)
        while pending:
            name = pending.pop()
            if name in seen:
                continue
            seen.add(name)
            binders = self._binders.get(name, [])
            if not binders and not hasattr(builtins, name):
                pending.append("*")
            for index in (*binders, *self._builders(name), *self._overriders(binders)):
                chosen.add(index)
                pending.extend(self._read_by(index))
        return sorted(chosen)

    def may_lack_setup(self, chosen: frozenset[int]) -> bool:
        """Whether the function might behave otherwise after the rest of its file had run."""
        if self.is_whole:
            return False
        if chosen not in self._doubts:
            kept = [self.statements[index] for index in chosen]
            rest = [each for index, each in enumerate(self.statements) if index not in chosen]
            omissions = Omissions(kept, [*rest, *self._never_run], self._function)
            self._doubts[chosen] = omissions.may_matter()
        return self._doubts[chosen]

    def bound_names(self) -> set[str]:
        return set(self._binders)

    def may_define(self, name: str) -> bool:
        """Whether the whole file, run as a script, might have given `name` a value."""
        return (
            name in self._lost
            or name in self._binders
            or "globals()" in self.source
            or name in self._set_by_globalisers
        )

    @cached_property
    def _set_by_globalisers(self) -> set[str]:
        """What is changed by the other functions that have a `global` statement."""
        return {
            name
            for each in self._definitions.values()
            if each.name != self.name
            if any(isinstance(node, ast.Global) for node in ast.walk(each))
            for name in names.changed_by_calling(each)
        }

    def _add(self, statement: ast.stmt) -> None:
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            for alias in statement.names:
                self.flags |= getattr(getattr(__future__, alias.name, None), "compiler_flag", 0)
        elif isinstance(statement, _IMPORTS) and len(statement.names) > 1:
            for alias in statement.names:  # so that `import os, missing` still gives `os`
                self._add(type(statement)(**{**vars(statement), "names": [alias]}))
        elif _is_main_guard(statement) and statement.lineno < self.lines.start <= _end(statement):
            raise Unrunnable("it is defined only when its file runs as a script")
        elif _is_main_guard(statement):
            assert isinstance(statement, ast.If)
            self._lost |= names.bound(statement.body)
            self._never_run += statement.body
            for each in statement.orelse:
                self._add(each)
        elif not self._shadows_the_function(statement):
            if isinstance(statement, ast.If) and not self.is_whole:
                self._never_run += _drop_bare_calls(statement)
            for name in names.bound([statement]):
                self._binders[name].append(len(self.statements))
            self.statements.append(statement)

    def _shadows_the_function(self, statement: ast.stmt) -> bool:
        return (
            isinstance(statement, names.DEFINITIONS)
            and statement.name == self.name
            and statement.lineno >= self.lines.stop
        )

    def _changed_by(self, statement: ast.stmt) -> set[str]:
        """The names that it changes, directly or through a function or decorator of the file."""
        changed = names.changed([statement])
        callees: list[ast.expr] = []
        for node in names.in_scope([statement]):
            if isinstance(node, names.DEFINITIONS):
                callees += node.decorator_list
                changed |= {names.root(each) for each in node.decorator_list if _is_member(each)}
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                callees.append(node.value)
        for name in {names.root(each) for each in callees} & self._definitions.keys():
            if name not in self._effects:
                self._effects[name] = names.changed_by_calling(self._definitions[name])
            changed |= self._effects[name]
        return changed

    def _builders(self, name: str) -> list[int]:
        """The statements that fill in a value of this file, except uses of the function."""
        binders = [self.statements[index] for index in self._binders.get(name, ())]
        if binders and all(isinstance(each, _IMPORTS) for each in binders):
            return []
        if not binders and not self.may_define(name):
            return []
        return [
            index
            for index in self._changers.get(name, ())
            if isinstance(self.statements[index], (ast.Assign, *names.DEFINITIONS))
            or not self._calls_the_function(index)
        ]

    def _overriders(self, binders: list[int]) -> list[int]:
        """The star imports that follow a setting, as `from local_settings import *` does."""
        if not binders or not isinstance(self.statements[binders[-1]], (ast.Assign, ast.AnnAssign)):
            return []
        return [index for index in self._binders.get("*", ()) if index > binders[-1]]

    def _calls_the_function(self, index: int) -> bool:
        seen: set[str] = set()
        pending: list[ast.AST] = [self.statements[index]]
        while pending:
            calls = (each for each in ast.walk(pending.pop()) if isinstance(each, ast.Call))
            called = {names.root(each) for each in calls} - seen
            seen |= called
            pending += [self._definitions[name] for name in called & self._definitions.keys()]
        return self.name in seen and not self.is_method

    def _read_by(self, index: int) -> set[str]:
        if index not in self._reads:
            _drop_annotations(self.statements[index])
            self._reads[index] = names.read([self.statements[index]])
        return self._reads[index]


def _path_to(
    tree: ast.Module, line: int
) -> list[ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef]:
    """The classes around the function whose head is on `line`, and then that function."""
    path: list[ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef] = []
    body = tree.body
    while True:
        here = names.in_scope(each for each in body if each.lineno <= line <= _end(each))
        definitions = [each for each in here if isinstance(each, names.DEFINITIONS)]
        inner = [each for each in definitions if each.lineno <= line <= _end(each)]
        if not inner:
            break
        path.append(inner[0])
        body = inner[0].body
    if not path or isinstance(path[-1], ast.ClassDef):
        raise Unrunnable("no function is defined there")
    if any(isinstance(each, names.FUNCTIONS) for each in path[:-1]):
        raise Unrunnable("it is nested in another function")
    return path


def _end(statement: ast.stmt) -> int:
    return statement.end_lineno or statement.lineno


def _is_main_guard(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and any(
        isinstance(node, ast.Compare)
        and isinstance(node.ops[0], (ast.Eq, ast.In))
        and "'__main__'" in ast.dump(node)
        for node in ast.walk(statement.test)
    )


def _is_member(decorator: ast.expr) -> bool:
    """Whether it is an attribute, as in `@area.register(Circle)`, which changes `area`."""
    called = decorator.func if isinstance(decorator, ast.Call) else decorator
    return isinstance(called, ast.Attribute)


def _drop_bare_calls(branch: ast.If) -> list[ast.stmt]:
    dropped: list[ast.stmt] = []
    for block in (branch.body, branch.orelse):
        for index, statement in enumerate(block):
            if isinstance(statement, ast.If):
                dropped += _drop_bare_calls(statement)
            elif isinstance(statement, ast.Expr) and not names.changed([statement]):
                block[index] = ast.copy_location(ast.Pass(), statement)
                dropped.append(statement)
    return dropped


def _drop_annotations(statement: ast.AST) -> None:
    """Removes hints, which need not be imported, except those that a decorator may read."""
    for node in names.in_scope([statement]):
        if isinstance(node, ast.ClassDef):
            for member in node.body:
                _drop_annotations(member)
        elif isinstance(node, names.FUNCTIONS):
            decorators = {names.root(each) for each in node.decorator_list}
            if decorators <= {"property", "staticmethod", "classmethod"}:
                node.returns = None
                for argument in ast.walk(node.args):
                    if isinstance(argument, ast.arg):
                        argument.annotation = None
