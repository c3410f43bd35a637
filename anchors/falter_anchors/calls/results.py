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
