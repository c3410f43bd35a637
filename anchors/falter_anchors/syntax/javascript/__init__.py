"""JavaScript, with JSX. TypeScript shares the queries here, except those in `untyped`."""

from pathlib import Path

from falter_anchors.syntax.language import Language, Quote, respelling

SHARED = Path(__file__).parent
JSX = SHARED / "jsx"
GAPS = (
    # In JSX the grammars take `&` for the start of an entity. Elsewhere, `|` fits where it does.
    (rb"(&)", b"|"),
    (rb"\bimport +(defer|source) +(?=\*|\w+ +from\b)", b""),
    (rb"^export\b.*\bfrom *[\"'].*[\"'] *((?:with|assert) *\{.*\})", b""),
    (rb"^import\b.*[\"'] *(assert) *\{", b"with"),
    (rb"^[ \t]*(?:static +)?(accessor) +(?=[\w#])", b""),
    (rb"\b(?:export +)?(await +using|using) +(?=\w+ *(?::|=|of\b))", b"const"),
)
# Of TypeScript, Flow and proposals too, since tools take those in a .js file.
_PREFIXES = b"""
    abstract accessor as assert asserts async await component declare defer enum from get global
    hook implements in infer interface is keyof let mixins module namespace of opaque out override
    private proto protected public readonly renders satisfies set source static type unique using
    yield
"""

JAVASCRIPT = Language(
    name="javascript",
    title="JavaScript",
    suffixes=(".js", ".jsx", ".mjs", ".cjs"),
    editor_ids=("javascript", "javascriptreact"),
    grammar_function="tree_sitter_javascript:language",
    queries=(SHARED, JSX, SHARED / "untyped"),
    stub_bodies='empty, or only comments or `throw new Error("not implemented")`',
    code_openers=rb"function|const|import|export|class",
    file_types=("javascript", "jsx"),
    unit=b"  ",
    quotes=(Quote(b'"', b'"'), Quote(b"'", b"'"), Quote(b"`", b"`", is_multiline=True)),
    placeholder=b"undefined",
    respell=respelling(*GAPS),
    infix_words=frozenset((b"as", b"satisfies", b"extends", b"with", b"assert")),
    prefix_words=frozenset(_PREFIXES.split()),
    has_optional_semicolons=True,
    family="javascript",
    index_stems=("index",),
    frame=(b"async function* f() {\n", b"\n}"),
)
