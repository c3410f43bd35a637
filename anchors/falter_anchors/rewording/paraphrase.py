"""Checks a model's paraphrase of the description, and cuts it into changes of a few words."""

import re
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import product

from falter_anchors.positions import Edit, Span, apply_edits, decode, encode
from falter_anchors.rewording.changes import Perturbation, WordChange
from falter_anchors.rewording.lexicon import lemmas, synonyms
from falter_anchors.rewording.prose import Docstring, Word
from falter_anchors.rewording.spelling import as_digits
from falter_anchors.rewording.vocabulary import FUNCTION_WORDS, LOGICAL

_SHORTEST, _LONGEST = 4, 50  # words
_LINKS = ("to", "into", "from", "by", "than", "with", "before", "after", "in")
# Words that frame a task and add nothing to it.
_FRAMING = {"give", "back", "return", "get", "find", "determine", "compute", "calculate"}
_FRAMING |= {"check", "provide", "specify", "function", "write", "python", "take", "value"}


@dataclass(frozen=True)
class Description:
    docstring: Docstring
    extent: range

    @classmethod
    def of(cls, docstring: Docstring) -> "Description | None":
        if extent := docstring.description:
            found = cls(docstring, extent)
            if _SHORTEST <= len(found.text.split()) <= _LONGEST and "\\" not in found.text:
                return found
        return None

    @property
    def text(self) -> str:
        return " ".join(self.docstring.text[self.extent.start : self.extent.stop].split())

    def paraphrased(self, written: str) -> Perturbation | None:
        """The changes to the model's sentence. None if it is the same, or may mean more or less."""
        new = written.strip().partition("\n")[0].rstrip(" .").split()
        old = list(
            re.compile(r"\S+").finditer(self.docstring.text, self.extent[0], self.extent.stop)
        )
        changes = []
        matcher = SequenceMatcher(None, [each[0] for each in old], new, autojunk=False)
        for kind, first, last, start, end in matcher.get_opcodes():
            if kind == "equal":
                continue
            words = " ".join(new[start:end])
            if kind == "replace":
                span, text = (old[first].start(), old[last - 1].end()), words
            elif first:
                span, text = (old[first - 1].end(), old[last - 1].end()), f" {words}".rstrip()
            else:
                span = (old[0].start(), old[min(last, len(old) - 1)].start())
                text = f"{words} ".lstrip()
            before = " ".join(each[0] for each in old[first:last])
            replacement = Edit(self.docstring.span(*span), encode(text))
            changes.append(WordChange(before, words, (replacement,)))
        found = Perturbation("paraphrase", tuple(changes))
        return found if changes and self.is_kept_by(found) else None

    def is_kept_by(self, perturbation: Perturbation) -> bool:
        """Whether the sentence keeps its code, numbers, logic and subject words, and gains none."""
        if any(re.search(r"[\\\"'`]|[^ -~]", each.old + each.new) for each in perturbation.changes):
            return False
        own = self.docstring
        whole = own.span(self.extent.start, self.extent.stop)
        moved = [
            Edit(Span(span.start - whole.start, span.end - whole.start), text)
            for span, text in perturbation.replacements
        ]
        old = own.text[self.extent.start : self.extent.stop]
        new = decode(apply_edits(encode(old), moved))
        before, after = (
            Docstring(re.sub(r"\s+or not\b", "", text), 0, own.function, own.names)
            for text in (old, new)
        )
        if _fixed(before) != _fixed(after) or _turns_round(before.words, after.words):
            return False
        return _says_all_of(before.words, after.words) and _says_all_of(after.words, before.words)


def _fixed(sentence: Docstring) -> tuple[list[str], Counter[str]]:
    """What is no prose, in order, and the words that carry logic."""
    text = encode(sentence.text)
    for word in sentence.words:
        if not as_digits(word.text).isdigit():
            text = text[: word.span.start] + b" " * len(word.span.of(text)) + text[word.span.end :]
    chunks = (each.strip(",.;:") for each in decode(text).split())
    logic = Counter(each.text.lower() for each in sentence.words if each.text.lower() in LOGICAL)
    return [as_digits(each) for each in chunks if each and each != "a"], logic


def _turns_round(before: list[Word], after: list[Word]) -> bool:
    """Whether words changed sides, as in "degrees to radians" and "radians to degrees"."""

    def sides(words: list[Word], link: str) -> set[tuple[str, str]]:
        texts = [each.text.lower() for each in words]
        texts = [each for each in texts if each == link or each not in FUNCTION_WORDS]
        at = texts.index(link) if link in texts else 0
        left, right = set(texts[:at]), set(texts[at + 1 :])
        return set(product(left - right, right - left))

    return any(
        (right, left) in sides(after, link)
        for link in _LINKS
        for left, right in sides(before, link)
    )


def _says_all_of(words: list[Word], others: list[Word]) -> bool:
    def stems(text: str) -> set[str]:
        return {text.lower(), as_digits(text), *(e for each in lemmas(text).values() for e in each)}

    said = {stem for word in words for each in (word.text, *synonyms(word)) for stem in stems(each)}
    return all(
        any(stems(each) & (said | _FRAMING | FUNCTION_WORDS) for each in (w.text, *synonyms(w)))
        for w in others
    )
