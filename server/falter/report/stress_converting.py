"""From a stress test to its part of the report."""

import textwrap

from falter.report.stress_schema import (
    AnswerReport,
    ChangeReport,
    LeftOutReport,
    QuestionReport,
    ReplacementReport,
    ShiftReport,
    StressReport,
    VariantReport,
)
from falter.verbs.stress.job import Stressed
from falter.verbs.stress.placing import answer_fixes
from falter.verbs.stress.variants import Variant
from falter_anchors.findings.hinge import moved
from falter_anchors.positions import Lines, Span, decode, readable
from falter_anchors.rewording.deformations import Deformation
from falter_anchors.rewording.deformations.marks import is_same_code
from falter_anchors.trace.draft import Draft, given_draft


def shown_draft(stressed: Stressed, in_place: bool = False) -> Draft:
    """The text that the offsets of `written`, or else of `in_place`, refer to."""
    written = stressed.in_place if in_place else stressed.written
    return given_draft(stressed.clean.draft.task, written.edit.text)


def report_stress(stressed: Stressed, in_place: bool = False) -> StressReport:
    clean, shown = stressed.clean.draft, shown_draft(stressed, in_place)
    lines = Lines(shown.source)
    reasons: dict[str, list[str]] = {}
    for operator, reason in stressed.left_out.items():
        reasons.setdefault(reason, []).append(operator)
    question = None
    if asked := stressed.question:
        answers = [
            AnswerReport(
                result=answer.outcome.text,
                raises=answer.outcome.kind != "value",
                versions=answer.versions,
                doctest=_replacement(fix.span, fix.text, lines) if fix else None,
            )
            for answer, fix in zip(asked.answers, answer_fixes(shown, asked), strict=True)
        ]
        question = QuestionReport(call=asked.call.code, setup=[*asked.call.setup], answers=answers)
    return StressReport(
        code=_body(clean),
        is_shown=is_same_code(clean, shown),
        variants=[_variant(each, shown, lines) for each in stressed.variants],
        skipped=[LeftOutReport(operators=names, reason=why) for why, names in reasons.items()],
        question=question,
    )


def _variant(variant: Variant, shown: Draft, lines: Lines) -> VariantReport:
    task, reasoning = shown.task, variant.reasoning_deformation
    assert task.function
    # A stub's placeholders, which a renaming may reach into, are not in the shown text.
    last = (task.function.docstring or task.function.head).end if task.function.is_stub else None
    changes = [
        ChangeReport(
            old=change.old,
            new=change.new,
            replacements=[
                _replacement(moved(span, shown), text, lines)
                for span, text in change.replacements
                if last is None or span.end <= last
            ],
        )
        for change in variant.perturbation.changes
    ]
    return VariantReport(
        operator=variant.perturbation.operator,
        family=variant.perturbation.family,
        changes=changes,
        narrowed=variant.is_narrowed,
        code=_body(variant.attempt.draft),
        verdict=variant.verdict,
        deformation=variant.deformation.kind,
        anchors=_shifts(variant.deformation),
        reasoning_deformation=reasoning.kind if reasoning else None,
        reasoning_anchors=_shifts(reasoning) if reasoning else [],
    )


def _shifts(deformation: Deformation) -> list[ShiftReport]:
    """The main one comes first."""
    return [
        ShiftReport(
            how=each.how,
            anchor=each.kind,
            before=each.clean.text if each.clean else None,
            after=each.perturbed.text if each.perturbed else None,
        )
        for each in sorted(deformation.shifts, key=lambda each: each is not deformation.main)
    ]


def _body(draft: Draft) -> str:
    return textwrap.dedent(readable(draft.text)).strip("\n")


def _replacement(span: Span, text: bytes, lines: Lines) -> ReplacementReport:
    (line, column), (end_line, end_column) = map(lines.position, span)
    return ReplacementReport(
        line=line + 1,
        column=column + 1,
        end_line=end_line + 1,
        end_column=end_column + 1,
        text=decode(text),
    )
