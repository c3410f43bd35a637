"""All that is known of how to call a function: on what, with which shapes, and how related."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from falter_anchors.behaviour import Call
from falter_anchors.calls.callee import Callee, Parameter, bind_call, last_name, write_arguments
from falter_anchors.calls.domain import learn
from falter_anchors.calls.hints import Hints
from falter_anchors.calls.literals import Expression, is_literal, names_in, parse, read, write
from falter_anchors.calls.relations import Relation, shared_by, suggested
from falter_anchors.calls.scopes import Neighbours, home_scope
from falter_anchors.calls.shapes import Shape, holds
from falter_anchors.calls.values import draw
from falter_anchors.calls.wording import Wording


@dataclass(frozen=True)
class Seed:
    """The arguments that an example gives the function, however the example is dressed."""

    function: str  # as the example spells it
    values: dict[str, Any]
    setup: tuple[str, ...]


def seed_of(callee: Callee, example: Call) -> Seed | None:
    """The arguments of an example's last call of the function, which may be in the setup."""
    steps = [*example.setup, example.code]
    for at in reversed(range(len(steps))):
        for node in ast.walk(parse(steps[at]) or ast.Pass()):
            is_ours = isinstance(node, ast.Call) and last_name(node.func) == callee.name
            if isinstance(node, ast.Call) and is_ours:
                bound = bind_call(callee.parameters, node)
                if bound is not None and not _has_local_names(steps[at], node):
                    return _seed(node, bound, steps[:at])
    return None


def _has_local_names(step: str, call: ast.Call) -> bool:
    """Whether the call uses a loop's variable, as in `[f(x) for x in xs]`."""
    inside = ast.walk(parse(step) or ast.Pass())
    loops = (n.target for n in inside if isinstance(n, ast.For | ast.comprehension))
    return any(names_in(target) & names_in(call) for target in loops)


def _seed(call: ast.Call, bound: dict[str, Any], setup: Sequence[str]) -> Seed:
    constants: dict[str, ast.expr] = {}
    for statement in (each for step in setup if (tree := parse(step)) for each in tree.body):
        match statement:
            case ast.Assign([ast.Name(name)], value) if is_literal(value):
                constants[name] = value
            case _:
                # Whatever mentions a name may have changed its value.
                constants = {k: v for k, v in constants.items() if k not in names_in(statement)}
    needs_setup = isinstance(call.func, ast.Attribute)

    def value_of(node: Any) -> Any:
        nonlocal needs_setup
        if isinstance(node, list):
            return [value_of(each) for each in node]
        if isinstance(node, dict):
            return {name: value_of(each) for name, each in node.items()}
        value = read(constants.get(node.id, node) if isinstance(node, ast.Name) else node)
        needs_setup |= isinstance(value, Expression)
        return value

    values = {name: value_of(node) for name, node in bound.items()}
    return Seed(ast.unparse(call.func), values, tuple(setup) if needs_setup else ())


@dataclass(frozen=True)
class CallPlan:
    callee: Callee
    parameters: Sequence[Parameter]
    shapes: Mapping[str, Shape]
    relations: Sequence[Relation]
    seeds: Sequence[Seed]
    receiver: Shape | None
    imports: Mapping[str, str]  # by the name that each provides

    def admits(self, values: Mapping[str, Any]) -> bool:
        return all(holds(value, self.shapes[name]) for name, value in values.items()) and all(
            relation.holds(values) for relation in self.relations
        )

    def guesses(self, values: Mapping[str, Any]) -> bool:
        shapes = [self.receiver, *(self.shapes[name] for name in values)]
        return any(each.has_guess for each in shapes if each)

    def call(self, values: Mapping[str, Any], rng: Random, seed: Seed | None) -> Call:
        arguments = write_arguments(self.parameters, values)
        code = f"{seed.function}({arguments})" if seed else self._code(arguments, rng)
        used = set(re.findall(r"\w+", code))
        imports = [statement for name, statement in self.imports.items() if name in used]
        return Call(code, (*imports, *(seed.setup if seed else ())))

    def _code(self, arguments: str, rng: Random) -> str:
        callee, name = self.callee, self.callee.name
        if callee.role == "function":
            return f"{name}({arguments})"
        if name.startswith("__") and not name.endswith("__"):
            name = f"_{callee.owners[-1].name.lstrip('_')}{name}"
        owner = write(draw(self.receiver, rng)) if self.receiver else callee.owner_name
        match callee.role:
            case "constructor":
                return owner
            case "property":
                return f"{owner}.{name}"
            case "setter":
                return f"setattr({owner}, {name!r}, {arguments})"
        return f"{owner}.{name}({arguments})"


def make_plans(
    callee: Callee, seeds: Sequence[Seed], neighbours: Neighbours | None = None
) -> list[CallPlan]:
    """One plan, or two where types are guessed and a second typing is nearly as likely."""
    scope = home_scope(callee.module, neighbours)
    hints, wording = Hints(scope, callee.owners), Wording(callee)
    parameters = () if callee.role == "constructor" and not seeds else callee.parameters
    options: dict[str, list[Shape]] = {}
    for each in parameters:
        seen = tuple(seed.values[each.name] for seed in seeds if each.name in seed.values)
        typings = [_learned(each, seen)] if seen else hints.typings(each, callee.node)
        options[each.name] = [wording.adjust(shape, each.name, seen) for shape in typings]
    plans: list[CallPlan] = []
    imports = scope.modules.setup
    for rank in (0,) if seeds else (0, 1):
        receiver = None
        if callee.role not in ("function", "static", "class") and not seeds:
            receiver = hints.instance(callee.owners, rank=rank)
            if receiver is None:
                return []
        shapes = {name: found[min(rank, len(found) - 1)] for name, found in options.items()}
        relations = (
            shared_by([seed.values for seed in seeds])
            if seeds
            else list(suggested(callee, shapes, wording.text))
        )
        for relation in relations if not seeds else ():
            if relation.tie == "index":
                shapes[relation.first] = replace(shapes[relation.first], low=0)
        if not plans or (shapes, receiver) != (plans[0].shapes, plans[0].receiver):
            plans.append(CallPlan(callee, parameters, shapes, relations, seeds, receiver, imports))
    return plans


def _learned(parameter: Parameter, seen: Sequence[Any]) -> Shape:
    if parameter.passing == "**":  # its keys must stay names
        return Shape("choice", pool=tuple(seen))
    return learn(seen)
