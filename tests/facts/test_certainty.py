"""Each silent case has an invented name beside it, which shows that the analyser did look."""

import textwrap

import pytest

from tests.facts.shop import SHOP, flaws_in

OTHERS = """\
import dataclasses
from typing import TypedDict, Unpack

class Shape:
    def draw(self) -> None: ...

class Circle(Shape):
    radius = 1
    def draw(self, colour: str = "") -> None: ...

class Bag:
    def __init__(self, **values: int) -> None:
        for name, value in values.items():
            setattr(self, name, value)

def supplied[F](function: F) -> F: ...

@supplied
def query(session: int) -> None: ...

class Options(TypedDict):
    depth: int

def walk(**options: Unpack[Options]) -> None: ...

class BaseRecord:
    pass

class Tagged:
    pass

def tag(thing):
    thing.mark = 1

@dataclasses.dataclass
class Point:
    x: int
    y: int
"""
HEAD = """\
import asyncio, contextlib, os, pathlib, sys
import not_installed
from collections.abc import Mapping
from shop import filled, others
from shop.cart import Cart, load
from shop.others import Bag, Point, Shape, Tagged

async def f(cart: Cart, maybe: Cart | None, shape: Shape, text: str, untyped) -> int:
"""


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    top = tmp_path_factory.mktemp("certainty")
    more = {
        "shop/others.py": OTHERS,
        "shop/filled.py": "globals().update(a=1)\n",
        "shop/fast.so": "",
    }
    for name, text in (SHOP | more).items():
        (top / name).parent.mkdir(exist_ok=True)
        (top / name).write_text(text)
    return top / "shop/use.py"


def in_function(code, file):
    return flaws_in(HEAD + textwrap.indent(code, "    ") + "\n", file)


@pytest.mark.parametrize(
    ("code", "marked", "owner"),
    [
        ("cart.totl", "totl", "Cart"),
        ("cart.totl += 1", "totl", "Cart"),
        ("maybe.totl", "totl", "Cart"),
        ("if maybe: maybe.totl", "totl", "Cart"),
        ("Cart.create()", "create", "Cart"),
        ("Cart('a').totl", "totl", "Cart"),
        ("cart.radius", "radius", "Cart"),
        ("shape.side", "side", "Shape"),
        ("text.length", "length", "str"),
        ("'é😀'.length", "length", "str"),
        ("[text].push(1)", "push", "list"),
        ("pathlib.Path('a').read_json()", "read_json", "Path"),
        ("os.list_files()", "list_files", "os"),
        ("from shop.cart import Basket", "Basket", "shop.cart"),
        ("from .cart import Basket as B", "Basket", "shop.cart"),
        ("from shop.helpers import clean", "helpers", "shop"),
        ("from .helpers import clean", "helpers", "."),
        ("cart.add('a', cnt=2)", "cnt", "Cart.add"),
        ("cart.add()", "cart.add()", "Cart.add"),
        ("cart.add('a', 1, len(text))", "len(text)", "Cart.add"),
        ("cart.add('a', item='b')", "item='b'", "Cart.add"),
        ("Cart()", "Cart()", "Cart"),
        ("Point(1)", "Point(1)", "Point"),
        ("shape.draw(width=1)", "width", "Shape.draw"),
        ("sorted([text], cmp=len)", "cmp", "sorted"),
        ("text.upper(1)", "1", "str.upper"),
        ("text.replace('a')", "text.replace('a')", "str.replace"),
        ("load()", "load()", ""),
        ("load().total", "load()", ""),
        ("load()[0]", "load()", ""),
        ("return 1 + load()", "load()", ""),
        ("return load()", "load()", ""),
        ("got = load()\nfor each in got: pass", "got", ""),
        ("missing(1)", "missing", ""),
        ("try: cart.totl\nexcept ValueError: pass", "totl", "Cart"),
    ],
)
def test_what_cannot_work_is_a_flaw(file, code, marked, owner):
    assert in_function(code, file) == [(marked, owner)]


@pytest.mark.parametrize(
    "code",
    [
        "not_installed.anything(1)",
        "from not_installed.part import thing",
        "untyped.anything",
        "maybe.total",
        "cart.note = 1\nprint(Cart('a').note)",
        "shape.radius",
        "shape.draw(colour='red')",
        "Bag().size",
        "Tagged().mark",
        "filled.a",
        "others.query()",
        "others.walk()",
        "others.BaseRecord().id",
        "now = max\nnow()",
        "from shop import fast",
        "from shop._version import number",
        "if hasattr(cart, 'extra'): cart.extra",
        "try: cart.extra\nexcept (KeyError, AttributeError): pass",
        "if getattr(cart, 'extra', None): cart.extra",
        "if 'extra' in vars(cart): cart.extra",
        "import logging\nlogging.makeLogRecord({}).request_id",
        "try: cart.extra\nexcept: pass",
        "with contextlib.suppress(AttributeError): cart.extra",
        "try: cart.add('a', gift=True)\nexcept TypeError: pass",
        "try: from shop.cart import Basket\nexcept ImportError: pass",
        "if not_installed.VERSION > 2: cart.extra",
        "cart.add.assert_called_once()",
        "cart.add(*untyped)",
        "def g(kind: type[Cart]): return kind()",
        "def make() -> type[Cart]: ...\nMade = make()\nMade()",
        "cart.add(1, 'wrong types')",
        "text.join(1 for each in text)",
        "text.replace(1, 2)",
        "text.replace(*untyped, 1)",
        "os.startfile",
        "sys._undeclared",
        "try: pass\nexcept Exception as error: error.errno",
        "def g(values: Mapping[str, int]): return values.copy()",
        "await asyncio.gather(load(), load())",
        "job = load()\nawait job",
    ],
)
def test_what_may_work_is_none(file, code):
    assert in_function(f"{code}\ntext.invented", file) == [("invented", "str")]


def test_self_is_named_by_its_class_and_a_local_is_no_attribute():
    source = (
        "class A:\n    def f(self):\n        size = self.size\n        for x in self.xs: pass\n"
    )
    assert flaws_in(source) == [("size", "A"), ("xs", "A")]


@pytest.mark.parametrize(
    "rest",
    [
        "    def __init__(self):\n        pass\n",
        "    def g(self):\n        return self.size + 1\n",
        "class B(A):\n    def __init__(self):\n        self.size = 1\n",
        "class C:\n    size = 1\nclass B(A, C): pass\n",
        "class B(A, dict): pass\n",
    ],
)
def test_an_attribute_that_other_code_may_set_is_no_flaw(rest):
    source = "class A:\n    def f(self):\n        return self.size, ''.invented\n"
    assert flaws_in(source) == [("size", "A"), ("invented", "str")]
    assert flaws_in(source + rest) == [("invented", "str")]
