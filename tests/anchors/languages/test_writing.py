import pytest

from falter import targets
from falter_anchors.syntax.boundary import StopRule
from falter_anchors.syntax.context import choose_context
from falter_anchors.syntax.task import body_task, comment_task, cursor_task
from falter_anchors.trace.draft import make_draft
from tests.polyglot import SAMPLES, each_language, named
from tests.scripted import find_all, trace

JS = SAMPLES["js"]


def written(task, output, stop="end"):
    return make_draft(task, trace(output, stop)).source.decode()


@each_language
@pytest.mark.parametrize("form", ["empty", "blank", "one line", "placeholder", "on one line"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_stub_is_filled_and_keeps_its_own_closing_brace(sample, form, newline):
    inside = {
        "empty": f"\n{sample.outer}",
        "blank": f"\n\n{sample.outer}",
        "one line": "",
        "placeholder": f"\n{sample.indent}{sample.placeholder}\n{sample.outer}",
        "on one line": f" {sample.placeholder} ",
    }[form]
    source = sample.file("").replace(f"{{\n{sample.outer}}}", f"{{{inside}}}", 1)
    draft = sample.draft(sample.body, source.replace("\n", newline))
    assert draft.source.decode() == sample.file(sample.body).replace("\n", newline)
    assert draft.is_whole
    words = [each for each in draft.tokens if each.step.chosen.text.strip()]
    assert all(each.span.of(draft.source) == each.step.chosen.text for each in words)


@each_language
def test_a_stubs_comments_stay(sample):
    source = sample.file(f"// first\n{sample.placeholder} /* second */")
    wanted = sample.file(f"// first\n/* second */\n{sample.body}")
    assert sample.draft(sample.body, source).source.decode() == wanted


@pytest.mark.parametrize(("key", "indent"), [("go", "    "), ("js", "  ")])
def test_the_models_indentation_becomes_the_files(key, indent):
    sample = SAMPLES[key]
    task = targets.require_task(sample.read(source := sample.file("")), source.index("total"))
    output = sample.body.replace("\n", f"\n{indent}") + "\n}"
    assert written(task, output) == sample.file(sample.body)


TRAPS = {
    "js": [
        "const a = `x\n}\n${f({ b: `}` })} `.length;",
        "const a = /[}\"]\\}/.test(b) ? b / 2 : '}' / 3;",
        "const a = xs.map((x) => { return <p>Don't :) {x} http://a</p>; });",
    ],
    "ts": ["const a = <{ b: '}' }>c;", "const a = `\n}\n`;"],
    "tsx": ["const a = <p>\nIt's {b}\n</p>;"],
    "go": ["a := `\\\n}\n\\`", "a := '}'", 'a := []string{"}", "\\""}'],
    "rust": [
        'let a = r#"\n}"\n"#;',
        "let a: &'static [char] = &['}', '\"'];",
        "'outer: loop { break 'outer; }",
        'let a = vec![S { b: "\n}" }]; /* /* } */ } */',
    ],
    "java": ['String a = """\n}"\n""";', "char a = '}';"],
}


@pytest.mark.parametrize(
    ("key", "code"),
    [(key, code) for key, own in TRAPS.items() for code in (*own, "/*\n} it's\n*/", "// } it's")],
)
def test_a_brace_in_text_ends_nothing(key, code):
    sample = SAMPLES[key]
    task = targets.require_task(sample.read(source := sample.file("")), source.index("total"))
    body = f"{code}\n{sample.indent}{sample.simple}"
    output = trace(f"{body}\n{sample.outer}}}\n\nmore")
    rule, text = StopRule(task, 0), task.lead
    for step in output.steps:
        if rule(text := text + step.chosen.text):
            break
    assert text == task.lead + f"{body}\n{sample.outer}}}".encode()
    draft = make_draft(task, output)
    assert (draft.text, draft.error) == (task.lead + body.encode(), None)


@each_language
@pytest.mark.parametrize("then", ["", " }", "\n```\nThis adds them up."])
def test_other_ways_to_end(sample, then):
    assert sample.draft(sample.body, then=then).source.decode() == sample.file(sample.body)


@each_language
def test_another_stub_is_no_code(sample):
    for body in (sample.placeholder, "// your code here", "/* later */"):
        assert sample.draft(body).is_empty


@each_language
def test_code_that_is_cut_off_gets_its_braces_closed(sample):
    start = sample.body[: sample.body.index("    }")]
    draft = sample.draft(start + "        use(a, ", then="", stop="length")
    assert draft.source.decode() == sample.file(start + "    }\n}")
    assert [each.code for each in find_all(draft)] == ["cut-off"]


@each_language
@pytest.mark.parametrize("bad", ["sum = = 1;", "use(sum, 1;", "if (a {"])
@pytest.mark.parametrize("elsewhere", ["", "a = = 1;"])
def test_a_syntax_error_is_blamed_on_its_new_line(sample, bad, elsewhere):
    source = sample.of(sample.function(elsewhere or sample.simple, "other"), sample.function(""))
    rest = f"\n    {sample.simple}\n}}" * bad.endswith("{")
    draft = sample.draft(f"{sample.simple}\n{bad}{rest}\n{sample.simple}", source)
    (finding,) = find_all(draft)
    assert (finding.code, finding.span.of(draft.source)) == ("syntax-error", bad.encode())
    assert f"The {sample.language.title} grammar says" in finding.message
    assert draft.function.name == "total"


@each_language
def test_the_rest_of_a_function_closes_the_blocks_that_it_is_in(sample):
    source = sample.file(sample.body)
    task = targets.require_rest(sample.read(source), source.index("sum += x"))
    new = sample.body.replace("+=", "-=")
    output = sample.output(new)
    draft = make_draft(task, trace(output[output.index("sum -= x") :]))
    assert (draft.source.decode(), draft.error) == (sample.file(new), None)


@pytest.mark.parametrize(
    ("marker", "start"),
    [(".filter", "const a"), ("b: 1", "use({"), ("inner()", "inner()"), ("} else", "} else"),
     ("still", "/* a"), ("const next", "const next"), ("} // end", "return")],
)  # fmt: skip
def test_the_rest_starts_at_a_statement(marker, start):
    source = (
        "function f(xs) {\n  go();\n  const a = xs\n    .filter(g);\n  use({\n    b: 1,\n  });\n"
        "  xs.map(() => {\n    inner();\n  });\n  if (a) {\n    go();\n  } else {\n    /* a note\n"
        "    still */\n  }\n  const next = (x) => x + 1;\n  return a;\n} // end\n"
    )
    task = targets.require_rest(JS.read(source), source.index(marker))
    assert (task.name, task.span.of(task.source).lstrip()[: len(start)]) == ("f", start.encode())


@pytest.mark.parametrize("then", [";\nmore()", "\n\nconst more = 1", "\n```"])
def test_an_expression_is_written_again_up_to_its_end(then):
    task = targets.require_rest(JS.read("const f = (a) => a + 1;\nuse(f);\n"), 0)
    new = 'g(a, ";")\n  .h((x) => { return x; })'
    assert written(task, new + then) == f"const f = (a) => {new};\nuse(f);\n"


@each_language
@pytest.mark.parametrize("note", ["// Add them.", "/* Add\n   them. */"])
@pytest.mark.parametrize("then", ["\n\nmore();\n", "\n}\nmore();"])
def test_a_comment_gets_one_paragraph(sample, note, then):
    source = sample.file(f"{sample.simple}\n{note}")
    task = targets.require_task(sample.read(source), source.index("them."))
    assert (task.extent, task.name) == ("paragraph", "total")
    code = sample.body.rpartition("\n")[0].replace("    if", "\n    if")
    wanted = sample.file(f"{sample.simple}\n{note}\n{code}")
    assert written(task, sample.output(code, then)) == wanted


def test_a_comment_at_the_top_gets_a_whole_function():
    task = comment_task(JS.read("// Doubles a number.\n"), 0)
    code = "function twice(a) {\n  const b = 2;\n\n  return a * b;\n}"
    draft = make_draft(task, trace(f"{code}\n\nconsole.log(twice(2));"))
    assert draft.source.decode() == f"// Doubles a number.\n{code}\n"
    assert draft.function.name == "twice"


@pytest.mark.parametrize(
    "source",
    ["// eslint-disable-next-line\n", "// @ts-check\n", "// falter: ignore\n", "go(); // why\n",
     "use(\n  // an argument\n);\n", "// Documents it.\nfunction f() { go() }\n"],
)  # fmt: skip
def test_some_comments_ask_for_nothing(source):
    assert comment_task(JS.read(source), source.index("//")) is None


@pytest.mark.parametrize("closer", ["\n  }", ""])
def test_a_cursor_closes_its_brace_only_if_the_editor_has_not(closer):
    typed = "function f(a) {\n  if (a) {"
    task = cursor_task(JS.read(f"{typed}{closer}\n}}\n"), len(typed))
    assert written(task, "\n    go();\n  }\n}\n") == f"{typed}\n    go();\n  }}\n}}\n"


@each_language
def test_a_long_file_is_outlined(sample):
    others = [sample.function(sample.body, f"other{n}") for n in range(20)]
    syntax = sample.read(sample.of(*others, sample.function("")))
    context = choose_context(syntax, body_task(syntax, named(syntax, "total")), lambda _: True)
    assert context.code.split() == (sample.before + sample.function("")).split()[:-1]
    entry = f"{sample.head.replace('total', 'other7')}  // Adds up the positive numbers.\n"
    assert entry in context.outline
    assert "sum +=" not in context.outline


@pytest.mark.parametrize(
    ("key", "fields"),
    [("go", "type Sums struct {\n\tlast int\n}"), ("rust", "struct Sums {\n    last: i32,\n}"),
     ("ts", "interface Sums {\n    last: number;\n}")],
)  # fmt: skip
def test_the_outline_shows_a_types_fields(key, fields):
    sample = SAMPLES[key]
    syntax = sample.read(sample.of(sample.function(""), fields))
    context = choose_context(syntax, body_task(syntax, named(syntax, "total")), lambda _: True)
    assert fields in context.outline


@each_language
def test_other_stubs_are_kept_out_of_the_prompt(sample):
    syntax = sample.read(sample.of(sample.function("", "other"), sample.function("")))
    context = choose_context(syntax, body_task(syntax, named(syntax, "total")), lambda _: True)
    assert context.code == sample.of(sample.function("")).rpartition("{")[0] + "{"
