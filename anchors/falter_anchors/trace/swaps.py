"""The code with the model's expectation in place, and all around it as it was."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from falter_anchors.positions import Edit, Span, readable, shared_start
from falter_anchors.syntax.mistakes import first_error
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft, Token, given_draft
from falter_anchors.trace.surprises import Surprise, is_indent

FOLLOWING = 12  # tokens after a swap that are read again
_FARTHEST_DELETION = 24  # tokens
_WORD_START = re.compile(rb"\w*$")


@dataclass(frozen=True)
class Swap:
    edit: Edit  # in the file
    row: int
    surprise: Surprise | None  # none for an edit that only the examples suggest
    gain: float | None = None  # how much likelier it makes the code that follows, in nats
    is_finished: bool = False  # the model wrote the rest of its line
    is_partial: bool = False  # and that does not fit the lines around it, so it is no fix
    is_idle: bool = False  # it turned out to mean the same, or to be the one that is wrong
    ruled_out: str = ""  # why, where a run showed that
    crashes: bool = False  # on a call that the code answers
    repairs: bool = False  # it passes the examples, which the code fails
    adds_flaw: bool = False  # it uses what does not exist

    def applied(self, draft: Draft) -> Draft:
        return given_draft(draft.task, _spliced(draft, self.edit))


def _spliced(draft: Draft, edit: Edit) -> bytes:
    (start, end), source = edit.span, draft.source
    return source[draft.span.start : start] + edit.text + source[end : draft.span.end]


def parses(draft: Draft, edit: Edit) -> bool:
    """Whether the edited code parses. A body with lines of its own is tried alone, for speed."""
    language, spliced = draft.task.language, _spliced(draft, edit)
    is_alone = draft.text.startswith((b"\r", b"\n")) and not language.has_braces
    if is_alone and first_error(draft.text, language, False) is None:
        return bool(spliced.strip()) and first_error(spliced, language, False) is None
    return given_draft(draft.task, spliced).error is None


def find_swap(draft: Draft, surprise: Surprise) -> Swap | None:
    """The smallest change that follows the model at this token, and still parses."""
    for span, text in _changes(draft, surprise):
        edit = Edit(span, text.replace(b"\n", draft.task.newline))
        if edit.text != span.of(draft.source) and parses(draft, edit):
            return Swap(edit, surprise.row, surprise)
    return None


def _changes(draft: Draft, surprise: Surprise) -> Iterator[tuple[Span, bytes]]:
    token, rival = draft.tokens[surprise.step], surprise.rival.text
    written, start = token.step.chosen.text, token.span.start
    if not rival or readable(rival).encode() != rival or start == token.span.end:
        return
    if not rival.strip() and b"\n" not in rival:
        return  # a space, and then a number that it does not tell
    if is_indent(token, surprise.rival):
        yield token.span, rival
        return
    is_word = [bool(re.match(rb"\s*\w", each)) for each in (written, rival)]
    replacement = [*_word(draft, token.span, rival)] if all(is_word) else [(token.span, rival)]
    later = draft.tokens[surprise.step + 1 : surprise.step + _FARTHEST_DELETION]
    deletions = [
        (Span(start, each.span.start), b"")
        for each in later
        if each.onward.startswith(rival) and _is_whole_lines(draft, Span(start, each.span.start))
    ][:2]
    insertions = [(Span(start, start), rival + b" 1")] if rival.strip() in (b"+", b"-") else []
    if not is_word[1] or rival.strip() in draft.task.language.keywords:
        would_join = re.search(rb"\w$", rival) and re.match(rb"\w", written)
        insertions.append((Span(start, start), rival + b" " * bool(would_join)))
    if surprise.kind == "ending":
        yield from (*insertions, *replacement, *deletions)
    elif surprise.kind == "statement" or is_word[0] != is_word[1] or rival.strip()[:1] in b")]},:;":
        yield from (*deletions, *insertions, *replacement)
    else:
        yield from (*replacement, *deletions, *insertions)


def _is_whole_lines(draft: Draft, span: Span) -> bool:
    """Whether it covers whole lines, or else lies within one."""
    lines = draft.syntax.lines
    if lines.line_of(span.start) == lines.line_of(span.end):
        return True
    return not any(draft.source[lines.around(each).start : each].strip() for each in span)


def _word(draft: Draft, span: Span, rival: bytes) -> Iterator[tuple[Span, bytes]]:
    """Replaces the whole word. A rival that only starts a name is completed from the function."""
    source = draft.source
    rest = re.compile(rb"\w*").match(source, span.end)
    before = _WORD_START.search(source[max(span.start - 80, 0) : span.start])
    assert rest and before
    stem = rival.strip() if rival[:1].isspace() else before[0] + rival
    whole = Span(span.start, min(rest.end(), draft.span.end))
    own = Span(draft.task.start, draft.span.end)
    words = {draft.syntax.text(each) for each in draft.syntax.roles("parts", own)["name"]}
    language = draft.task.language
    is_member = source.endswith(b".", 0, span.start - len(before[0]))
    others = words - {source[span.start - len(before[0]) : whole.end].split()[-1]}
    if stem in words | language.keywords | language.builtins or stem[:1].isdigit() or is_member:
        yield whole, rival
    elif longer := sorted(each for each in others if each.startswith(stem)):
        yield whole, rival + min(longer, key=len)[len(stem) :]


def _following(draft: Draft, swap: Swap) -> list[Token]:
    return [each for each in draft.tokens if each.span.start >= swap.edit.span.end][:FOLLOWING]


def to_read(draft: Draft, swap: Swap) -> tuple[str, str] | None:
    """The body before the swap, and the swap with the tokens that follow it."""
    after = _following(draft, swap)
    if not after or swap.surprise is None:
        return None
    trace = draft.trace
    before = b"".join(step.chosen.text for step in trace.steps[: swap.surprise.step])
    between = draft.source[swap.edit.span.end : after[0].span.start]
    text = readable(swap.edit.text + between + b"".join(each.step.chosen.text for each in after))
    owed = max(trace.overlap - len(before), 0)
    return readable(before[trace.overlap :]), text[owed:]


def gain_of(draft: Draft, swap: Swap, reading: Trace) -> float:
    """How much likelier the swap makes the last tokens, as far as both readings share them."""
    after = [each.step for each in _following(draft, swap)]
    old, new = ([step.chosen for step in reversed(each)] for each in (after, reading.steps))
    count = shared_start([each.text for each in old], [each.text for each in new])
    return sum(b.logprob - a.logprob for a, b in zip(old[:count], new, strict=False))
