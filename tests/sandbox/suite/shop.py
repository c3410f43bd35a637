"""A small project whose function `total` is a stub, and whose tests each test writes."""

import shutil
import subprocess
from textwrap import dedent

from falter.sandbox.suite import Suite
from tests.sandbox.running import write

STUB, RIGHT, WRONG = "raise NotImplementedError", "return sum(prices)", "return len(prices)"
CART = f'''\
def total(prices):
    """The sum of the prices."""
    {STUB}


def receipt(prices):
    return f"Total: {{total(prices)}}"


def tax(amount) -> float:
    """The tax on an amount."""
    ...
'''
IMPORTS = "import pytest\nfrom shop.cart import *\n"
PLAIN = "def test_total():\n    assert total([2, 3]) == 5\n"


class Shop:
    def __init__(self, folder, interpreter):
        self.folder, self.path = folder, folder / "src/shop/cart.py"
        self.interpreter, self.suite = interpreter, Suite(self.path, interpreter)

    def empty(self):
        self.folder.mkdir(exist_ok=True)
        for each in self.folder.iterdir():
            shutil.rmtree(each) if each.is_dir() else each.unlink()
        self.write({"pyproject.toml": "", "src/shop/__init__.py": "", "src/shop/cart.py": CART})

    def write(self, files):
        write(self.folder, files)

    def tests(self, text, name="tests/test_cart.py"):
        self.write({name: IMPORTS + dedent(text)})

    def use_git(self):
        subprocess.run(["git", "init", "-q", self.folder], check=True)

    def version(self, body, name="total"):
        """The unsaved text with that body for `total`, and the offset of the named function."""
        source = self.path.read_text().replace(STUB, body.replace("\n", "\n    "), 1).encode()
        return source, source.index(f"def {name}(".encode())

    def reaching(self, body=STUB, name="total"):
        return self.suite.reaching(*self.version(body, name))

    def names(self, body=STUB, name="total"):
        return [each.test.id.partition("::")[2] for each in self.reaching(body, name)]

    def run(self, body):
        """By the test's name, its outcome with that body. The tests are found with the stub."""
        tests = self.reaching()
        assert tests and isinstance(tests, list), tests
        outcomes = self.suite.run(*self.version(body), tests)
        assert isinstance(outcomes, list), outcomes
        return {t.code.partition("::test_")[2]: e for t, e in zip(tests, outcomes, strict=True)}
