"""Examples written after `>>>`."""

import ast
import builtins
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from falter_anchors.behaviour import Call
from falter_anchors.calls.literals import is_literal, names_in, parse, parse_loosely
from falter_anchors.calls.results import leading_literal, promised
from falter_anchors.calls.subject import Function, Subject, bind_call, last_name, statements

_PROMPT = re.compile(r"\s*>>>")
_NOT_OUTPUT = re.compile(
    r"\s*($|>>>|```|(Examples?|Notes?|Args|Returns|Raises|Parameters|Explanation)( ?\d*):"
    r"|:(param|returns?|rtype|raises)\b)"
)
_PRINTS = re.compile("print|stdout", re.IGNORECASE)
_UNSURE = re.compile(r"#.*(\+\s*SKIP|\b(random|var(y|ies)|may differ|approx))", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    source: str
    output: str
    lines: range


def entries(docstring: str) -> Iterator[Entry]:
    """Unlike `doctest`'s own parser, this one survives uneven indentation."""
    lines, at = docstring.split("\n"), 0
    while at < len(lines):
        first, at = at, at + 1
        if not _PROMPT.match(lines[first]):
            continue
        source = lines[first].lstrip()[3:].strip()
        while at < len(lines) and not _PROMPT.match(lines[at]):
            if more := re.match(r"\s*\.\.\.(?: |$)(.*)", lines[at]):
                source += "\n" + more[1]
            elif _is_open(source) and lines[at].strip():
                source += "\n" + lines[at]
            else:
                break
            at += 1
        start = at
        while at < len(lines) and not _NOT_OUTPUT.match(lines[at]):
            at += 1
        output = textwrap.dedent("\n".join(lines[start:at])).rstrip()
        yield Entry(source.rstrip(), output, range(first, at))


def _is_open(source: str) -> bool:
    return sum(map(source.count, "([{")) > sum(map(source.count, ")]}")) and not parse(source)


def read_doctests(subject: Subject, docstring: str) -> list[Call]:
    if ">>>" not in docstring:
        return []
    found: list[Call] = []
    setup: list[str] = []
    known = _module_names(subject.module) | set(dir(builtins))
    variables: set[str] = set()
    touched: set[str] = set()  # variables that the function has had a hand in
    missing: set[str] = set()  # names that a statement we cannot run would have set or changed
    keeps_state = _keeps_state(subject)
    prints = bool(_PRINTS.search(ast.unparse(subject.node)))
    for entry in entries(docstring):
        tree = parse(entry.source)
        if tree is None:
            missing |= set(re.findall(r"^(\w+)\s*=(?!=)", entry.source))
            continue
        bound, used = _bound_names(tree), names_in(tree)
        needed = _loaded_names(tree)
        is_runnable = not needed & missing and needed <= known | bound and _binds(subject, tree)
        if not tree.body or not is_runnable or _UNSURE.search(entry.source):
            missing |= bound | (used & variables)
            continue
        known |= bound
        missing -= bound
        variables |= bound & used
        is_ours = _uses(subject, tree) or bool(needed & touched)
        if is_ours and (example := _example(subject, entry, tree, prints)):
            before = map(ast.unparse, tree.body[:-1])
            found.append(Call(example[0], (*setup, *before), example[1]))
        if entry.output.startswith("Traceback") or (_is_aside(subject, tree) and not keeps_state):
            continue
        setup.append(entry.source)
        touched = touched | (variables & used) if is_ours else touched - bound
    return found


def _example(
    subject: Subject, entry: Entry, tree: ast.Module, prints: bool
) -> tuple[str, str] | None:
    match tree.body[-1]:
        case ast.Assert(test) if not entry.output:
            return claim(test)
        case ast.Expr(ast.Compare() as test) if entry.output in ("", "True"):
            return claim(test)
        case ast.Expr(value) if entry.output:
            output = _output(subject, entry, prints)
            return (ast.unparse(value), output) if output else None
        case ast.Expr(value):
            remark = entry.source.encode().split(b"\n")[-1][value.end_col_offset :].decode()
            if remark.strip() and (result := promised(subject, remark)):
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


def _output(subject: Subject, entry: Entry, prints: bool) -> str | None:
    output = entry.output
    if _UNSURE.search(output):
        return None
    if (node := parse_loosely(output)) and is_literal(node) and not _PRINTS.search(entry.source):
        return ast.unparse(node) if output in ("true", "false", "null") and not prints else output
    if output.startswith("Traceback") or prints or _PRINTS.search(entry.source):
        return output
    if output.startswith("#") or re.match(r"[-=]+>", output):
        return promised(subject, output)
    # Nothing is printed, so the output is one value, and any words after it are a remark.
    if (start := leading_literal(output)) and re.match(r"\s*#|\s*\n[A-Za-z]| +\(\w", start[1]):
        return ast.unparse(start[0])
    return None if re.match(r"[A-Za-z]+ [a-z]+ [a-z]+", output) else output


def _uses(subject: Subject, tree: ast.AST) -> bool:
    # An operator or a built-in reaches a special method without naming it.
    is_special = subject.owners and subject.name.startswith("__")
    wanted = {subject.name, subject.owners[-1].name} if is_special else {subject.name}
    return any(last_name(node) in wanted for node in ast.walk(tree))


def _binds(subject: Subject, tree: ast.AST) -> bool:
    """A decorator may change the signature, and unpacking hides the arguments."""
    if subject.owners or subject.node.decorator_list:
        return True
    return all(
        bind_call(subject.parameters, node) is not None
        or any(isinstance(each, ast.Starred) for each in node.args)
        or any(each.arg is None for each in node.keywords)
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and ast.unparse(node.func) == subject.name
    )


def _is_aside(subject: Subject, tree: ast.Module) -> bool:
    """Such an example stays out of later ones' setup, so that each can fail on its own."""
    if not all(isinstance(each, ast.Expr | ast.Assert) for each in tree.body):
        return False
    own = {subject.name, *(owner.name for owner in subject.owners)}
    return names_in(tree) <= own | set(dir(builtins))


def _keeps_state(subject: Subject) -> bool:
    variables = {
        name
        for each in statements(subject.module.body)
        if isinstance(each, ast.Assign | ast.AnnAssign)
        for name in _bound_names(each)
        if not name.isupper() or ast.unparse(each).endswith(("[]", "{}", "()"))
    }
    return (
        not subject.parameters
        or subject.role == "class"
        or bool(variables & names_in(subject.node))
        or any(isinstance(node, ast.Global) for node in ast.walk(subject.node))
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
