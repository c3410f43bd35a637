"""Imports the slice under the module's own name, in place of the file on disk."""

from __future__ import annotations

import ast
import importlib
import importlib.util
import linecache
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

from . import names, stubs, values
from .parsing import Unrunnable, why_not_imported
from .slicing import Slicer
from .watch import Watch

_RENEWING_SECONDS = 0.25  # of CPU time, over all the calls


class Loader:
    """Loads one module's slice, as the import system's finder and loader for it."""

    def __init__(self, name: str, slicer: Slicer, watch: Watch) -> None:
        self._name, self._slicer, self._watch = name, slicer, watch
        self._compiled: dict[int, tuple[CodeType, bool]] = {}
        self._started: set[int] = set()
        self._needed: list[int] = []
        self._blank: dict[str, Any] = {}
        self._is_used = False
        self._spent = 0.0
        self.is_renewable = False
        self.namespace: dict[str, Any] = {}

    def load(self, wanted: set[str]) -> None:
        self._needed = self._slicer.needed_for({self._slicer.name, *wanted})
        file, source = self._watch.file, self._slicer.source
        linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
        package = self._name.partition(".")[0]
        if package in sys.modules:
            for name in [each for each in sys.modules if each.partition(".")[0] == package]:
                del sys.modules[name]
        before = set(sys.modules)
        sys.meta_path.insert(0, self)
        self._watch.reset()
        try:
            with self._watch.guard(is_loading=True):
                importlib.import_module(self._name)
        except BaseException as error:
            if not self._watch.has_verdict:
                raise Unrunnable(_why(error)) from None
        if self._watch.has_verdict:
            raise Unrunnable(self._watch.verdict()[1])
        if self._slicer.name not in self.namespace:
            raise Unrunnable("it is defined only under a condition that does not hold")
        # A sibling may hold this module's classes, which must then keep their identity.
        self.is_renewable = not self._slicer.is_whole and not any(
            self._watch.is_own(str(getattr(sys.modules[name], "__file__", "")))
            for name in set(sys.modules) - before
            if not f"{self._name}.".startswith(f"{name}.")
        )

    def renew(self) -> None:
        """Gives the next call globals that no earlier call has changed, where that is cheap."""
        if self._is_used and self.is_renewable:
            start = time.process_time()
            self.namespace.clear()
            self.namespace.update(self._blank)
            self._started.clear()
            self._run(self._needed)
            self._spent += time.process_time() - start
            self.is_renewable = self._spent < _RENEWING_SECONDS
        self._is_used = True

    def require(self, wanted: Iterable[str]) -> None:
        self._run(self._slicer.needed_for(wanted))

    def may_lack_setup(self) -> bool:
        return self._slicer.may_lack_setup(frozenset({*self._needed, *self._started}))

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != self._name:
            return None
        file = self._watch.file
        loader: Any = self
        folders = [file.rpartition("/")[0]] if file.endswith("/__init__.py") else None
        return importlib.util.spec_from_file_location(
            name, file, loader=loader, submodule_search_locations=folders
        )

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        self.namespace = vars(module)
        if self._slicer.is_whole:
            self._run_what_can_be()
            return
        self.namespace["__getattr__"] = self._on_demand
        self.namespace[stubs.HOOK] = self._watch.on_stub
        self._blank = dict(self.namespace)
        self._run(self._needed)

    def _run_what_can_be(self) -> None:
        """Runs every statement, and passes over those that need what the sandbox lacks."""
        self._started.update(self._needed)
        for statement in self._slicer.statements:
            with suppress(BaseException):
                exec(self._compiled_alone(statement), self.namespace)
            self._watch.reset()

    def _on_demand(self, name: str) -> Any:
        """Extends the slice by what a sibling asks of this module."""
        known = self._slicer.bound_names()
        if name == "__all__" and name not in known:  # a star import
            self.require(each for each in known if not each.startswith("_"))
        elif name in known or not name.startswith("__"):
            self.require([name])
        if name not in self.namespace:
            raise AttributeError(f"module {self._name!r} has no attribute {name!r}")
        return self.namespace[name]

    def _run(self, indices: list[int]) -> None:
        for index in indices:
            if index not in self._started:
                self._started.add(index)
                code, is_import = self._compile(index)
                with self._watch.top_level(is_import):
                    exec(code, self.namespace)

    def _compile(self, index: int) -> tuple[CodeType, bool]:
        if index not in self._compiled:
            statement = self._slicer.statements[index]
            stubs.mark(statement, self._slicer.lines)
            code = self._compiled_alone(statement)
            is_import = any(isinstance(each, ast.alias) for each in names.in_scope([statement]))
            self._compiled[index] = code, is_import
        return self._compiled[index]

    def _compiled_alone(self, statement: ast.stmt) -> CodeType:
        if "while" in self._slicer.source:
            _give_loops_a_step(statement)
        tree = ast.Module([statement], [])
        flags = self._slicer.flags
        code: CodeType = compile(tree, self._watch.file, "exec", flags, dont_inherit=True)
        return code


def _give_loops_a_step(statement: ast.stmt) -> None:
    """Adds a step to `while True:`. From Python 3.11, no tracer hears of an empty one."""
    for node in ast.walk(statement):
        if isinstance(node, ast.While) and isinstance(node.test, ast.Constant):
            node.body.insert(0, ast.copy_location(ast.Expr(ast.List([], ast.Load())), node.body[0]))
            ast.fix_missing_locations(node.body[0])


def _why(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name:
        return f"it needs `{error.name}`, which is not installed"
    return (
        why_not_imported(error) or f"loading what it depends on raised {values.show_error(error)}"
    )
