from pathlib import Path

import pytest

from falter.evidence.context.used import UsedDeclarations, wants_leads
from falter.settings import Settings
from falter.targets import functions_in
from falter_anchors.syntax.recovery import parse
from tests.projects import commit, project, write  # noqa: F401

pytestmark = pytest.mark.usefixtures("project")

CART = """\
import os
from prices import RATE, Price, unused
from secrets_here import KEY

class Cart:
    def __init__(self):
        self.items = []
        self.owner = None

    def total(self, price: Price):
        return len(self.items) * price.cents * RATE, KEY
"""
PRICES = "RATE = 20\n\ndef unused(): ...\n\nclass Price:\n    cents: int\n    currency: str\n"


def declared(source=CART):
    syntax = parse(source.encode())
    return UsedDeclarations(syntax, Path("cart.py").absolute()).of(functions_in(syntax)[-1])


def test_it_shows_what_the_function_names_and_nothing_that_git_ignores():
    commit({"prices.py": PRICES, ".gitignore": "secrets_here.py", "cart.py": CART})
    write({"secrets_here.py": "KEY = 'hunter2'\n"})
    assert declared() == (
        "# prices.py\nRATE = 20\nclass Price\n    cents: int\n\n# This file\n"
        "from prices import RATE, Price\nfrom secrets_here import KEY\n"
        "class Cart\n    self.items = []\n"
    )


def test_it_stays_short():
    names = [f"value_{n}" for n in range(300)]
    source = (
        "".join(f"{each} = 1\n" for each in names) + f"def f():\n    return {', '.join(names)}\n"
    )
    assert 900 < len(declared(source)) <= 1000


def test_tests_are_read_only_if_asked_for():
    write({"tests/project/pyproject.toml": ""})
    paths = ["test_a.py", "tests/project/tests/helpers.py", "tests/project/a.py"]
    assert [wants_leads(Path(each), Settings()) for each in paths] == [False, False, True]
    others = ["app/openapi_spec.py", "app/spec/parser.py", "app/testing/client.py"]
    assert all(wants_leads(Path(each), Settings()) for each in others)
    assert wants_leads(Path("test_a.py"), Settings(test_leads=True))
