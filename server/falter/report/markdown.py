"""A finding as a hover."""

import re
from collections.abc import Sequence

from falter.report.verdict import is_doubt
from falter_anchors.findings.finding import Finding, Quoted, Sentence, percent, plain
from falter_anchors.findings.registry import RULES

_MARKUP = re.compile(r"[\\`*_\[\]<>&~|#$@]|:(?=//)|(?<=www)\.|^[-+=]", re.IGNORECASE)


def code_span(text: str) -> str:
    """The text as inline code, with a fence longer than any within, so that none is markup."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{text or ' '}{pad}{fence}"


def _markdown(sentence: Sentence) -> str:
    return "".join(code_span(part.text) if isinstance(part, Quoted) else part for part in sentence)


def _prose(text: str) -> str:
    """Plain text with backticks round its code. However those pair up, nothing becomes markup."""
    parts = re.split("`([^`]+)`", " ".join(text.split()))
    return "".join(
        code_span(part) if index % 2 else _MARKUP.sub(r"\\\g<0>", part)
        for index, part in enumerate(parts)
    )


def hover(
    finding: Finding,
    function_risk: float,
    calibrated: bool,
    as_markdown: bool,
    with_message: bool,
    related_lines: Sequence[int] = (),
) -> str:
    """A finding's hover. Without `with_message`, the editor shows that and the related places."""
    render = _markdown if as_markdown else plain
    title = f"**{finding.title}**" if as_markdown else finding.title
    paragraphs = [title, render(finding.reason)] if with_message else []
    if with_message:
        places = zip(related_lines, finding.related, strict=False)
        paragraphs += (render((f"Line {line}: ", *each.words)) for line, each in places)
    paragraphs += map(render, finding.evidence)
    if calibrated and is_doubt(finding):
        paragraphs.append(f"The function is {percent(function_risk)} likely to be wrong.")
    return "\n\n".join([*paragraphs, RULES[finding.code].advice])


def notes(
    reasoning: str, gaps: list[tuple[str, str]], as_markdown: bool, grounds: Sequence[str] = ()
) -> str:
    """The part of a hover that is about the function as a whole."""
    render = _markdown if as_markdown else plain
    paragraphs = [_prose(each) if as_markdown else each for each in grounds]
    paragraphs += [render((words, Quoted(reason))) for words, reason in gaps]
    if reasoning:
        paragraphs.append(_plan(reasoning) if as_markdown else reasoning)
    return "\n\n".join(paragraphs)


def _plan(text: str) -> str:
    fence = "`" * max(3, max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"**The model's reasoning**\n\n{fence}text\n{text}\n{fence}"
