"""What a finding declares about itself, and what it is given to look at."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from falter_anchors.evidence import Evidence
from falter_anchors.findings.finding import Severity
from falter_anchors.findings.rewording_effect import RewordingEffect
from falter_anchors.risk.estimate import LineRisk, Risk
from falter_anchors.trace.draft import Draft

# When a rule is asked.
# "fact": once for each draft.
# "doubt": only if the risk warns, and it gives way to every fact. It is asked for each suspect
#     line, which the first rule to answer takes; and if no line is taken, once without a line.
# "note": once, and last. It changes no risk, and may share its place with another finding.
# "rewording": by `stress`, for each rewording that changed the code.
Stage = Literal["fact", "doubt", "note", "rewording"]
# Where an edit takes a finding away in the editor: in the marked text, anywhere in the code that
# was written or read, or anywhere in the function, with its signature and docstring.
Extent = Literal["span", "code", "function"]
_NO_RISK = Risk(0.0, False, ())


@dataclass(frozen=True)
class Rule:
    code: str
    severity: Severity  # the usual one, which a finding may lower
    stage: Stage
    order: int  # within its stage; the lowest is the gravest
    voided_by: Extent
    advice: str  # what to do, in one sentence
    gives_way_to: tuple[str, ...] = ()  # codes of earlier rules that hide it, if they are shown

    @property
    def page(self) -> Path:
        return Path(__file__).with_name("rules") / f"{self.code.replace('-', '_')}.md"

    @property
    def meaning(self) -> str:
        """The page's first paragraph, after the severity in bold, as one line of Markdown."""
        opening = self.page.read_text("utf-8").split("\n\n")[1]
        return " ".join(opening.split()[1:])


@dataclass(frozen=True)
class RuleContext:
    """What a rule's `find` looks at."""

    draft: Draft
    evidence: Evidence = field(default_factory=Evidence)
    risk: Risk = _NO_RISK
    line: LineRisk | None = None  # for a doubt: the suspect line
    effect: RewordingEffect | None = None  # for a rewording
