"""The other ways through a statement that has a flaw, and how much each promises."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import takewhile

from falter.evidence.watching.lookout import Lookout
from falter.evidence.watching.unfinished import heads_around
from falter.evidence.writer import Writer
from falter_anchors.facts import Flaw
from falter_anchors.positions import readable
from falter_anchors.syntax.task import Task
from falter_anchors.trace import Choice, Trace
from falter_anchors.trace.doubt import rivals
from falter_anchors.trace.draft import Draft, Token, make_draft

# Code that the model hardly believes in would only hide a failure that the user could have seen.
LEAST_PROMISE = 0.01
_NAMESAKE_BONUS = 10  # for `_items` in place of `items`
_EACH_TOKEN_BACK = 0.9  # a late turn keeps more of what the model meant
_ALIKE = 0.75
_LETTERS = re.compile(rb"[\w\x80-\xff]*")
_GIVES_UP = re.compile(rb"pass\b|\.\.\.|raise NotImplemented|return( None)?[ \t]*([\r\n]|\Z)")


@dataclass(frozen=True)
class Detour:
    trace: Trace
    step: int = -1  # where it turned off
    chance: float = 1.0
    anchor: int = 0  # where its statement starts in the draft's text
    # If it turned within a name that does not exist: that name, and what it kept of it.
    invented: str = ""
    stem: bytes = b""
    has_namesake: bool = False  # its name is much like the invented one, or may still become so

    @property
    def promise(self) -> float:
        return self.chance * (_NAMESAKE_BONUS if self.has_namesake else 1)

    def followed(self, trace: Trace) -> "Detour":
        """The detour as the model wrote it. A name counts with the chance of all its tokens."""
        if not self.invented:
            return replace(self, trace=trace)
        later = (step.chosen for step in trace.steps[self.step + 1 :])
        rest = list(takewhile(lambda each: _word(each.text), later))
        name = readable(_word(self.stem + b"".join(each.text for each in rest)))
        chance = self.chance * math.prod(each.probability for each in rest)
        is_namesake = _are_alike(name, self.invented)
        return replace(self, trace=trace, chance=chance, has_namesake=is_namesake)


def detours_around(writer: Writer, lookout: Lookout, base: Detour, flaw: Flaw) -> list[Detour]:
    """The turns from the start of the flaw's statement, or from the last turn, to the flaw."""
    draft = make_draft(writer.task, base.trace, tidy=False)
    head = heads_around(draft.task, draft.text, flaw.span.start - draft.span.start)[-1]
    anchor, flawed = head.start + len(head.indent), draft.step_at(flaw.span.start)
    first = max(draft.step_at(draft.span.start + anchor), base.step + 1)
    is_named = flaw.span.of(draft.source) == flaw.name.encode() and not flaw.is_left_out
    names = lookout.names_at(base.trace, flaw.span.start) if is_named else ()
    found = []
    for step in range(first, min(draft.step_at(flaw.span.end) + 1, len(draft.tokens))):
        token, weight = draft.tokens[step], base.chance * _EACH_TOKEN_BACK ** max(flawed - step, 0)
        if is_named and token.span.end > flaw.span.start:
            others = list(_toward_names(draft, token, flaw, names))
        else:
            others = [(each, None, False) for each in rivals(draft, token, is_opening=True)]
        for choice, stem, has_namesake in others:
            detour = Detour(base.trace, step, weight * choice.probability, anchor)
            if stem is not None:
                detour = replace(detour, invented=flaw.name, stem=stem, has_namesake=has_namesake)
            if detour.promise >= LEAST_PROMISE:
                found.append(replace(detour, trace=_turned(base.trace, step, choice)))
    return [each for each in found if writer.can_branch(each.trace)]


def is_way_out(task: Task, lookout: Lookout, detour: Detour) -> bool:
    """Whether a detour without a flaw is code that the model means, and no mere evasion."""
    draft = make_draft(task, detour.trace, tidy=False)
    if detour.trace.stop == "length" or (lookout.is_over(detour.trace) and not draft.is_whole):
        return False
    statement = draft.text[detour.anchor :].lstrip()
    return detour.promise >= LEAST_PROMISE and bool(statement) and not _GIVES_UP.match(statement)


def _toward_names(
    draft: Draft, token: Token, flaw: Flaw, names: Sequence[str]
) -> Iterator[tuple[Choice, bytes | None, bool]]:
    """The alternatives that may lead to a name which exists, each with the start of that name."""
    kept = draft.source[flaw.span.start : token.span.start]
    before = draft.source[token.span.start : flaw.span.start].strip()  # such as a dot
    others = rivals(draft, token, is_opening=True)
    for choice in token.step.top:
        text = choice.text if kept else choice.text.lstrip(b" ")
        stem = kept + text.removeprefix(before)
        word = readable(_word(stem))
        if choice.text == token.step.chosen.text:
            continue
        if not (text.startswith(before) and word) or word.isdigit():
            if choice in others and (before or flaw.kind != "attribute") and not kept:
                yield choice, None, False  # no name at all
        elif flaw.kind != "attribute" and stem in draft.task.language.keywords:
            yield choice, None, False
        else:
            is_whole = _word(stem) != stem
            ahead = [e for e in names if e == word or (not is_whole and e.startswith(word))]
            if ahead:
                yield choice, stem, any(_are_alike(each, flaw.name) for each in ahead)


def _turned(trace: Trace, index: int, choice: Choice) -> Trace:
    """A branch that forgets the way it leaves, so that no finding or sample offers that again."""
    step = trace.steps[index]
    left = replace(step, chosen=choice, top=tuple(each for each in step.top if each != step.chosen))
    return Trace((*trace.steps[:index], left), "length", trace.overlap)


def _word(text: bytes) -> bytes:
    return match[0] if (match := _LETTERS.match(text)) else b""


def _are_alike(name: str, other: str) -> bool:
    """Whether two names may well mean the same, as `get_total` and `total` do."""
    own, theirs = ({*each.lower().split("_")} - {""} for each in (name, other))
    is_part = bool(own and theirs) and (own <= theirs or theirs <= own)
    return is_part or SequenceMatcher(None, name.lower(), other.lower()).ratio() >= _ALIKE
