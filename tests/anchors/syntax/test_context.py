from falter import targets
from falter_anchors.syntax.context import choose_context
from falter_anchors.syntax.recovery import parse

FILLER = "".join(
    f'def helper_{n}(a):\n    """Step {n}."""\n    return a + {n}\n\n\n' for n in range(80)
)
LONG = f'''import os
LIMIT = 10


{FILLER}def parse_price(text: str) -> float:
    return float(text)


class Cart:
    """Things to buy."""

    def total(self):
        """Sum each price, with parse_price."""

    def __init__(self):
        self.items = []

    def clear(self):
        """Empty the cart."""
'''


def context(source, marker, size=10**6):
    syntax = parse(source.encode())
    task = targets.require_task(syntax, source.index(marker))
    return choose_context(syntax, task, lambda each: len(each.outline + each.code) <= size)


def test_a_long_file_gives_imports_the_class_and_signatures_but_no_bodies():
    chosen = context(LONG, "def total")
    assert chosen.code == (
        'import os\nclass Cart:\n    """Things to buy."""\n    def __init__(self):\n'
        "        self.items = []\n\n"
        '    def total(self):\n        """Sum each price, with parse_price."""'
    )
    assert "def helper_7(a)  # Step 7.\n" in chosen.outline
    assert "LIMIT = 10\n" in chosen.outline
    assert "return" not in chosen.outline


def test_tasks_in_one_file_share_their_outline():
    source = "def top():\n    pass\n" + LONG
    assert len({context(source, f"def {name}").outline for name in ("top", "total", "clear")}) == 1


def test_with_little_room_the_related_signatures_stay():
    outline = context(LONG, "def total", size=400).outline
    assert "def parse_price(text: str) -> float" in outline
    assert "helper_50" not in outline


def test_the_task_and_its_class_head_are_never_cut():
    chosen = context(LONG, "def clear", size=0)
    assert (chosen.outline, chosen.code) == (
        "",
        'class Cart:\n\n    def clear(self):\n        """Empty the cart."""',
    )


def test_a_short_file_is_shown_as_it_is_but_for_other_stubs():
    source = "import re\n\ndef a():\n    pass\n\ndef b():\n    return 1\n\ndef c():\n    ...\n"
    source = source.replace("\n", "\r\n")
    chosen = context(source, "def c")
    assert chosen.code == "import re\n\ndef b():\n    return 1\n\ndef c():"
    assert chosen.outline == "def a()\n"


def test_a_nested_function_sees_the_locals_around_it():
    source = (
        FILLER
        + "def outer(n):\n    scale = n * 2\n    def inner(x):\n        ...\n    return inner\n"
    )
    assert (
        context(source, "def inner").code == "def outer(n):\n    scale = n * 2\n\n    def inner(x):"
    )
