"""Readings written by hand. At `«written|expected»` the model was sure of the second."""

import re
import textwrap
from dataclasses import replace

from falter.targets import functions_in
from falter_anchors.assessment import assess
from falter_anchors.evidence import TIERS, Evidence, ReadingEvidence
from falter_anchors.risk.estimate import estimate_risk
from falter_anchors.risk.profile import Formula, Profile, Subject, Term, Threshold, TierModel
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import body_task
from falter_anchors.trace import Trace
from falter_anchors.trace.reading import read_draft
from falter_anchors.trace.surprises import KINDS, find_surprises
from falter_anchors.trace.swaps import find_swap
from tests.scripted import HEAD, step

_TOKEN = re.compile(r"«[^»]*»|\n[ \t]*| ?\w+| ?[^\w\s«]|.", re.DOTALL)
_MODEL = TierModel(
    Formula(0.0, {"oddest_line": Term(1.0, 0.0)}),
    Formula(-4.0, {f"odd_{kind}": Term(4.0, 0.0) for kind in KINDS}),
    {name: Threshold(0.5, None, 0.0, 0.0) for name in ("quiet", "balanced", "thorough")},
)
# Warns of every strong surprise.
ALERT = Profile(
    1, Subject("any model", "", "any", "any", "reading"), "nothing", dict.fromkeys(TIERS, _MODEL)
)


def read(code, head=HEAD):
    code = textwrap.indent(textwrap.dedent(code).strip("\n"), "    ") + "\n"
    steps = []
    for token in _TOKEN.findall(code.lstrip(" ")):
        written, _, expected = token.strip("«»").replace("¶", "\n").partition("|")
        if token.startswith("«"):
            steps.append(step((written, 0.01), (expected, 0.95)))
        else:
            steps.append(step((token, 0.999), ("§", 0.0001)))
    trace = Trace(tuple(steps), "end")
    syntax = parse(head.encode() + b"    " + trace.text)
    return read_draft(body_task(syntax, functions_in(syntax)[0]), trace)


def swaps_of(draft, gain=0.0):
    found = (find_swap(draft, each) for each in find_surprises(draft))
    return tuple(replace(each, gain=gain) for each in found if each)


def findings_of(draft, swaps=None):
    evidence = Evidence(reading=ReadingEvidence(swaps_of(draft) if swaps is None else swaps))
    return assess(draft, evidence, estimate_risk(draft, evidence, ALERT, "balanced")).findings
