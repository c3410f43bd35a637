"""What directives such as `# doctest: +SKIP` ask of a runner, entry by entry."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from falter_anchors.calls.doctest_config import DoctestConfig
from falter_anchors.calls.entries import DoctestEntry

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


def directions(found: Sequence[DoctestEntry], runner: DoctestConfig) -> Iterator[Directions]:
    """A directive on a line of its own lasts until it is undone, and a heading to the next."""
    lasting = Directions(runner.flags, frozenset(f"module:{each}" for each in runner.required))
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
