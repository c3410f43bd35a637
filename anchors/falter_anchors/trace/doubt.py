"""Tells doubt that could change what code does from doubt that changes nothing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from falter_anchors.positions import Span, shared_start
from falter_anchors.syntax.tree import WORD, span_of
from falter_anchors.trace import Choice
from falter_anchors.trace.draft import Draft, Token

OPENING_TOKENS = 3  # the peak of two functions in three lies here, where the approach is chosen
MIN_RIVAL = 0.12  # a less likely rival is not worth a branch or a mention
_NEGLIGIBLE = 0.01
_SPACING = re.compile(rb"\s+")


@dataclass(frozen=True)
class Doubt:
    step: int
    rival: Choice
    share: float  # of the choice, that went to rivals


def find_doubts(draft: Draft) -> list[Doubt]:
    """The strongest doubt of each line, strongest first."""
    doubts = []
    for step in range(len(opening_steps(draft)), len(draft.tokens)):
        token = draft.tokens[step]
        others = rivals(draft, token)
        if others and others[0].probability >= MIN_RIVAL:
            doubts.append(Doubt(step, others[0], rival_share(token, others)))
    by_line: dict[int, Doubt] = {}
    for doubt in sorted(doubts, key=lambda each: -each.share):
        by_line.setdefault(_row_of(draft, doubt), doubt)
    return list(by_line.values())


def rival_share(token: Token, others: list[Choice]) -> float:
    """How much of the choice between this token and its rivals went to the rivals."""
    against = sum(choice.probability for choice in others)
    return against / (against + token.step.chosen.probability) if against else 0.0


def opening_steps(draft: Draft) -> range:
    """The steps that choose how to begin: up to the first few tokens of code."""
    if draft.task.kept.strip():
        return range(0)
    code = (
        index
        for index, token in enumerate(draft.tokens)
        if token.step.chosen.text.strip()
        and not draft.parts.nearest(draft.node_of(token), "comment")
    )
    return range(min(next(code, 0) + OPENING_TOKENS, len(draft.tokens)))


def rivals(draft: Draft, token: Token, is_opening: bool = False) -> list[Choice]:
    """The token's alternatives that would have meant something else, likeliest first."""
    others = [
        choice
        for choice in token.step.top
        if choice.text != token.step.chosen.text and choice.probability >= _NEGLIGIBLE
    ]
    if not others:
        return []
    node = draft.node_of(token)
    if draft.parts.nearest(node, "comment", "message"):
        return []
    in_string = _in_string(draft, token, node)
    starts_statement = _starts_line(draft, token) and not _is_bracketed(draft, token)
    is_new_name = draft.parts.has(node, "name") and draft.names.is_new(node)
    if is_new_name and not (is_opening and starts_statement):
        return []
    others = [each for each in others if not _means_the_same(draft, token, each, in_string)]
    if not starts_statement:
        return others
    if is_opening:
        return [each for each in others if not (is_new_name and _is_new_word(draft, node, each))]
    # Which kind of statement comes next, or whether a value gets a name, seldom matters.
    # Which variable a statement acts on does.
    known = draft.names.known_at(node) - draft.task.language.builtins
    return [each for each in others if draft.parts.has(node, "name") and each.text.strip() in known]


def _means_the_same(draft: Draft, token: Token, other: Choice, in_string: bool) -> bool:
    if token.onward.startswith(other.text) and len(other.text) > len(token.step.chosen.text):
        return True  # the same text, cut into other tokens
    if in_string:
        return _quotes(other.text) == _quotes(token.step.chosen.text)
    language = draft.task.language
    chosen, rival = _plain(token.step.chosen.text), _plain(other.text)
    if rival.startswith(language.comment_openers) or rival == chosen:
        return True
    if language.has_braces and {chosen, rival} == {b"{", b""}:
        return True  # where the brace goes, or whether one statement gets any
    if language.has_optional_semicolons and _differs_by_semicolon(token, other):
        return True
    if not rival:
        # Ending the line here differs from carrying it on. Other white space does not.
        return b"\n" not in other.text or _starts_line(draft, token) or _is_bracketed(draft, token)
    if not chosen and (b"\n" not in token.step.chosen.text or _is_bracketed(draft, token)):
        return True
    return len(rival) > len(chosen) and _plain(token.onward).startswith(rival)


def _differs_by_semicolon(token: Token, other: Choice) -> bool:
    """Whether both end the statement here, one of them without a semicolon."""
    chosen, rival = _plain(token.step.chosen.text), _plain(other.text)
    if chosen.rstrip(b";") != rival.rstrip(b";"):
        return False
    if chosen.endswith(b";"):
        return bool(rival) or b"\n" in other.text
    return not token.onward.split(b"\n")[0].removeprefix(token.step.chosen.text).strip()


def _plain(text: bytes) -> bytes:
    return _SPACING.sub(b"", _quotes(text))


def _quotes(text: bytes) -> bytes:
    return text.replace(b"'", b'"')


def _in_string(draft: Draft, token: Token, node: Node) -> bool:
    string = draft.parts.nearest(node, "string")
    return string is not None and string.start_byte < token.span.start


def _starts_line(draft: Draft, token: Token) -> bool:
    start = draft.visible(token.span).start
    before = draft.source[draft.syntax.lines.around(start).start : start]
    return bool(token.step.chosen.text.strip()) and not before.strip()


def _is_bracketed(draft: Draft, token: Token) -> bool:
    return draft.nesting.continues(token.span.start - draft.task.start)


def _is_new_word(draft: Draft, node: Node, choice: Choice) -> bool:
    word = choice.text.strip()
    if not WORD.fullmatch(word) or word in draft.task.language.keywords:
        return False
    known = draft.names.known_at(node) - draft.task.language.builtins
    return word != b"print" and not any(name.startswith(word) for name in known)


def parting_point(draft: Draft, token: Token, rival: Choice) -> int:
    """The offset at which the rival's text first differs from what was written."""
    visible = draft.visible(token.span)
    if visible.start == visible.end:
        return token.span.start
    return visible.start + shared_start(visible.of(draft.source), rival.text.lstrip())


def fingerprint(draft: Draft, span: Span) -> tuple[bytes, ...]:
    """A key for code that ignores new names, comments, messages, quotes and layout."""
    numbers: dict[Node, int] = {}

    def words(node: Node) -> Iterator[bytes]:
        parts, text = draft.parts, draft.syntax.text(node)
        if not span.overlaps(span_of(node)) or parts.has(node, "comment", "optional"):
            return
        if parts.has(node, "statement") and span.holds(node.start_byte):
            yield b"\n" + draft.syntax.lines.indent_at(node.start_byte)
        binding = draft.names.binding_of(node) if parts.has(node, "name") else None
        if binding and span.holds(binding.start_byte):
            yield b"$%d" % numbers.setdefault(binding, len(numbers))
        elif parts.has(node, "string"):
            yield b'"' if parts.nearest(node, "message") else _quotes(text)
        elif not node.children:
            yield text
        elif parts.has(node, "group"):
            for child in node.named_children:
                yield from words(child)
        else:
            # Every expression is bracketed, so that the brackets that were written can go.
            is_expression = parts.has(node, "expression")
            yield from [b"<"] * is_expression
            for child in node.children:
                yield from words(child)
            yield from [b">"] * is_expression

    return tuple(words(draft.syntax.root))


def doubt_on(draft: Draft, row: int) -> Doubt | None:
    """The strongest doubt whose two versions part on this line."""
    return next((each for each in find_doubts(draft) if _row_of(draft, each) == row), None)


def _row_of(draft: Draft, doubt: Doubt) -> int:
    return draft.syntax.lines.line_of(parting_point(draft, draft.tokens[doubt.step], doubt.rival))
