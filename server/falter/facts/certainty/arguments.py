"""Whether a call that does not fit a signature is certain to meet that signature."""

import re
from dataclasses import replace

from tree_sitter import Node

from falter.facts.certainty.classes import PARAMETERS, is_decorated
from falter.facts.certainty.surroundings import Surroundings
from falter_anchors.facts import Flaw
from falter_anchors.positions import readable
from falter_anchors.syntax.tree import span_of

_ANY_CLASS = re.compile(r"type\(|.*__class__$|super\(")  # callees that depend on the object
_CLASS_OR_CONSTRUCTOR = re.compile(r"\s*(class |def __(init|new)__\b)")
_RENAMES_FIELDS = re.compile(r"alias|Settings\b|validator\(|\bField\(")  # as pydantic can


def confirm_argument(flaw: Flaw, near: Surroundings) -> Flaw | None:
    uses = near.syntax.roles("uses", flaw.span)
    around = (e for e in uses["call"] if span_of(e).covers(flaw.span))
    calls = [each for each in around if (span_of(each) == flaw.span) == flaw.is_left_out]
    call = min(calls, key=lambda each: each.end_byte - each.start_byte, default=None)
    if call is None or (uses.has(call, "spreading") and (flaw.is_left_out or not flaw.name)):
        return None
    callee = readable(near.syntax.text(call.children[0]))
    called, (owner, _, method) = callee.rpartition(".")[2], flaw.owner.rpartition(".")
    if owner == "object" or _ANY_CLASS.match(callee) or _is_reshaped(call.children[0], near):
        return None
    if method in ("", "__init__", "__new__") or near.hierarchy.named(method):
        owner = near.class_at(flaw.span.start) if callee == "cls" else called
        may_be_heir = callee == "cls" and bool(near.hierarchy.descendants(owner))
        if method in ("__init__", "__new__") and callee != "cls" and called != method:
            may_be_heir = not _names_a_class(call.children[0], near)
        is_made = method != "__init__" and _makes_its_constructor(owner, near)
        return None if may_be_heir or is_made else replace(flaw, owner=owner)
    # Under another name it is a variable, which may hold another function.
    return flaw if called == method and not _an_heir_takes(flaw, near) else None


def _names_a_class(callee: Node, near: Surroundings) -> bool:
    """A variable that is declared to hold one class may hold any heir of it."""
    places = near.analyser.places(near.path, near.syntax.source, callee.end_byte - 1)
    lines = (near.text_of(file).split("\n")[row:][:1] for file, row in places)
    return all(_CLASS_OR_CONSTRUCTOR.match("".join(each)) for each in lines)


def _is_reshaped(callee: Node, near: Surroundings) -> bool:
    """Whether a decorator, or `**options: Unpack[...]`, hides what the function really takes."""
    for file, row in near.analyser.places(near.path, near.syntax.source, callee.end_byte - 1):
        text = near.text_of(file)
        start = sum(map(len, text.split("\n", row)[:row])) + row
        head = re.match(rf"[^(\n]*{PARAMETERS}", text[start:])
        if is_decorated(text, start) or (head and "Unpack[" in head[0]):
            return True
    return False


def _makes_its_constructor(name: str, near: Surroundings) -> bool:
    lineage = near.hierarchy.with_ancestors(near.hierarchy.named(name))
    return near.is_open(lineage, near.hierarchy) or any(
        each.bases and _RENAMES_FIELDS.search(each.text) for each in lineage
    )


def _an_heir_takes(flaw: Flaw, near: Surroundings) -> bool:
    owner, _, method = flaw.owner.rpartition(".")
    heirs = near.hierarchy.descendants(owner)
    heads = filter(None, (re.search(rf"def {method}{PARAMETERS}", each.text) for each in heirs))
    return any(flaw.is_left_out or flaw.name in each[0] or "**" in each[0] for each in heads)
