"""Types for a parameter without a hint, from its name and from what the body does with it."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache

from falter_anchors.calls.callee import Function, last_name
from falter_anchors.calls.shapes import BOOL, FLOAT, INT, TEXT, Shape, many, mapping, one_of

Test = Callable[[ast.AST], bool]
Parents = dict[ast.AST, ast.AST]

_NAMES = {
    "table": r"matrix|mat|grid|board|rows|table|nested\w*|lists",
    "pairs": r"pairs|points|edges|intervals|tuples|coords|ranges",
    "texts": r"words|strings|strs|names|lines|texts|keys|tokens|sentences|paths|labels|tags|parts",
    "list": r"list|lst|li|arr|array|nums|numbers|items|values|elements|seq|sequence|xs|ys|iterable"
    r"|data|vector|scores|prices|stack|queue",
    "tuple": r"tup|tuple|tuplex",
    "dict": r"dict|dic|dictionary|d|mapping|map|config|options|counts|graph|headers|params|attrs",
    "set": r"set",
    "str": r"s|str|string|text|txt|word|sentence|name|line|char|ch|pattern|prefix|suffix|sep|msg"
    r"|message|path|filename|url|email|key|label|title|substring|letter|delimiter|version|encoding",
    "int": r"n|m|k|i|j|num|number|count|size|length|index|idx|limit|width|height|year|month|day"
    r"|start|end|low|high|lo|hi|target|depth|base|age|pos|offset|step",
    "float": r"rate|ratio|price|radius|weight|threshold|tolerance|angle|amount|probability",
    "callable": r"f|fn|func|function|callback|predicate",
    "bool": r"flag|reverse|strict|verbose|enabled|debug",
}
_METHODS = {
    "str": set(dir(str)) - set(dir(list)),
    "list": set(dir(list)) - set(dir(str)) - set(dir(dict)) - set(dir(set)),
    "dict": set(dir(dict)) - set(dir(list)) - set(dir(set)),
    "set": set(dir(set)) - set(dir(list)) - set(dir(dict)),
    "sequence": {"count", "index"},
    "bytes": {"decode"},
    "int": {"bit_length", "to_bytes"},
}
_CALLS = {
    "int": {"range", "chr", "bin", "hex", "oct", "divmod", "factorial", "gcd", "isqrt", "comb"},
    "number": {"abs", "round", "sqrt", "pow", "floor", "ceil", "log", "log2", "log10", "sin"},
    "list": {"sum", "heapify", "heappush", "heappop", "nlargest", "nsmallest", "mean", "shuffle"},
    "sequence": {"len", "sorted", "reversed", "enumerate", "zip", "set", "list", "tuple", "map"}
    | {"filter", "Counter", "groupby", "combinations", "permutations", "join", "any", "all"},
    "str": {"ord", "open", "startswith", "endswith", "split", "strip", "find", "replace"},
}
_PROSE = {
    "list": r"\b(lists?|arrays?)\b",
    "str": r"\b(strings?|words?|sentences?|text|characters?)\b",
    "tuple": r"\btuples?\b",
    "dict": r"\bdictionar",
}
_SAMPLES = {
    r"url|uri|link": ("https://example.com/a?b=1", "http://example.org", "https://example.com/a/"),
    r"e?mail": ("ann@example.com", "b.c@example.org"),
    r"path|file|filename|fname": ("a.txt", "a/b.py", "a/b.tar.gz"),
    r"version": ("1.0", "2.1.3", "0.10"),
    r"date": ("2024-02-29", "2023-12-31", "2024-01-01"),
    r"encoding|charset": ("utf-8", "ascii", "latin-1"),
    r"char|ch|character|letter": ("a", "b", "l", "A"),
    r"sep|separator|delimiter|delim": (",", " ", "-"),
    r"ip": ("192.0.2.1", "192.0.2.255"),
    r"json": ('{"a": 1}', "[1, 2]"),
}
_RANGES = {"year": (1896, 2104), "month": (1, 12), "day": (1, 28), "hour": (0, 23), "base": (2, 9)}


def words_of(name: str) -> list[str]:
    return [each.lower() for each in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)] or [name]


def suit_name(shape: Shape, name: str) -> Shape:
    """A `url` is not just any string, nor a `month` any number."""
    word = words_of(re.sub(r"_(str|string)$", "", name))[-1]
    if shape.kind == "union":
        return replace(shape, parts=tuple(suit_name(each, name) for each in shape.parts))
    if shape.kind == "int" and word in _RANGES:
        return replace(shape, low=_RANGES[word][0], high=_RANGES[word][1])
    for pattern, samples in _SAMPLES.items() if shape.kind == "str" else ():
        if re.fullmatch(pattern, word):
            return replace(shape, pool=samples, pattern="|".join(map(re.escape, samples)))
    return shape


def guess(name: str, node: Function | None, docstring: str) -> list[Shape]:
    """One or two shapes, the likelier first."""
    parents = _parents(node) if node else {}
    is_it = _named({name}, parents)
    votes = _votes(is_it, parents)
    words = words_of(name)
    for kind, pattern in _NAMES.items():
        if any(re.fullmatch(pattern, word) for word in words):
            votes[kind] += 2 if re.fullmatch(pattern, words[-1]) and len(name) > 1 else 1
    if words[0] in ("is", "has", "use", "allow") and len(words) > 1:
        votes["bool"] += 3
    if len(words[-1]) > 3 and re.search(r"[^su]s$", words[-1]) and not votes["number"]:
        votes["list"] += 1
    prose = docstring.strip().partition("\n\n")[0].lower()
    mentioned = [kind for kind, pattern in _PROSE.items() if re.search(pattern, prose)]
    shapes = [_shape(kind, is_it, parents, prose, 0) for kind in _ranked(votes, mentioned)]
    if len(shapes) > 1 and shapes[0].parts and not _may_be_letters(is_it, parents):
        shapes = [each for each in shapes if each.kind != "str"]
    return [replace(suit_name(each, name), is_guess=True) for each in shapes]


def _may_be_letters(is_it: Test, parents: Parents) -> bool:
    targets = list(_targets(is_it, parents))
    votes = _votes(_items_of(is_it, targets, parents), parents)
    is_unpacked = any(isinstance(each, ast.Tuple) for each in targets)
    return not is_unpacked and votes["number"] < 3 and not votes["sequence"]


def _items_of(is_it: Test, targets: list[ast.expr], parents: Parents) -> Test:
    is_variable = _named(set(map(last_name, targets)), parents)

    def is_item(node: ast.AST) -> bool:
        if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
            return is_it(node.value)
        return is_variable(node)

    return is_item


@lru_cache(maxsize=16)
def _parents(node: Function) -> Parents:
    inside = (each for statement in node.body for each in ast.walk(statement))
    return {child: parent for parent in inside for child in ast.iter_child_nodes(parent)}


def _named(names: set[str], parents: Parents) -> Test:
    """A test for these names, and for plain copies such as `rest = n`."""
    copies = {
        parent.targets[0].id
        for child, parent in parents.items()
        if isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Name)
        if isinstance(child, ast.Name) and child is parent.value and child.id in names
    }
    return lambda node: isinstance(node, ast.Name) and (node.id in names or node.id in copies)


def _votes(is_it: Test, parents: Parents) -> Counter[str]:
    votes: Counter[str] = Counter()
    for kind, weight in {
        use for n, p in parents.items() if is_it(n) for use in _uses(n, p, parents)
    }:
        votes[kind] = max(votes[kind], weight)
    return votes


def _ranked(votes: Counter[str], mentioned: list[str]) -> list[str]:
    lists = ("list", "table", "pairs", "texts", "tuple")
    scores: dict[str, float] = {"int": 0.3, "list": 0.2, "str": 0.1}
    for kind, weight in votes.items():
        if kind not in ("sequence", "number"):
            scores[kind] = scores.get(kind, 0) + weight
    for kind in scores:
        if kind in (*lists, "str", "dict", "set", "bytes"):
            scores[kind] += votes["sequence"] + 0.6 * (kind in mentioned)
        if kind in ("table", "pairs", "texts"):
            scores[kind] += votes["list"] + 1
        if kind in ("int", "float"):
            scores[kind] += votes["number"]
    first, second, *_ = sorted(sorted(scores), key=lambda kind: -scores[kind])
    is_close = scores[first] - scores[second] < 1.5 and not {first, second} <= set(lists)
    return [first, second] if is_close else [first]


def _uses(node: ast.AST, parent: ast.AST, parents: Parents) -> Iterator[tuple[str, int]]:
    """Kinds that this use suggests: 4 where little else would work, down to 1 for a hint."""
    match parent:
        case ast.Attribute(_, name):
            yield from ((kind, 4) for kind, names in _METHODS.items() if name in names)
        case ast.Call(callee) if callee is node:
            yield "callable", 9
        case ast.Call(ast.Attribute(ast.Name("re"), _)):
            yield "str", 4
        case ast.Call(ast.Name("isinstance"), [_, tested]) if last_name(tested) in _NAMES:
            yield last_name(tested), 1
        case ast.Call(callee, arguments):
            name = last_name(callee)
            if name in ("map", "filter", "reduce") and arguments[:1] == [node]:
                yield "callable", 4
            elif name in ("min", "max"):
                yield ("sequence", 4) if len(arguments) == 1 else ("number", 1)
            elif name.startswith(("heap", "n", "comb", "perm")) and len(arguments) > 1:
                yield ("list", 2) if (arguments[0] is node) != (name[0] == "n") else ("int", 1)
            else:
                yield from ((kind, 4) for kind, names in _CALLS.items() if name in names)
        case ast.Subscript(value, index, context) if value is node:
            yield ("dict", 5) if _kind_of(index) == "str" else ("sequence", 5)
            if isinstance(context, ast.Store):
                yield "list", 2
        case ast.Subscript():
            yield "int", 1
        case ast.Slice():
            yield "int", 4
        case ast.For(_, source) | ast.comprehension(_, source) if source is node:
            yield "sequence", 5
        case ast.Starred() | ast.Assign([ast.Tuple()]):
            yield "sequence", 4
        case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
            other = _kind_of(right if left is node else left)
            if isinstance(operator, ast.Add):
                yield (other, 3) if other else ("number", 1)
            elif isinstance(operator, ast.Mult):
                yield ("int", 3) if other in ("str", "list") else ("number", 2)
            elif other != "str":
                yield "number", 3
        case ast.UnaryOp(ast.USub() | ast.Invert()):
            yield "number", 3
        case ast.Compare(left, [ast.In() | ast.NotIn()], [right]):
            if right is node:
                yield "sequence", 4
            if _kind_of(left if right is node else right) == "str":
                yield "str", 2
        case ast.Compare(left, operators, rest):
            yield from ((kind, 3) for kind in map(_kind_of, (left, *rest)) if kind)
            if isinstance(operators[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                yield "number", 1


def _kind_of(node: ast.AST) -> str:
    match node:
        case ast.Constant(str()) | ast.JoinedStr():
            return "str"
        case ast.Constant(bool()):
            return "bool"
        case ast.Constant(int() | float()) | ast.Call(ast.Name("len")):
            return "number"
        case ast.List() | ast.ListComp():
            return "list"
    return ""


def _shape(kind: str, is_it: Test, parents: Parents, prose: str, depth: int) -> Shape:
    match kind:
        case "list" | "tuple" | "set":
            shape = many(_item(is_it, parents, prose, depth), kind)
            # A square suits every way of indexing a table.
            return replace(shape, is_square=shape.is_rectangular, low=1 + shape.is_rectangular)
        case "dict":
            keys = {
                parent.slice.value: None
                for child, parent in parents.items()
                if is_it(child) and isinstance(parent, ast.Subscript)
                if isinstance(parent.slice, ast.Constant) and isinstance(parent.slice.value, str)
            }
            value = _item(is_it, parents, "", depth, is_looped=False)
            if keys:
                return Shape("fields", (value,) * len(keys), pool=tuple(keys))
            return mapping(TEXT, value)
        case "callable":
            calls = (p for c, p in parents.items() if isinstance(p, ast.Call) and is_it(p.func))
            match next((len(call.args) for call in calls), 1):
                case 0:
                    return one_of("lambda: 1")
                case 1:
                    return one_of("lambda x: x", "lambda x: x * 2", "lambda x: x == 2")
            return one_of("lambda x, y, *rest: x + y", "lambda x, y, *rest: x < y")
    return {
        "table": replace(many(many(INT)), is_square=True),
        "pairs": many(Shape("record", (INT, INT))),
        "texts": many(TEXT),
        "str": TEXT,
        "bytes": Shape("bytes", low=1),
        "float": FLOAT,
        "bool": BOOL,
    }.get(kind, INT)


def _item(is_it: Test, parents: Parents, prose: str, depth: int, is_looped: bool = True) -> Shape:
    targets = list(_targets(is_it, parents)) if is_looped else []
    if depth > 1:
        return INT
    for target in targets:
        if isinstance(target, ast.Tuple):
            tests = [_named({last_name(each)}, parents) for each in target.elts]
            return Shape("record", tuple(_best(each, parents, [], depth) for each in tests))
    is_item = _items_of(is_it, targets, parents)
    votes = _votes(is_item, parents)
    said = re.search(r"(?:list|array|tuple)s? of (?:\w+ )?(string|word|list|tuple)s", prose)
    if said and depth == 0 and not votes["number"]:
        plain = {"list": many(INT), "tuple": Shape("record", (INT, INT))}
        return plain.get(said[1], TEXT)
    return _best(is_item, parents, ["str"] * bool(re.search(_PROSE["str"], prose)), depth)


def _best(is_it: Test, parents: Parents, mentioned: list[str], depth: int) -> Shape:
    shape = _shape(_ranked(_votes(is_it, parents), mentioned)[0], is_it, parents, "", depth + 1)
    # Rows are often indexed by constants, so they must not be too short.
    return replace(shape, low=2) if shape.kind == "list" else shape


def _targets(is_it: Test, parents: Parents) -> Iterator[ast.expr]:
    """What each item is called, in loops and in the lambdas that are given items."""
    for node in dict.fromkeys(parents.values()):
        match node:
            case ast.For(target, source) | ast.comprehension(target, source):
                if is_it(source):
                    yield target
                elif isinstance(source, ast.Call) and any(map(is_it, source.args)):
                    name, places = last_name(source), getattr(target, "elts", [])
                    if name in ("sorted", "reversed", "set"):
                        yield target
                    elif name == "enumerate":
                        yield from places[1:]
                    elif name == "zip":
                        yield from (
                            p for p, a in zip(places, source.args, strict=False) if is_it(a)
                        )
            case ast.Call(callee, arguments, keywords):
                if any(map(is_it, [*arguments, getattr(callee, "value", callee)])):
                    for each in (*arguments, *(keyword.value for keyword in keywords)):
                        if isinstance(each, ast.Lambda) and len(each.args.args) == 1:
                            yield ast.Name(each.args.args[0].arg)
