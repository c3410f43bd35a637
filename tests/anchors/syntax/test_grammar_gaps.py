"""Valid code that a tree-sitter grammar rejects is still read whole, and accused of nothing."""

import pytest

from falter_anchors.syntax.definitions import find_definitions
from falter_anchors.syntax.languages import LANGUAGES
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import body_task
from falter_anchors.trace.draft import given_draft

BY_NAME = {each.name: each for each in LANGUAGES}
# What stands before the function, and what stands in it.
FILES = {
    "python": "%s\ndef f(a):\n    %s\n    return a, b\ndef g():\n    return 1\n",
    "javascript": "%s\nfunction f(a) {\n  %s\n  return a;\n}\nfunction g() { return 1; }\n",
    "go": "package a\n%s\nfunc f(a T) T {\n\t%s\n\treturn a\n}\nfunc g() int { return 1 }\n",
    "rust": "%s\nfn f(a: T) -> T {\n    %s\n    return a;\n}\nfn g() -> u8 { 1 }\n",
    "java": "%s\nclass A {\nT f(T a) {\n    %s\n    return a;\n}\nint g() { return 1; }\n}\n",
}
FILES |= {"typescript": FILES["javascript"], "tsx": FILES["javascript"]}
GAPS = [
    ("python", "class Bag[K: str = str, *V = *tuple[int]]: pass", "b = 1"),
    ("python", "type Pair[\n    T = int,  # any\n] = T", "def b[T = int](c: T): pass"),
    ("python", "lazy from c import b", "a += 1"),
    ("python", "", "b = (a *\na)"),
    ("python", "", "b = [a +  # )\n# (\n  a for _ in\n'''\n''']"),
    ("python", "", 'b = f"""{a +\na}"""'),
    ("python", "", "a, *(b, c) = 1, *[2, 3]"),
    ("python", "", 'b = t"{a["k"]!r:>{a}}"'),
    ("javascript", "", 'a = <a href="/s?a=1&b=2">R&D & a && b</a>;'),
    ("javascript", 'import defer * as b from "b";', "a++;"),
    ("javascript", 'export { b } from "b" with { type: "json" };', "a++;"),
    ("javascript", 'import b from "b" assert { type: "json" };', "a++;"),
    ("javascript", "class B {\n  accessor b = 1;\n}", "a++;"),
    ("tsx", "", 'a = <a href="/s?a=1&b=2">\n    <b>R&D</b>\n  </a>;'),
    ("typescript", "interface B<in out T, out U = T> {}", "a++;"),
    ("typescript", 'export type * from "b";', 'let b: import("b").B<T>[] = [];'),
    ("typescript", "type B = {\n  <T>(a: T): T\n  /** Two. */\n  <T>(): T\n}", "a++;"),
    ("typescript", "", "a = sql<{ n: number }>`select`;"),
    ("typescript", "", "for (await using b of a) {}"),
    ("go", "", "b := new(a + 1)"),
    ("rust", 'unsafe extern "C" { pub safe fn h(); pub unsafe static B: u8; }', "h();"),
    ("rust", "pub const trait B: [const] C {}\nimpl<T> const B for T {}", "h();"),
    ("rust", "", "let b = #[inline] || 1;"),
    ("rust", "", "let B { #[cfg(unix)] c, .. } = h();"),
    ("typescript", "interface B {\n  abstract: 1\n  declare?: 2\n}", "a++;"),
    ("java", "class B { B(int @C ... c) { int d = 1; super(); } }", "h();"),
    ("java", "import module java.base;", "if (a instanceof b.B(var c)) {}"),
    ("java", "", "switch (a) { case final B b -> {} case C _, D _ -> {} }"),
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("name", "before", "statement"), GAPS)
def test_the_function_keeps_its_extent_and_gets_no_error(name, before, statement, newline):
    source = (FILES[name] % (before, statement)).replace("\n", newline).encode()
    syntax = parse(source, BY_NAME[name])
    assert syntax.parsed == source and not syntax.root.has_error
    own, last = (each for each in find_definitions(syntax) if each.name in ("f", "g"))
    written = [each.of(source).decode().replace(newline, "\n") for each in own.statements]
    assert written[0] == statement and written[1].startswith("return a")
    assert last.name == "g"
    task = body_task(syntax, own)
    text = task.span.of(source)
    for draft in (
        given_draft(task, text),
        given_draft(task, text.replace(b"return a", b"return  a")),
    ):
        assert draft.error is None and not draft.names.undefined(draft.span)


def test_a_generic_method_of_go_is_found():
    source = b"package a\nfunc (s S) Map[T any](x T) T {\n\treturn x\n}\n"
    assert [each.name for each in find_definitions(parse(source, BY_NAME["go"]))] == ["Map"]


FLOW = (
    b"function f(a) {\n  const b: ?number = a;\n  return b;\n}\nfunction g(a) {\n  return a;\n}\n"
)


@pytest.mark.parametrize(
    ("function", "old", "new", "is_error"),
    [
        (0, b"", b"", False),
        (0, b"return b", b"return a", False),
        (0, b"return b", b"return b +", True),
        (1, b"return a", b"return a + 1", False),
        (1, b"return a", b"return a a", True),
    ],
)
def test_syntax_that_no_respelling_knows_is_not_blamed_on_new_code(function, old, new, is_error):
    syntax = parse(FLOW, BY_NAME["javascript"])
    task = body_task(syntax, find_definitions(syntax)[function])
    assert bool(given_draft(task, task.span.of(FLOW).replace(old, new)).error) == is_error
