import pytest

from falter.sandbox.suite.messages import outcome_of
from falter_anchors.behaviour import Assertion
from tests.sandbox.suite.shop import CART, PLAIN, RIGHT, STUB, WRONG


def test_a_failure_has_its_statement_and_both_values(shop):
    shop.tests("""
        import unittest
        def test_equal():
            assert total(
                [2, 3]) == 5
        def test_reversed(): assert 5 == total([2, 3])
        def test_order(): assert total([2, 3]) > 4
        def test_holds(): assert "5" in receipt([2, 3])
        def test_long(): assert "a" * 900 + receipt([2, 3]) == "a" * 900 + "Total: 5"
        def test_raises():
            with pytest.raises(TypeError):
                total(["a"])
        def test_message():
            with pytest.raises(TypeError, match="iterable"):
                total(None)
        class TestOld(unittest.TestCase):
            def test_unittest(self): self.assertEqual(total([2, 3]), 5)
    """)
    assert all(each.meets for each in shop.run(RIGHT).values())
    seen = shop.run(WRONG)
    assert {(each.kind, each.meets, each.line) for each in seen.values()} == {("value", False, 2)}
    assert seen["equal"].assertion == Assertion("assert total(\n    [2, 3]) == 5", 5, "2", "5")
    values = {name: (e.assertion.actual, e.assertion.expected) for name, e in seen.items()}
    assert values["reversed"] == values["unittest"] == ("2", "5")
    assert values["order"] == ("2", "> 4")
    assert values["holds"] == ("'Total: 2'", "something with '5'")
    assert [each[-9:] for each in values["long"]] == ["Total: 2'", "Total: 5'"]
    assert values["raises"] == ("no exception", "TypeError")
    assert "no len()" in values["message"][0] and "iterable" in values["message"][1]


def test_an_exception_has_its_line_and_the_path_to_it(shop):
    shop.tests(PLAIN)
    outcome = shop.run("if not prices:\n    return 0\nreturn prices[7]")["total"]
    assert (outcome.kind, outcome.error, outcome.line) == ("raised", "IndexError", 4)
    assert (outcome.visited, outcome.arcs) == ({2, 4}, {(2, 4), (4, -1)})
    assert outcome.raised_in == ""


def test_a_red_test_names_the_other_function_that_raised(shop):
    shop.write({"src/shop/cart.py": CART + "def broken(): return 1 / 0"})
    shop.tests("def test_red(): total([1]), broken()")
    outcome = shop.run(RIGHT)["red"]
    assert (outcome.meets, outcome.line, outcome.raised_in) == (False, None, "broken")


def test_a_failure_for_another_reason_is_no_evidence(shop, monkeypatch):
    monkeypatch.setenv("SHOP_MODE", "test")
    shop.use_git()
    shop.write({".gitignore": "local/\n", "local/prices.csv": "1"})
    shop.tests("""
        import os, pathlib, socket, subprocess
        tries = []
        def test_stub(): assert tax(total([1])) == 0.2
        def test_package(): total([]); import absent_package
        def test_ignored(): total([]); open("local/prices.csv")
        def test_variable(): total([]); os.environ["SHOP_KEY"]
        def test_optional(): total([]); assert os.getenv("SHOP_MODE")
        def test_exists(): total([]); assert pathlib.Path("local/prices.csv").exists()
        def test_git(): total([]); subprocess.run(["git", "status"], check=True)
        def test_program(): total([]); subprocess.run(["absent-program"])
        def test_database(): total([]); socket.create_connection(("127.0.0.1", 5432))
        def test_flaky(): total([]); tries.append(1); assert len(tries) > 1
        def test_skips(): total([]); pytest.skip()
    """)
    seen = shop.run(RIGHT)
    assert {each.kind for each in seen.values()} == {"blocked"}
    assert {name: each.text for name, each in seen.items()} == {
        "stub": "it needs `tax`, which is not written yet",
        "package": "it needs `absent_package`, which is not installed",
        "ignored": "it needs local/prices.csv, which git ignores",
        "variable": "it needs the environment variable 'SHOP_KEY'",
        "optional": "it needs the environment variable 'SHOP_MODE'",
        "exists": "it needs local/prices.csv, which git ignores",
        "git": "it needs .git, which is private",
        "program": "it needs the program `absent-program`, which is not in the sandbox",
        "database": "it needs a server, such as a database, which the sandbox cannot reach",
        "flaky": "it is flaky: it failed, and then passed",
        "skips": "it is skipped",
    }


def test_a_test_that_relies_on_an_earlier_one_gets_it(shop):
    shop.tests("""
        prices = []
        def test_add(): prices.append(5)
        def test_sum(): assert total(prices) == 5
    """)
    assert shop.run(RIGHT)["sum"].meets and shop.run(WRONG)["sum"].assertion.actual == "1"


def test_a_test_that_no_longer_gets_to_the_function_is_no_evidence(shop):
    shop.tests(PLAIN + "def test_early(): total([])")
    tests = shop.reaching()
    shop.tests("def test_total(): pass\ndef test_early(): assert 0")
    passed, failed = shop.suite.run(*shop.version(RIGHT), tests)
    assert (passed.kind, passed.text) == ("blocked", "it does not enter the function")
    assert failed.kind == "blocked" and "before it enters" in failed.text


@pytest.mark.parametrize("file", ["src/shop/__init__.py", "tests/conftest.py", "tests/helper.py"])
def test_an_import_that_this_version_breaks_is_a_failure(shop, file):
    shop.write({"tests/helper.py": "", file: "from shop.cart import total\nFIVE = total([2, 3])"})
    shop.tests("import helper\n@pytest.mark.parametrize('n', [1, 2])\ndef test_n(n): assert n")
    stub, right = shop.run(STUB)["n"], shop.run(RIGHT)["n"]
    assert (stub.kind, stub.meets, stub.line, right.meets) == ("raised", False, 2, True)


def test_a_version_that_does_not_parse_fails(shop):
    shop.tests(PLAIN)
    outcome = shop.run("return 1 +* 2")["total"]
    assert (outcome.meets, outcome.error, outcome.line) == (False, "SyntaxError", 2)


def test_an_endless_loop_is_stopped_and_the_next_version_runs(shop, monkeypatch):
    monkeypatch.setattr("falter.sandbox.suite.suite.TEST_SECONDS", 0.3)
    shop.tests(PLAIN + "def test_next(): total([])")
    first, second = shop.run("while True: pass").values()
    assert (first.kind, first.meets, first.line, second.kind) == ("stopped", False, 2, "blocked")
    monkeypatch.undo()
    assert shop.run(RIGHT)["total"].meets


def test_a_run_can_be_cancelled(shop):
    shop.tests(PLAIN)
    tests, polls = shop.reaching(), iter(range(3))

    def checkpoint():
        if next(polls, None) is None:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        shop.suite.run(*shop.version("while True: pass"), tests, checkpoint)
    assert shop.run(RIGHT)["total"].meets


def test_forged_replies_are_bounded(shop):
    shop.tests(PLAIN)
    version = shop.version(RIGHT)
    forged = {"kind": "value", "meets": False, "text": "\x1b" * 9000, "line": 99, "arcs": [1, [2]]}
    forged |= {"visited": [2, 99, "a"], "assertion": {"source": "a", "line": "b", "actual": 1}}
    forged |= {"entered": [["../../etc/passwd", 0, 0], None]}
    (outcome,) = shop.suite._with_version(*version, lambda each: [outcome_of(forged, each)])
    assert outcome.text.isprintable() and len(outcome.text) <= 2000
    assert (outcome.line, outcome.visited, outcome.arcs) == (None, {2}, frozenset())
    assert outcome.assertion == Assertion("a", 0)
