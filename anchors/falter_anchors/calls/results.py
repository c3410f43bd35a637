"""The result that the words after a call promise. When in doubt, there is none."""

import ast
import re
from collections.abc import Iterator

from falter_anchors.calls.callee import Callee, last_name
from falter_anchors.calls.literals import is_literal, is_number, parse_loosely, read

_DRAWN = r"\u2192\u21d2\u21a6\u21e8\u2794\u279c\u279d\u279e\u27a1\u27f6\u27f9"
ARROW = rf"(?:[-=\u2013\u2014]+ ?>+|[{_DRAWN}]\ufe0f?)"
_MODAL = r"(?:(?:it|this|which|the function|your function)\s+)?(?:(?:should|must|will|would)\s+)?"
VERB = (
    rf"(?:{_MODAL}(?:returns?|gives?|yields?|produces?|outputs?|equals?|evaluates? to|results? in)"
    r"|(?:should|must|will|would) be(?: equal to)?|is(?: equal to)?"
    r"|(?:the\s+)?(?:expected\s+)?(?:output|result|answer|return value)"
    r"(?:\s+(?:is|(?:should|must|will|would) be))?|expect(?:ed|s)?)\b"
)
_LINK = re.compile(rf"[ \t`*,]*(?:\n\s*)?(#?\s*(?:{ARROW}|={{1,3}}|{VERB})|#|:)[ \t:`]*", re.I)
_RAISES = re.compile(
    rf"[ \t`,#]*(?:{ARROW}\s*|{_MODAL}(?=raise|throw))(?:(?:raises?|throws?) (?:an? )?)?"
    r"`*([A-Z]\w*(?:Error|Exception))\b(?!`* (?:or|if|unless|when)\b)"
)
# What may follow a value without changing its meaning.
_ENDING = re.compile(
    r"[`*]*(?:[ \t]*(?:$|\n|#|//)|[.;](?!\S)|[.;][\"')]"
    r"|,?\s+(?:because|since|as|i\.e\.|which|while|whereas|but (?=\w+\())(?!\w)"
    r"|(?:,|,? and)\s+(?:`*[\w.]+\(|for\b)|,[ \t]*(?:$|\n(?!\s*[-\d\"'\[(]))"
    r"|[ \t]+\((?!or\b|mod)|[ \t]+[-\u2013\u2014]+ [a-z]{2}|, (?:the|there|so|not)\b"
    r"|\)(?:[.,]?\s|\.?$))"
)
_HEDGE = re.compile(
    r"[^\n]*\b(approx|roughly|rounded|random|for (example|instance)|any order|or similar"
    r"|may (vary|differ)|order (may|does)|depend|wrong|incorrect|bug)",
    re.IGNORECASE,
)
_CHAIN = re.compile(r"[-+*/%^!\u00d7\d\s.()]*\d[-+*/%^!\u00d7\d\s.()]*?==?(?!>)[ \t]*")
_TOKEN = re.compile(
    r"""[bru]?(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
    r"|[-+]?(?:0[xob][\da-f]+|\d[\d_]*(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?|[a-z_]\w*|\S",
    re.IGNORECASE,
)
_LONGEST = 4000  # characters in one value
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


def promised(callee: Callee, text: str) -> str | None:
    """The result or exception that `text`, which starts just after a call, promises."""
    if raised := _RAISES.match(text):
        return f"Traceback (most recent call last):\n  ...\n{raised[1]}"
    link = _LINK.match(text)
    if link is None:
        return None
    is_weak = link[1] in ("#", ":")
    if is_weak and "\n" in text[: link.start(1)] and link[1] == ":":
        return None
    rest = text[link.end() :]
    while again := re.match(rf"(?:{ARROW}|{VERB})[ \t:`]*", rest, re.IGNORECASE):
        rest = rest[again.end() :]
    return result(callee, rest, is_whole_line=is_weak)


def result(callee: Callee, text: str, is_whole_line: bool = False) -> str | None:
    """The value that `text` starts with, as Python writes it."""
    text = re.sub(r"^[ \t]*\n?[ \t`]*", "", text)
    is_chain = False
    while (step := _CHAIN.match(text)) and "\n" not in step[0]:
        text, is_chain = text[step.end() :], True
    returns = last_name(callee.node.returns).lower()
    start = leading_literal(text)
    if start is None:
        return None if is_chain or is_whole_line else _bare_word(callee, text)
    node, rest = start
    if returns == "tuple" and rest.startswith(","):
        whole = parse_loosely(text.partition("\n")[0].rstrip(". "))
        if isinstance(whole, ast.Tuple) and is_literal(whole):
            return ast.unparse(whole)
    if re.match(r"[ \t]*\([^\n]*\)[ \t]*[-+*/=]", rest):  # as in `2 (3 + 1) = 8`
        return None
    if not _ENDING.match(rest) or _HEDGE.match(rest) or (is_chain and not is_number(read(node))):
        return None
    if is_whole_line and not re.match(r"\.?[ \t]*($|\n|\(|,? ?(because|since))", rest):
        return None
    if re.match(r"\s*\n\s*(or\b|[-+*/] ?\d+\s*[-+*/=])", rest):
        return None
    return ast.unparse(node)


def _bare_word(callee: Callee, text: str) -> str | None:
    """`YES` for `"YES"`, if the docstring quotes that word elsewhere."""
    word = re.match(r"([A-Za-z]+)\.?[ \t]*(\n|$)", text)
    if word and re.search(rf"[\"']{word[1]}[\"']", re.sub(r"\(.*\)", "", callee.docstrings[0])):
        return repr(word[1])
    return None


def leading_literal(text: str) -> tuple[ast.expr, str] | None:
    """The literal that `text` starts with, and what is left."""
    text = text.lstrip()
    end = next(term_ends(text), 0)
    if re.match(r"(set|float)\(", text):
        end += next(term_ends(text[end:]), 0)
    node = parse_loosely(text[:end])
    return (node, text[end:]) if node and is_literal(node) else None


def term_ends(text: str) -> Iterator[int]:
    """Where each token or bracketed group ends."""
    depth = 0
    for token in _TOKEN.finditer(text[:_LONGEST]):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth < 0:
            return
        if depth == 0:
            yield token.end()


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
