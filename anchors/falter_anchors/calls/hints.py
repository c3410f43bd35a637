"""Shapes from type hints, defaults, and the types that a docstring names."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from falter_anchors.calls import classes
from falter_anchors.calls.callee import Function, Parameter, last_name
from falter_anchors.calls.guesses import guess, suit_name
from falter_anchors.calls.literals import Expression, parse_expression, read, write
from falter_anchors.calls.scopes import ModuleScope
from falter_anchors.calls.shapes import (
    BOOL,
    COLLECTIONS,
    FLOAT,
    INT,
    ITEM,
    NONE,
    TEXT,
    Shape,
    many,
    mapping,
    one_of,
)
from falter_anchors.calls.values import draw

_DEEPEST = 6
_ANY = replace(ITEM, is_guess=True)
_PLAIN = {
    **dict.fromkeys(["int", "integer", "supportsint", "supportsindex", "integral"], INT),
    **dict.fromkeys(["float", "number", "real", "supportsfloat", "double"], FLOAT),
    **dict.fromkeys(["str", "string", "anystr", "literalstring"], TEXT),
    **dict.fromkeys(["bool", "boolean"], BOOL),
    "bytes": Shape("bytes", low=1),
    "complex": Shape("choice", pool=(1 + 2j, 2j, 3 - 1j)),
    "bytearray": one_of("bytearray(b'ab')", "bytearray(b'hello')"),
    "range": one_of("range(3)", "range(1, 6, 2)"),
    "slice": one_of("slice(0, 2)", "slice(1, None)"),
    "exception": one_of("ValueError('a')", "KeyError('b')"),
    "baseexception": one_of("ValueError('a')", "KeyError('b')"),
}
_LISTS = {"list", "sequence", "mutablesequence", "iterable", "collection", "reversible", "array"}
_SETS = {"set", "abstractset", "mutableset"}
_DICTS = {"dict", "mapping", "mutablemapping", "dictionary"}
_WRAPPERS = {"annotated", "final", "required", "notrequired", "initvar", "readonly"}
# The module, the name in it, and the arguments to try.
_LIBRARY = {
    "path": ("pathlib", "Path", ["'a.txt'", "'a/b.py'", "'.'"]),
    "purepath": ("pathlib", "PurePath", ["'a.txt'", "'a/b.py'"]),
    "pathlike": ("pathlib", "Path", ["'a.txt'", "'a/b.py'"]),
    "date": ("datetime", "date", ["2024, 2, 29", "2023, 12, 31", "2024, 1, 1"]),
    "datetime": ("datetime", "datetime", ["2024, 2, 29, 13, 5", "2023, 12, 31", "2024, 1, 1"]),
    "time": ("datetime", "time", ["13, 5", "0, 0", "23, 59, 59"]),
    "timedelta": ("datetime", "timedelta", ["days=1", "seconds=90", "hours=25"]),
    "decimal": ("decimal", "Decimal", ["'1.5'", "'10'", "'0.25'"]),
    "fraction": ("fractions", "Fraction", ["1, 2", "3", "5, 3"]),
    "uuid": ("uuid", "UUID", ["int=1", "int=255"]),
    "pattern": ("re", "compile", ["'a+'", "'[0-9]'"]),
    **dict.fromkeys(["textio", "io", "stringio"], ("io", "StringIO", ["'a b\\nc\\n'", "'1'"])),
    **dict.fromkeys(["binaryio", "bytesio"], ("io", "BytesIO", ["b'a b\\nc\\n'", "b'1'"])),
    "ndarray": ("numpy", "array", ["[1.0, 2.0, 4.0]", "[3, 1, 2]", "[[1, 2], [3, 4]]"]),
}


class Hints:
    """Reads the hints of one file. `owners` is the class that `Self` stands for."""

    def __init__(self, scope: ModuleScope, owners: Sequence[ast.ClassDef] = ()) -> None:
        self._scope, self._owners = scope, owners

    def typings(self, parameter: Parameter, node: Function | None, depth: int = 0) -> list[Shape]:
        """A parameter's shapes, the likeliest first. Only a guess has a rival."""
        docstring = (node and ast.get_docstring(node)) or ""
        stated = self.shape(parameter.hint, depth)
        if stated is None and parameter.hint is None:
            stated = _of_default(parameter) or self.shape(_documented(parameter, docstring), depth)
        if parameter.passing in ("*", "**"):
            item = stated or _ANY
            return [replace(many(item), high=3) if parameter.passing == "*" else Shape("fields")]
        guesses = guess(parameter.name, node, docstring)
        if stated is None:
            return [*self._imported(parameter.hint), *guesses][:2]
        if stated.kind in (*COLLECTIONS, "dict") and stated.parts[-1] is _ANY:
            # A bare `list` or `dict` leaves its items to be guessed.
            alike = (
                g for g in guesses if g.parts and (g.kind == "dict") == (stated.kind == "dict")
            )
            if (better := next(alike, None)) and better.kind in ("list", "dict", "set"):
                keys = (better if stated.parts[0] == TEXT else stated).parts[:-1]
                stated = replace(better, kind=stated.kind, parts=(*keys, better.parts[-1]))
        return [suit_name(stated, parameter.name)]

    def shape(self, hint: ast.expr | None, depth: int = 0) -> Shape | None:
        """The shape that a hint stands for. None where it says nothing that we can use."""
        if hint is None or depth > _DEEPEST:
            return None
        match hint:
            case ast.Constant(None):
                return NONE
            case ast.Constant(str(text)):
                return self.shape(parse_expression(text), depth + 1)
            case ast.BinOp(left, ast.BitOr(), right):
                return self._union([left, right], depth)
            case ast.Call(_, [_, *rest], keywords) if last_name(hint) in ("TypeVar", "NewType"):
                bounds = [each.value for each in keywords if each.arg == "bound"]
                return self._union([*rest, *bounds], depth + 1)
            case ast.Subscript(head, ast.Tuple(arguments)):
                return self._named(head, arguments, depth)
            case ast.Subscript(head, argument):
                return self._named(head, [argument], depth)
            case ast.Name() | ast.Attribute():
                return self._named(hint, [], depth)
        return None

    def _union(self, hints: Sequence[ast.expr], depth: int) -> Shape | None:
        shapes = [self.shape(each, depth) for each in hints]
        known = tuple(each for each in shapes if each)
        if len(known) < len(shapes):
            return Shape("union", known, is_open=True) if known else None
        return Shape("union", known) if len(known) > 1 else next(iter(known), None)

    def _named(self, head: ast.expr, arguments: Sequence[ast.expr], depth: int) -> Shape | None:
        written = last_name(head)
        if written == "Self" and self._owners:
            return self.instance(self._owners, depth + 1)
        if found := self._scope.find(ast.unparse(head)):
            scope, meaning = found
            if isinstance(meaning, ast.ClassDef):
                return Hints(scope, [meaning]).instance([meaning], depth + 1)
            return Hints(scope, self._owners).shape(meaning, depth + 1)
        name = written.lower()
        if name in ("union", "optional"):
            return self._union([*arguments, *[ast.Constant(None)] * (name == "optional")], depth)
        if name == "literal":
            return Shape("choice", pool=tuple(map(read, arguments))) if arguments else None
        if name in _WRAPPERS:
            return self.shape(arguments[0], depth) if arguments else None
        if name in ("callable", "function"):
            return self._callable(arguments, depth)
        if name == "type":
            match self._scope.find(ast.unparse(arguments[0]).strip("'")) if arguments else None:
                case (scope, ast.ClassDef(inner)):
                    return one_of(scope.spell_class(inner))
            inner = last_name(arguments[0]) if arguments else ""
            is_error = inner.endswith(("Exception", "Error"))
            return one_of("ValueError") if is_error else one_of("int", "str", is_guess=True)
        if name in _LIBRARY:
            module, maker, options = _LIBRARY[name]
            return one_of(*(f"{self._scope.spell(module, maker)}({each})" for each in options))
        return _PLAIN.get(name) or self._container(name, arguments, depth)

    def _container(self, name: str, arguments: Sequence[ast.expr], depth: int) -> Shape | None:
        parts = [self.shape(each, depth + 1) or self._stand_in(each) for each in arguments]
        item = parts[0] if parts else _ANY
        if name == "tuple" and parts and ast.unparse(arguments[-1]) != "...":
            return Shape("record", tuple(parts))
        if name in ("tuple", *_LISTS, *_SETS):
            return many(item, "list" if name in _LISTS else "set" if name in _SETS else "tuple")
        table = mapping(*parts) if len(parts) == 2 else mapping(TEXT, _ANY)
        if name in _DICTS:
            return table
        maker, argument = {
            "frozenset": ("frozenset", many(item, "set")),
            "iterator": ("iter", many(item)),
            "generator": ("iter", many(item)),
            "deque": (self._scope.spell("collections", "deque"), many(item)),
            "counter": (self._scope.spell("collections", "Counter"), many(item)),
            "ordereddict": (self._scope.spell("collections", "OrderedDict"), table),
        }.get(name, ("", item))
        parameters = (Parameter("items", "position"),)
        return Shape("object", (argument,), maker=maker, parameters=parameters) if maker else None

    def _stand_in(self, hint: ast.expr) -> Shape:
        return next(iter(self._imported(hint)), _ANY)

    def _imported(self, hint: ast.expr | None) -> list[Shape]:
        """A class whose source we lack, in the hope that it needs no arguments."""
        name = ast.unparse(hint).strip("'") if hint else ""
        is_abstract = self._scope.origin(name).startswith(("typing", "collections", "types."))
        is_class = re.fullmatch(r"[\w.]+", name) and not (is_abstract or self._scope.find(name))
        is_usable = is_class and self._scope.is_visible(name)
        return [one_of(f"{name}()", is_guess=True)] if is_usable else []

    def _callable(self, arguments: Sequence[ast.expr], depth: int) -> Shape:
        match arguments:
            case [ast.List(takes), gives]:
                result = self.shape(gives, depth + 1) or _ANY
                first = (takes and self.shape(takes[0], depth + 1)) or _ANY
                names = ", ".join("xyzuvw"[: len(takes)])
            case _:
                return one_of("lambda *args: args[0] if args else 1", is_guess=True)
        is_numeric = first.kind in ("int", "float")
        if not takes:
            bodies = _some_of(result)
        elif result == BOOL:
            one = ["x > 2", "x % 2 == 0"] if is_numeric else ["len(str(x)) > 2"]
            bodies = [*(one if len(takes) == 1 else ["x == y", "x != y"]), "True"]
        elif result == NONE:
            bodies = ["None"]
        elif result.kind == "str":
            bodies = ["str(x)", "str(x).upper()"]
        elif result.kind not in ("int", "float") and not result.is_guess and result != first:
            bodies = _some_of(result)
        elif is_numeric:
            bodies = ["x + 1", "x * 2", "-x"] if len(takes) == 1 else ["x + y", "x - y", "x * y"]
        else:
            bodies = ["x"] if result.is_guess or result == first else ["len(str(x))"]
        return one_of(*(f"lambda {names}".strip() + f": {body}" for body in bodies))

    def instance(self, path: Sequence[ast.ClassDef], depth: int = 0, rank: int = 0) -> Shape | None:
        """An object of the last class in `path`, with each parameter's guess of that `rank`."""
        if depth > _DEEPEST:
            return None
        node = classes.concrete(path[-1], self._scope.classes)
        name = self._scope.spell_class(".".join(each.name for each in (*path[:-1], node)))
        marks = classes.marks(node, self._scope.classes)
        if any(mark.endswith(("Enum", "Flag")) for mark in marks):
            members = classes.enum_members(node)
            return one_of(*(f"{name}.{each}" for each in members)) if members else None
        if depth and classes.is_abstract(node, self._scope.classes):  # an argument, not a receiver
            return self._stand_in_for(node, depth + 1)
        hints, parameters, method = self._constructor(node)
        # Deep down, leaving out what is optional ends recursion and keeps the call short.
        optional = [each for each in parameters if not each.is_required][: 8 * (depth < 2)]
        parameters = tuple(each for each in parameters if each.is_required or each in optional)
        options = [hints.typings(each, method, depth + 1) for each in parameters]
        parts = tuple(each[min(rank, len(each) - 1)] for each in options)
        if "TypedDict" in marks:
            return Shape("fields", parts, pool=tuple(each.name for each in parameters))
        return Shape("object", parts, maker=name, parameters=parameters)

    def _stand_in_for(self, interface: ast.ClassDef, depth: int) -> Shape:
        """An object with a value for each of an interface's fields, and a lambda per method."""
        parts: dict[str, Shape] = {}
        for each in (e for c in classes.lineage(interface, self._scope.classes) for e in c.body):
            if isinstance(each, ast.AnnAssign) and isinstance(each.target, ast.Name):
                parts.setdefault(each.target.id, self.shape(each.annotation, depth) or _ANY)
            elif isinstance(each, Function):
                parts.setdefault(each.name, self._member(each, depth))
        if "__call__" in parts:
            return parts["__call__"]
        fields = tuple(Parameter(name, "keyword") for name in parts)
        maker = self._scope.spell("types", "SimpleNamespace")
        # Python looks a special method up on the class, so such a stand-in may not do.
        is_guess = any(name.startswith("__") for name in parts)
        return Shape(
            "object", (*parts.values(),), maker=maker, parameters=fields, is_guess=is_guess
        )

    def _member(self, method: Function, depth: int) -> Shape:
        result = self.shape(method.returns, depth) or _ANY
        if "property" in map(last_name, method.decorator_list):
            return result
        bodies = _some_of(result)
        if isinstance(method, ast.AsyncFunctionDef):
            bodies = [f"{self._scope.spell('asyncio', 'sleep')}(0, {each})" for each in bodies]
        lambdas = (f"lambda *args, **kwargs: {each}" for each in bodies)
        return one_of(*lambdas, is_guess=result.has_guess)

    def _constructor(
        self, node: ast.ClassDef, hops: int = 0
    ) -> tuple["Hints", tuple[Parameter, ...], Function | None]:
        """The constructor, with the hints of the file that it is inherited from."""
        parameters, method = classes.constructor(node, self._scope.classes)
        if not parameters and method is None and hops < _DEEPEST:
            for base in (b for c in classes.lineage(node, self._scope.classes) for b in c.bases):
                match self._scope.find(ast.unparse(base).partition("[")[0]):
                    case (scope, ast.ClassDef() as parent) if scope is not self._scope:
                        return Hints(scope, [parent])._constructor(parent, hops + 1)
        return self, parameters, method


def _some_of(shape: Shape) -> list[str]:
    return [*dict.fromkeys(write(draw(shape, Random(seed), 1)) for seed in range(4))]


def _of_default(parameter: Parameter) -> Shape | None:
    value = read(parameter.default) if parameter.default else None
    if value is None or isinstance(value, Expression):
        return None
    plain = _PLAIN.get(type(value).__name__)
    if plain and plain.kind != "choice":
        return replace(plain, pool=(value,))
    if isinstance(value, list | tuple) and value and type(value[0]).__name__ in _PLAIN:
        if isinstance(value, tuple):
            return Shape("record", tuple(_PLAIN.get(type(v).__name__, _ANY) for v in value))
        return many(_PLAIN[type(value[0]).__name__])
    return plain


def _documented(parameter: Parameter, docstring: str) -> ast.expr | None:
    """The type that the docstring gives, in the manner of Google, NumPy or Sphinx."""
    name = re.escape(parameter.name)
    found = re.search(
        rf"^[ \t*-]*{name} ?\(([^)\n]+)\) ?[:-]|^[ \t]*{name} : (.+)|:type {name}: (.+)"
        rf"|:param (.+) {name}:",
        docstring,
        re.MULTILINE,
    )
    if found is None:
        return None
    text = re.sub(r",? *(optional|default.*)$|`", "", found[found.lastindex or 0], flags=re.I)
    text = re.sub(r"\b(int|integer|str|string|float|number|list|tuple|dict)s\b", r"\1", text)
    words = text.replace(" or ", " | ").split(" of ")
    return parse_expression("[".join(words) + "]" * (len(words) - 1))
