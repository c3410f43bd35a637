"""What does not parse, whichever Python runs the tests and however little a grammar knows."""

import pytest

from falter_anchors.positions import Lines
from falter_anchors.syntax.languages import LANGUAGES
from falter_anchors.syntax.mistakes import first_error
from falter_anchors.syntax.python.language import NOTEBOOK, PYTHON

BY_NAME = {each.name: each for each in LANGUAGES}
NEWER = [
    'x = f"{a["k"]}" "b" r\'c\' f"{a!r:>{w}}{{"',
    'x = f"{"\\n".join(a)} \\N{BULLET} {a = } {a != b}"',
    'x = f"""{\n    a  # it\'s }\n}"""',
    "x = t'{a}' rt'\\N{a}'",
    "type Pair[T = int] = tuple[T, T]",
    "class Bag[K: (str, bytes) = str, *Ts = *tuple[int], **P = [int]](Base): pass",
    "def first[\n    T,  # any\n](pair: T) -> T: pass",
    "try: pass\nexcept* OSError, ValueError: pass",
    "lazy import json\nlazy from a import b",
    "x = [*a for a in b], {**a for a in b}",
]
BROKEN = [
    "def f(x)\n    return x",
    "<<<<<<< HEAD\nx = 1\n=======\nx = 2\n>>>>>>> b",
    "print(end='t', a)",
    "print 'a'",
    "return 1",
    "await x",
    "break",
    "def f(a, a): pass",
    "def f(): nonlocal x",
    "def f(): return f'{await x}'",
    "def f(): x = 1; global x",
    "x = *a",
    "x = (1,\ny = 2",
    "from __future__ import braces",
    "f(a=1, a=2)",
    "x = 1\0",
    "def f[T, *T](): pass",
    "class A[T: (a, b) = a, U]: pass",
]


def line_of_error(language, code, is_file=True):
    error = first_error(code.encode(), language, is_file)
    return error and Lines(code.encode()).line_of(error.offset)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("code", NEWER)
def test_every_current_python_is_valid(code, newline):
    assert line_of_error(PYTHON, code.replace("\n", newline)) is None


@pytest.mark.parametrize("before", ["é = 1", *NEWER])
def test_what_cpython_refuses_is_an_error_on_its_line(before):
    lines = {code: line_of_error(PYTHON, f"{before}\n{code}\n") for code in BROKEN}
    assert lines == dict.fromkeys(BROKEN, before.count("\n") + 1)


def test_some_statements_are_judged_without_their_place():
    assert line_of_error(PYTHON, '\n    return f"{await a["k"]}"\n', is_file=False) is None
    assert line_of_error(PYTHON, "\n    a = 1\n    a = = 2\n", is_file=False) == 2


def test_a_notebook_may_await_and_start_a_cell_with_a_future_import():
    code = "await x\nfrom __future__ import annotations\n"
    assert line_of_error(NOTEBOOK, code) is None
    assert line_of_error(NOTEBOOK, code + "return x") == 2


def test_the_version_tells_parsers_and_builtins_apart():
    assert "ast-serialize 0." in PYTHON.parser_version
    assert len({each.parser_version for each in (PYTHON, NOTEBOOK, BY_NAME["go"])}) == 3


FRAMES = {
    "javascript": "function f(x) {\n%s\n}\n",
    "typescript": "function f(x: T) {\n%s\n}\n",
    "tsx": "function f(x: T) {\n%s\n}\n",
    "go": "func f(x T) {\n%s\n}\n",
    "rust": "fn f(x: T) {\n%s\n}\n",
    "java": "class A { void f(T x) {\n%s\n}}\n",
}


@pytest.mark.parametrize("name", FRAMES)
@pytest.mark.parametrize(
    "code",
    [
        "return (x + ;",
        "x = x + ;",
        "x = = 1;",
        "g(1 2);",
        "g(x y);",
        "g(x\n  y);",
        "g(x); = 1;",
        "g(.y);",
        "g(x));",
        "<<<<<<< HEAD\ng(1);\n=======\ng(2);\n>>>>>>> b",
    ],
)
def test_a_plain_mistake_between_braces_is_an_error(name, code):
    assert line_of_error(BY_NAME[name], FRAMES[name] % code) == 1


@pytest.mark.parametrize("name", ["javascript", "typescript", "tsx"])
@pytest.mark.parametrize(
    "code",
    [
        "x = {a: true\n  b: 2};",
        "x = {f() {}\n  g() {}};",
        "x = {a 1};",
        "x = a ? b c;",
        "const y  x;",
        "retrun x;",
        "g((a) { return 1 });",
    ],
)
def test_a_missing_comma_colon_operator_or_keyword_is_an_error(name, code):
    assert line_of_error(BY_NAME[name], FRAMES[name] % code) == 1


@pytest.mark.parametrize("name", ["rust", "java"])
def test_a_missing_semicolon_is_an_error_where_one_is_needed(name):
    assert line_of_error(BY_NAME[name], FRAMES[name] % "g(x)\nh(x);") == 1


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("javascript", 'const a = <a href="/s?a=1&b=2">R&D && so on</a>;'),
        ("javascript", "// @flow\nfunction f(x: ?number = 1): Array<string> { return [] }"),
        ("javascript", "// @flow\nconst a = (f<Props>(\n  'A',\n  () => ({b: 1}),\n): C<Props>);"),
        ("typescript", "interface A<in out T> {\n  a: 1\n  <U>(x: U): T\n}"),
        ("javascript", "// @flow\nimport type {A} from 'a';"),
        ("javascript", "// @flow\ntype A = B;"),
        # The grammar takes the start of this comment for the text of a tag.
        ("javascript", "const a: ?<T>(\n/**\n * a > b\n * = c\n */\nx: T) => T = f;"),
        ("java", "value record A(int x) {}"),
        ("rust", "macro m($a:expr) { $($a),+ }"),
        ("rust", "fn f() { let a = box b; }"),
        ("go", "package a\nvar p = new(1 + 2)"),
        ("rust", 'unsafe extern "C" { pub safe fn f(); }\nm! { a + ; 1 2 = = }'),
        ("java", "import module java.base;\nclass A { A() { int a = 1; super(); } }"),
    ],
)
def test_valid_code_that_a_grammar_does_not_know_is_no_error(name, code):
    assert line_of_error(BY_NAME[name], code) is None
