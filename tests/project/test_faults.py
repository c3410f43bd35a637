"""Code that does not parse, and files that cannot be read."""

import re
from contextlib import closing

import pytest
from mcp import Client

from falter import Falter, Settings
from falter.errors import FalterError
from falter.mcp.jobs import JobQueue
from falter.mcp.server import make_server
from tests.project.test_run import Ran
from tests.projects import commit, function, write

CONFLICT = "<<<<<<< HEAD\n{0}\n=======\n{0}\n>>>>>>> other\n"


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.py", "def f(x)\n    return x\n", 1),
        ("a.py", "def f(a):\n    print(end='t', a)\n", 2),
        ("a.py", "import os\nx = = 1\n", 2),
        ("a.py", "x = 1\nreturn x\n", 2),
        ("a.py", "class A:\n\n\n", 1),
        ("a.py", CONFLICT.format("x = 1"), 1),
        ("tool", "#!/usr/bin/env python3\nx = = 1\n", 2),
        ("a.js", "function f(x) {\n  return (x + ;\n}\n", None),
        ("a.ts", CONFLICT.format("let x = 1;"), None),
        ("a.go", "package a\nfunc f() int {\n\treturn (1\n}\n", None),
        ("a.rs", "fn f() -> i32 {\n    1\n", None),
        ("A.java", "class A {\n  int f() { return (1; }\n}\n", None),
    ],
)
def test_code_that_does_not_parse_is_one_error_and_needs_no_model(name, text, line):
    commit({name: ""})
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
        write({name: saved})
        for diff in (None, "HEAD"):
            ran = Ran(None, name, diff=diff)
            (finding,) = (each for function in ran.functions for each in function.findings)
            assert (finding.code, finding.line) == ("syntax-error", line or finding.line)
            assert ran.summary.reaches("error")


def test_the_rest_of_a_broken_file_is_checked_and_an_unchanged_one_is_no_change(engine):
    commit({"a.py": "def f(x)\n    return x\n" + function("g", "f(missing)")})
    assert Ran(engine).found == [("<file>", 1), ("g", 4)]
    assert Ran(None, "a.py:f").found == Ran(None, "a.py:2").found == [("<file>", 1)]
    assert Ran(None, diff="HEAD").found == []


def test_valid_code_that_the_grammar_cannot_parse_is_no_error_but_is_listed():
    write({"a.js": "type A = {| b: ?number |};\n"})
    summary = Ran(None).summary
    assert not summary.findings and [each.path for each in summary.skipped_functions] == ["a.js:1"]


def test_a_silenced_error_still_leaves_word_that_code_was_not_read():
    write({"a.py": "x = = 1  # falter: ignore[syntax-error]\n", "b.py": "x = = 1\n"})
    assert Ran(None, baseline="known", accepts=True).found == [("<file>", 1)]
    ran = Ran(None, baseline="known")
    assert ran.found == [] and [e.path for e in ran.summary.skipped_functions] == [
        "a.py:1",
        "b.py:1",
    ]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.py", "x = 1\n".encode("utf-16"), "UTF-16"),
        ("a.py", b"x = '\xe9'\n", "UTF-8"),
        ("a.py", "#\n" * 600_000, "larger than"),
        ("a.js", "x = " + "[\n" * 400 + "]\n" * 400, "nested"),
        ("tool", b"#!/usr/bin/python3\nx = '\xe9'\n", "UTF-8"),
        ("a.ipynb", '{"cells": [1]}', "not a notebook"),
        ("a.ipynb", "<<<<<<< HEAD\n", "not a notebook"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_named_file_that_cannot_be_read_is_refused_before_the_model_loads(name, content, words):
    write({name: content, "good.py": function("f")})
    with pytest.raises(FalterError, match=f"{re.escape(name)} .*{words}"):
        Ran(None, "good.py", name)


def test_what_a_hook_names_and_falter_leaves_on_purpose_is_only_skipped():
    files = {"a.pyi": "", "a.min.js": "x" * 2_000_000, "a_pb2.py": "", "cli": "#!/bin/node\nlet a"}
    write(files)
    ran = Ran(None, *files)
    assert len(ran.summary.skipped) == 4 and not ran.summary.unread


def test_a_script_may_name_every_file_that_changed():
    others = {"README.md": "# A\n", "Makefile": "all:\n\tcc -o a a.c\n", "run": b"\x7fELF\0"}
    write(others | {"a.py": "x = = 1\n"})
    ran = Ran(None, *others, "a.py")
    assert [each.path for each in ran.summary.skipped] == [*others] and not ran.summary.unread
    assert ran.found == [("<file>", 1)]
    with pytest.raises(FalterError, match="no language"):
        Ran(None, "Makefile:2")


def test_the_python_api_gives_a_syntax_error_and_refuses_an_unreadable_file():
    write({"a.py": "def f(a):\n    print(end='t', a)\n", "b.py": b"\0"})
    with Falter(Settings(model=".")) as falter:
        (finding,) = falter.check("a.py").files[0].functions[0].findings
        assert (finding.code, finding.severity, finding.line) == ("syntax-error", "error", 2)
        with pytest.raises(FalterError, match=r"b\.py"):
            falter.check("a.py", "b.py")


async def test_an_agent_is_given_a_syntax_error():
    write({"a.js": "const a = {\n  b: 1\n  c: 2,\n};\n"})
    with closing(JobQueue()) as desk:
        async with Client(make_server(Settings(model="."), desk)) as client:
            answer = await client.call_tool("check", {"paths": ["a.js"]})
    (found,) = answer.structured_content["findings"]
    assert (found["code"], found["severity"], found["line"]) == ("syntax-error", "error", 2)
