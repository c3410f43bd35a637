"""A stress test, as the plain data that may leave the worker."""

from collections import Counter
from dataclasses import replace

from falter.lsp.worker.job import Job
from falter.lsp.worker.messages import Answer, Done, Question
from falter.report.stress import VERDICTS
from falter.report.stress_converting import report_stress, shown_draft
from falter.report.stress_schema import StressReport
from falter.result import Edit, Skipped
from falter.verbs.stress.job import Stressed, require_function, stress
from falter.verbs.stress.placing import answer_fixes
from falter_anchors.findings.finding import plain, result


def run_stress(job: Job) -> Done:
    function = require_function(job.syntax, job.offset)
    stressed = stress(*job.tools(), function, job.path)
    if isinstance(stressed, Skipped):
        return Done(skipped=(stressed,))
    rewordings = {
        index: tuple(job.edit(Edit(*each)) for each in cause.perturbation.replacements)
        for index, finding in enumerate(stressed.in_place.assessment.findings)
        if (cause := stressed.causes.get(finding))
    }
    report = report_stress(stressed, in_place=True)
    proposal = job.proposal(stressed).model_copy(
        update={"rewordings": rewordings, "summary": _tally(report), "tokens": ()}
    )
    return Done(proposals=(proposal,), question=_question(job, stressed))


def _tally(report: StressReport) -> str:
    counts = Counter(each.verdict for each in report.variants if not each.narrowed)
    seen = "; ".join(f"{VERDICTS[verdict][0]}: {count}" for verdict, count in counts.most_common())
    left_out = (f" Skipped {', '.join(e.operators)}: {e.reason}." for e in report.skipped)
    total = counts.total()
    return f"{total} rewording{'s' * (total != 1)} ({seen}).{''.join(left_out)}"


def _question(job: Job, stressed: Stressed) -> Question | None:
    asked = stressed.question
    if asked is None:
        return None
    fixes = answer_fixes(shown_draft(stressed, in_place=True), asked)
    answers = tuple(
        Answer(
            words=plain(("It ", *result(answer.outcome))),
            doctest=fix and replace(fix, span=job.outward(fix.span)),
        )
        for answer, fix in zip(asked.answers, fixes, strict=True)
    )
    return Question(call="; ".join([*asked.call.setup, asked.call.code]), answers=answers)
