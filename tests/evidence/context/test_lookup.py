"""What the model is shown of a Python project."""

from dataclasses import replace

import pytest

from falter import targets
from falter.evidence.context.recipes import DEFAULT, KINDS, OUTLINE, RECIPES
from falter.evidence.prompts import make_prompter
from falter_anchors.syntax.definitions import find_definitions

TOTAL = ("shop/cart.py", "gross_total")
TASK = '    def gross_total(self, item: Item) -> int:\n        """The gross total, rounded."""\n'
SIGNS = {
    "types": "    sku: str = 'none'",
    "helpers": "def round_cents(amount)",
    "constants": "TAX = 1.19",
    "bodies": "return sum(each.cents for each in self.items)",
    "calls": "Pay {cart.gross_total(item)}",
    "tests": 'match="nothing to pay"',
}


@pytest.mark.parametrize("kind", sorted(KINDS))
def test_each_kind_is_shown_if_the_recipe_has_it(shop, kind):
    assert SIGNS[kind] in shop.seen(*TOTAL)
    alone = shop.prompter(*TOTAL, replace(DEFAULT, kinds=frozenset({kind})))
    assert alone.shown == {kind} and alone.is_in_project
    assert SIGNS[kind] in alone.code().as_text()
    assert (SIGNS["tests"] in alone.code().as_text()) == (kind == "tests")


def test_the_class_and_its_base_are_shown_and_the_task_comes_last(shop):
    prompt = shop.prompter(*TOTAL).code()
    assert "# shop/base.py\nclass Basket\n    def total_weight(self)" in prompt.instruction
    assert "class Cart(Basket):\n\n    def __init__(self):\n        self.items = []" in prompt.text
    assert prompt.text.endswith(TASK + " " * 8)


def test_methods_stay_in_their_class_however_many_files_were_parsed(shop):
    job = shop.job(TOTAL[0])
    task = targets.require_task(job.syntax, job.syntax.source.index(b"def gross_total"))
    find_definitions.cache_clear()
    text = make_prompter(job, task).code().text
    assert text.index("class Cart") < text.index("def net_total")


def test_a_test_comes_with_its_fixture_and_without_what_is_of_no_use(shop):
    seen = shop.seen(*TOTAL)
    assert "Item(cents=250)" in seen
    assert "of no use" not in seen and "test_something_else" not in seen


def test_a_long_test_is_cut_to_what_bears_on_the_call(shop):
    noise = "".join(f"    other_{n} = make_something_else({n})\n" for n in range(20))
    body = f"    cart = Cart()\n    cart.add(3)\n{noise}    due = cart.gross_total(1)\n{noise}"
    shop.write({"tests/test_cart.py": f"def test_long():\n{body}    assert due == 7\n"})
    lines = ["cart = Cart()", "cart.add(3)", "due = cart.gross_total(1)", "assert due == 7"]
    assert "\n    ".join(["def test_long():", *lines]) in shop.seen(*TOTAL)


def test_a_test_of_another_class_is_not_taken_for_one_of_the_method(shop):
    other = "class Quote:\n    def gross_total(self):\n        return 0\n"
    test = "def test_quote():\n    assert Quote.gross_total(Cart()) == 77\n"
    assert "77" not in shop.write({"shop/quote.py": other, "tests/test_q.py": test}).seen(*TOTAL)


def test_an_import_of_the_standard_library_does_not_lead_to_a_namesake(shop):
    assert "gross_total_of_json" not in shop.seen(*TOTAL)


@pytest.mark.parametrize("style", ["base", "infill"])
def test_a_model_without_turns_gets_the_excerpts_as_comments(shop, style):
    prompt = shop.prompter(*TOTAL, style=style).code()
    assert prompt.instruction is None and (prompt.suffix is None) == (style == "base")
    assert "#     cents: int\n" in prompt.text and "# def test_an_empty_cart" in prompt.text
    compile(prompt.text, "prompt", "exec")


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_the_setting_is_the_limit_and_zero_means_none(shop, recipe):
    bare = shop.seen(*TOTAL, recipe, context_tokens=0)
    assert f"```python\nclass Cart(Basket):\n\n{TASK}" in bare and bare.count("```") == 1
    for limit in (5, 60, 300):
        assert len(shop.seen(*TOTAL, recipe, context_tokens=limit)) // 4 <= len(bare) // 4 + limit


def test_an_exercise_keeps_its_prompt_whatever_lies_beside_it(folder):
    stub = 'def double(x):\n    return 2 * x\n\ndef add(a, b):\n    """Add them."""\n'
    other = "def add(a, b):\n    return a + b\n\ndef test_add():\n    assert add(1, 2) == 3\n"
    folder.write({"a.py": stub, "b.py": other, "test_b.py": other})
    prompter = folder.prompter("a.py", "add")
    assert prompter == folder.prompter("a.py", "add", OUTLINE) and not prompter.is_in_project
    folder.write({"test_a.py": "from a import add\n\ndef test_it():\n    assert add(2, 2) == 4\n"})
    prompter = folder.prompter("a.py", "add")
    assert prompter.is_in_project and "add(2, 2) == 4" in prompter.code().instruction
    assert prompter.code().text == f"```python\n{stub}    "


def test_the_present_body_changes_nothing_before_the_task(shop):
    stub = (shop.root / TOTAL[0]).read_bytes()
    source = stub.replace(b"raise NotImplementedError", b"a = TAX\n        return unrelated_3(a)")
    job = shop.job(TOTAL[0], source)
    rest = make_prompter(job, targets.require_rest(job.syntax, source.index(b"return unrelated")))
    first = shop.prompter(*TOTAL).code()
    assert rest.code() == replace(first, text=first.text + "a = TAX\n        ")


def test_further_excerpts_and_a_note_stand_right_above_the_task(shop):
    tests = (f"def test_{n}(c):\n    assert c.gross_total({n}) == {n}\n\n" for n in range(12))
    shop.write({"tests/test_cart.py": "".join(tests)})
    first, more = (shop.prompter(*TOTAL, RECIPES[each]) for each in ("default", "more tests"))
    prompt = replace(more, note="It fails:\nassert 1 == 2").code()
    assert prompt.instruction == first.code().instruction
    added = prompt.text.removeprefix(first.code().text.partition(TASK)[0])
    assert added.startswith("    # def test_")
    assert added.endswith(f"    # It fails:\n    # assert 1 == 2\n{TASK}        ")
