import subprocess
import sys

import pytest

from falter import targets
from falter.errors import FalterError
from falter_anchors.syntax.definitions import find_definitions
from falter_anchors.syntax.recovery import parse
from tests.polyglot import each_language, named

# Functions called `yes…` are stubs. Each file lists all of its functions' names.
FILES = {
    ".js": (
        """
        export default function () { go() }
        export async function yes1() { /* later */ }
        function* yes2() {}
        var yes3 = function () { throw new Error("TODO"); }, b = 1;
        exports.yes4 = (a) => {};
        const o = { yes5(a) {}, yes6: function (a) {}, onDone: () => {} };
        const noop = () => {}, twice = (a) => 2 * a;
        function guard() { throw new Error("bad input"); }
        class A { constructor() {} @log yes7() {} yes8 = () => {}; get size() { return 1 } }
        xs.forEach((x) => {});
        """,
        "default onDone noop twice guard constructor size",
    ),
    ".ts": (
        """
        interface I { f(): void }
        declare function g(): void;
        function yes1(a: string): void;
        function yes1<T>(a: T): { a: T } {}
        abstract class A { abstract h(): void; constructor(private a: I) {} @Get() yes2() {} }
        namespace N { export const yes3: F = <T>(a: T): T => { throw Error("Not implemented") } }
        """,
        "constructor",
    ),
    ".go": (
        """
        package p
        type I interface { F() }
        func assembly(a int) int
        func yes1[T any](a T) {}
        func (s *S) yes2() error { panic("not implemented") }
        var yes3 = func() { /* later */ }
        func (S) isNode() {}
        func must() { panic("unreachable") }
        func serve() { handler := func(a int) {}; use(handler) }
        """,
        "isNode must serve handler",
    ),
    ".rs": (
        """
        trait T { fn f(&self); fn hook(&self) {} }
        impl<A> T for S<A> { #[inline] fn yes1(&self) { unimplemented!("later"); } }
        mod m { pub async fn yes2() -> u8 { todo!() } }
        fn yes3() {}
        fn work() { todo!(); go() }
        fn never() -> ! { panic!("no") }
        macro_rules! make { () => { fn made() {} } }
        """,
        "hook work never",
    ),
    ".java": (
        """
        interface I { void f(); default void hook() {} }
        abstract class A {
            private A() {}
            abstract void g();
            @Override void yes1() { throw new java.lang.UnsupportedOperationException("x"); }
            <T> T yes2(T a) { throw new RuntimeException("Not yet implemented"); }
            void guard() { throw new IllegalStateException(); }
        }
        enum E { ONE; void yes3() {} }
        record yes4(int a) { yes4 {} }
        """,
        "hook A guard",
    ),
}


@pytest.mark.parametrize("suffix", FILES)
def test_which_functions_are_stubs(suffix):
    source, others = FILES[suffix]
    syntax = parse(source.encode(), targets.language_of(suffix))
    functions = [each for each in find_definitions(syntax) if each.is_function]
    stubs = [f"yes{n}" for n in range(1, 9) if f"yes{n}" in source]
    assert [each.name for each in functions if each.is_stub] == stubs
    assert [each.name for each in functions if not each.is_stub] == others.split()


@pytest.mark.parametrize(
    ("suffix", "before", "documentation", "attributes", "head", "after"),
    [
        (".js", "// licence\n\n", "/**\n * Doc.\n */", "", "export const f = async (a) => {", ""),
        (".js", "go() // aside\n", "// One,\n// two.", "", "function f() {", ""),
        (".ts", "class A {\n", "/** Doc. */", "@Get('/')\n@Auth\n", "async f(): T {", "}"),
        (".go", "package p\n", "// f does.", "", "func (s *S) f() {", ""),
        (".rs", "impl S {\n", "/// One,\n/// two.", "#[inline]\n", "pub fn f() {", "}"),
        (".java", "class A {\n", "/** Doc. */", "@Override\n", "public void f() {", "}"),
    ],
)
def test_the_comment_above_is_part_of_the_task(
    suffix, before, documentation, attributes, head, after
):
    source = f"{before}{documentation}\n{attributes}{head}\n}}\n{after}".encode()
    syntax = parse(source, targets.language_of(suffix))
    function = named(syntax, "f")
    assert function.documentation.of(source).decode() == documentation
    assert function.head.of(source).decode() == head
    assert function.span.of(source).decode() == f"{attributes}{head}\n}}"
    for offset in (len(before), function.head.start, function.span.end - 1):
        assert targets.require_task(syntax, offset).start == len(before)


@each_language
@pytest.mark.parametrize("broken", ["if (a) {", "use(a", "}}", 'use("a);', "a = = 1;"])
def test_a_broken_function_hides_no_stub_and_is_none(sample, broken):
    source = sample.of(sample.function(broken, "broken"), sample.function(""))
    stubs = targets.find_stubs(sample.read(source))
    assert [(each.name, len(each.parents)) for each in stubs] == [("total", bool(sample.after))]
    assert sample.draft(sample.body, source).is_whole


@each_language
def test_a_file_without_stubs_is_told_what_one_is(sample):
    source = sample.file(sample.body)
    with pytest.raises(FalterError, match="only comments") as raised:
        targets.require_task(sample.read(source), source.index("// Adds"))
    assert sample.placeholder.removesuffix(";") in str(raised.value)


@pytest.mark.parametrize(
    ("name", "language"),
    [("a.py", "python"), ("dir.go/A.JSX", "javascript"), ("file:///c%3A/a.tsx?x=1#b.py", "tsx"),
     ("what?#.rs", "rust"), ("a.d.ts", "typescript"), ("a.json", None),
     ("untitled:Untitled-1", None)],
)  # fmt: skip
def test_a_name_tells_the_language(name, language):
    assert getattr(targets.language_of(name), "name", None) == language
    assert targets.is_declaration_file(name) == (name == "a.d.ts")


def test_an_editor_tells_the_language():
    assert targets.language_named("typescriptreact") is targets.language_of("a.tsx")
    assert targets.language_named("markdown") is None


def test_a_grammar_is_loaded_on_first_use():
    code = (
        "import sys; from falter import targets;"
        "from falter_anchors.syntax.recovery import parse;"
        "parse(b'', targets.language_of('.go'));"
        "print(*(n for n in sys.modules if n.startswith('tree_sitter_') and '.' not in n))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [b"tree_sitter_go"]
