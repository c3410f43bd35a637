"""A stress test, as the plain data that may leave the worker."""

from collections import Counter

from falter.lsp.worker.job import Running
from falter.lsp.worker.messages import Answer, Done, Question, Skipped
from falter.report.convert import report_function
from falter.report.schema import StressReport
from falter.report.stress import VERDICTS
from falter.result import Result, map_spans
from falter.verbs.stress import require_function, stress
from falter_anchors.findings.finding import plain, result


def run_stress(job: Running) -> Done:
    function = require_function(job.syntax, job.offset)
    stressed = job.last(stress(job.job, function, fills_stub=False))
    if stressed.stress is None:
        return Done(skipped=(Skipped(stressed.name, stressed.span, stressed.skipped),))
    rewordings = {
        index: tuple(map(job.edit, finding.rewording))
        for index, finding in enumerate(stressed.assessment.findings)
        if finding.rewording
    }
    report = report_function(stressed, job.syntax.lines).stress
    assert report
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


def _question(job: Running, stressed: Result) -> Question | None:
    asked = stressed.stress.question if stressed.stress else None
    if asked is None:
        return None
    answers = tuple(
        Answer(words=plain(("It ", *result(e.outcome))), doctest=map_spans(e.doctest, job.outward))
        for e in asked.answers
    )
    return Question(call="; ".join([*asked.call.setup, asked.call.code]), answers=answers)
