"""Evidence written by hand, for the findings that need code to be run or a task to be reworded."""

from falter_anchors.assessment import assess
from falter_anchors.behaviour import Call, Outcome
from falter_anchors.evidence import Behaviour, Evidence, Trial, Witness
from falter_anchors.findings.registry import find_at
from falter_anchors.findings.rewording_effect import RewordingEffect
from falter_anchors.findings.rule import RuleContext
from falter_anchors.positions import Edit, Span
from falter_anchors.rewording.changes import Perturbation, WordChange
from falter_anchors.rewording.deformations import deform_code
from falter_anchors.risk.estimate import LineRisk, Risk
from falter_anchors.trace.code_lines import code_lines
from tests.scripted import HEAD, body

CODE = "first = xs[0]\nreturn first + n"
FIRST, LAST = 2, 3  # its rows in the file


def value(text, **fields):
    return Outcome("value", text, text, **fields)


def raised(error, line=FIRST, **fields):
    return Outcome("raised", error, error, error, line, **fields)


def trial(*examples, crash=None):
    """Each example is a call, what the docstring says of it, and its outcome."""
    calls = tuple(Call(code, expected=expected) for code, expected, _ in examples)
    own = Behaviour(tuple(outcome for *_, outcome in examples), ())
    return Trial(calls, (), own, crash and Witness(Call("f([], 1)"), crash))


def judged(evidence, code=CODE, warns=False):
    """The assessment, and each finding by the text that it marks. The last line has most blame."""
    draft = body(code, opening="")
    *others, last = code_lines(draft)
    lines = (*(LineRisk(each, 0.05, 0.1) for each in others), LineRisk(last, 0.1, 0.2))
    assessment = assess(draft, evidence, Risk(0.5, warns, lines))
    return assessment, {each.span.of(draft.source).decode(): each for each in assessment.findings}


def marked(found, **options):
    return judged(Evidence(trial=found), **options)[1]


def reworded(witness=None, is_settled=False, is_alike=True):
    """With `Text` for `Doc`, the model writes `>=` for `>`. Gives the marked text and finding."""
    clean, other = (body(f"if n {e} 0:\n    return xs\nreturn []", opening="") for e in (">", ">="))
    word = Span(HEAD.index("Doc"), HEAD.index("Doc") + 3)
    change = Perturbation("synonym", (WordChange("Doc", "Text", (Edit(word, b"Text"),)),))
    deformation = deform_code(clean, other)
    effect = RewordingEffect(change, deformation, clean, clean, is_alike, witness, is_settled)
    (finding,) = find_at("rewording", RuleContext(clean, effect=effect))
    return finding.span.of(clean.source).decode(), finding
