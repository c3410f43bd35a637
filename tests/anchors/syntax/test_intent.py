"""Which stubs are filled without being pointed at, and what becomes of their messages."""

import textwrap

import pytest

from falter import targets
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import body_task

# Functions called `todo…` wait to be written. Those called `kept…` are stubs that are meant.
FILES = {
    ".py": '''
        def todo1(n):
            """Return twice n, unless a callback overrides that."""
        def todo2(a, b): pass
        def todo3(x):
            raise NotImplementedError("""Plan:
            1. skip what is not sorted""")
        def todo4(x):
            # TODO: return None if it is not there
            ...
        def kept1(x):
            pass  # intentionally empty
        def kept2(x):
            raise NotImplementedError("not available on Windows")
        @click.group()
        def kept3():
            """Manage users."""
        def kept4(number, frame): pass
        signal.signal(2, kept4)
        try:
            from fast import kept5
        except ImportError:
            def kept5(x):
                """Warm the cache."""
        class Storage:
            def kept6(self):
                """Store the data."""
        class Disk(Storage):
            def kept7(self, record): pass
            def todo5(self):
                raise NotImplementedError("TODO")
            def todo6(self) -> int: ...
        class Stack:
            @staticmethod
            def todo7(items):
                """Return the item on top."""
            def kept8(self):
                """Store the data."""
                raise NotImplementedError
            def kept9(self):
                """Called after each push."""
            def kept19(self) -> str | None:
                """Return the name."""
            def kept10(self):
                """Reset the state."""
        def kept11(signal):
            # Done by the pool
            pass
        def kept12(  # type: ignore[empty-body]
            clause,
        ) -> Clause:
            """Return the conjunction."""
        def kept13(_request):
            """Log the request."""
        def todo8(text):
            # return the longest word
            pass
        def todo9(path):
            """Print the file."""
            raise NotImplementedError
        class Queue:
            def todo10(self, item):
        ''',
    ".js": """
        function todo1(a, b) {}
        /** Adds. */
        const todo2 = (a, b) => { throw new Error("not implemented"); };
        const kept1 = () => {};
        function kept2(e) { /* errors are ignored */ }
        class A { kept3() { throw new Error("not implemented") } }
        class B extends A {
          /** Draws. */
          kept4() {}
          todo3() { throw new Error("TODO") }
        }
        class C {
          /** Pushes. */
          kept6(x) {}
          /** Returns the top. */
          todo4() {}
          /** Saves. */
          @bound kept5() {}
        }
        /** Leaves the context as it is. */
        function kept7() {}
        service.kept8 = () => {};
        """,
    ".ts": """
        export function todo1(a: number): number {}
        abstract class A {
          /** Draws. */
          kept1(): void {}
        }
        class B implements I { kept2(): void {} todo2(): string {} }
        class C {
          /** Lists users. */
          @Get() kept3() {}
        }
        """,
    ".go": """
        package p
        func todo1(a int) int {}
        func (s *S) todo2() error { panic("TODO") }
        // todo3 prints a.
        func todo3(a int) { panic("not implemented") }
        // kept1 flushes.
        func (s *S) kept1(a int) {}
        func (s *S) kept2() error { panic("unimplemented") }
        func kept3(a int) {}
        // kept4 logs a.
        var kept4 = func(a int) {}
        """,
    ".rs": """
        fn todo1() -> u8 { unimplemented!() }
        impl T for S { fn todo2(&self) { todo!() } fn kept1(&self) {} }
        impl U for S { fn kept2(&self) -> u8 { unimplemented!() } }
        /// Sets the mode.
        #[cfg(windows)]
        #[inline]
        fn kept3(mode: u32) {}
        fn kept4<T: Send>() {}
        /// Cleans up.
        pub fn kept5(code: u8) {}
        impl S { fn kept6(name: &str) { /* nope */ } }
        """,
    ".java": """
        class Frozen extends AbstractList<Integer> {
            @Override public void kept1() { throw new UnsupportedOperationException(); }
            /** Closes it. */
            public void kept2() {}
            @Override public int todo1() {
                // TODO Auto-generated method stub
                throw new UnsupportedOperationException("Unimplemented method 'todo1'");
            }
        }
        class Sums {
            /** Adds them up. */
            static int todo2(int[] xs) { throw new UnsupportedOperationException(); }
            int todo3(int a) {}
            void kept3() { throw new UnsupportedOperationException(); }
            /** Opens the context. */
            @Test void kept4() {}
        }
        """,
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("suffix", FILES)
def test_only_what_plainly_waits_is_a_todo(suffix, line_end):
    source = textwrap.dedent(FILES[suffix]).replace("\n", line_end)
    syntax = parse(source.encode(), targets.language_of(suffix))
    todos, kept = (
        [f"{word}{n}" for n in range(1, 20) if f"{word}{n}" in source] for word in ("todo", "kept")
    )
    assert [each.name for each in targets.find_todos(syntax)] == todos
    assert sorted(each.name for each in targets.find_stubs(syntax)) == sorted(kept + todos)


@pytest.mark.parametrize(
    ("suffix", "source", "lead"),
    [
        (
            ".py",
            'def f():\r\n  raise NotImplementedError("""Plan:\r\n  1. sort\r\n  2. merge""")',
            "\n  # Plan:\n  # 1. sort\n  # 2. merge\n  ",
        ),
        (
            ".py",
            "def f():\n\traise NotImplementedError('TODO: a\\nb' 'c')",
            "\n\t# a\n\t# b\n\t# c\n\t",
        ),
        (".py", "def f():\n raise NotImplementedError('subclasses must implement f()')", "\n "),
        (".js", "function f() {\n  throw new Error(`TODO: use ${g}`)\n}", "\n  // use ${g}\n  "),
        (".go", 'func f() {\n\tpanic("not implemented: bisect")\n}', "\n\t// bisect\n\t"),
        (".rs", 'fn f() { todo!(r#"split at "-""#) }', '\n    // split at "-"\n    '),
        (".rs", 'fn f() { todo!("not yet implemented") }', "\n    "),
    ],
)
def test_a_plan_in_the_message_stays_as_a_comment_before_the_models_code(suffix, source, lead):
    syntax = parse(source.encode(), targets.language_of(suffix))
    assert body_task(syntax, targets.find_stubs(syntax)[0]).lead.decode() == lead
