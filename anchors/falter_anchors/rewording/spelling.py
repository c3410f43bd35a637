"""Slips of the finger, and other ways to spell a number. Each gives all that it could do."""

import re

from falter_anchors.rewording.lexicon import is_word
from falter_anchors.rewording.prose import Word

_SHORTEST = 4  # letters; a shorter word cannot be recognised after a slip
_KEYS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_NAMES = {
    **dict(enumerate(f"{_UNITS} fifteen sixteen seventeen eighteen nineteen".split())),
    **{20: "twenty", 30: "thirty", 40: "forty", 50: "fifty", 60: "sixty", 70: "seventy"},
    **{80: "eighty", 90: "ninety", 100: "one hundred", 1000: "one thousand"},
}
_SPELLINGS = {str(n): name for n, name in _NAMES.items()} | {w: str(n) for n, w in _NAMES.items()}
_BEFORE_LITERAL = re.compile(
    r"(return|output|print|yield|default)s?|is|be|else|otherwise,?|with|to"
)
_BEFORE_QUANTITY = re.compile(r"than|exactly|least|most|only|just|by")


def flipped_cases(word: Word) -> list[str]:
    text = word.text
    flipped = (text[:n] + text[n].swapcase() + text[n + 1 :] for n in range(len(text)))
    return [each for each in flipped if each != text and len(each) == len(text) >= _SHORTEST]


def swapped_letters(word: Word) -> list[str]:
    text = word.text
    swaps = [text[:n] + text[n + 1] + text[n] + text[n + 2 :] for n in range(1, len(text) - 1)]
    return _slips(text, swaps)


def neighbouring_keys(word: Word) -> list[str]:
    text = word.text
    slips = [
        text[:n] + row[near] + text[n + 1 :]
        for n in range(1, len(text))
        for row in _KEYS
        if text[n] in row
        for near in (row.index(text[n]) - 1, row.index(text[n]) + 1)
        if 0 <= near < len(row)
    ]
    return _slips(text, slips)


def _slips(text: str, slips: list[str]) -> list[str]:
    """The slips that keep the meaning: no other word, and none in a script without case."""
    if len(text) < _SHORTEST or text.lower() == text.upper():
        return []
    return [each for each in slips if each != text and not is_word(each)]


def respelled(word: Word) -> list[str]:
    """A number in words for digits, or the reverse.

    A result is a literal, "one" is mostly a pronoun, and "twenty five" is one number.
    """
    text = word.text.lower()
    is_part = {word.before, word.after} & {*_SPELLINGS, "hundred", "thousand", "million"}
    if text not in _SPELLINGS or is_part or not word.before:
        return []
    if text.isdigit() and _BEFORE_LITERAL.fullmatch(word.before):
        return []
    return (
        [] if text == "one" and not _BEFORE_QUANTITY.fullmatch(word.before) else [_SPELLINGS[text]]
    )


def as_digits(word: str) -> str:
    return word if word.isdigit() else _SPELLINGS.get(word.lower(), word)
