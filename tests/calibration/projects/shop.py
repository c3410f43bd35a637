"""A project with two tasks, and one function for each reason not to be a task."""

PRICES = '''\
import functools


@functools.singledispatch
def total(prices):
    """Adds the prices, less the refunds."""
    # Refunds are negative.
    amount = sum(prices)
    return max(amount, 0)


class Basket:
    def label(self, count):
        """Says how many items there are."""
        noun = "item" if count == 1 else "items"
        return f"{count} {noun}"


def undocumented():
    value = 1
    return value


def short():
    """Has one line of code."""
    # A comment does not count.
    return 1


def unnoticed():
    """Its tests pass whatever it does."""
    value = 1
    return value


def tested_once():
    """One of its two tests is red."""
    value = 1
    return value
'''
TESTS = """\
import contextlib
import unittest
from pathlib import Path

import pytest

from shop.prices import *


@pytest.mark.parametrize("prices, expected", [([1, 2], 3), ([], 0)])
def test_sum(prices, expected):
    Path("left-by-a-test").write_text("")
    assert total(prices) == expected


def test_refund():
    assert total([1, -5]) == 0


class TestOne(unittest.TestCase):
    def test_one(self):
        self.assertEqual(Basket().label(1), "1 item")


class TestMany(unittest.TestCase):
    def test_many(self):
        self.assertEqual(Basket().label(2), "2 items")


def test_others():
    assert undocumented() == short() == tested_once()
    with contextlib.suppress(Exception):
        unnoticed()


def test_others_again():
    assert undocumented() == short()
    with contextlib.suppress(Exception):
        unnoticed()


def test_red():
    assert tested_once() == 2
"""
FILES = {
    "src/shop/__init__.py": "",
    "src/shop/prices.py": PRICES,
    "build/lib/shop/prices.py": PRICES,
    "tests/test_prices.py": TESTS,
    "tests/test_broken.py": "import a_missing_package\n",
    "pytest.ini": "[pytest]\naddopts = --a-missing-option\n",
    ".gitignore": ".env\n",
    ".env": "PASSWORD=secret\n",
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def read(folder):
    files = (each for each in folder.rglob("*") if each.is_file())
    return {each.relative_to(folder).as_posix(): each.read_bytes() for each in files}
