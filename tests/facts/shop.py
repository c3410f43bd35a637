"""A small project, and the flaws of texts in it."""

import textwrap
from pathlib import Path

from falter.facts import Facts
from falter_anchors.positions import Span
from falter_anchors.syntax.python.language import PYTHON

CART = """\
class Cart:
    def __init__(self, owner: str) -> None:
        self.total = 0

    def add(self, item: str, count: int = 1) -> None:
        self.total += count


async def load() -> Cart:
    return Cart("")
"""
USE = "from shop.cart import Cart\n\n\ndef f(cart: Cart):\n    return cart.totl\n"
SHOP = {"pyproject.toml": "", "shop/__init__.py": "", "shop/cart.py": CART, "shop/use.py": USE}


def flaws_in(source, path=None, interpreter=""):
    """The marked text and the owner of each flaw."""
    source = source if isinstance(source, bytes) else textwrap.dedent(source).encode()
    facts = Facts(path and Path(path).absolute(), PYTHON, interpreter)
    found = facts.flaws(source, Span(0, len(source)))
    assert facts.problem == ""
    return [(each.span.of(source).decode(), each.owner) for each in found]
