"""One version of a function, in its project as that now stands."""

import os
import re
import zlib
from dataclasses import dataclass, field

from falter.sandbox.suite.files import ProjectCopy
from falter.sandbox.suite.functions import Function, Functions, functions_of
from falter.sandbox.suite.layout import Layout

_DECLARED_ENCODING = re.compile(r"\A((?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+")
_MOST_WITHHELD = 5000


@dataclass(frozen=True)
class Version:
    source: bytes  # of the function's file, in UTF-8
    function: Function
    layout: Layout
    copy: ProjectCopy
    _functions: dict[str, Functions] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return key_of(self.layout.file, self.function)

    def read(self, file: str) -> bytes:
        return self.source if file == self.layout.file else self.copy.read(file)

    def functions(self, file: str) -> Functions:
        if file not in self._functions:
            self._functions[file] = functions_of(self.read(file))
        return self._functions[file]

    def request(self) -> dict[str, object]:
        layout, rows = self.layout, self.function.rows
        text = self.source.decode("utf-8-sig")
        return {
            "file": layout.file,
            "module": layout.module,
            "source": _DECLARED_ENCODING.sub(r"\1utf-8", text),
            "rows": (rows.start, rows.stop),
            "paths": layout.paths,
            "test_code": [e for e in (*layout.test_files, *layout.conftests) if e != layout.file],
            "withheld": dict(list(layout.withheld.items())[:_MOST_WITHHELD]),
            # Not their values, and not even their names.
            "variables": [zlib.crc32(os.fsencode(each)) for each in os.environ],
            "options": layout.config.options,
            "scripts": layout.config.scripts,
        }


def key_of(file: str, function: Function) -> str:
    return f"{file}:{function.name}"
