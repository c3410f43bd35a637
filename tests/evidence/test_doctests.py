"""An example fails only where its runner would fail it. Doctest itself is the reference."""

import doctest
import types
from textwrap import indent

import pytest

from falter.evidence.runner import VersionRunner
from falter_anchors.evidence import Evidence
from falter_anchors.syntax.definitions import find_definitions
from falter_anchors.syntax.python.language import NOTEBOOK, PYTHON
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import body_task
from falter_anchors.trace.draft import given_draft
from tests.sandbox.running import write


def module(examples, code, before="", after="", head="x"):
    body = indent(f'"""\n{examples}\n"""\n{code}', "    ")
    return f"{before}\ndef f({head}):\n{body}\n{after}\n"


def evidence_of(box, source, path=None, language=PYTHON):
    syntax = parse(source.encode(), language)
    (function,) = (each for each in find_definitions(syntax) if each.name == "f")
    task = body_task(syntax, function)
    own = given_draft(task, task.span.of(task.source))
    return VersionRunner(own, box, path=path).try_out(Evidence())


def fails(box, source, path=None):
    trial = evidence_of(box, source, path).trial
    return bool(trial and trial.own.failed)


def doctest_fails(source):
    loaded = types.ModuleType("candidate")
    exec(source, vars(loaded))
    runner = doctest.DocTestRunner(verbose=False)
    return any(runner.run(each, out=len).failed for each in doctest.DocTestFinder().find(loaded))


SUBCLASSES = "class A:\n    seen = []\n    def __init_subclass__(cls): A.seen.append(cls)"
SETS = 'table = {}\ndef add(k):\n    """\n    >>> add("a")\n    """\n    table[k] = 1'
# Each holds as it stands, and is wrong with 9 in place of the last 2.
SOUND = {
    "hook": module(">>> f(1)\n2", "return x + len(A.seen)", SUBCLASSES, "class B(A): pass"),
    "subclasses": module(
        ">>> f(1)\n2", "return x + len(A.__subclasses__())", "class A: pass\nclass B(A): pass"
    ),
    "globals": module(">>> f('g')\n2", "return globals().get(x, int)()", "def g(): return 1 + 1"),
    "hints": module(">>> f(1)\n2", "return x + len(f.__annotations__)", head="x: int"),
    "default": module(
        ">>> f(0)\n1\n>>> f(1)\n2", "seen.append(x)\nreturn len(seen)", head="x, seen=[]"
    ),
    "raised before": module(
        ">>> xs = []\n>>> xs.append(1) or 1 / 0\nTraceback (most recent call last):\n"
        "ZeroDivisionError: division by zero\n>>> f(xs)\n2",
        "return len(x) + 1",
    ),
    "remark": module(
        ">>> import math\n>>> setattr(f, 'n', 1)  # random choice\n>>> f(1)\n2",
        "return x + getattr(f, 'n', 0)",
    ),
    "escape": module(">>> f(1)\n\\u00e9 2", "print('é', x + x)"),
    "heading in output": module(">>> f(1)\n1\nNote: 2", "print(x)\nprint('Note:', x + x)"),
    "earlier docstring": module(">>> f('a')\n2", "return table.get(x, 0) + 1", SETS),
}


@pytest.mark.parametrize("name", SOUND)
def test_an_example_that_doctest_passes_does_not_fail(box, name):
    assert not doctest_fails(SOUND[name])
    assert not fails(box, SOUND[name])


@pytest.mark.parametrize("name", SOUND)
def test_the_same_example_fails_once_it_is_wrong(box, name):
    wrong = "9".join(SOUND[name].rsplit("2", 1))
    assert doctest_fails(wrong)
    assert fails(box, wrong)


@pytest.mark.parametrize(
    "source",
    [
        module(">>> f([])  # 1", "x.append(1)"),
        module(">>> print(f(0), end=''); f(1)\n12", "return x + 1"),
        module(
            ">>> f(1)\nTraceback (most recent call last):\nSystemExit: 1", "raise SystemExit(x)"
        ),
        module(">>> f(1)\nrepeat(1)", "return repeat(x)", "from itertools import repeat"),
    ],
)
def test_other_things_that_doctest_passes(box, source):
    assert not doctest_fails(source)
    assert not fails(box, source)


@pytest.mark.parametrize("rest", ["input()", "1 / 0", "import missing", "open('data')", "exit()"])
def test_a_file_that_cannot_run_whole_hides_no_failure(box, rest):
    assert fails(box, module(">>> f(1)\n2", "return x", after=rest))


def test_a_file_that_a_helper_misses_is_no_failure(box):
    helper = "def load(name): raise FileNotFoundError(name)"
    assert not fails(box, module(">>> f('data')\n1", "return load(x)", helper))


@pytest.mark.parametrize(
    ("name", "after", "is_failure"),
    [
        ("shown", "", True),
        ("shown", "from typing import *", True),
        ("shown", "from typing import *\nif 0: from _ import *", False),
        ("WindowsError", "from typing import *", False),
    ],
)
def test_a_name_that_is_given_elsewhere_is_no_failure(box, name, after, is_failure):
    assert fails(box, module(">>> f(1)\n1", f"{name}(x)\nreturn x", after=after)) == is_failure


def test_a_notebook_has_ipythons_names(box):
    source = module(">>> f(1)\n1", "display(x)\nreturn x")
    assert "it needs `display`" in evidence_of(box, source, language=NOTEBOOK).not_run
    assert fails(box, source)


def test_a_file_that_is_broken_elsewhere_says_so(box):
    source = module(">>> f(1)\n2", "return x", after="def g():\n    return )")
    assert evidence_of(box, source).not_run == "another part of its file does not parse"


def test_a_crash_that_only_the_slice_has_is_dropped(box):
    code, before = "return A.__subclasses__()[0]", "class A: pass"
    assert evidence_of(box, module("", code, before, head="x: int")).trial.crash
    whole = module("", code, before, "class B(A): pass", head="x: int")
    assert evidence_of(box, whole).trial.crash is None


@pytest.mark.parametrize(
    ("examples", "is_failure"),
    [
        (">>> # xdoctest: +SKIP\n>>> f(1)\n9", False),
        (">>> # doctest: +SKIP\n>>> f(0)\n0\n>>> f(1)\n9", False),
        (">>> # xdoc: +SKIP('slow')\n>>> # xdoc: -SKIP\n>>> f(1)\n9", True),
        (">>> # xdoctest: +SKIP\n>>> f(1)\n9\n\nExample:\n>>> f(2)\n9", False),
        ("Ignore:\n>>> f(1)\n9\n\nExample:\n>>> f(2)\n9", True),
        (">>> f(1)  # doctest: +SKIP\n9\n>>> f(2)\n9", True),
        (">>> # DISABLE_DOCTEST\n>>> f(1)\n9", False),
        ("Ignore:\n    >>> f(1)\n    9", False),
        (".. doctest::\n    :skipif: WINDOWS\n\n    >>> f(1)\n    9", False),
        (">>> # xdoctest: +REQUIRES(--gpu)\n>>> f(1)\n9", False),
        (">>> # xdoctest: +REQUIRES(module:missing)\n>>> f(1)\n9", False),
        (">>> # xdoctest: +REQUIRES(module:json)\n>>> f(1)\n9", True),
        (">>> f(1)  # xdoctest: +IGNORE_WANT\n9", False),
        (">>> f(1)  # doctest: +IGNORE_OUTPUT\n9", False),
        (">>> f(1)  # doctest: +REMOTE_DATA\n9", False),
        (">>> f(1)  # doctest: +OUR_OWN_FLAG\n9", False),
        (">>> f(1)  # doctest: +ELLIPSIS, -NORMALIZE_WHITESPACE\n9", True),
        (">>> f([b'a'])  # doctest: +ALLOW_BYTES\n['a']", False),
        (">>> f([b'a'])  # doctest: +ALLOW_BYTES\n['b']", True),
        (">>> f([b'a'])\n['a']", True),
        (">>> f('3.149')  # doctest: +NUMBER\n'3.14'", False),
        (">>> f(3.131)  # doctest: +NUMBER\n3.14", False),
        (">>> f(3.12)  # doctest: +NUMBER\n3.14", True),
        (">>> f(1.000001)  # doctest: +FLOAT_CMP\n1.0000000", False),
        (">>> f(1.001)  # doctest: +FLOAT_CMP\n1.0000000", True),
        (">>> f('x y')  # xdoctest: +IGNORE_WHITESPACE\n'xy'", False),
        (">>> # xdoctest: +ELLIPSIS\n>>> print(f(1))\n>>> print(f(2))\n1\n2", False),
        (">>> # xdoctest: +ELLIPSIS\n>>> print(f(1))\n>>> print(f(2))\n1\n3", True),
        (">>> for n in (1, 2):\n>>>     print(f(1))\n1\n1", False),
        (">>> import pytest\n>>> pytest.skip()\n>>> f(1)\n9", False),
        (">>> getfixture('setup')\n>>> f(1)\n9", False),
    ],
)
def test_directives(box, examples, is_failure):
    assert fails(box, module(examples, "return x")) == is_failure


@pytest.mark.parametrize(
    ("declared", "is_failure"),
    [
        ("__doctest_skip__ = ['f*']", False),
        ("__doctest_skip__ = ['g']", True),
        ("__doctest_requires__ = {('f', 'g'): ['missing>=1']}", False),
        ("__doctest_requires__ = {'f': ['json']}", True),
    ],
)
def test_what_a_module_tells_doctestplus(box, declared, is_failure):
    assert fails(box, module(">>> f(1)\n9", "return x", declared)) == is_failure


@pytest.mark.parametrize(
    "config",
    [
        {"pytest.ini": "[pytest]\ndoctest_optionflags =\n  ELLIPSIS\n  NUMBER"},
        {"pytest.toml": "[pytest]\ndoctest_optionflags = ['NUMBER']"},
        {"pyproject.toml": "[tool.pytest.ini_options]\ndoctest_optionflags = 'NUMBER'"},
        {"tox.ini": "[tox]", "setup.cfg": "[tool:pytest]\ndoctest_optionflags = NUMBER"},
        {"tox.ini": "[pytest]\ndoctest_optionflags = FLOAT_CMP\ndoctest_plus_rtol = 0.004"},
    ],
)
def test_flags_in_the_projects_configuration(box, tmp_path, config):
    near, far = (module(f">>> f({each})\n3.14", "return x") for each in (3.131, 3.12))
    assert fails(box, near, tmp_path / "src/app.py")
    write(tmp_path, config)
    assert not fails(box, near, tmp_path / "src/app.py")
    assert fails(box, far, tmp_path / "src/app.py")


def test_a_damaged_configuration_is_passed_over(box, tmp_path):
    write(tmp_path, {"pyproject.toml": "tool = 1", "pytest.toml": "[", "tox.ini": "flags"})
    assert fails(box, module(">>> f(1)\n9", "return x"), tmp_path / "app.py")


def test_names_from_a_doctest_namespace(box, tmp_path):
    conftest = """
        import pytest
        from math import floor
        @pytest.fixture(autouse=True)
        def names(doctest_namespace):
            doctest_namespace["round"] = floor
            doctest_namespace.update(size=1)
    """
    write(tmp_path, {"conftest.py": conftest})
    found = [
        fails(box, module(examples, "return x", "size = 5"), tmp_path / "app.py")
        for examples in (">>> round(f(1.9))\n1", ">>> f(size)\n1", ">>> round(f(1.9))\n2")
    ]
    assert found == [False, False, True]
