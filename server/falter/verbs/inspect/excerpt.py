"""The shortest program that binds a value: what the model reads, and what the sandbox runs."""

import ast
import copy
from collections import defaultdict
from dataclasses import dataclass

from falter.sandbox.guest import names
from falter.verbs.inspect.digits import unused_name
from falter.verbs.inspect.site import ValueSite, cannot_ask
from falter_anchors.behaviour import Call
from falter_anchors.calls.callee import last_name

REACHED = "falter_reached"  # a list, which stays empty if a run does not come to the value
_MARK = f"{REACHED}.append(1)"
_LOOPS = (ast.For, ast.While)
_ALIASES = (ast.Name, ast.Attribute, ast.Subscript)
_READERS = ("print", "len", "str", "repr", "int", "abs", "range", "isinstance")  # change nothing
_BLOCK_FIELDS = ("body", "orelse", "finalbody")


@dataclass(frozen=True)
class Excerpt:
    marked: str  # with the statements that use `REACHED`
    variable: str
    call: str  # of the value's function; empty at the top level
    is_after_loop: bool

    @property
    def code(self) -> str:
        return "\n".join(line for line in self.marked.split("\n") if REACHED not in line)


def make_excerpt(site: ValueSite, call: Call | None) -> Excerpt:
    """The code that the value needs, less docstrings and comments, which give the answer away."""
    site = copy.deepcopy(site)
    module, everything = site.module, ast.unparse(site.module)
    is_after_loop = site.use != "returned" and any(
        isinstance(node, _LOOPS) and node is not site.statement and _holds(node, site.statement)
        for node in ast.walk(site.function or module)
    )
    if site.function and call:
        variable = unused_name("result", " ".join([everything, call.code, *call.setup]))
        lines = [*call.setup, f"{REACHED}.clear()", f"{variable} = {call.code}"]
        ending = ast.parse("\n".join(lines)).body
        body = _top_level(module, keeps_main=False)
        if site.use == "returned":
            _insert(_mark(), site.statement, module)
        else:
            whole = copy.deepcopy(site.function)
            is_reused = _mentions([*_needed(body, [site.function]), *ending[:-1]], whole.name)
            statement, value = _bound(site, everything)
            _insert(_mark(), statement, module)
            _cut(site.function.body, statement, [ast.Return(value)])
            site.function.returns = None
            if is_reused:  # its other callers still need all of it
                _insert(whole, site.function, module)
                _rename(site.function, ending[-1], unused_name(f"{whole.name}_part", everything))
            body = _top_level(module, keeps_main=False)
    else:
        statement, value = _bound(site, everything)
        variable = value.id if isinstance(value, ast.Name) else unused_name("value", everything)
        binding = [] if isinstance(value, ast.Name) else [_assignment(variable, value)]
        _insert(mark := _mark(), statement, module)
        body = _top_level(module, keeps_main=True)
        if not any(_holds(each, statement) for each in body):
            raise cannot_ask(site.line, "it does not run in a script", "Choose another line")
        _cut(body, statement, binding)
        first = next(n for n, each in enumerate(body) if _holds(each, mark))
        body, ending = body[:first], body[first:]
    asked = ast.Expr(ast.Name(variable, ast.Load()))  # a loop may leave its earlier value
    users = [*ending, asked] if is_after_loop else ending
    kept = ast.Module([*_needed(body, users), *ending], [])
    _trim(kept)
    text = ast.unparse(ast.fix_missing_locations(kept))
    return Excerpt(text, variable, call.code if call else "", is_after_loop)


def _mark() -> ast.stmt:
    return ast.parse(_MARK).body[0]


def _assignment(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value, lineno=0)


def _holds(outer: ast.AST, inner: ast.AST) -> bool:
    return any(node is inner for node in ast.walk(outer))


def _blocks(node: ast.AST) -> list[list[ast.stmt]]:
    """Every list of statements in the node, outermost first."""
    found = (getattr(each, field, None) for each in ast.walk(node) for field in _BLOCK_FIELDS)
    return [each for each in found if isinstance(each, list)]


def _insert(new: ast.stmt, before: ast.stmt, module: ast.Module) -> None:
    block = next(each for each in _blocks(module) if before in each)
    block.insert(block.index(before), new)


def _top_level(module: ast.Module, keeps_main: bool) -> list[ast.stmt]:
    found = []
    for statement in module.body:
        match statement:
            case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()]), body):
                found += body if keeps_main else []
            case _:
                found.append(statement)
    return found


def _bound(site: ValueSite, everything: str) -> tuple[ast.stmt, ast.expr]:
    """A statement after which an expression has the value. One that is only read gets a name."""
    if site.use == "bound":
        return site.statement, ast.parse(ast.unparse(site.value), mode="eval").body
    name = ast.Name(unused_name("value", everything), ast.Load())
    binding = _assignment(name.id, site.value)
    _insert(binding, site.statement, site.module)

    class Hoist(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            return name if node is site.value else self.generic_visit(node)

    # A call must not run twice in a turn of a loop. The test of a `while` must run again.
    if isinstance(site.value, ast.Call) and not isinstance(site.statement, ast.While):
        Hoist().visit(site.statement)
    return binding, name


def _cut(block: list[ast.stmt], statement: ast.stmt, ending: list[ast.stmt]) -> None:
    """Ends the code after the statement, or after the loop that it is in."""
    index, own = next((n, each) for n, each in enumerate(block) if _holds(each, statement))
    del block[index + 1 :]
    if own is statement or isinstance(own, _LOOPS):
        block += ending
        if ending and isinstance(last := ending[-1], ast.Return):
            for node in names.in_scope([own]):
                if isinstance(node, ast.Return):  # leaving the loop early gives the same value
                    node.value = last.value
    else:
        inner = (each for each in _blocks(own) if any(_holds(s, statement) for s in each))
        _cut(next(inner), statement, ending)


def _mentions(statements: list[ast.stmt], name: str) -> bool:
    return _mention(statements, name) is not None


def _mention(statements: list[ast.stmt], name: str) -> ast.Name | ast.Attribute | None:
    nodes = (n for s in statements for n in ast.walk(s) if isinstance(n, ast.Name | ast.Attribute))
    return next((node for node in nodes if last_name(node) == name), None)


def _rename(function: ast.FunctionDef, call: ast.stmt, name: str) -> None:
    if callee := _mention([call], function.name):
        setattr(callee, "id" if isinstance(callee, ast.Name) else "attr", name)
    function.name = name


def _needed(body: list[ast.stmt], users: list[ast.stmt]) -> list[ast.stmt]:
    """The statements that bind or may change what `users` read, in order."""
    effects = {
        each.name: names.changed_by_calling(each)
        for each in body
        if isinstance(each, names.FUNCTIONS)
    }

    aliases: dict[ast.stmt, set[str]] = defaultdict(set)

    def touched(statement: ast.stmt) -> set[str]:
        found = names.bound([statement]) | names.changed([statement])
        for node in names.in_scope([statement]):
            if isinstance(node, ast.Call):
                found |= effects.get(last_name(node), set())
                if last_name(node) not in _READERS:
                    given = [*node.args, *(each.value for each in node.keywords)]
                    given += [node.func] if isinstance(node.func, ast.Attribute) else []
                    found |= {names.root(each) for each in given} - effects.keys()
            # Whatever then changes the new name changes the old one too.
            if isinstance(node, ast.Assign) and isinstance(node.value, _ALIASES):
                aliases[statement] |= names.bound([statement])
                found.add(names.root(node.value))
        return found

    touches = {each: touched(each) for each in body}
    kept = [each for each in body if any(_holds(each, user) for user in users)]
    while True:
        wanted = (names.read([*kept, *users]) - {REACHED}) | {"*", "annotations"}
        wanted = wanted.union(*(aliases[each] for each in kept))
        more = [each for each in body if each in kept or touches[each] & wanted]
        if more == kept:
            return kept
        kept = more


def _trim(module: ast.Module) -> None:
    is_dynamic = _mentions(module.body, "getattr")
    for node in list(ast.walk(module)):
        if isinstance(node, names.DEFINITIONS):
            body = node.body[ast.get_docstring(node) is not None :]
            # A base class may call methods that nothing here names.
            if isinstance(node, ast.ClassDef) and not (node.bases or is_dynamic):
                body = [each for each in body if not _is_unused(each, module)]
            node.body = body or [ast.Pass()]


def _is_unused(member: ast.stmt, module: ast.Module) -> bool:
    if not isinstance(member, names.FUNCTIONS) or member.name.startswith("__"):
        return False
    return not _mentions(module.body, member.name)
