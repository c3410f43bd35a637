"""Where a doubt lies in the code, and what the model nearly wrote or expected there."""

from dataclasses import dataclass

from falter_anchors.findings.finding import Fix, Quoted, Sentence, quote
from falter_anchors.findings.spellings import is_respelling, is_same_statement
from falter_anchors.positions import Edit, Span, shared_start
from falter_anchors.syntax.tree import lineage, span_of
from falter_anchors.trace.anchors import head_of
from falter_anchors.trace.doubt import Doubt, fingerprint, parting_point
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.swaps import Swap


@dataclass(frozen=True)
class NearMiss:
    span: Span
    written: Quoted
    other: bytes | None  # none unless the model has finished that line

    @property
    def sentence(self) -> Sentence:
        if self.other is None:
            return ("The model nearly wrote something else in place of ", self.written, ".")
        return ("The model nearly wrote ", quote(self.other), " instead of ", self.written, ".")


def near_miss(draft: Draft, doubt: Doubt, branch: Draft | None) -> NearMiss | None:
    """The doubtful expression beside its rival. None if the two mean the same."""
    token = draft.tokens[doubt.step]
    point = parting_point(draft, token, doubt.rival)
    line = _code_of_line(draft, point)
    if line.start == line.end or is_respelling(draft, doubt):
        return None
    # A branch that was cut off within this line has lost it.
    if branch is None or branch.span.end < point:
        span = _unit(draft, line, Span(point, point + _continues(draft, point)))
        return NearMiss(span, quote(span.of(draft.source)), None)
    other_line = _code_of_line(branch, line.start)
    is_known = fingerprint(branch, other_line) in _this_line_and_next(draft, line)
    if is_known or is_same_statement(draft, branch, point):
        return None
    span, other = _difference(draft, line, point, other_line.of(branch.source))
    if not other.strip():  # it left the whole unit out
        span, other = line, other_line.of(branch.source)
    return NearMiss(span, quote(span.of(draft.source)), other)


def in_place(draft: Draft, miss: NearMiss) -> Draft | None:
    """The draft with the other version of that line, if all still parses and is defined."""
    if miss.other is None:
        return None
    other = Swap(Edit(miss.span, miss.other), 0, None).applied(draft)
    return other if other.is_whole and len(other.undefined) <= len(draft.undefined) else None


def taking(draft: Draft, miss: NearMiss, version: Draft) -> Fix:
    """The fix that turns the draft into a version which has the near miss in it."""
    edit = Edit(miss.span, miss.other or b"")
    if edit.apply(draft.source) == version.source:
        return Fix(("Change to ", quote(edit.text)), edit)
    which = ("the version with ", quote(miss.other)) if miss.other else ("that version",)
    return Fix(("Take ", *which), Edit(draft.span, version.text))


def _this_line_and_next(draft: Draft, line: Span) -> list[tuple[bytes, ...]]:
    """Their fingerprints. A rival that turns into the next line was only a doubt over order."""
    rest = draft.visible(
        Span(min(draft.syntax.lines.around(line.start).end, draft.span.end), draft.span.end)
    )
    following = [_code_of_line(draft, rest.start)] if rest.start < rest.end else []
    return [fingerprint(draft, each) for each in (line, *following)]


def _code_of_line(draft: Draft, offset: int) -> Span:
    """The line at `offset`, less its indentation and comment."""
    line = draft.syntax.lines.around(offset)
    notes = (each.start_byte for each in draft.parts["comment"] if line.holds(each.start_byte))
    end = min(next(notes, line.end), draft.span.end)
    return draft.visible(Span(line.start, max(end, line.start)))


def _continues(draft: Draft, point: int) -> bool:
    """Whether the doubt is over what starts at `point`, and not over ending what came before."""
    enders = b")]},:\r\n" + b";{" * draft.task.language.has_braces
    return draft.source[point : point + 1] not in enders


def _difference(draft: Draft, line: Span, point: int, other: bytes) -> tuple[Span, bytes]:
    """The smallest unit of the line that holds all of its difference from `other`."""
    own = line.of(draft.source)
    same_start = min(shared_start(own, other), max(point - line.start, 0))
    same_end = shared_start(own[same_start:][::-1], other[same_start:][::-1])
    differing = Span(line.start + same_start, line.end - same_end)
    span = _unit(
        draft, line, draft.visible(differing) if differing.of(draft.source).strip() else differing
    )
    after = min(line.end - span.end, same_end)
    return span, other[min(span.start - line.start, same_start) : len(other) - after]


def _unit(draft: Draft, line: Span, part: Span) -> Span:
    """The smallest expression or clause around `part`; for an empty part, the one it ends."""
    is_empty = part.start == part.end
    probe = max(min(part.start - is_empty, line.end - 1), line.start)
    found = None
    for node in lineage(draft.syntax.node_at(probe)):
        is_statement = draft.parts.has(node, "statement")
        span = head_of(draft, node) if is_statement else span_of(node)
        if found and (is_statement or span.end != found.end):
            break
        if is_statement or (draft.parts.has(node, "expression") and span.end >= part.end):
            found = span
            if is_statement or not is_empty or span.end != part.end:
                break
    found = found or line
    clipped = Span(max(found.start, line.start), min(found.end, line.end))
    return clipped if clipped.start < clipped.end else line


@dataclass(frozen=True)
class ShownSwap:
    span: Span
    version: Sentence  # the other one, as it can follow "with"
    written: Quoted | None  # this one, unless `version` says all
    deed: Sentence  # starts in lower case
    edit: Edit

    @property
    def contrast(self) -> Sentence:
        return (*self.version, ", not ", self.written) if self.written else self.version

    @property
    def fix(self) -> Fix:
        return Fix((str(self.deed[0]).capitalize(), *self.deed[1:]), self.edit)


def show_swap(draft: Draft, swap: Swap) -> ShownSwap:
    """Words a swap by the smallest expression that it changes, before and after."""
    lines, source, edit = draft.syntax.lines, draft.source, swap.edit
    old = edit.span.of(source)

    def removal(span: Span, text: Quoted) -> ShownSwap:
        return ShownSwap(span, ("no ", text, " here"), None, ("remove ", text), edit)

    if b"\n" in old + edit.text or b"\r" in old + edit.text:
        span = draft.visible(lines.span(swap.row))
        if old.strip() and not edit.text.strip():
            return removal(span, quote(old))
        words: Sentence = ("another layout or depth for ", quote(span.of(source)))
        return ShownSwap(span, words, None, ("follow the model here",), edit)
    whole = lines.around(edit.span.start)
    line = draft.visible(Span(max(whole.start, draft.span.start), min(whole.end, draft.span.end)))
    other = (source[whole.start : edit.span.start] + edit.text)[line.start - whole.start :]
    other += source[edit.span.end : line.end]
    point = line.start + shared_start(line.of(source), other)
    span, new = _difference(draft, line, point, other)
    if not new.strip():
        return removal(span, quote(span.of(source)))
    before, after = map(quote, (span.of(source), new))
    return ShownSwap(span, (after,), before, ("change to ", after), edit)
