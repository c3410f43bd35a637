from textwrap import dedent

import pytest

from falter import targets
from falter.evidence.context.recipes import DEFAULT
from falter.evidence.job import Job
from falter.evidence.prompts import make_prompter
from falter.models.backend import Capabilities, Monitor
from falter.settings import Settings
from falter_anchors.syntax.definitions import find_definitions
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import body_task


class Counter:
    """A model that only counts tokens."""

    name = "counter"

    def __init__(self, style):
        self.capabilities = Capabilities(5, 4096, style, False, False)

    def count_tokens(self, prompt):
        return len(prompt.as_text()) // 4


class Folder(Monitor):
    """A project on disk, and the prompts for its functions."""

    def __init__(self, root):
        self.root, self.warnings = root, []

    def warned(self, problem):
        self.warnings.append(problem)

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip().encode())
        return self

    def job(self, name, source=None, style="chat", **settings):
        path = self.root / name
        syntax = parse(source or path.read_bytes(), targets.language_of(name))
        return Job(Counter(style), Settings(**settings), self, syntax, path)

    def prompter(self, name, function, recipe=DEFAULT, **options):
        job = self.job(name, **options)
        wanted = next(each for each in find_definitions(job.syntax) if each.name == function)
        return make_prompter(job, body_task(job.syntax, wanted), recipe=recipe)

    def seen(self, *place, **options):
        return self.prompter(*place, **options).code().as_text()


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "project")


@pytest.fixture
def shop(folder):
    filler = "".join(f"def unrelated_{n}(text):\n    return text * {n}\n\n\n" for n in range(70))
    cart = dedent('''
        class Cart(Basket):
            def __init__(self):
                self.items = []

            def net_total(self, item: Item) -> int:
                """The net total."""
                return sum(each.cents for each in self.items)

            def gross_total(self, item: Item) -> int:
                """The gross total, rounded."""
                raise NotImplementedError

        def receipt(cart, item):
            return f"Pay {cart.gross_total(item)}"
    ''')
    imports = "import json\nfrom shop import Item\nfrom .base import Basket\n"
    return folder.write(
        {
            "pyproject.toml": "",
            "shop/__init__.py": "from shop.items import Item",
            "shop/items.py": "@dataclass\nclass Item:\n    cents: int\n    sku: str = 'none'\n",
            "shop/base.py": "class Basket:\n    def total_weight(self):\n        return 0\n",
            "shop/money.py": "def round_cents(amount):\n    return int(amount + 0.5)\n",
            "shop/json.py": "def gross_total_of_json():\n    pass\n",
            "shop/cart.py": f"{imports}from .money import round_cents\n\nTAX = 1.19\n\n"
            f"{filler}{cart}",
            "tests/conftest.py": "@pytest.fixture\ndef pen():\n    return Item(cents=250)\n",
            "tests/test_cart.py": '''
                from shop.cart import Cart

                def test_an_empty_cart_is_refused(pen):
                    """Words that are of no use."""
                    with pytest.raises(ValueError, match="nothing to pay"):
                        Cart().gross_total(pen)

                def test_something_else():
                    assert Cart().items == []
            ''',
        }
    )
