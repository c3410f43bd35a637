"""Words for what a model used, or needed, that does not exist."""

from collections.abc import Sequence

from falter_anchors.facts import Flaw
from falter_anchors.findings.finding import Quoted, Sentence, quote

_MOST_NAMED = 3


def full_name(flaw: Flaw) -> str:
    if flaw.kind == "argument":
        return f"{flaw.owner}({flaw.name}=…)"
    return ".".join(filter(None, (flaw.owner, flaw.name)))


def what_it_used(flaws: Sequence[Flaw], verb: str = "used") -> Sentence:
    """Completes "The model ...". Names that do not exist matter more than calls that do not fit."""
    if names := _invented(flaws):
        return (f"{verb} ", *_listed(names), f", which {'do' if names[1:] else 'does'} not exist")
    callees = list(dict.fromkeys(each.owner or each.name for each in flaws))
    return ("called ", *_listed(callees), " in a way that cannot work")


def remedy_for(flaws: Sequence[Flaw]) -> str:
    if names := _invented(flaws):
        return f". Define {'them' if names[1:] else 'it'}, or say in the docstring what to use."
    return ". Show such a call in the docstring."


def _invented(flaws: Sequence[Flaw]) -> list[str]:
    own = (e for e in flaws if e.name and e.kind != "await" and not e.is_left_out)
    return list(dict.fromkeys(map(full_name, own)))


def _listed(names: Sequence[str]) -> Sentence:
    first, *rest = map(quote, names[:_MOST_NAMED])
    words: list[str | Quoted] = [first]
    for number, each in enumerate(rest, 1):
        words += [" and " if number == len(rest) else ", ", each]
    return tuple(words)
