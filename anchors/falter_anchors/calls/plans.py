"""All that is known of how to call a function: on what, with which shapes, and how related."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from falter_anchors.behaviour import Call
from falter_anchors.calls.callee import Callee, Parameter, write_arguments
from falter_anchors.calls.domain import learn
from falter_anchors.calls.hints import Hints
from falter_anchors.calls.literals import write
from falter_anchors.calls.relations import Relation, shared_by, suggested
from falter_anchors.calls.scopes import Neighbours, home_scope
from falter_anchors.calls.seeds import Seed
from falter_anchors.calls.shapes import Shape, holds
from falter_anchors.calls.values import draw
from falter_anchors.calls.wording import Wording


@dataclass(frozen=True)
class CallPlan:
    subject: Callee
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
        code = f"{seed.callee}({arguments})" if seed else self._code(arguments, rng)
        used = set(re.findall(r"\w+", code))
        imports = [statement for name, statement in self.imports.items() if name in used]
        return Call(code, (*imports, *(seed.setup if seed else ())))

    def _code(self, arguments: str, rng: Random) -> str:
        subject, name = self.subject, self.subject.name
        if subject.role == "function":
            return f"{name}({arguments})"
        if name.startswith("__") and not name.endswith("__"):
            name = f"_{subject.owners[-1].name.lstrip('_')}{name}"
        owner = write(draw(self.receiver, rng)) if self.receiver else subject.owner_name
        match subject.role:
            case "constructor":
                return owner
            case "property":
                return f"{owner}.{name}"
            case "setter":
                return f"setattr({owner}, {name!r}, {arguments})"
        return f"{owner}.{name}({arguments})"


def make_plans(
    subject: Callee, seeds: Sequence[Seed], neighbours: Neighbours | None = None
) -> list[CallPlan]:
    """One plan, or two where types are guessed and a second typing is nearly as likely."""
    scope = home_scope(subject.module, neighbours)
    hints, wording = Hints(scope, subject.owners), Wording(subject)
    parameters = () if subject.role == "constructor" and not seeds else subject.parameters
    options: dict[str, list[Shape]] = {}
    for each in parameters:
        seen = tuple(seed.values[each.name] for seed in seeds if each.name in seed.values)
        typings = [_learned(each, seen)] if seen else hints.typings(each, subject.node)
        options[each.name] = [wording.heed(shape, each.name, seen) for shape in typings]
    plans: list[CallPlan] = []
    imports = scope.project.setup
    for rank in (0,) if seeds else (0, 1):
        receiver = None
        if subject.role not in ("function", "static", "class") and not seeds:
            receiver = hints.instance(subject.owners, rank=rank)
            if receiver is None:
                return []
        shapes = {name: found[min(rank, len(found) - 1)] for name, found in options.items()}
        relations = (
            shared_by([seed.values for seed in seeds])
            if seeds
            else list(suggested(subject, shapes, wording.text))
        )
        for relation in relations if not seeds else ():
            if relation.tie == "index":
                shapes[relation.first] = replace(shapes[relation.first], low=0)
        if not plans or (shapes, receiver) != (plans[0].shapes, plans[0].receiver):
            plans.append(CallPlan(subject, parameters, shapes, relations, seeds, receiver, imports))
    return plans


def _learned(parameter: Parameter, seen: Sequence[Any]) -> Shape:
    if parameter.passing == "**":  # its keys must stay names
        return Shape("choice", pool=tuple(seen))
    return learn(seen)
