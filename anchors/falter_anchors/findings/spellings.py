"""Tells when what the model nearly wrote is only another spelling of what it wrote."""

import ast
import re
from itertools import takewhile

from falter_anchors.positions import Span, readable
from falter_anchors.syntax.tree import Roles, span_of
from falter_anchors.trace.anchors import head_of
from falter_anchors.trace.doubt import Doubt, parting_point
from falter_anchors.trace.draft import Draft

_OPENING_QUOTE = re.compile(rb"""(?i:\b(?:rf|fr|[fru]))?(?:"{3}|'{3}|["'`])""")
_PREFIX = re.compile(rb"(?i:rf|fr|[fru])\Z")
_GOES_ON = (b"(", b"[", b"{", b",", b"\\")
_AHEAD = 200  # bytes, far more than a token has


def is_respelling(draft: Draft, doubt: Doubt) -> bool:
    """Whether the rival's token alone shows that."""
    token, rival = draft.tokens[doubt.step], doubt.rival.text
    point = parting_point(draft, token, doubt.rival)
    ahead = Span(token.span.start, min(point + _AHEAD, draft.span.end))
    written, node = ahead.of(draft.source), draft.syntax.node_at(point)
    string = draft.parts.nearest(node, "string")
    if string and string.start_byte == point and _PREFIX.match(rival.strip(b" ([{=,")):
        return rival.strip(b" ([{=,") not in draft.names.known_at(node)
    if string and string.start_byte == point and draft.parts.nearest(node, "message"):
        return True
    spelled = _quoted if string and string.start_byte < token.span.start else _plain
    if spelled(rival) == spelled(token.step.chosen.text):
        return True
    if rival.strip() and spelled(written).startswith(spelled(rival)):
        # A shorter token may go on in another way, unless it changes a quote or breaks the line.
        breaks_line = b"\n" in rival and rival.rstrip().endswith(_GOES_ON)
        return breaks_line or not _squeezed(written).startswith(_squeezed(rival))
    if draft.task.language.has_braces:
        return False
    roles = draft.syntax.roles("spellings", draft.span)
    wording = roles.nearest(node, "wording")
    is_worded = wording and _holds_string(draft, span_of(wording))
    return bool(is_worded) or _is_spare(draft, roles, ahead, point, rival)


def is_same_statement(draft: Draft, branch: Draft, point: int) -> bool:
    """Whether the branch's statement at `point` is the draft's, as far as its line shows."""
    own, other = (_statement_at(each, point) for each in (draft, branch))
    line = branch.syntax.lines.around(point)
    begun = branch.source[own.start : min(line.end, branch.span.end)].rstrip()
    if begun.endswith(_GOES_ON) and line.end >= branch.span.end:
        so_far = _plain(begun.rstrip(b"(\\"))
        return _plain(own.of(draft.source)).startswith(so_far)
    if draft.task.language.has_braces:
        return False
    meaning = _meaning(own.of(draft.source))
    return meaning is not None and meaning == _meaning(other.of(branch.source))


def _is_spare(draft: Draft, roles: Roles, ahead: Span, point: int, rival: bytes) -> bool:
    """Whether the rival adds or leaves out a part that changes nothing."""
    last = draft.syntax.node_at(point - 1)
    own, other = draft.source[point : point + 1], rival.strip()[:1]
    if roles.has(last, "namesake") and {own, other} in ({b"=", b","}, {b"=", b")"}):
        return last.end_byte == point
    if (own, other) == (b"=", b":"):
        before = draft.source[draft.syntax.lines.around(point).start : point].strip()
        return re.fullmatch(rb"[\w.]+", before) is not None  # an annotation
    if not roles.nearest(draft.syntax.node_at(point), "spare"):
        return False
    text = bytearray(ahead.of(draft.source))
    for part in roles["spare"]:
        for offset in range(max(part.start_byte, ahead.start), min(part.end_byte, ahead.end)):
            text[offset - ahead.start] = ord(" ")
    if not rival.strip():
        return not text.split(b"\n")[0].strip()
    return _plain(bytes(text)).startswith(_plain(rival))


def _holds_string(draft: Draft, span: Span) -> bool:
    return any(span.covers(span_of(each)) for each in draft.parts["string"])


def _statement_at(draft: Draft, point: int) -> Span:
    node = draft.syntax.node_at(draft.visible(draft.syntax.lines.around(point)).start)
    statement = draft.parts.nearest(node, "statement")
    return head_of(draft, statement) if statement else Span(point, point)


def _squeezed(text: bytes) -> bytes:
    return b"".join(text.split())


def _quoted(text: bytes) -> bytes:
    return _OPENING_QUOTE.sub(b'"', text)


def _plain(text: bytes) -> bytes:
    return _squeezed(_quoted(text))


def _meaning(statement: bytes) -> str | None:
    """A Python statement, or the head of one, in one spelling. None if it does not parse."""
    text = readable(statement).removeprefix("el" if statement.startswith(b"elif") else "")
    for code in (text, text.rstrip(":") + ": pass"):
        try:
            return ast.dump(_OneSpelling().visit(ast.parse(code))) if text else None
        except (SyntaxError, ValueError, RecursionError):
            continue
    return None


class _OneSpelling(ast.NodeTransformer):
    """The parser has already dropped quotes, brackets, commas and line breaks."""

    def visit(self, node: ast.AST) -> ast.AST:
        match node := self.generic_visit(node):
            case ast.UnaryOp(ast.Not(), ast.Compare(left, [ast.In() | ast.Is() as test], right)):
                return ast.Compare(
                    left, [ast.NotIn() if isinstance(test, ast.In) else ast.IsNot()], right
                )
            case ast.JoinedStr([ast.Constant(text)]) | ast.Constant(str(text)):
                return ast.Constant(text)
            case ast.AnnAssign(target, _, value) if value:
                return ast.Assign([target], value)
            case ast.Return(ast.Constant(None)):
                return ast.Return(None)
            case ast.Call(ast.Name("dict"), [], []):
                return ast.Dict([], [])
            case ast.Call(ast.Name("list"), [], []):
                return ast.List([], ast.Load())
            case ast.Call(callee, arguments, keywords):
                named = [each.value for each in takewhile(_is_namesake, keywords)]
                return ast.Call(callee, [*arguments, *named], keywords[len(named) :])
        return node


def _is_namesake(keyword: ast.keyword) -> bool:
    """Whether it reads `name=name` or `name=self._name`."""
    return ast.unparse(keyword.value).rpartition(".")[2].lstrip("_") == keyword.arg
