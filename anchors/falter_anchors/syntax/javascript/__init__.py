"""JavaScript, with JSX. TypeScript shares the queries here, except those in `untyped`."""

from pathlib import Path

from falter_anchors.syntax.javascript.spelling import for_grammar
from falter_anchors.syntax.language import Language, Quote

SHARED = Path(__file__).parent
JSX = SHARED / "jsx"

JAVASCRIPT = Language(
    name="javascript",
    title="JavaScript",
    suffixes=(".js", ".mjs", ".cjs", ".jsx"),
    editor_ids=("javascript", "javascriptreact"),
    grammar_function="tree_sitter_javascript:language",
    queries=(SHARED, JSX, SHARED / "untyped"),
    stub_bodies='empty, or only comments or `throw new Error("not implemented")`',
    code_openers=rb"function|const|import|export|class",
    unit=b"  ",
    quotes=(Quote(b'"', b'"'), Quote(b"'", b"'"), Quote(b"`", b"`", is_multiline=True)),
    placeholder=b"undefined",
    respell=for_grammar,
    infix_words=frozenset((b"as", b"satisfies", b"extends", b"with", b"assert")),
    has_optional_semicolons=True,
    frame=(b"async function* f() {\n", b"\n}"),
)
