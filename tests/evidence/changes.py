"""Checks a change in a real repository and sandbox, with a model that has no doubts."""

import textwrap

from falter.operations import check_paths
from tests.evidence.shop import Scripted
from tests.projects import commit, project_with, write

PRICE = '''\
def price(cents: int) -> str:
    """The amount in dollars."""
    if cents < 0:
        return "-" + price(-cents)
    return f"${cents // 100}.{cents % 100:02}"
'''
UNGUARDED = PRICE.replace('    if cents < 0:\n        return "-" + price(-cents)\n', "")
TESTS = 'from money import price\n\n\ndef test_price():\n    assert price(250) == "$2.50"\n'
BEFORE = {"pyproject.toml": "", "money.py": PRICE, "test_money.py": TESTS}


class Sure(Scripted):
    def _steps(self, prompt):
        return ()


def checked(before, after):
    """The results by function, once `after` is written over the commit of `before`."""
    commit(
        {name: textwrap.dedent(each) for name, each in ({"pyproject.toml": ""} | before).items()}
    )
    write({name: textwrap.dedent(each) for name, each in after.items()})
    run = check_paths(
        project_with(Sure(""), evidence="execution", backend="openai", url="unused"), [], "HEAD"
    )
    return {name: result for file in run.files() for name, result in file.functions}


def one(before, after, name="f"):
    return checked({"a.py": before}, {"a.py": after})[name]


def severities(result):
    return [each.severity for each in result.assessment.findings]
