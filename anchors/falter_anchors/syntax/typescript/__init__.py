"""TypeScript. TSX has its own grammar: `<T>x` is a cast in one and a tag in the other."""

from dataclasses import replace
from pathlib import Path

from falter_anchors.syntax.javascript import GAPS, JAVASCRIPT, JSX, SHARED
from falter_anchors.syntax.language import respelling

_GAPS = (
    (rb"[<,]\s*(in out|in|out) +(?=\w+(?:\s*[,>=]| +extends\b))", b""),
    (rb"\bexport +(type) +\*", b""),
    (rb"\b(import\([\"'][^\"'\n]*[\"']\))(?=\.)", b"_"),
    (rb"\w(<[^`\n;$\"'/]*>)`", b""),  # the type arguments of a tagged template
    # A generic call signature, after a member that ends without a semicolon.
    (
        rb"^(?![^\n]*//)[^\n]*[\w>)\]}\"](?<!=>)(?<!extends)"
        rb"(?=[ \t]*\n(?:[ \t]*(?:/[/*]|\*)[^\n]*\n|[ \t]*\n)*+[ \t]*([ \t])<[\w\n])",
        b";",
    ),
    (rb"^[ \t]*(?:readonly +)?(abstract|accessor|override|declare)\?? *:", b"_"),
)

TYPESCRIPT = replace(
    JAVASCRIPT,
    name="typescript",
    title="TypeScript",
    suffixes=(".ts", ".mts", ".cts"),
    editor_ids=("typescript",),
    grammar_function="tree_sitter_typescript:language_typescript",
    queries=(SHARED, Path(__file__).parent),
    stub_bodies=f"{JAVASCRIPT.stub_bodies}; abstract methods, overloads and interfaces are not",
    file_types=("ts",),
    respell=respelling(*GAPS, *_GAPS),
    declaration_suffixes=(".d.ts", ".d.mts", ".d.cts"),
)

TSX = replace(
    TYPESCRIPT,
    name="tsx",
    suffixes=(".tsx",),
    editor_ids=("typescriptreact",),
    grammar_function="tree_sitter_typescript:language_tsx",
    queries=(*TYPESCRIPT.queries, JSX),
    file_types=("tsx",),
    declaration_suffixes=(),
)
