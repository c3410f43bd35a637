"""Cuts a docstring into what follows each `>>>`."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from falter_anchors.calls.literals import parse

_PROMPT = re.compile(r"\s*>>>")
_NOT_OUTPUT = re.compile(
    r"\s*($|>>>|```|(Examples?|Notes?|Args|Returns|Raises|Parameters|Explanation)( ?\d*):"
    r"|:(param|returns?|rtype|raises)\b)"
)
_GOES_ON = re.compile(r"[)\]}]|(else|elif|except|finally)\b")


@dataclass(frozen=True)
class DoctestEntry:
    source: str
    output: str
    lines: range
    want: str  # the output as doctest reads it, which stops only at a blank line or a prompt
    heading: str  # the text since the entry before


def entries(docstring: str) -> Iterator[DoctestEntry]:
    """Unlike `doctest`'s own parser, this one survives uneven indentation."""
    lines, at, last = docstring.split("\n"), 0, 0
    while at < len(lines):
        first, at = at, at + 1
        if not _PROMPT.match(lines[first]):
            continue
        source = lines[first].lstrip()[3:].strip()
        while at < len(lines) and (more := _continuation(source, lines[at], lines[first])):
            source, at = source + more, at + 1
        start = at
        while at < len(lines) and not _NOT_OUTPUT.match(lines[at]):
            at += 1
        output = textwrap.dedent("\n".join(lines[start:at])).rstrip()
        want = "\n".join(takewhile(lambda e: e.strip() and not _PROMPT.match(e), lines[start:]))
        yield DoctestEntry(
            source.rstrip(), output, range(first, at), want, "\n".join(lines[last:first])
        )
        last = at


def _continuation(source: str, line: str, first: str) -> str:
    """What the line adds to the source, with the line break before it."""
    if more := re.match(r"\s*\.\.\.(?: |$)(.*)", line):
        return "\n" + more[1]
    if not _PROMPT.match(line):
        return "\n" + line if _is_open(source) and line.strip() else ""
    # xdoctest lets every line of a statement begin with the prompt.
    code, opening = (each.lstrip()[4:] for each in (line, first))
    is_deeper = len(code) - len(code.lstrip()) > len(opening) - len(opening.lstrip())
    is_unfinished = source.rpartition("\n")[2].startswith("@") or source.endswith("\\")
    is_in_text = (source.count('"""') + source.count("'''")) % 2 and not parse(source)
    has_inside = _is_open(source) or re.search(r"(?m)^[^#\n]*:\s*(#.*)?$", source)
    goes_on = is_unfinished or is_in_text or (has_inside and (is_deeper or _GOES_ON.match(code)))
    return "\n" + code if goes_on else ""


def _is_open(source: str) -> bool:
    return sum(map(source.count, "([{")) > sum(map(source.count, ")]}")) and not parse(source)
