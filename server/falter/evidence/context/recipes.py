"""The ways to fill a prompt. Different ones solve different tasks."""

from dataclasses import dataclass
from typing import Literal, get_args

Kind = Literal["types", "helpers", "constants", "bodies", "calls", "tests"]
KINDS: frozenset[Kind] = frozenset(get_args(Kind))


@dataclass(frozen=True)
class Recipe:
    kinds: frozenset[Kind] = KINDS  # with none, the prompt has the outline of the file
    # Further pieces, which stand right before the task, so that the rest is not read again.
    more: frozenset[Kind] = frozenset()


DEFAULT = Recipe()
OUTLINE = Recipe(frozenset())
RECIPES = {
    "default": DEFAULT,
    "more tests": Recipe(more=frozenset({"tests", "calls"})),
    "more code": Recipe(more=frozenset({"bodies"})),
    "outline": OUTLINE,
}
