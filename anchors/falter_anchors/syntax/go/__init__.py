"""Go."""

from pathlib import Path

from falter_anchors.syntax.language import Language, Quote, respelling

GO = Language(
    name="go",
    title="Go",
    suffixes=(".go",),
    editor_ids=("go",),
    grammar_function="tree_sitter_go:language",
    queries=(Path(__file__).parent,),
    stub_bodies='empty, or only comments or `panic("TODO")`',
    code_openers=rb"func|package|import|type",
    unit=b"\t",
    quotes=(
        Quote(b'"', b'"'),
        Quote(b"'", b"'"),
        Quote(b"`", b"`", is_multiline=True, has_escapes=False),
    ),
    placeholder=b"var _ int",
    has_optional_semicolons=True,
    respell=respelling(
        (rb"\b(new|make)\((?!\[|\*|map\[|chan\b|<-|struct\b|interface\b|func\b)", b"_"),
        (rb"^func \([^)\n]*\) *\w+(\[[^(\n]*\])\(", b""),  # a method's type parameters
    ),
    shares_folder=True,
    frame=(b"func f() {\n", b"\n}\n"),
)
