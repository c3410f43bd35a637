"""Traces written by hand.

`«chosen|rival»` is a near tie, and everything else is certain. A line of carets under the
code names a finding that must be there. No other may.
"""

import math
import re
import textwrap
from pathlib import Path

from falter import targets
from falter.profiles.file import read_profile
from falter_anchors.assessment import assess
from falter_anchors.evidence import Evidence
from falter_anchors.positions import Lines
from falter_anchors.risk.estimate import estimate_risk
from falter_anchors.syntax.recovery import parse
from falter_anchors.trace import Choice, Step, Trace
from falter_anchors.trace.draft import make_draft

WARY = Path(__file__).with_name("wary.json")  # a profile that warns of every near tie
HEAD = 'def f(xs, n):\n    """Doc."""\n'
OPENING = "assert xs is not None\n"  # takes the first tokens, whose doubt is the function's
_TOKEN = re.compile(r"«[^»]*»|\n[ \t]*| ?\w+|.", re.DOTALL)


def step(*chances):
    """From (text, probability) pairs. The first is chosen."""
    choices = [
        Choice(text if isinstance(text, bytes) else text.encode(), math.log(chance))
        for text, chance in chances
    ]
    return Step(choices[0], tuple(sorted(choices, key=lambda choice: -choice.logprob)))


def trace(text, stop="end"):
    steps = []
    for token in _TOKEN.findall(text):
        if token.startswith("«"):
            options = token[1:-1].split("|")
            steps.append(
                step(*((each, 0.9 / len(options) - n / 500) for n, each in enumerate(options)))
            )
        else:
            steps.append(step((token, 0.999), ("§", 0.0001)))
    return Trace(tuple(steps), stop)


def task_of(source, marker="def f"):
    source = source.encode()
    return targets.require_task(parse(source), source.index(marker.encode()))


def draft(output, source=HEAD, stop="end", marker="def f"):
    """`output` is what the model writes after the first line's indentation."""
    return make_draft(task_of(source, marker), trace(output, stop))


def filled(output, source=HEAD, **options):
    return draft(output, source, **options).source.decode()


def body(code, source=HEAD, opening=OPENING, stop="end"):
    code = opening + textwrap.dedent(code).strip("\n")
    return draft(textwrap.indent(code, "    ").lstrip(" "), source, stop)


def assessed(written, evidence=None, sensitivity="balanced", reasoning=None):
    evidence = evidence or Evidence()
    risk = estimate_risk(written, evidence, read_profile(WARY), sensitivity)
    return assess(written, evidence, risk, reasoning)


def find_all(written, *options):
    return list(assessed(written, *options).findings)


def expect(snippet, source=HEAD, opening=OPENING, stop="end"):
    """Caret columns count in the line as it ends up: with the chosen text and no marks."""
    code, wanted = [], []
    for line in textwrap.dedent(snippet).strip("\n").split("\n"):
        if carets := re.fullmatch(r"\s*#?\s*(\^+) ([\w-]+)", line):
            row = source.count("\n") + opening.count("\n") + len(code) - 1
            wanted.append((carets[2], (row, carets.start(1) + 4), (row, carets.end(1) + 4)))
        else:
            code.append(line)
    written = body("\n".join(code), source, opening, stop)
    findings = find_all(written)
    lines = Lines(written.source)
    assert [(each.code, *map(lines.position, each.span)) for each in findings] == wanted
    return findings
