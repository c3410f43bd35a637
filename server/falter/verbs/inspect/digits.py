"""Chooses a digit of a value to ask about, since the method reads only single digits."""

import ast
import re
from itertools import count

from falter.inspection import Digit
from falter.sandbox.guest import names
from falter.verbs.inspect.site import ValueSite
from falter_anchors.calls.callee import last_name

DERIVATIONS: dict[Digit, str] = {
    "value": "{}",
    "length": "len({})",
    "last digit": "abs({}) % 10",
    "last digit of the length": "len({}) % 10",
    "truth value": "int({})",
}
# By the name of a type, or of a function that gives one. None: it has no digit.
_BY_NAME: dict[str, Digit | None] = {
    **dict.fromkeys(("str", "bytes", "list", "tuple", "set", "frozenset", "dict"), "length"),
    **dict.fromkeys(("sequence", "mapping", "counter", "deque", "defaultdict"), "length"),
    **dict.fromkeys(("sorted", "split", "join", "strip", "lower", "upper", "replace"), "length"),
    **dict.fromkeys(("lstrip", "rstrip", "title", "capitalize", "swapcase", "format"), "length"),
    **dict.fromkeys(("rsplit", "splitlines", "findall", "repr", "chr", "bin", "hex"), "length"),
    **dict.fromkeys((name for name in dir(str) if name.startswith("is")), "truth value"),
    **dict.fromkeys(("bool", "any", "all", "isinstance", "startswith", "endswith"), "truth value"),
    **dict.fromkeys(("float", "complex", "nonetype", "open", "sqrt")),
    "int": "value",
}
_SIZED_NODES = (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.ListComp, ast.SetComp, ast.DictComp)
_MOST_HOPS = 6
_OTHER_WORDS = ("assert {} == ", "print({})  # Output: ", "# Now {} = ")
_TRUTH_VALUES = {"False": "0", "True": "1"}


def with_digit(code: str, variable: str, digit: Digit) -> tuple[str, str]:
    """Code that binds that digit of the variable, and the name that it binds."""
    if digit == "value":
        return code, variable
    name = unused_name("n", code)
    return f"{code}\n{name} = {DERIVATIONS[digit].format(variable)}", name


def unused_name(wish: str, code: str) -> str:
    taken = set(re.findall(r"\w+", code))
    return next(name for n in count() if (name := f"{wish}{n or ''}") not in taken)


def question(code: str, variable: str) -> str:
    """The paper's prompt."""
    return f'{code}\n# The value of {variable} is "'


def prompt_text(code: str, variable: str) -> str:
    """The question after a newline, since models lose a name that is their first token."""
    return "\n" + question(code, variable)


BARE_QUESTION = question("", "x").lstrip()


def in_other_words(code: str, variable: str) -> list[str]:
    return [f"\n{code}\n{each.format(variable)}" for each in _OTHER_WORDS]


def as_number(said: str, digit: str) -> str:
    """Asked for a truth value's digit, a model often names the value."""
    return _TRUTH_VALUES.get(said, said) if digit == "truth value" else said


def guess_digit(site: ValueSite) -> Digit | None:
    """Which digit to ask about, by hints and the look of the code. The default is a number."""
    if site.function and site.use == "returned" and site.function.returns:
        return _by_name(last_name(site.function.returns))
    return _guess(site.value, site.function or site.module, site.module, _MOST_HOPS)


def _by_name(name: str) -> Digit | None:
    return _BY_NAME.get(name.lower(), "value")


def _guess(
    value: ast.expr, scope: ast.FunctionDef | ast.Module, module: ast.Module, hops: int
) -> Digit | None:
    match value:
        case ast.Constant(constant):
            return _by_name(type(constant).__name__)
        case _ if isinstance(value, (*_SIZED_NODES, ast.JoinedStr)):
            return "length"
        case ast.Subscript(slice=ast.Slice()):
            return "length"
        case ast.Compare() | ast.UnaryOp(ast.Not()):
            return "truth value"
        case ast.Lambda() | ast.GeneratorExp() | ast.BinOp(op=ast.Div()):
            return None
        case ast.BinOp(part) | ast.IfExp(_, part) | ast.BoolOp(_, [*_, part]) if hops:
            return _guess(part, scope, module, hops - 1)
        case ast.Name(name) if hops:
            return _of_variable(name, scope, module, hops - 1)
        case ast.Call(callee):
            own = (each for each in module.body if isinstance(each, ast.FunctionDef))
            function = next((each for each in own if each.name == last_name(callee)), None)
            if function is None or function.returns:
                return _by_name(last_name(function.returns if function else callee))
            results = (n.value for n in names.in_scope(function.body) if isinstance(n, ast.Return))
            if hops and (result := next(filter(None, results), None)):
                return _guess(result, function, module, hops - 1)
    return "value"


def _of_variable(
    name: str, scope: ast.FunctionDef | ast.Module, module: ast.Module, hops: int
) -> Digit | None:
    """Guesses by a variable's hint, or by the first value other than `None` that it is given."""
    for node in ast.walk(scope):
        match node:
            case ast.arg(own, ast.expr() as hint) | ast.AnnAssign(ast.Name(own), hint) if (
                own == name
            ):
                return _by_name(last_name(hint))
            case ast.Assign([ast.Name(own)], value) if own == name and ast.unparse(value) != "None":
                return _guess(value, scope, module, hops)
    return "value"
