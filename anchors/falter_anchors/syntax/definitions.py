"""The functions and classes of a file, and which functions are stubs."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import lru_cache

from tree_sitter import Node

from falter_anchors.positions import Span, readable
from falter_anchors.syntax.tree import Roles, Syntax, lineage, span_of


@dataclass(frozen=True)
class Definition:
    name: str
    is_function: bool
    span: Span  # with its decorators
    name_span: Span
    head: Span  # from the keyword through the colon, opening brace or arrow
    docstring: Span | None
    statements: tuple[Span, ...]  # after the docstring
    is_stub: bool  # may be filled when it is asked for; `intent` says whether it waits for that
    is_constructor: bool
    parents: tuple["Definition", ...]  # outermost first
    documentation: Span | None = None  # the comments right above, in a language with braces
    inside: Span | None = None  # between the body's braces

    @property
    def start(self) -> int:
        """Where it starts, with its documentation."""
        return min(self.span.start, (self.documentation or self.span).start)

    @property
    def code_end(self) -> int:
        """Where the last statement ends. Comments after it are not the body's."""
        last = self.statements[-1] if self.statements else self.docstring or self.head
        return last.end

    @property
    def code_span(self) -> Span:
        """From the signature to the end of the last statement."""
        return Span(self.head.start, self.code_end)


@lru_cache(maxsize=4)
def find_definitions(syntax: Syntax) -> list[Definition]:
    """The functions and classes, in the order in which they start."""
    roles = syntax.roles("structure")
    found: dict[int, Definition] = {}
    notes = {span.end: span for span in comment_spans(syntax)} if syntax.language.has_braces else {}
    noted = {each.end_byte for each in roles["comment"]}
    for match in sorted(syntax.matches("definitions"), key=lambda each: each["name"].start_byte):
        node = match.get("function") or match["class"]
        outer = [each for each in lineage(node.parent) if each.id in found]
        if syntax.language.has_braces:
            parents = tuple(found[each.id] for each in reversed(outer))
            # Inside a function, `{}` is a callback that is meant to do nothing.
            is_idle = syntax.text(match["body"]) == b"{}" and any(e.is_function for e in parents)
            is_meant = is_idle or bool(outer and roles.has(outer[0], "interface"))
            own = _with_braces(syntax, match, notes)
            found[node.id] = replace(own, is_stub=own.is_stub and not is_meant, parents=parents)
            continue
        code = [each for each in match["body"].named_children if not roles.has(each, "comment")]
        docstring = code.pop(0) if code and roles.has(code[0], "docstring") else None
        whole = node.parent if node.parent and roles.has(node.parent, "decorated") else node
        found[node.id] = Definition(
            name=readable(syntax.text(match["name"])),
            is_function="function" in match,
            span=span_of(whole),
            name_span=span_of(match["name"]),
            head=Span(node.start_byte, match["colon"].end_byte),
            docstring=span_of(docstring) if docstring else None,
            statements=tuple(
                Span(e.start_byte, _code_end(e, roles)) if e.end_byte in noted else span_of(e)
                for e in code
            ),
            is_stub="function" in match
            and not node.has_error
            and all(roles.has(each, "placeholder") for each in code)
            and not _hides_code(syntax, node)
            and not roles.has(node, "declaration")
            and not (outer and roles.has(outer[0], "interface")),
            is_constructor=roles.has(node, "constructor"),
            parents=tuple(found[each.id] for each in reversed(outer)),
        )
    return list(found.values())


def _with_braces(syntax: Syntax, match: dict[str, Node], notes: dict[int, Span]) -> Definition:
    """A definition in a language with braces, without its parents."""
    roles, body = syntax.roles("structure"), match["body"]
    node = whole = match.get("function") or match["class"]
    while whole.parent and roles.has(whole.parent, "decorated"):
        whole = whole.parent
    braces = [each for each in body.children if roles.has(each, "open", "close")]
    inside = Span(braces[0].end_byte, braces[-1].start_byte) if len(braces) == 2 else None
    code = _statements(body, roles) if inside else [body]
    words = syntax.leaves(Span(whole.start_byte, body.start_byte), whole)
    head = [each for each in words if not _is_within(each, whole, roles, "attribute", "comment")]
    start, before = whole.start_byte, whole.prev_sibling
    while before and roles.has(before, "attribute", "comment"):
        start = before.start_byte if roles.has(before, "attribute") else start
        before = before.prev_sibling
    return Definition(
        name=readable(syntax.text(match["name"])),
        is_function="function" in match,
        span=Span(start, _code_end(whole, roles)),
        name_span=span_of(match["name"]),
        head=Span(head[0].start_byte, inside.start if inside else head[-1].end_byte),
        docstring=None,
        statements=tuple(Span(each.start_byte, _code_end(each, roles)) for each in code),
        is_stub="function" in match
        and inside is not None
        and not node.has_error
        and all(roles.has(each, "placeholder") for each in code)
        and inside.of(syntax.parsed).split() == inside.of(syntax.source).split()  # none blanked
        and not roles.has(node, "declaration"),
        is_constructor=roles.has(node, "constructor"),
        parents=(),
        documentation=comments_above(syntax, start, notes)
        or comments_above(syntax, head[0].start_byte, notes),
        inside=inside,
    )


def _statements(block: Node, roles: Roles) -> list[Node]:
    code = []
    for each in block.named_children:
        if roles.has(each, "sequence"):
            code += _statements(each, roles)
        elif not roles.has(each, "comment"):
            code.append(each)
    return code


def _is_within(leaf: Node, whole: Node, roles: Roles, *wanted: str) -> bool:
    found = roles.nearest(leaf, *wanted)
    return found is not None and found.start_byte >= whole.start_byte


def comment_spans(syntax: Syntax, within: Span | None = None) -> list[Span]:
    """The comments, without the line end that some grammars count in."""
    nodes = syntax.roles("structure", within)["comment"]
    return [Span(n.start_byte, n.start_byte + len(syntax.text(n).rstrip())) for n in nodes]


def nodes_in(syntax: Syntax, role: str, span: Span) -> list[Node]:
    """The nodes of a role in the file's structure that start in `span`."""
    nodes = syntax.roles("structure")[role]
    first, last = (bisect_left(nodes, edge, key=lambda node: node.start_byte) for edge in span)
    return nodes[first:last]


def comments_above(syntax: Syntax, offset: int, notes: dict[int, Span]) -> Span | None:
    """The comments that have the lines right above `offset` to themselves."""
    lines, source = syntax.lines, syntax.source
    found = None
    while (row := lines.line_of(offset)) and not source[lines.span(row).start : offset].strip():
        line = lines.span(row - 1)
        note = notes.get(line.start + len(line.of(source).rstrip()))
        if note is None or source[lines.around(note.start).start : note.start].strip():
            break
        found, offset = Span(note.start, (found or note).end), note.start
    return found


def _hides_code(syntax: Syntax, node: Node) -> bool:
    """Whether the body goes on in a part that was blanked out as broken."""
    lines = syntax.lines
    for line in range(lines.line_of(node.end_byte - 1) + 1, len(lines)):
        start, text = lines.span(line).start, lines.span(line).of(syntax.source).strip()
        if text and not text.startswith(syntax.language.comment):
            return len(lines.indent_at(start)) > len(lines.indent_at(node.start_byte))
    return False


def _code_end(node: Node, roles: Roles) -> int:
    while last := next((e for e in reversed(node.children) if not roles.has(e, "comment")), None):
        node = last
    return node.end_byte


def around(definitions: list[Definition], syntax: Syntax, offset: int) -> list[Definition]:
    """The definitions on whose lines `offset` lies, outermost first."""
    lines = syntax.lines
    return [
        each
        for each in definitions
        if lines.around(each.span.start).start <= offset <= lines.around(each.span.end).end
    ]
