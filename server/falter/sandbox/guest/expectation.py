"""Whether a result is what a docstring promised.

False becomes an error in the user's editor, so whatever is in doubt is None.
"""

from __future__ import annotations

import ast
import doctest
import math
import numbers
import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Any, Callable

from .values import Yielded, canonical, is_numpy

Evaluate = Callable[[ast.Expression], Any]
_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
_SPELLINGS = {
    "true": True,
    "false": False,
    "none": None,
    "null": None,
    "inf": math.inf,
    "nan": math.nan,
}
_FLOAT = re.compile(r"\d*\.\d+(?:e[-+]?\d+)?", re.IGNORECASE)
_NAMED_ERROR = re.compile(
    r"(?:(?:raises?|throws?)\s+(?:an?\s+)?)?(?:\w+\.)*(\w*(?:Error|Exception)|StopIteration)"
    r"(?::\s*(.*)|\(.*\))?",
    re.DOTALL,
)
_TRACEBACK_END = re.compile(r"^(?:\w+\.)*(\w+)(?::\s*(.*)|\s*\Z)", re.DOTALL | re.MULTILINE)
_PLAIN = (type(None), bool, int, float, complex, str, bytes, list, tuple, dict, set, frozenset)
_UNKNOWN: Any = object()


def meets_error(expected: str, error: BaseException) -> bool | None:
    text = expected.strip()
    if promised := _promised_error(text):
        name, message = promised
        if name not in (each.__name__ for each in type(error).__mro__):
            return None if name == "Error" else False
        return True if not message or _doctest_accepts(message, str(error)) else None
    return None if _literal(text) is _UNKNOWN else False


def meets_value(
    expected: str, value: Any, printed: str, changed: list[Any], evaluate: Evaluate
) -> bool | None:
    """Whether `value` is the expected one. `changed` holds the arguments that the call mutated."""
    text = expected.strip()
    shown = "" if value is None else repr(value)
    if _doctest_accepts(text, printed + shown) or (shown and text in (shown, str(value))):
        return True
    if _promised_error(text):
        return False if text.startswith(("Traceback", "raise", "throw")) else None
    if not text or "..." in text or " at 0x" in text:
        return None
    if printed and value is None:
        return _meets_print(text, printed.strip())
    wanted = _literal(text)
    if isinstance(value, str) and text.isidentifier():
        if wanted is _UNKNOWN:
            is_other_word = value.isidentifier() and _evaluated(text, evaluate) is _UNKNOWN
            return False if is_other_word and value.lower() != text.lower() else None
        if value.lower() == text.lower():
            return None
    is_literal = wanted is not _UNKNOWN
    if not is_literal and (wanted := _evaluated(text, evaluate)) is _UNKNOWN:
        return None
    units = {float(each): last_place(each) for each in _FLOAT.findall(text)}
    verdict = _compare(wanted, value, units)
    if verdict is not False:
        return verdict
    if printed and _meets_print(text, printed.strip()) is not False:
        return None
    if any(_compare(wanted, each, units) is not False for each in changed):
        return None  # the example may show the argument afterwards
    if not is_literal or (isinstance(wanted, tuple) and not text.startswith("(")):
        # `10-12` and `1,000` parse, but hardly as their writer meant them.
        return False if type(wanted) is type(value) else None
    return False


def _doctest_accepts(want: str, got: str) -> bool:
    return doctest.OutputChecker().check_output(want + "\n", got + "\n", _FLAGS)


def _promised_error(text: str) -> tuple[str, str | None] | None:
    if text.startswith("Traceback ("):
        match = _TRACEBACK_END.search(text.partition("\n")[2])
    else:
        match = _NAMED_ERROR.fullmatch(text)
    return (match[1], match[2]) if match else None


def _meets_print(text: str, printed: str) -> bool | None:
    wanted = _literal(text)
    if wanted is None or (wanted is not _UNKNOWN and str(wanted).strip() == printed):
        return True
    if printed in text or text.lower() == printed.lower():
        return None
    # Prose that describes the output seldom has the output's shape.
    is_alike = len(text.split()) == len(printed.split()) or "\n" in text
    return False if is_alike or wanted is not _UNKNOWN else None


class _Respell(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        value = _SPELLINGS.get(node.id.lower(), _UNKNOWN)
        return node if value is _UNKNOWN else ast.copy_location(ast.Constant(value), node)


def _tree(text: str) -> ast.Expression:
    tree: ast.Expression = _Respell().visit(ast.parse(text, mode="eval"))
    return tree


def _literal(text: str) -> Any:
    with suppress(Exception):
        return ast.literal_eval(_tree(text))
    return _UNKNOWN


def _evaluated(text: str, evaluate: Evaluate) -> Any:
    with suppress(Exception):
        return evaluate(_tree(text))
    return _UNKNOWN


def last_place(number: str) -> float:
    return float(Decimal(1).scaleb(int(Decimal(number).as_tuple().exponent)))


def _compare(wanted: Any, got: Any, units: dict[float, float]) -> bool | None:
    wanted, got = (each.tolist() if is_numpy(each) else each for each in (wanted, got))
    if isinstance(got, Yielded):
        return None if got.is_cut else _compare(wanted, got.items, units) or None
    with suppress(Exception):
        if wanted == got:
            return True
    if canonical(wanted) == canonical(got):
        return True
    if isinstance(wanted, float) and isinstance(got, (numbers.Real, Decimal)):
        unit, gap = units.get(abs(wanted), 0), abs(wanted - float(got))
        if gap <= unit * 0.500001:
            return True
        is_truncated = gap < unit * 0.999999 and abs(float(got)) > abs(wanted)
        return None if is_truncated else False
    if isinstance(wanted, (list, tuple)) and isinstance(got, (list, tuple)):
        if len(wanted) != len(got):
            return False
        verdict = _all(_compare(a, b, units) for a, b in zip(wanted, got))
        return None if verdict and isinstance(wanted, list) != isinstance(got, list) else verdict
    if isinstance(wanted, dict) and isinstance(got, dict):
        if wanted.keys() != got.keys():
            return False
        return _all(_compare(wanted[name], got[name], units) for name in wanted)
    if isinstance(wanted, _PLAIN) and isinstance(got, _PLAIN):
        return False
    has_equality = vars(type(got)).get("__eq__") is not None
    return False if type(wanted) is type(got) and has_equality else None


def _all(verdicts: Iterable[bool | None]) -> bool | None:
    seen = set(verdicts)
    return False if False in seen else None if None in seen else True
