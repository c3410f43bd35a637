"""Cuts a docstring into what follows each `>>>`, and reads the directives such as `+SKIP`."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from falter_anchors.calls.doctest_config import DoctestConfig
from falter_anchors.calls.literals import parse

_PROMPT = re.compile(r"\s*>>>")
_NOT_OUTPUT = re.compile(
    r"\s*($|>>>|```|(Examples?|Notes?|Args|Returns|Raises|Parameters|Explanation)( ?\d*):"
    r"|:(param|returns?|rtype|raises)\b)"
)
_GOES_ON = re.compile(r"[)\]}]|(else|elif|except|finally)\b")
_DIRECTIVE = re.compile(r"#\s*x?doc(?:test)?:([^\n]*)", re.IGNORECASE)
_OPTION = re.compile(r"(?:([-+])\s*|\b(?=[A-Z_]{4}))([A-Za-z_]\w*)(?:\(([^)]*)\))?")
# With xdoctest, this as the first entry, or that as the heading, turns off what follows.
_DISABLED = re.compile(r"#\s*(DISABLE|UNSTABLE|FAILING|SCRIPT\b|SLOW_DOCTEST|pytest\.skip)")
_NOT_RUN = re.compile(r"(Disable(Doctest|Example)|SkipDoctest|Ignore|Script|Benchmark|Sympy):")
# Sphinx's way, in the heading of a `.. doctest::` block.
_SPHINX = re.compile(r":skipif:|:options:.*\+SKIP|\.\. doctest-(skip|requires|remote-data)")
_SKIPPING = {"SKIP", "REMOTE_DATA"}
# The sandbox knows how these compare. Any other may mean that the output does not count.
_UNDERSTOOD = re.compile(
    "ELLIPSIS|NORMALIZE_(WHITESPACE|REPR)|IGNORE_(EXCEPTION_DETAIL|WHITESPACE|WARNINGS)|DONT_.*"
    "|REPORT_.*|FAIL_FAST|ALLOW_(BYTES|UNICODE)|NUMBER|FLOAT_CMP|FIX|XDOCTEST"
)


@dataclass(frozen=True)
class DoctestEntry:
    source: str
    output: str
    lines: range
    want: str  # the output as doctest reads it, which stops only at a blank line or a prompt
    heading: str  # the text since the entry before


def entries(docstring: str) -> Iterator[DoctestEntry]:
    """Finds the entries. Unlike `doctest`'s own parser, it survives uneven indentation."""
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


@dataclass(frozen=True)
class Directions:
    flags: frozenset[str]
    conditions: frozenset[str]  # xdoctest's, such as "module:numpy" or "--gpu"

    @property
    def modules(self) -> list[str]:
        return sorted(each[7:] for each in self.conditions if each.startswith("module:"))

    @property
    def is_skipped(self) -> bool:
        return bool(self.flags & _SKIPPING) or len(self.modules) < len(self.conditions)

    @property
    def is_compared(self) -> bool:
        return all(map(_UNDERSTOOD.fullmatch, self.flags))


def directions(found: Sequence[DoctestEntry], config: DoctestConfig) -> Iterator[Directions]:
    """What applies to each entry.

    A directive on a line of its own lasts until it is undone, and a heading to the next.
    """
    lasting = Directions(config.flags, frozenset(f"module:{each}" for each in config.required))
    is_off = False
    for entry in found:
        if _NOT_RUN.search(entry.heading) or _SPHINX.search(entry.heading):
            is_off = True
        elif re.search(r"(?m)^\s*((Example|Doctest)\w*:|\.\. doctest::)\s*$", entry.heading):
            is_off = False
        own = lasting
        for directive in _DIRECTIVE.findall(entry.source):
            own = _with(own, directive)
        if entry.source.startswith("#"):
            lasting = own = _with(own, "+SKIP") if _DISABLED.match(entry.source) else own
        yield _with(own, "+SKIP") if is_off else own


def _with(before: Directions, directive: str) -> Directions:
    flags, conditions = set(before.flags), set(before.conditions)
    for sign, name, arguments in _OPTION.findall(directive):
        is_condition = name.upper() == "REQUIRES"
        changed = conditions if is_condition else flags
        words = {e.strip() for e in arguments.split(",")} if is_condition else {name.upper()}
        (changed.difference_update if sign == "-" else changed.update)(words)
    return Directions(frozenset(flags), frozenset(conditions))
