"""What the classes of a file need in order to be built."""

import ast
from collections.abc import Iterator, Mapping

from falter_anchors.calls.callee import Function, Parameter, last_name, parameters_of, statements

Classes = Mapping[str, ast.ClassDef]
_RECORD_MAKERS = {"dataclass", "define", "frozen", "NamedTuple", "BaseModel", "TypedDict"}


def lineage(node: ast.ClassDef, classes: Classes) -> list[ast.ClassDef]:
    """The class, then its bases in this file."""
    found = [node]
    for each in found:
        bases = (classes.get(last_name(base)) for base in each.bases)
        found += [base for base in bases if base and base not in found]
    return found


def marks(node: ast.ClassDef, classes: Classes) -> set[str]:
    """The names of its bases and decorators, inherited ones too."""
    family = lineage(node, classes)
    return {last_name(mark) for each in family for mark in (*each.bases, *each.decorator_list)}


def enum_members(node: ast.ClassDef) -> list[str]:
    names = (last_name(each.targets[0]) for each in node.body if isinstance(each, ast.Assign))
    return [name for name in names if name and not name.startswith("_")]


def concrete(node: ast.ClassDef, classes: Classes) -> ast.ClassDef:
    """The class itself, or if it is abstract, a subclass that is not."""
    heirs = (each for each in classes.values() if node in lineage(each, classes))
    return next((each for each in (node, *heirs) if not is_abstract(each, classes)), node)


def is_abstract(node: ast.ClassDef, classes: Classes) -> bool:
    methods = {
        method.name: method
        for each in reversed(lineage(node, classes))
        for method in each.body
        if isinstance(method, Function)
    }
    decorators = {last_name(mark) for each in methods.values() for mark in each.decorator_list}
    return "abstractmethod" in decorators or "Protocol" in map(last_name, node.bases)


def constructor(
    node: ast.ClassDef, classes: Classes
) -> tuple[tuple[Parameter, ...], Function | None]:
    """The constructor's parameters, and the method that takes them if one is written out."""
    family = lineage(node, classes)
    for each in family:
        methods = {m.name: m for m in statements(each.body) if isinstance(m, Function)}
        if method := methods.get("__init__") or methods.get("__new__"):
            return parameters_of(method, is_bound=True), method
        if _RECORD_MAKERS & {last_name(mark) for mark in (*each.bases, *each.decorator_list)}:
            break
    if not marks(node, classes) & _RECORD_MAKERS:
        return (), None
    by_name = "BaseModel" in marks(node, classes) or any(
        "kw_only=True" in ast.unparse(mark) for mark in node.decorator_list
    )
    fields = {f.name: f for each in reversed(family) for f in _fields(each, by_name)}
    return tuple(fields.values()), None


def _fields(node: ast.ClassDef, by_name: bool) -> Iterator[Parameter]:
    for statement in node.body:
        match statement:
            case ast.AnnAssign(_, hint) if last_name(hint) == "KW_ONLY":
                by_name = True
            case ast.AnnAssign(ast.Name(name), hint, default) if last_name(hint) != "ClassVar":
                options = {}
                if isinstance(default, ast.Call) and last_name(default).lower() == "field":
                    options = {each.arg: ast.unparse(each.value) for each in default.keywords}
                    if not (default.args or {"default", "default_factory"} & set(options)):
                        default = None
                if options.get("init") != "False":
                    is_named = by_name or options.get("kw_only") == "True"
                    yield Parameter(name, "keyword" if is_named else "either", hint, default)
