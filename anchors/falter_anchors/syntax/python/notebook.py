"""Python as a Jupyter notebook holds it, once IPython's own lines are taken out."""

import ast
import re
from dataclasses import replace

from falter_anchors.syntax.errors import ParseError
from falter_anchors.syntax.python import PYTHON
from falter_anchors.syntax.python.compiler import first_error

_NAMES = b"display get_ipython In Out _ __ ___ _i _ii _iii _ih _oh _dh _exit_code __IPYTHON__"
_FUTURE = re.compile(rb"(?m)^(from +)__future__\b")


def _first_error(code: bytes, is_file: bool) -> ParseError | None:
    # Each cell may start with an import from `__future__`, and may await.
    return first_error(_FUTURE.sub(rb"\1__FUTURE__", code), is_file, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)


NOTEBOOK = replace(PYTHON, builtins=PYTHON.builtins | set(_NAMES.split()), compiler=_first_error)
