"""Python, in a file and in a notebook."""

import ast
import keyword
import re
from dataclasses import replace
from pathlib import Path

from falter_anchors.syntax.errors import ParseError
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.python.builtin_names import BUILTINS
from falter_anchors.syntax.python.compiler import compile_error
from falter_anchors.syntax.python.spelling import for_grammar

# Shebangs, coding lines and notes to other tools ask for no code.
_DIRECTIVE = re.compile(
    rb"#\s*(!|$|noqa\b|(-\*- *)?(en)?coding[:=]|(type|falter|fmt|pragma|pylint|ruff|mypy|vim):)"
)


PYTHON = Language(
    name="python",
    title="Python",
    suffixes=(".py", ".pyw", ".pyi"),
    editor_ids=("python",),
    grammar_function="tree_sitter_python:language",
    queries=(Path(__file__).parent,),
    stub_bodies="missing, or only a docstring, `pass`, `...` or `raise NotImplementedError`; "
    "abstract methods, overloads and Protocol members are not",
    code_openers=rb"def|import|from|class",
    file_types=("python", "jupyter"),
    has_braces=False,
    comment=b"#",
    block_comment=None,
    directive=_DIRECTIVE,
    doc_word="docstring",
    placeholder=b"pass",
    reserved=frozenset(word.encode() for word in keyword.kwlist),
    builtins=BUILTINS,
    declaration_suffixes=(".pyi",),
    index_stems=("__init__",),
    definition_line=re.compile(rb"^[ \t\f]*(?:@\w|(?:async[ \t]+)?def\b|class\b)", re.MULTILINE),
    endings=tuple(
        (inside, after)
        for inside in (b"", b" _", b" in _", b" _ in _", b" else _", b": _")
        for after in (b"", b":")
    ),
    shows_all_names=True,
    respell=for_grammar,
    compiler=compile_error,
    compiler_package="ast-serialize",
    has_coding_line=True,
    can_run=True,
    is_fitted=True,
)


_IPYTHON_NAMES = (
    b"display get_ipython In Out _ __ ___ _i _ii _iii _ih _oh _dh _exit_code __IPYTHON__"
)
_FUTURE = re.compile(rb"(?m)^(from +)__future__\b")


def _cell_error(code: bytes, is_file: bool) -> ParseError | None:
    # Each cell may start with an import from `__future__`, and may await.
    return compile_error(
        _FUTURE.sub(rb"\1__FUTURE__", code), is_file, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    )


# As a Jupyter notebook holds it, once IPython's own lines are taken out.
NOTEBOOK = replace(
    PYTHON, builtins=PYTHON.builtins | set(_IPYTHON_NAMES.split()), compiler=_cell_error
)
