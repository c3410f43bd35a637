"""What Falter needs to know about a language."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name
from platform import python_version
from zlib import crc32

import tree_sitter

from falter_anchors.syntax.errors import ParseError, first_in_tree, with_line_feeds


@dataclass(frozen=True)
class Quote:
    """How to find the end of a string that the grammar has not, since the code is unfinished."""

    opens: bytes
    closes: bytes
    is_multiline: bool = False
    has_escapes: bool = True


# Notes to other tools, which ask for no code.
_TOOL_NOTE = re.compile(
    rb"/[/*]+\s*($|\*/|!|@|<reference|#\s*(end)?region|go:|\+build|falter:|SPDX-|Copyright\b"
    rb"|(eslint|tslint|prettier|biome|istanbul|nolint|lint|NOSONAR|CHECKSTYLE)\b)"
)


@dataclass(frozen=True, eq=False)
class Language:
    """The defaults are those of the languages with braces."""

    name: str  # also the tag of a Markdown code fence
    title: str
    suffixes: tuple[str, ...]
    editor_ids: tuple[str, ...]  # its names in LSP, each for the suffix in the same place
    grammar_function: str  # "module:function"; imported on first use
    queries: tuple[Path, ...]  # folders of .scm files; those of one name are joined
    stub_bodies: str  # for messages: what a stub holds, and what is no stub
    code_openers: bytes  # a pattern for the words that start code, and so end a plan
    file_types: tuple[str, ...] = ()  # its tags in pre-commit, if that is not just its name
    has_braces: bool = True  # or else indentation makes the blocks
    unit: bytes = b"    "  # of indentation, for a file that shows none
    comment: bytes = b"//"
    block_comment: Quote | None = Quote(b"/*", b"*/", is_multiline=True, has_escapes=False)
    quotes: tuple[Quote, ...] = ()
    directive: re.Pattern[bytes] = _TOOL_NOTE
    doc_word: str = "comment"  # for messages: what documents a function
    placeholder: bytes = b";"  # a statement that does nothing
    has_optional_semicolons: bool = False
    declaration_suffixes: tuple[str, ...] = ()  # files whose functions are meant to be empty
    family: str = ""  # the language whose files it can import, besides its own
    index_stems: tuple[str, ...] = ()  # of the files that stand for their folder in an import
    shares_folder: bool = False  # whether a file sees the names of those beside it
    frame: tuple[bytes, bytes] = (b"", b"")  # makes a file of some statements
    # Tried inside and after unfinished code's brackets.
    endings: tuple[tuple[bytes, bytes], ...] = tuple(
        (inside, after) for inside in (b"", b" x") for after in (b"", b";", b" {}")
    )
    # Without braces: where a broken file can be cut into parts.
    definition_line: re.Pattern[bytes] | None = None
    reserved: frozenset[bytes] = frozenset()  # by default, the grammar's keywords
    infix_words: frozenset[bytes] = frozenset()  # may follow a literal, but are no keywords
    prefix_words: frozenset[bytes] = frozenset()  # may stand before a name, but are no keywords
    builtins: frozenset[bytes] = frozenset()
    # Whether one file shows every name in scope. Globals, packages and inheritance hide some.
    shows_all_names: bool = False
    # Spells valid code that the grammar rejects in words that it knows, with the same offsets.
    respell: Callable[[bytes], bytes] | None = None
    # A judge of its own, since tree-sitter forgives too much. It takes the code, and
    # whether that is a whole file or only some statements at any indentation.
    compiler: Callable[[bytes, bool], ParseError | None] | None = None
    compiler_package: str = ""
    has_coding_line: bool = False  # or else a file is UTF-8
    can_run: bool = False  # in the sandbox
    is_fitted: bool = False  # whether risk profiles are fitted on it

    @cached_property
    def grammar(self) -> tree_sitter.Language:
        return tree_sitter.Language(resolve_name(self.grammar_function)())

    @cached_property
    def parser(self) -> tree_sitter.Parser:
        return tree_sitter.Parser(self.grammar)

    @cached_property
    def keywords(self) -> frozenset[bytes]:
        if self.reserved:
            return self.reserved
        grammar = self.grammar
        tokens = (n for n in range(grammar.node_kind_count) if not grammar.node_kind_is_named(n))
        words = (grammar.node_kind_for_id(n) or "" for n in tokens)
        return frozenset(word.encode() for word in words if word.isalpha())

    @property
    def comment_openers(self) -> tuple[bytes, ...]:
        return (self.comment, self.block_comment.opens) if self.block_comment else (self.comment,)

    @cached_property
    def parser_version(self) -> str:
        """The versions that a verdict on syntax or names rests on, for the keys of caches."""
        packages = ("tree_sitter", self.grammar_function.partition(":")[0], self.compiler_package)
        versions = [f"{each} {version(each)}" for each in packages if each]
        if self.compiler:  # it words some of the errors
            versions.append(f"Python {python_version()}")
        names = crc32(b" ".join(sorted(self.builtins)))
        return ", ".join([*versions, f"builtins {names:08x}"])

    def parse(self, code: bytes) -> tree_sitter.Node:
        """The root of the tree, also of valid code that the grammar knows in other words only."""
        root = self.parser.parse(code).root_node
        if root.has_error and self.respell:
            plain = with_line_feeds(code)
            if (respelled := self.respell(plain)) != plain:
                return self.parser.parse(respelled).root_node
        return root

    def first_doubt(self, code: bytes, is_file: bool) -> ParseError | None:
        """The first error by the compiler, or else by the grammar, which may be wrong."""
        if self.compiler:
            return self.compiler(code, is_file)
        code = with_line_feeds(code)
        error = first_in_tree(self.parse(code), code)
        if is_file or error is None:
            return error
        before, after = self.frame
        framed = before + code + after
        error = first_in_tree(self.parse(framed), framed)
        return error and error.within(len(before), len(code))


@cache
def load_query(language: Language, name: str) -> tree_sitter.Query:
    files = (folder / f"{name}.scm" for folder in language.queries)
    text = "\n".join(file.read_text() for file in files if file.exists())
    return tree_sitter.Query(language.grammar, text)


def respelling(*rules: tuple[bytes, bytes]) -> Callable[[bytes], bytes]:
    """Makes a `respell`. A rule is a pattern, and a word for its first group, which is padded."""

    def respell(code: bytes) -> bytes:
        text = bytearray(code)
        for pattern, word in rules:
            for match in re.finditer(pattern, code, re.MULTILINE):
                text[match.start(1) : match.end(1)] = word.ljust(len(match[1]))
        return bytes(text)

    return respell
