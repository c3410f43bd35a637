import pytest

from falter_anchors.positions import Span
from falter_anchors.syntax.mistakes import first_error
from falter_anchors.syntax.names import names_of
from falter_anchors.syntax.python.language import NOTEBOOK, PYTHON
from falter_anchors.syntax.recovery import parse
from tests.scripted import HEAD, draft, expect


def test_a_missing_import_is_marked_once():
    expect("""
        return math.sqrt(n) + math.pi
             # ^^^^ undefined-name
    """)


def test_a_method_is_not_in_scope_without_self():
    source = "class A:\n    def g(self):\n        return 1\n    def f(self):\n        pass\n"
    written = draft("return g() + self.g() + A.g(self)", source)
    assert [name.text for name in written.names.undefined(written.span)] == [b"g"]


@pytest.mark.parametrize(
    "code",
    [
        "return sorted(xs, key=lambda k, *rest: k.size + len(rest), reverse=True)",
        "a, (b, *c) = xs\nreturn a, b, c",
        "return [y for x in xs for y in x if (z := y)], z",
        "import os.path as p, a.b\nfrom .m import q as r, s\nreturn p, a, r, s",
        "with open(n) as (g, h):\n    return g, h",
        "try:\n    n += 1\nexcept OSError as error:\n    return error",
        "match n:\n    case dict(key=[u, *v]) as w:\n        return u, v, w",
        "def g(k: int = n, **more):\n    return g(k), more, f\nclass B:\n    pass\nreturn B",
        'return f"{n!r:{xs}}", __name__',
        "x: list[int].Item = 1",
        "try:\n    return get_ipython(), __IPYTHON__\nexcept Exception:\n    return None",
        'return f"""\n{late}\n"""  # noqa: F821',
    ],
)
def test_every_way_of_binding_counts(code):
    expect(code)


@pytest.mark.parametrize(
    "elsewhere",
    [
        "from m import *\n",
        "def g():\n    global late\n    late = 1\n",
        "late = (1,\n",
        "# pylint: disable=invalid-name,undefined-variable\n",
        "if 1:\n    late = 1\n",
    ],
)
def test_names_from_elsewhere_in_the_file_count(elsewhere):
    expect("return late", source=elsewhere + HEAD)


def test_another_functions_local_does_not():
    expect("return late\n     # ^^^^ undefined-name", source="def g():\n    late = 1\n" + HEAD)


def test_a_class_body_is_in_scope_for_the_heads_of_its_members():
    expect("""
        class B:
            Key = int
            class Meta:
                pass
            def add(self, k: Key = Meta) -> Key:
                return k
    """)


def test_a_default_value_binds_nothing():
    expect("""
        return lambda a=nope: a
                      # ^^^^ undefined-name
    """)


def undefined(code, language=PYTHON):
    source = code.encode()
    assert first_error(source, language, True) is None
    syntax = parse(source, language)
    found = names_of(syntax).undefined(Span(0, len(source)))
    return " ".join(syntax.text(name).decode() for name in found)


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("[x for x in 'a']; x", "x"),
        ("[x for x in x]", "x"),
        ("[(y := x) for x in 'a' for z in x]; y, z", "z"),
        ("class A:\n  n = 1\n  a = [i for i in range(n)]\n  b = [n for i in a]", "n"),
        ("class A:\n  n = 1\n  f = lambda self, k=n: n", "n"),
        ("class A:\n  n = 1\n  class B:\n    m = n", "n"),
        ("def f(a, b=a, c: b = 1): pass", "a b"),
        ("def f(a=(b := 1)): pass\nb", ""),
        ("def f():\n  global g\n  g = 1\ndef h():\n  return g", ""),
        ("def f():\n  g = 1\n  def h():\n    global g\n    return g", "g g"),
        ("def f():\n  g = 1\n  def h():\n    nonlocal g\n    g += 1", ""),
        ("try: pass\nexcept OSError as e: print(e)\nprint(e)", "e"),
        ("e = 1\ntry: pass\nexcept OSError as e: pass\nprint(e)", ""),
        ("match 1:\n  case Color.RED | Point(x=0) | {Key.A: _}: x", "Color Point Key x"),
        ("match 1:\n  case [a, *b] | {1: a, **b} as c: a, b, c", ""),
        ("def f[T: Base, *U, **V](a: T) -> U: V\nT", "Base T"),
        ("class A[T = int](list[T]):\n  K = 1\n  def f[U](self, a: K) -> T: return K, T", "K"),
        ("type Pair[T: Base] = tuple[T, Pair]\nPair, T", "Base T"),
        ("class A[__T]:\n  def f(self) -> __T: pass", ""),
        ("_A__a = __b = 1\nclass A:\n  def f(self, __c): return __a, __b, __c", "__b"),
        ("\ufb01le = 1\nfile, \uff4cen", ""),
        ("from __future__ import annotations\nannotations", ""),
        ("PythonFinalizationError, WindowsError, ExceptionGroup, exit, __debug__", ""),
        ("type(len).a = b", "b"),
    ],
)
def test_the_rules_of_the_language(code, names):
    assert undefined(code) == names


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("_('Hello'), N('Hello'), _", "N _"),
        ("import gettext\ngettext.install('a', names=['ngettext'])\nmap(_, ngettext, b)", "b"),
        ("try: unicode\nexcept (NameError, OSError): a\nunicode", "a"),
        ("try: a\nexcept OSError: pass", "a"),
        ("from contextlib import suppress\nwith suppress(NameError): a\nb", "b"),
        ("if 'a' in globals(): a, b", "b"),
        ("import sys\nif sys.version_info < (3,): unicode, a\nxrange", "a xrange"),
        ("a  # noqa: E501, F821\nb  # noqa\nc  # noqa: E501\nd, '# noqa'", "c d"),
        ("a  # type: ignore[name-defined]\nb  # type: ignore[misc]", "b"),
        ("# ruff: noqa: F821\na", ""),
        ("# ruff: noqa: E501\na", "a"),
        ("globals()['a'] = 1\na, b", "b"),
        ("import builtins\nbuiltins.a = 1\nsetattr(builtins, 'b', 1)\na, b, c", "c"),
        ("globals().update(dict(a=1))\na", ""),
        ("for k in 'ab': globals()[k] = 1\na", ""),
        ("from m import fill\nfill(globals())\na", ""),
        ("exec('a = 1')\na", ""),
        ("globals()['f'](), eval('1', globals()), a", "a"),
    ],
)
def test_the_usual_ways_in_which_names_appear(code, names):
    assert undefined(code) == names


def test_only_a_notebook_has_the_names_of_ipython():
    code = "display(get_ipython(), Out[1], table)"
    assert undefined(code, NOTEBOOK) == "table"
    assert undefined(code) == "display Out table"
