"""Java."""

from pathlib import Path

from falter_anchors.syntax.language import Language, Quote, respelling

JAVA = Language(
    name="java",
    title="Java",
    suffixes=(".java",),
    editor_ids=("java",),
    grammar_function="tree_sitter_java:language",
    queries=(Path(__file__).parent,),
    stub_bodies="empty, or only comments or `throw new UnsupportedOperationException()`; "
    "abstract methods and an interface's methods are not",
    code_openers=rb"public|private|import|class",
    quotes=(Quote(b'"""', b'"""', is_multiline=True), Quote(b'"', b'"'), Quote(b"'", b"'")),
    respell=respelling(
        (rb"^import +(module) +\w", b""),
        (rb"\b(value) +(?:class|record) +\w", b""),
        (rb"\bcase +(final) ", b""),
        (rb"\b(?:case|instanceof) +((?:\w+\.)+)\w+(?:<[^(\n]*>)?\(", b""),  # a record's package
        (rb"\bcase +[\w.]+ +_((?: *, *[\w.]+ +_)+)", b""),
        (rb"[\w>\]] +(@\w+) *\.\.\.", b""),
        (rb";\s*(super|this)\(", b"x"),  # after other statements of a constructor
    ),
    shares_folder=True,
    frame=(b"class A { A() {\n", b"\n}}"),
)
