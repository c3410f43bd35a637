"""Rust."""

from pathlib import Path

from falter_anchors.syntax.language import Language, Quote, respelling

_RAW = (
    Quote(b'r%s"' % marks, b'"%s' % marks, is_multiline=True, has_escapes=False)
    for marks in (b"", b"#", b"##", b"###")
)

RUST = Language(
    name="rust",
    title="Rust",
    suffixes=(".rs",),
    editor_ids=("rust",),
    grammar_function="tree_sitter_rust:language",
    queries=(Path(__file__).parent,),
    stub_bodies="empty, or only comments, `todo!()` or `unimplemented!()`; "
    "a trait's methods are not",
    code_openers=rb"fn|pub|use|impl",
    # A lone `'` starts a lifetime, so characters are left to the grammar.
    quotes=(Quote(b'"', b'"', is_multiline=True), *_RAW),
    respell=respelling(
        (rb"\b(safe) +(?:fn|static)\b", b""),
        (rb"\b(unsafe) +(?:static\b|extern *(?:\"\w+\" *)?\{)", b""),
        (rb"(\[const\]|~const\b)", b""),
        (rb"\b(const) +(?:unsafe +)?(?:trait|impl)\b", b""),
        (rb"\bimpl(?:<[^{;\n]*>)? +(const) +", b""),
        (rb"\b(auto) +trait\b", b""),
        (rb"(?:[=({,]|\bwhere\b|\.\.)\s*(#\[[^\]\n]*\])", b""),  # on a value, a field or a bound
    ),
    prefix_words=frozenset(
        b"auto become box default do final gen macro pin raw reuse safe try union yeet".split()
    ),
    index_stems=("mod", "lib", "main"),
    frame=(b"fn f() {\n", b"\n}"),
)
