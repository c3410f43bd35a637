"""Sentences that show a result without promising it: of the past, of faults, of other code."""

import re

_CODE = r"(?:versions?|implementations?|code|behaviou?rs?|releases?|solutions?|approach|library)"
# Plain enough to count in a heading, or anywhere in the sentence.
_ELSEWHERE = re.compile(
    r"\b(?:old|older|previous|prior|earlier|former|original|legacy|first|last|na[iï]ve|other"
    r"|another|some|alternative|upstream|buggy|broken|faulty|wrong|incorrect)"
    rf"\s+(?:\w+\s+)?{_CODE}\b"
    r"|\b(?:formerly|historically|wrongly|mistakenly|erroneously|in the past|counter-?examples?"
    r"|(?:it|this|that|we) (?:used to|previously|originally|once)|used to (?:be|give|return)"
    r"|(?:before|until|prior to) (?:the fix|this change|version|v?\d+\.\d)|in python 2)\b",
    re.IGNORECASE,
)
# These are common in a description of the task, so they count only just before the example.
_JUST_BEFORE = re.compile(
    r"\b(?:gave|got|was|were|had|did|would|originally|earlier|no longer|unlike|whereas|elsewhere"
    r"|incorrectly|mistake|broken|untrue|false that|nor|cannot|rather than|\w+n['\u2019]t)\b"
    r"|(?<!the )(?<!is )(?<!be )\b(?:returned|produced|yielded|computed|reported|claimed)\b"
    r"|\b(?:in|with|under) (?:v(?:ersion )?\d|numpy|scipy|pandas|excel|matlab|java\w*|ruby|c\b)",
    re.IGNORECASE,
)
_FAULT = r"(?:wrong|incorrect|untrue|a bug|a mistake|not (?:true|so|right|correct|the case))"
_JUST_AFTER = re.compile(
    rf"\b(?:is|was|be)\s+{_FAULT}|[#(,-]\s*(?:{_FAULT}|bug)\s*(?:[)!:]|$)"
    r"|\b(?:previously|originally|no longer|does not hold)\b",
    re.IGNORECASE,
)
_LABEL = re.compile(
    r"^\W*(?:wrong|incorrect|bad|(?:known )?bugs?|old|before|previously|originally|was|history"
    r"|not)(?: (?:examples?|results?|outputs?))?\W*:",
    re.IGNORECASE,
)
_QUOTED = re.compile(r""""[^"\n]*"|(?<!\w)'[^'\n]*'""")
_FULL_STOP = r"(?<!\be\.g)(?<!\bi\.e)[.!?;](?:\s|$)"
_FRESH_START = re.compile(r"\b(?:now|examples?(?=\s*:)|correct(?=\s*:))\b", re.IGNORECASE)
_REACH = 1000


def is_disclaimed(text: str, start: int) -> bool:
    """Whether the words around the example at `start` keep it from being a promise."""
    before = _QUOTED.sub("''", text[max(start - _REACH, 0) : start])
    sentence = re.split(rf"{_FULL_STOP}|(?<![:\s])\s*\n\s*\n", before)[-1]
    lines = _since_heading(sentence.split("\n"))
    after = _QUOTED.sub("''", text[start : start + _REACH].partition("\n")[0])
    after = re.split(rf"{_FULL_STOP}|\b(?:because|since|but|whereas|while|unlike)\b", after)[0]
    return bool(
        any(map(_LABEL.match, lines))
        or _ELSEWHERE.search(" ".join(lines))
        or _JUST_BEFORE.search(_FRESH_START.split(lines[-1])[-1])
        or _ELSEWHERE.search(after)
        or _JUST_AFTER.search(after.rstrip())
    )


def _since_heading(lines: list[str]) -> list[str]:
    """A heading such as `Now:` ends the reach of the one before it."""
    headings = [at for at, each in enumerate(lines) if re.match(r"\W*\w+:", each)]
    fresh = [at for at in headings if _FRESH_START.search(lines[at].partition(":")[0] + ":")]
    return lines[max(fresh, default=0) :]
