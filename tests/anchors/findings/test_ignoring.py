"""The comment silences each `hid`, and no `seen`."""

import re

import pytest

from falter import targets
from falter_anchors.findings.finding import Finding
from falter_anchors.findings.ignoring import is_ignored
from falter_anchors.positions import Span
from falter_anchors.syntax.recovery import parse

FRAMES = {
    "py": "def f(x):\n    seen()\n{}\n    seen()\n",
    "js": "function f(x) {\n  seen();\n{}\n  seen();\n}\n",
    "ts": "function f(x: number) {\n  seen();\n{}\n  seen();\n}\n",
    "go": "package a\nfunc f(x int) {\n  seen()\n{}\n  seen()\n}\n",
    "rs": "fn f(x: i32) {\n  seen();\n{}\n  seen();\n}\n",
    "java": "class A {\n void f(int x) {\n  seen();\n{}\n  seen();\n }\n}\n",
}
BRACES = [each for each in FRAMES if each != "py"]


def expect(suffix, text, code="crash"):
    language = targets.language_of(f"a.{suffix}")
    source = text.encode().replace(b"@@", language.comment + b" falter: ignore")
    for ending in (b"\n", b"\r\n"):
        syntax = parse(source.replace(b"\n", ending), language)
        assert not syntax.root.has_error
        for word in re.finditer(rb"hid|seen", syntax.source):
            finding = Finding(code, "warning", Span(*word.span()), 1.0, "", ())
            line = syntax.lines.line_of(word.start()) + 1
            assert is_ignored(finding, syntax) == (word[0] == b"hid"), f"line {line} of\n{text}"


def in_function(suffix, code, **options):
    lines = "\n".join(f"    {line}" for line in code.split("\n"))
    expect(suffix, FRAMES[suffix].replace("{}", lines), **options)


@pytest.mark.parametrize("suffix", FRAMES)
@pytest.mark.parametrize(
    "code",
    [
        "g(hid, hid); @@",
        "g(\n  hid,\n  hid); @@",
        "g( @@\n  hid,\n  hid);",
        "g(\n  hid, @@\n  hid);",
        "g(\n  @@\n  hid,\n  hid);",
        'g(seen, "@@");',
        'g(seen, "falter: ignored");',
        "g(seen);\n@@\ng(seen);",
    ],
)
def test_a_real_comment_covers_its_statement_however_that_is_wrapped(suffix, code):
    in_function(suffix, code)


@pytest.mark.parametrize("suffix", BRACES)
@pytest.mark.parametrize(
    "code",
    [
        "if (hid &&\n  hid) { @@\n  seen();\n} else {\n  seen();\n}",
        "if (hid) {\n  @@\n  seen();\n}",
        "if (hid) {\n  hid();\n} @@",
        "if (seen) {\n  hid(); @@\n}",
        "if (seen) {\n  seen();\n} else if (hid) { @@\n  seen();\n}",
        "g(hid, /* falter: ignore */\n  hid);",
    ],
)
def test_behind_an_opening_brace_it_covers_only_the_head(suffix, code):
    in_function(suffix, code)


@pytest.mark.parametrize(
    ("suffix", "code"),
    [
        ("py", "if (\n    hid\n    and hid\n):  @@\n    seen()\nelif seen:\n    seen()"),
        ("py", "if seen:\n    hid()  @@"),
        ("py", "if seen:\n    @@\n    seen()"),
        ("py", "x = hid + \\\n    hid  @@"),
        ("py", 'x = seen("""\n@@\n""")'),
        ("py", "def g():  @@\n    hid()"),
        ("js", "g(seen, `\n@@\n`, /falter: ignore/);"),
        ("js", "g(() => {\n  hid();\n}); @@"),
        ("js", "g(seen, () => {\n  hid(); @@\n  seen();\n});"),
        ("js", "switch (seen) {\n  case hid: @@\n    seen();\n}"),
        ("go", "switch seen {\ncase hid: @@\n  seen()\n}"),
        ("rs", "let a = if hid {\n  hid\n} else {\n  hid\n}; @@"),
        ("rs", "match seen {\n  1 => g(\n    hid\n  ), @@\n  _ => seen,\n}"),
    ],
)
def test_statements_of_one_language(suffix, code):
    in_function(suffix, code)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("py", "def f(\n    x,\n):  @@\n    hid()\ndef g():\n    seen()\n"),
        ("py", "def f(  @@\n    x,\n):\n    hid()\n"),
        ("py", "class A:  @@\n    def f(self):\n        seen()\n"),
        ("py", "def f():\n    @@\n    seen()\n"),
        ("ts", "function f() {\n  @@\n  hid();\n}\nfunction g() {\n  seen();\n}\n"),
        ("java", "class A {\n void f()\n { @@\n  hid();\n }\n void g() { seen(); }\n}\n"),
    ],
)
def test_in_a_signature_it_covers_the_function(suffix, text):
    expect(suffix, text)


@pytest.mark.parametrize(
    ("comment", "word"),
    [
        ("@@ [crash]", "hid"),
        ("@@ [risky-line]", "seen"),
        ("@@[risky-line, crash] since it is meant", "hid"),
        ("@@[risky-line", "seen"),
        ("@@[]", "seen"),
        ("# noqa: E501  @@ - it is meant", "hid"),
        ("@@d", "seen"),
        ("@@-next-line", "seen"),
        ("# `falter: ignore` would silence this", "seen"),
    ],
)
def test_brackets_name_the_codes(comment, word):
    in_function("py", f"{word}()  {comment}")
