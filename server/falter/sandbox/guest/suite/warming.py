"""Does once, in the server, what each worker would do again: imports packages, and compiles the
project's files. None of the project's code runs here, and no worker can change what is kept."""

from __future__ import annotations

import ast
import sys
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from ..server import preload
from .mirror import Mirror

_Compiled = dict[str, tuple[bytes, CodeType]]  # by path, with the source that it came from


class Warmth:
    def __init__(self) -> None:
        self._modules: _Compiled = {}
        self._tests: _Compiled = {}
        self._own: set[str] = set()
        self._rewriter: Any = None
        usual = SourceFileLoader.source_to_code

        def source_to_code(loader: Any, data: Any, path: Any, *more: Any, **named: Any) -> Any:
            source, code = self._modules.get(path, (None, None))
            return code if source == data else usual(loader, data, path, *more, **named)

        SourceFileLoader.source_to_code = source_to_code  # type: ignore[method-assign, assignment]

    def add(self, hints: dict[str, list[str]], mirror: Mirror) -> None:
        self._own.update(hints.get("own", ()))
        sys.meta_path.insert(0, self)
        preload(tuple(hints.get("packages", ())))
        sys.meta_path.remove(self)
        self._reuse_rewritten()
        for kind, compiled in (("modules", self._modules), ("tests", self._tests)):
            for name in hints.get(kind, ()):
                with suppress(Exception):
                    source, path = (mirror.original / name).read_bytes(), str(mirror.root / name)
                    tree = ast.parse(source, path)
                    if kind == "tests":
                        self._rewriter.rewrite_asserts(tree, source, path)
                    compiled[path] = source, compile(tree, path, "exec", dont_inherit=True)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """Keeps a package from bringing in an installed copy of the project."""
        if name in self._own:
            raise _ImportsProject

    def _reuse_rewritten(self) -> None:
        """pytest keeps its rewritten tests only in files, which one version could spoil."""
        rewriter: Any = sys.modules.get("_pytest.assertion.rewrite")
        if self._rewriter or not hasattr(rewriter, "_rewrite_test"):
            return
        self._rewriter, usual = rewriter, rewriter._rewrite_test

        def rewrite(path: Path, config: object) -> Any:
            source, code = self._tests.get(str(path), (None, None))
            return (path.stat(), code) if source == path.read_bytes() else usual(path, config)

        rewriter._rewrite_test = rewrite


class _ImportsProject(BaseException):
    """Not an `ImportError`, which the package might catch and remember."""
