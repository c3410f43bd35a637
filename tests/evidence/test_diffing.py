"""`check --diff` with execution: real repositories and sandboxes, and a model without doubts."""

from pathlib import Path

import pytest

from falter.operations import check_paths
from tests.evidence.changes import BEFORE, PRICE, TESTS, UNGUARDED, Sure, checked, one, severities
from tests.projects import commit, git, project, project_with, write  # noqa: F401

pytestmark = pytest.mark.usefixtures("project", "active_environment")


def test_a_guard_that_is_gone_is_a_warning_with_the_smallest_call():
    (finding,) = checked(BEFORE, {"money.py": UNGUARDED})["price"].assessment.findings
    assert (finding.code, finding.severity) == ("changed-behaviour", "warning")
    assert finding.message == (
        "This change alters a result. `price(-1)` gave `'-$0.01'`, and now gives `'$-1.99'`; "
        "`if cents < 0:` is gone."
    )


@pytest.mark.parametrize(
    ("after", "what"),
    [
        ({"money.py": UNGUARDED.replace("dollars.", "dollars, never negative.")}, "docstring"),
        ({"test_money.py": TESTS + "\n\ndef test_zero():\n    assert price(0)\n"}, "tests"),
    ],
)
def test_a_change_that_is_announced_is_information(after, what):
    (finding,) = checked(BEFORE, {"money.py": UNGUARDED} | after)["price"].assessment.findings
    assert finding.severity == "information"
    assert finding.evidence == ((f"Its {what} changed too.",),)


def test_a_new_test_of_something_else_announces_nothing():
    tests = TESTS + "\n\ndef test_sum():\n    assert 1 + 1 == 2\n"
    results = checked(BEFORE, {"money.py": UNGUARDED, "test_money.py": tests})
    assert [each.severity for each in results["price"].assessment.findings] == ["warning"]


def test_a_boundary_is_found_from_the_modules_constant():
    before = "LIMIT = 7350\n\ndef f(n: int) -> bool:\n    return n >= LIMIT\n"
    after = before.replace(">=", ">")
    (finding,) = one(before, after).assessment.findings
    assert finding.span.of(after.encode()) == b"n > LIMIT"
    assert (
        "`f(7350)` gave `True`, and now gives `False`; before, it had `n >= LIMIT`"
        in finding.message
    )


def test_a_new_crash_is_a_warning_whatever_else_changed():
    before = 'def f(xs: list[int]):\n    """Mean."""\n    return sum(xs) / len(xs) if xs else 0\n'
    after = 'def f(xs: list[int]):\n    """The mean."""\n    return sum(xs) / len(xs)\n'
    (finding,) = one(before, after).assessment.findings
    assert (finding.severity, finding.title) == ("warning", "This change makes it crash")
    assert "`f([])` gave `0`, and now raises `ZeroDivisionError" in finding.message


def test_a_refactoring_is_said_to_behave_alike():
    after = PRICE.replace("cents < 0", "0 > cents")
    result = checked(BEFORE, {"money.py": after})["price"]
    assert not result.assessment.findings
    assert result.grounds[0].startswith("It behaves as before on all ") and not result.grounds[1:]


def test_a_changed_line_that_no_call_runs_is_named():
    before = "def f(s: str):\n    if hash(s) == 12345:\n        return s + s\n    return s\n"
    assert (
        "None of them runs `return s * 2`." in one(before, before.replace("s + s", "s * 2")).grounds
    )


def test_the_earlier_function_runs_with_its_earlier_helpers():
    before = {
        "rates.py": "def rate():\n    return 20\n",
        "tax.py": "from rates import rate\n\ndef f(n: int):\n    return n * rate() // 100\n",
    }
    after = {
        "rates.py": "def rate():\n    return 200\n",
        "tax.py": before["tax.py"].replace("100", "1000"),
    }
    result = checked(before, after)["f"]
    assert not result.assessment.findings and "behaves as before" in result.grounds[0]


@pytest.mark.parametrize(
    "after",
    [
        "def f(b: int, a: int):\n    return a - b\n",
        "def f(left: int, right: int):\n    return left - right\n",
        "def f(a: int, *, b: int):\n    return a - b\n",
        "def f(a: int, b: int, scale: int = 1):\n    return (a - b) * scale\n",
    ],
)
def test_a_changed_signature_is_no_difference(after):
    result = one("def f(a: int, b: int):\n    return a - b\n", after)
    assert not result.assessment.findings and "behaves as before" in result.grounds[0]
    assert ("cannot take" in result.grounds[-1]) == ("scale" in after)


def test_a_signature_that_shares_no_call_is_named():
    result = one("def f(a: int):\n    return a\n", "def f(a: int, b: int):\n    return a + b\n")
    assert not result.assessment.findings and "signature" in result.assessment.not_diffed


def test_reordered_fields_and_new_private_ones_are_no_difference():
    before = """
        class Box:
            def __init__(self, w: int, h: int):
                self._w, self._h = w, h
            def grow(self, by: int):
                self._w += by
                return self._w - self._h
    """
    after = before.replace("w: int, h: int", "h: int, w: int").replace("+= by", "= self._w + by")
    assert not any(
        e.assessment.findings for e in checked({"a.py": before}, {"a.py": after}).values()
    )
    renamed = after.replace("_w", "_width")
    assert not any(e.assessment.findings for e in checked({}, {"a.py": renamed}).values())


def test_a_function_is_followed_to_another_name_and_file():
    moved = PRICE.replace("price", "dollars").replace("< 0", "< -1")
    result = checked({"money.py": PRICE}, {"money.py": "", "text.py": moved})["dollars"]
    (finding,) = result.assessment.findings
    assert finding.severity == "information" and "`dollars(-1)` gave `'-$0.01'`" in finding.message
    assert result.grounds == ("It seems to replace `price`.",)


def test_a_renamed_inner_function_is_no_difference():
    before = "def f(n: int):\n    def add(m):\n        return n + m\n    return add\n"
    assert not one(before, before.replace("add", "plus")).assessment.findings


def test_a_new_function_is_compared_with_nothing():
    result = one(PRICE, PRICE + "\ndef f(n: int):\n    return n + 1\n")
    assert not (result.assessment.findings or result.assessment.not_diffed or result.grounds)


def test_an_earlier_revision_that_no_longer_imports_is_named():
    before = "import gone_for_good\n\ndef f(n: int):\n    return gone_for_good.double(n)\n"
    result = one(before, "def f(n: int):\n    return 2 * n\n")
    assert not result.assessment.findings and "gone_for_good" in result.assessment.not_diffed


@pytest.mark.parametrize(
    "value", ["random.random()", "time.time()", "__file__", "os.getcwd()", "open('/etc/x').read()"]
)
def test_code_that_is_random_or_touches_the_outside_shows_no_difference(value):
    before = f"import os, random, time\n\ndef f(n: int):\n    return n, {value}\n"
    assert not one(before, before.replace("return n", "return 0 + n")).assessment.findings


@pytest.mark.parametrize("base", ["Protocol", "ABC"])
def test_an_interface_and_a_callable_get_stand_ins(base):
    before = f"""
        from abc import ABC, abstractmethod
        from collections.abc import Callable
        from typing import Protocol

        class Stock({base}):
            reserved: int
            @abstractmethod
            def count(self, name: str) -> int: ...

        def f(stock: Stock, names: Callable[[int], list[str]]):
            return [stock.count(each) - stock.reserved for each in names(1)]
    """
    (finding,) = one(before, before.replace(" - ", " + ")).assessment.findings
    assert finding.code == "changed-behaviour" and "SimpleNamespace(reserved=" in finding.message


def test_an_object_is_built_as_a_test_built_it():
    code = """
        import re

        class Masker:
            def __init__(self, pattern):
                self._compiled = re.compile(pattern)
            def mask(self, text):
                return self._compiled.sub("*", text)
    """
    tests = 'from a import Masker\n\ndef test_it():\n    assert Masker("[pq]7").mask("p7") == "*"\n'
    results = checked(
        {"a.py": code, "test_a.py": tests}, {"a.py": code.replace(", text)\n ", ", text, 1)\n ")}
    )
    (finding,) = results["Masker.mask"].assessment.findings
    assert finding.code == "changed-behaviour" and "`Masker(pattern=" in finding.message


COUNTER = """
    class Counter:
        def __init__(self, start: int):
            self._calls, self.start = 0, start
        def f(self, n: int):
            self._calls += 1
            return self.start + n
"""


def test_a_private_field_alone_is_information_and_hides_no_result():
    (finding,) = one(COUNTER, COUNTER.replace("+= 1", "+= 2"), "Counter.f").assessment.findings
    assert (finding.severity, finding.title) == (
        "information",
        "This change alters a private field",
    )
    other = COUNTER.replace("_calls", "_count").replace("+ n", "- n")
    assert severities(one(COUNTER + "\n", other, "Counter.f")) == ["warning"]


@pytest.mark.parametrize(
    ("line", "words"),
    [("xs.sort(); return xs[-1]", "argument 1 becomes"), ("print(1); return max(xs)", "prints")],
)
def test_a_new_effect_is_a_difference(line, words):
    before = "def f(xs: list[int]):\n    return max(xs)\n"
    (finding,) = one(before, before.replace("return max(xs)", line)).assessment.findings
    assert finding.severity == "warning" and words in finding.message


@pytest.mark.parametrize(
    ("hint", "old", "new"),
    [
        ("Row", "x.get('a')", "x['a']"),
        ("list[Row]", "[e.get('a') for e in x]", "[e['a'] for e in x]"),
        ("Literal['on', 'off']", "x == 'on'", "x != 'off'"),
        ("Lamp", "x.state == 'on'", "x.state != 'off'"),
    ],
)
def test_a_call_that_the_hints_forbid_shows_nothing(hint, old, new):
    before = f"""
        from typing import Literal, NamedTuple, TypedDict
        class Row(TypedDict):
            a: int
            b: str
        class Lamp(NamedTuple):
            state: Literal["on", "off"]
        def f(x: {hint}):
            return {old}
    """
    result = one(before, before.replace(old, new))
    assert not severities(result) and "behaves as before" in result.grounds[0]


def test_a_helpers_own_raise_is_no_crash():
    check = "def positive(n):\n    if n < 0:\n        raise ValueError(n)\n    return n\n"
    before = 'from b import positive\ndef f(n: int):\n    """Twice."""\n    return 2 * n\n'
    after = before.replace("Twice", "Twice, if positive").replace("* n", "* positive(n)")
    result = checked({"a.py": before, "b.py": check}, {"a.py": after})["f"]
    assert severities(result) == ["information"]


def test_a_new_test_that_cannot_run_announces_a_change():
    tests = "import absent\nimport money\n\ndef test_it():\n    assert money.price(-1)\n"
    results = checked(BEFORE, {"money.py": UNGUARDED, "test_new.py": tests})
    assert severities(results["price"]) == ["information"]


def test_fields_in_another_order_in_another_file_are_no_difference():
    box = "from dataclasses import dataclass\n@dataclass\nclass Box:\n    w: int\n    h: int\n"
    code = "from b import Box\ndef f(box: Box):\n    return box.w - box.h\n"
    after = {"b.py": box.replace("w: int\n    h", "h: int\n    w"), "a.py": code[:-1] + " + 0\n"}
    assert not severities(checked({"a.py": code, "b.py": box}, after)["f"])


def test_recursion_that_became_a_loop_is_no_difference():
    before = "def f(n: int):\n    return 0 if n <= 0 or n > 2000 else n + f(n - 1)\n"
    result = one(before, before.replace("n + f(n - 1)", "n * (n + 1) // 2"))
    assert not severities(result) and result.grounds[-1].endswith("could not be compared.")


def test_a_function_from_another_file_may_be_another_one():
    result = checked({"money.py": PRICE}, {"money.py": "", "text.py": UNGUARDED})["price"]
    assert severities(result) == ["information"]


def checked_once():
    run = check_paths(
        project_with(Sure(""), evidence="execution", backend="openai", url="unused"), [], "HEAD"
    )
    ((_, result),) = (each for file in run.files() for each in file.functions)
    return result


@pytest.mark.parametrize("removal", [["--cached"], []])
@pytest.mark.parametrize("name", ["app/keys.py", "app/keys.txt"])
def test_a_file_that_git_now_ignores_stays_out_of_the_earlier_revision(name, removal):
    code = f"def f(n: int):\n    return open(__file__[:-len('app/a.py')] + {name!r}).read()\n"
    commit({"pyproject.toml": "", "app/__init__.py": "", "app/a.py": code, name: "KEY = 'hunter2'"})
    git("rm", "-q", *removal, name)
    write({".gitignore": "keys.*\n", "app/a.py": "def f(n: int):\n    return n\n"})
    result = checked_once()
    assert result.assessment.not_diffed and "hunter2" not in repr(result.assessment)


def test_a_partial_clone_is_compared_without_the_data_that_it_lacks(tmp_path, monkeypatch):
    commit({"pyproject.toml": "", "money.py": PRICE, "rates.csv": "1"})
    git("config", "uploadpack.allowFilter", "true")
    git("clone", "--filter=blob:none", "--no-checkout", Path.cwd().as_uri(), "../clone")
    monkeypatch.chdir(tmp_path / "clone")
    git("checkout", "HEAD", "--", "pyproject.toml", "money.py")
    write({"money.py": UNGUARDED})
    assert severities(checked_once()) == ["warning"]


def test_each_revision_has_its_own_package_data():
    code = 'RATE = int(open(__file__ + ".txt").read())\n\n\ndef f(n: int):\n    return n {} RATE\n'
    before = {"app/__init__.py": "", "app/a.py": code.format("* 2 *"), "app/a.py.txt": "3"}
    result = checked(before, {"app/a.py": code.format("*"), "app/a.py.txt": "6"})["f"]
    assert not severities(result) and "behaves as before" in result.grounds[0]
    assert severities(checked({}, {"app/a.py": code.format("+")})["f"]) == ["warning"]


def test_a_module_that_needs_a_file_outside_any_package_says_so():
    code = 'RATE = int(open(__file__ + ".txt").read())\n\n\ndef f(n: int):\n    return n {} RATE\n'
    before = {"a.py": code.format("*"), "a.py.txt": "3"}
    reason = checked(before, {"a.py": code.format("+")})["f"].assessment.not_diffed
    assert "a.py.txt" in reason


def test_an_item_takes_the_types_that_the_function_asks_for():
    before = """
        from typing import Any
        def f(data: dict[str, Any]):
            return [len(e) if isinstance(e, dict) else 0 for e in data.values()]
    """
    (finding,) = one(before, before.replace("len(e)", "-len(e)")).assessment.findings
    assert finding.severity == "warning" and ": {'a': " in finding.message
