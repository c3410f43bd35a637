"""Two revisions under the project's tests, and under variations of their calls."""

import pytest

from falter_anchors.findings.finding import plain
from tests.evidence.changes import BEFORE, PRICE, TESTS, checked, severities
from tests.projects import project  # noqa: F401

pytestmark = pytest.mark.usefixtures("project", "active_environment")

REPORT = "import random\ndef f(client, folder):\n    return [client.name(), folder.name, 2 * 3]\n"
MOCKED = """
    from unittest.mock import Mock
    from a import f

    def test_report(tmp_path):
        assert len(f(Mock(**{"name.return_value": "Ann"}), tmp_path)) == 3
"""


def test_a_call_that_cannot_be_written_is_compared_inside_its_test():
    before = {"a.py": REPORT, "test_a.py": MOCKED}
    (finding,) = checked(before, {"a.py": REPORT.replace("*", "+")})["f"].assessment.findings
    assert finding.severity == "warning" and "6]`, and now gives `['Ann'" in finding.message
    assert plain(finding.evidence[0]) == "`test_report` makes this call, and passes either way."


@pytest.mark.parametrize(("new", "is_alike"), [("6", True), ("random.random()", False)])
def test_inside_a_test_neither_a_refactoring_nor_chance_is_a_difference(new, is_alike):
    result = checked({"a.py": REPORT, "test_a.py": MOCKED}, {"a.py": REPORT.replace("2 * 3", new)})
    assert not severities(result["f"])
    assert bool(result["f"].assessment.not_diffed) != is_alike


RED = TESTS + '\n\ndef test_euros():\n    assert price(100) == "€1.00"\n'


def test_a_test_that_was_red_before_is_only_named():
    after = {"money.py": PRICE.replace("cents < 0", "0 > cents")}
    result = checked(BEFORE | {"test_money.py": RED}, after)["price"]
    assert not severities(result)
    assert result.assessment.not_tested.startswith("`test_euros` fails without this change too")


@pytest.mark.parametrize(
    "after",
    [
        {"money.py": PRICE.replace("${", "£{")},
        {"money.py": PRICE.replace("cents < 0", "0 > cents"), "test_money.py": RED},
    ],
)
def test_a_test_that_the_change_breaks_or_brings_is_an_error(after):
    assert "error" in severities(checked(BEFORE, after)["price"])


# No call of these can be written down, since the session holds a lock.
SESSION = """
    import threading
    from typing import Literal

    class Session:
        def __init__(self):
            self.lock, self.retries, self.log = threading.Lock(), 2, []

    BUSY = frozenset([4290, 5030])

    {}def f(session, status{}):
        {}
"""
USES = """
    import asyncio, inspect, threading
    from a import Session, f

    def test_it():
        session = Session()
        session.owner = threading.current_thread().is_alive
        found = f(session, 200)
        found = asyncio.run(found) if inspect.iscoroutine(found) else found
        assert not any(found) if inspect.isgenerator(found) else not found
"""


def varied(old, new, kind="", hint=""):
    before, after = (SESSION.format(kind, hint, each) for each in (old, new))
    tests = USES.replace("Session()", "type('Own', (Session,), {})()")
    return checked({"a.py": before, "test_a.py": tests}, {"a.py": after})["f"]


@pytest.mark.parametrize(
    ("kind", "verb"),
    [("", "return"), ("", "yield"), ("async ", "await __import__('asyncio').sleep(0); return")],
)
def test_a_parameter_of_a_tests_call_is_varied(kind, verb):
    line = verb + " session.lock.locked() or status in BUSY"
    (finding,) = varied(line, line + " and status < 5000", kind).assessment.findings
    assert finding.severity == "warning" and "`status = 5030; f(" in finding.message
    assert "those of `test_it`" in plain(finding.evidence[0])


def test_a_field_of_a_tests_object_is_varied_and_only_informs():
    line = "return session.lock.locked() or session.retries <= 0"
    (finding,) = varied(line, line.replace("<=", "<")).assessment.findings
    assert finding.severity == "information"
    assert (
        "`session.retries = 0; f(session, 200)` gave `True`, and now gives `False`"
        in finding.message
    )


def test_no_variation_has_a_value_that_the_hint_forbids():
    line, hint = (
        "return session.lock.locked() or status ",
        ": Literal[200, 404]",
    )
    result = varied(line + "== 404", line + "!= 200", hint=hint)
    assert not severities(result) and "behaves as before" in result.grounds[0]


def test_a_variation_leaves_nothing_for_the_next():
    line = "return session.lock.locked() or status != 200 and open('mark', 'x').write('{}')"
    result = varied(line.format("a"), line.format("ab"))
    assert not severities(result) and "behaves as before" in result.grounds[0]


def changed(code, old, new, test):
    assert old in code
    tests = (
        f"from unittest.mock import Mock\nfrom a import *\n\ndef test_it(tmp_path):\n    {test}\n"
    )
    (result,) = checked(
        {"a.py": code, "test_a.py": tests}, {"a.py": code.replace(old, new)}
    ).values()
    return result


TREE = """
class Node:
    def __init__(self, value, *children):
        self._value, self._children = value, children
    def f(self):
        return self._value + sum(each.f() for each in self._children)
"""
CACHED = """
from functools import cached_property
class Box:
    def __init__(self, db):
        self.db = db
    @cached_property
    def area(self):
        return self.db.w * 2
    def f(self):
        return 1 + self.db.w * 2
"""
CLEANING = """
def f(db, n):
    try:
        if n < db.least:
            raise ValueError(n)
    finally:
        {}.pop(n, None)
"""
RETURNING = """
from typing import Literal
def f(db):
    def inner(n):
        return n == 1 or db.n > 5
    return inner
"""
DELETING = "try:\n            del {}[n]\n        except KeyError:\n            pass"


@pytest.mark.parametrize(
    ("code", "old", "new", "test"),
    [
        ("def f(db, **more):\n    return more.pop('n', db.n)\n", "pop", "get", "f(Mock(), n=3)"),
        (
            "def f(db):\n    for x in db.xs:\n        yield x\n",
            "yield x",
            "try:\n            yield x\n        except ():\n            pass",
            "next(f(Mock(xs=[1, 2])))",
        ),
        (CLEANING, "{}.pop(n, None)", DELETING, "f(Mock(least=0), 1)"),
        (TREE, "_children)", "_children[::-1])", "Node(1, Node(2), Node(3)).f()"),
        (CACHED, "1 + self.db.w * 2", "1 + self.area", "Box(Mock(w=2)).f()"),
        (
            "def f(db):\n    return map(abs, db.xs)\n",
            "map(abs, db.xs)",
            "(abs(x) for x in db.xs)",
            "f(Mock(xs=[-1]))",
        ),
        (
            "import sys\ndef f(db):\n    print(int(db.n))\n",
            "print(int(db.n))",
            "sys.stdout.buffer.write(b'%d\\n' % int(db.n))",
            "f(Mock(n=1))",
        ),
        (RETURNING, "(n):\n        return n", "(k):\n        return k", "f(Mock(n=1))(1)"),
        (RETURNING.replace("(n)", "(n: Literal[1, 2])"), "== 1", "!= 2", "f(Mock(n=1))(1)"),
        (
            "def f(db):\n    n = max(db.xs, key=lambda x: x)\n    return lambda x: x + n\n",
            ", key=lambda x: x",
            "",
            "f(Mock(xs=[1]))(1); f(Mock(xs=[1, 7]))(1)",
        ),
        (
            "import time\nfrom time import sleep\ndef f(db, n):\n    sleep(db.n * n)\n",
            "  sleep",
            "  time.sleep",
            "f(Mock(n=0.001), 1)",
        ),
    ],
    ids=[
        *("kwargs", "closed", "finally", "recursion", "cached", "iterator", "bytes"),
        *("inner parameter", "inner hint", "lambdas", "sleep"),
    ],
)
def test_what_no_caller_can_tell_is_no_difference(code, old, new, test):
    result = changed(code, old, new, test)
    assert not severities(result) and "behaves as before" in result.grounds[0]


def test_each_variation_reads_an_open_file_from_where_the_test_left_it():
    code = "def f(file, n, *rest, strict=False, **more):\n    return len(file.read()) > n\n"
    test = "(tmp_path / 'a').write_text('abcde'); assert f(open(tmp_path / 'a'), 3, strict=True)"
    (finding,) = changed(code, ">", ">=", test).assessment.findings
    assert "`n = 5; f(" in finding.message and ", n, strict=True)` gave `False`" in finding.message


def test_the_earlier_revision_has_its_hidden_files():
    code = "import os\ndef f(folder):\n    return len(os.listdir(folder))\n"
    test = "from a import f\n\ndef test_it():\n    assert f('data') == 2\n"
    before = {"a.py": code, "test_a.py": test, "data/.rc": "", "data/a": ""}
    assert "error" in severities(checked(before, {"a.py": code[:-1] + " - 1\n"})["f"])


LIMITED = """
def f(db):
    def half(n):
        return n // 2
    def allows(n):
        return db.used + half(n) < 350
    return allows
"""


def test_a_function_that_is_returned_is_compared_too():
    (finding,) = changed(LIMITED, "< 350", "< 340", "assert f(Mock(used=0))(1)").assessment.findings
    assert finding.severity == "warning" and "; allows(n)` gave `True`" in finding.message


def test_an_inner_function_that_stays_inside_is_not():
    old, new = LIMITED, LIMITED.replace("n // 2", "n // 2 + 1").replace("350", "351")
    result = changed(LIMITED, old, new, "assert f(Mock(used=0))(1)")
    assert not severities(result) and "behaves as before" in result.grounds[0]


@pytest.mark.parametrize(
    ("head", "sleep", "run"),
    [("def", "time.sleep", ""), ("async def", "await asyncio.sleep", "asyncio.run")],
)
def test_how_long_it_sleeps_is_part_of_the_result(head, sleep, run):
    code = f"import asyncio, time\n{head} f(db, n):\n    {sleep}(db.base * n * 2)\n"
    (finding,) = changed(code, "* 2", "* 3", f"{run}(f(Mock(base=9), 0))").assessment.findings
    assert "gave `None, sleeps 18 s`, and now gives `None, sleeps 27 s`" in finding.message
