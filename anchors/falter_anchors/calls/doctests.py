"""Examples written after `>>>`."""

import ast
import builtins
import re
from collections.abc import Iterator, Sequence

from falter_anchors.behaviour import Call, Doctest
from falter_anchors.calls.callee import Callee, Function, bind_call, last_name, statements
from falter_anchors.calls.doctest_config import DoctestConfig
from falter_anchors.calls.entries import DoctestEntry, directions, entries
from falter_anchors.calls.literals import is_literal, names_in, parse, parse_loosely
from falter_anchors.calls.results import leading_literal, promised

_Documented = ast.Module | ast.ClassDef | Function
_PRINTS = re.compile("print|stdout", re.IGNORECASE)
_UNSURE = re.compile(
    r"#.*(\+\s*SKIP|\b(random|var(y|ies)|may differ|approx|uninitiali[sz]ed))", re.IGNORECASE
)


def read_doctests(callee: Callee, docstring: str, config: DoctestConfig) -> list[Call]:
    if ">>>" not in docstring:
        return []
    found: list[Call] = []
    typed, real = list(entries(docstring)), list(entries(callee.docstrings[-1]))
    real = real if len(real) == len(typed) else typed  # a runner reads the escapes
    # A fixture's names come before the module's own.
    given = {name: each for name, each in config.namespace.items() if name in _words(typed)}
    setup = list(filter(None, given.values()))
    transcript = [*_run_before(callee), *map(Doctest, setup)]
    known = _module_names(callee.module) | set(dir(builtins)) | given.keys()
    variables: set[str] = set()
    touched: set[str] = set()  # variables that the function has had a hand in
    # Names that a fixture, or a statement that we cannot run, would have set or changed.
    missing = {name for name, statement in given.items() if not statement}
    keeps_state = _keeps_state(callee)
    prints = bool(_PRINTS.search(ast.unparse(callee.node)))
    for entry, as_run, told in zip(typed, real, directions(typed, config), strict=True):
        if not told.is_skipped and not re.fullmatch(r"(\s*#.*)*+", entry.source):
            flags = tuple(sorted(told.flags))
            transcript.append(Doctest(as_run.source, as_run.want, flags, config.tolerance))
        tree = parse(entry.source)
        if tree is None:
            missing |= set(re.findall(r"^(\w+)\s*=(?!=)", entry.source))
            continue
        bound, used = _bound_names(tree), names_in(tree)
        needed = _loaded_names(tree)
        is_runnable = not needed & missing and needed <= known | bound and _binds(callee, tree)
        if not tree.body or not is_runnable or told.is_skipped or _UNSURE.search(entry.source):
            missing |= bound | (used & variables)
            continue
        known |= bound
        missing -= bound
        variables |= bound & used
        is_ours = _uses(callee, tree) or bool(needed & touched)
        if is_ours and told.is_compared and (example := _example(callee, entry, tree, prints)):
            before = map(ast.unparse, tree.body[:-1])
            needs = (f"__import__({each!r})" for each in told.modules)
            found.append(Call(example[0], (*needs, *setup, *before), example[1], tuple(transcript)))
        if entry.output.startswith("Traceback") or (_is_aside(callee, tree) and not keeps_state):
            continue
        setup.append(entry.source)
        touched = touched | (variables & used) if is_ours else touched - bound
    return found


def _run_before(callee: Callee) -> Iterator[Doctest]:
    """The entries that doctest runs earlier, by name, and that may change the module's state."""
    shared = _variables(callee) & names_in(callee.node)
    shared |= {callee.owners[-1].name} if callee.role == "class" else set()
    if not shared:
        return
    documented = dict(_documented(callee.module, ()))
    users = {name[-1] for name, node in documented.items() if name and names_in(node) & shared}
    own = (*(owner.name for owner in callee.owners), callee.name)
    for name in sorted(each for each in documented if each < own):
        found = list(entries(ast.get_docstring(documented[name]) or ""))
        if _words(found) & (shared | users):
            for entry, told in zip(found, directions(found, DoctestConfig()), strict=True):
                if not told.is_skipped:
                    yield Doctest(entry.source, docstring=".".join(("module", *name)))


def _documented(
    node: _Documented, name: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], _Documented]]:
    yield name, node
    for each in () if isinstance(node, Function) else statements(node.body):
        if isinstance(each, Function | ast.ClassDef):
            yield from _documented(each, (*name, each.name))


def _words(found: Sequence[DoctestEntry]) -> set[str]:
    return {word for entry in found for word in re.findall(r"\w+", entry.source)}


def _example(
    callee: Callee, entry: DoctestEntry, tree: ast.Module, prints: bool
) -> tuple[str, str] | None:
    match tree.body[-1]:
        case ast.Assert(test) if not entry.output:
            return claim(test)
        case ast.Expr(ast.Compare() as test) if entry.output in ("", "True"):
            return claim(test)
        case ast.Expr(value) if entry.output:
            output = _output(callee, entry, prints)
            return (ast.unparse(value), output) if output else None
        case ast.Expr(value):
            remark = entry.source.encode().split(b"\n")[-1][value.end_col_offset :].decode()
            if remark.strip() and (result := promised(callee, remark)):
                return ast.unparse(_unprinted(value)), result
    return None


def claim(test: ast.expr) -> tuple[str, str]:
    """The code and the result of something said to be true."""
    match test:
        case ast.Compare(left, [ast.Eq()], [right]) if is_literal(right):
            return ast.unparse(left), ast.unparse(right)
        case ast.Compare(left, [ast.Eq()], [right]) if is_literal(left):
            return ast.unparse(right), ast.unparse(left)
        case ast.Compare(left, [ast.Is()], [ast.Constant(None | True | False) as right]):
            return ast.unparse(left), ast.unparse(right)
        case ast.Compare() | ast.UnaryOp(ast.Not()):
            return ast.unparse(test), "True"
    return f"bool({ast.unparse(test)})", "True"


def _unprinted(node: ast.expr) -> ast.expr:
    match node:
        case ast.Call(ast.Name("print"), [inner], []):
            return inner
    return node


def _output(callee: Callee, entry: DoctestEntry, prints: bool) -> str | None:
    output = entry.output
    if _UNSURE.search(output):
        return None
    if (node := parse_loosely(output)) and is_literal(node) and not _PRINTS.search(entry.source):
        return ast.unparse(node) if output in ("true", "false", "null") and not prints else output
    if output.startswith("Traceback") or prints or _PRINTS.search(entry.source):
        return output
    if output.startswith("#") or re.match(r"[-=]+>", output):
        return promised(callee, output)
    # Nothing is printed, so the output is one value, and any words after it are a remark.
    if (start := leading_literal(output)) and re.match(r"\s*#|\s*\n[A-Za-z]| +\(\w", start[1]):
        return ast.unparse(start[0])
    return None if re.match(r"[A-Za-z]+ [a-z]+ [a-z]+", output) else output


def _uses(callee: Callee, tree: ast.AST) -> bool:
    # An operator or a built-in reaches a special method without naming it.
    is_special = callee.owners and callee.name.startswith("__")
    wanted = {callee.name, callee.owners[-1].name} if is_special else {callee.name}
    return any(last_name(node) in wanted for node in ast.walk(tree))


def _binds(callee: Callee, tree: ast.AST) -> bool:
    """Whether each call may fit the signature. A decorator or unpacking leaves that open."""
    if callee.owners or callee.node.decorator_list:
        return True
    return all(
        bind_call(callee.parameters, node) is not None
        or any(isinstance(each, ast.Starred) for each in node.args)
        or any(each.arg is None for each in node.keywords)
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and ast.unparse(node.func) == callee.name
    )


def _is_aside(callee: Callee, tree: ast.Module) -> bool:
    """Whether an entry only calls the function, and so can stay out of later ones' setup."""
    if not all(isinstance(each, ast.Expr | ast.Assert) for each in tree.body):
        return False
    own = {callee.name, *(owner.name for owner in callee.owners)}
    return names_in(tree) <= own | set(dir(builtins))


def _variables(callee: Callee) -> set[str]:
    """The module's variables, less its constants."""
    return {
        name
        for each in statements(callee.module.body)
        if isinstance(each, ast.Assign | ast.AnnAssign)
        for name in _bound_names(each)
        if not name.isupper() or ast.unparse(each).endswith(("[]", "{}", "()"))
    }


def _keeps_state(callee: Callee) -> bool:
    return (
        not callee.parameters
        or callee.role == "class"
        or bool(_variables(callee) & names_in(callee.node))
        or any(isinstance(node, ast.Global) for node in ast.walk(callee.node))
    )


def _module_names(module: ast.Module) -> set[str]:
    names: set[str] = set()
    for each in statements(module.body):
        names |= {each.name} if isinstance(each, Function | ast.ClassDef) else _bound_names(each)
    return names


def _loaded_names(tree: ast.AST) -> set[str]:
    nodes = list(ast.walk(tree))
    read = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    return read.union(*(names_in(n.target) for n in nodes if isinstance(n, ast.AugAssign)))


def _bound_names(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                names.add(name)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                names.add(name)
            case ast.ExceptHandler(_, str(name)):
                names.add(name)
            case ast.alias(name, alias):
                names.add(alias or name.partition(".")[0])
    return names
