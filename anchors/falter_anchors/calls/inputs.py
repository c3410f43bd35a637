"""Small, varied and mostly valid calls, for finding crashes and for comparing versions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest
from random import Random
from typing import Any, Literal

from falter_anchors.behaviour import Call
from falter_anchors.calls.callee import find_callee
from falter_anchors.calls.literals import Expression
from falter_anchors.calls.plans import CallPlan, Seed, make_plans, seed_of
from falter_anchors.calls.scopes import Neighbours
from falter_anchors.calls.shapes import holds, is_declared
from falter_anchors.calls.values import draw_arguments, edges, vary

# "example": an example's own arguments.
# "varied": a small change of those, which keeps their evident shape and domain.
# "hinted": ordinary values from type hints or defaults.
# "edge": empty, zero, negative and the like, which may be outside the domain.
# "guessed": any value of a type that was guessed from names and use.
Origin = Literal["example", "varied", "hinted", "edge", "guessed"]

_EDGE_EVERY = 4
_ATTEMPTS = 12  # for each input wanted
_LONGEST = 160  # characters, unless the examples or the arguments need more


@dataclass(frozen=True)
class Input:
    call: Call
    origin: Origin


def make_inputs(
    source: bytes,
    offset: int,
    examples: Sequence[Call],
    count: int = 32,
    seed: int = 0,
    neighbours: Neighbours | None = None,
) -> list[Input]:
    """At most `count` distinct calls: the examples' own, then a mix that can be cut anywhere."""
    callee = find_callee(source, offset)
    if callee is None or count <= 0:
        return []
    seeds = [seed_of(callee, each) for each in examples]
    plans = make_plans(callee, [each for each in seeds if each], neighbours)
    rng = Random(seed)
    found: dict[Call, Origin] = {}
    for example, own in zip(examples, seeds, strict=True):
        call = plans[0].call(own.values, rng, own) if own else replace(example, expected=None)
        found[call] = "example"
    ordinary = _ordinary(plans, rng, count * _ATTEMPTS) if plans else iter(())
    first = list(islice(ordinary, 8))
    ordinary = chain(first, ordinary)
    shortest = min((len(each.call.code) for each in first), default=0)
    longest = max([_LONGEST, 2 * shortest, *(len(call.code) + 20 for call in found)])
    unusual = _edges(plans[0], rng) if plans else iter(())
    while len(found) < count:
        is_edge_due = len(found) % _EDGE_EVERY == _EDGE_EVERY - 1
        streams = (unusual, ordinary) if is_edge_due else (ordinary, unusual)
        fresh = (
            each
            for stream in streams
            for each in stream
            if each.call not in found and len(each.call.code) <= longest
        )
        if (new := next(fresh, None)) is None:
            break
        found[new.call] = new.origin
    return [Input(call, origin) for call, origin in islice(found.items(), count)]


def domain_test(source: bytes, offset: int, examples: Sequence[Call]) -> Callable[[Call], bool]:
    """Whether a call is as valid as the ordinary inputs are. Shrinking alone does not care."""
    callee = find_callee(source, offset)
    if callee is None:
        return lambda call: True
    plans = make_plans(callee, [seed for each in examples if (seed := seed_of(callee, each))])

    def is_valid(call: Call) -> bool:
        own = seed_of(callee, call)
        return own is None or not plans or any(plan.admits(own.values) for plan in plans)

    return is_valid


def type_test(source: bytes, offset: int, neighbours: Neighbours | None) -> Callable[[Call], bool]:
    """Whether the type hints allow a call. What they forbid, a function may do anything with."""
    callee = find_callee(source, offset)
    plans = make_plans(callee, [], neighbours) if callee else []

    def is_allowed(call: Call) -> bool:
        if not (callee and plans and (own := seed_of(callee, call))):
            return True
        hinted = (e.name for e in plans[0].parameters if e.hint and e.name in own.values)
        pairs = [(own.values[name], plans[0].shapes[name]) for name in hinted]
        if plans[0].receiver:
            pairs.append((Expression(own.function.rpartition(".")[0]), plans[0].receiver))
        return all(is_declared(*each) for each in pairs)

    return is_allowed


def _ordinary(plans: Sequence[CallPlan], rng: Random, attempts: int) -> Iterator[Input]:
    for attempt in range(attempts):
        plan = plans[-1] if attempt % 3 == 2 else plans[0]
        values, seed = _start(plan, rng)
        if seed and plan.shapes:
            for name in rng.choices(list(values) or [""], k=rng.choice((1, 1, 2, 3))):
                if name in values:
                    values[name] = vary(values[name], plan.shapes[name], rng)
        _echo(plan, values, rng)
        for relation in plan.relations:
            relation.mend(values, rng)
        if plan.admits(values):
            origin: Origin = "varied" if seed else "hinted"
            yield Input(plan.call(values, rng, seed), "guessed" if plan.guesses(values) else origin)


def _start(plan: CallPlan, rng: Random) -> tuple[dict[str, Any], Seed | None]:
    shapes = [plan.shapes[each.name] for each in plan.parameters]
    drawn = draw_arguments(plan.parameters, shapes, rng)
    if not plan.seeds:
        return drawn, None
    seed = rng.choice(plan.seeds)
    unseen = {name: value for name, value in drawn.items() if name not in seed.values}
    is_known = not plan.guesses(unseen) and rng.random() < 0.4
    return {**(unseen if is_known else {}), **seed.values}, seed


def _echo(plan: CallPlan, values: dict[str, Any], rng: Random) -> None:
    """Now and then makes an argument equal to another or to part of it, as chance seldom does."""
    if len(values) < 2 or rng.random() > 0.3:
        return
    name, other = rng.sample(list(values), 2)
    source = values[other]
    options = [source]
    if isinstance(source, str | list | tuple) and source:
        at = rng.randrange(len(source))
        options += [source[at], source[at], source[at : at + 2]]
    elif isinstance(source, dict):
        options += list(source)
    if suitable := [each for each in options if holds(each, plan.shapes[name])]:
        values[name] = rng.choice(suitable)


def _edges(plan: CallPlan, rng: Random) -> Iterator[Input]:
    for _ in range(2):
        values, seed = _start(plan, rng)
        for relation in plan.relations:
            relation.mend(values, rng)
        each_edge = [_with_edges(plan, values, name, rng) for name in values]
        for changed in (each for row in zip_longest(*each_edge) for each in row if each):
            origin: Origin = "guessed" if plan.guesses(changed) else "edge"
            yield Input(plan.call(changed, rng, seed), origin)


def _with_edges(
    plan: CallPlan, values: Mapping[str, Any], name: str, rng: Random
) -> Iterator[dict[str, Any]]:
    for edge in edges(values[name], plan.shapes[name], rng):
        changed = {**values, name: edge}
        # The others follow the edge, so that `([], 0)` is tried and not `([], 5)`.
        for relation in plan.relations:
            if relation.tie != "at most":
                relation.mend(changed, rng)
        yield changed
