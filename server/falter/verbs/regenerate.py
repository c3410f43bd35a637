"""Writes a function again from one of its statements, along the branches not taken."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches

from falter.errors import FalterError
from falter.evidence.job import Job
from falter.evidence.ladder import Ladder
from falter.evidence.runner import VersionRunner
from falter.evidence.writer import Writer, writer_for
from falter.result import Result, skipped
from falter.verbs.repair.editing import acceptance_test, with_free_repairs, with_trace
from falter.verbs.repair.proposing import Interventions
from falter.verbs.repair.ranking import behaving_differently, grounds_of, rank
from falter.verbs.repair.search import RepairVersion, Search, run_search
from falter_anchors.findings.finding import quote
from falter_anchors.positions import Span, readable
from falter_anchors.syntax.task import Task
from falter_anchors.trace.doubt import fingerprint
from falter_anchors.trace.draft import Draft, given_draft
from falter_anchors.trace.reading import read_draft, reading_text

NO_CANDIDATE = (
    "Every branch that the model tried does the same as this code, or does not parse. "
    "Regenerate from an earlier line, or give a hint."
)
NONE_BETTER = (
    "No other version was seen to mend a failure of this code, so nothing was changed. "
    "Choose one yourself, give a hint, or have Falter run a test or an example that it fails."
)
_SHOWN = 3


def regenerate(job: Job, task: Task, hint: str = "") -> Iterator[Result]:
    """Yields the first candidate that is better or follows the hint, or else why there is none.

    Either way it offers up to three that differ from the code and from each other, best first.
    """
    writer = writer_for(job, task, hint)
    candidates = tuple(_candidates(writer, bool(hint.strip())))
    reason = NONE_BETTER if candidates else NO_CANDIDATE
    unchanged = skipped(task.name, Span(task.start, task.span.end), reason)
    best = next((each for each in candidates if each.is_better or each.follows_hint), unchanged)
    yield replace(best, candidates=candidates, prompt=writer.prompt.as_text())


def with_choice(result: Result, number: int) -> Result:
    """Takes the candidate of this number, counted from 1, better or not."""
    if not 1 <= number <= len(result.candidates):
        raise FalterError(
            f"There is no candidate {number}: the model found {len(result.candidates) or 'none'}. "
            "Run the command without a choice to see them."
        )
    return replace(result.candidates[number - 1], candidates=result.candidates)


def _candidates(writer: Writer, has_hint: bool) -> Iterator[Result]:
    ladder, present = Ladder(writer), _as_read(writer)
    runner = VersionRunner.of(writer.job, present)
    is_mended, shape = acceptance_test(writer, runner), fingerprint(present, present.span)
    search = Search(
        [RepairVersion("original", present)],
        Interventions(writer, runner, ladder.risk),
        lambda each: is_mended(each) and fingerprint(each, each.span) != shape,
        writer.settings.repair_tokens,
    )
    tried = run_search(writer, search, f"Trying other branches of {writer.task.name}")
    original, ranked = rank(with_free_repairs(writer, tried, runner), runner, ladder.risk)
    if not has_hint:  # the user's code with the import that it lacks beats any rewrite
        ranked.sort(
            key=lambda each: not (each.version.unedited is present and each.shows_no_failure)
        )
    shown = sorted(
        behaving_differently(original, ranked),
        key=lambda e: (not e.is_better_than(original), not e.is_no_worse_than(original)),
    )[:_SHOWN]
    for each in shown:
        is_better = each.is_better_than(original)
        yield replace(
            ladder.against_peers(with_trace(writer, each.version), [e.draft for e in tried[1:]]),
            summary=_summary(present, each.draft, [e.draft for e in shown if e is not each]),
            grounds=grounds_of(each, original, runner, shown),
            is_better=is_better,
            follows_hint=has_hint and each.is_no_worse_than(original) and not is_better,
        )


def _as_read(writer: Writer) -> Draft:
    """The present code, with the model's view of it if the backend can give one."""
    task, backend, text = writer.task, writer.backend, reading_text(writer.task)
    whole = replace(writer.prompt, text=writer.prompt.text + text)
    if (
        backend.capabilities.scores_text
        and backend.count_tokens(whole) < backend.capabilities.window
    ):
        writer.monitor.status("writing", f"Reading {task.name}")
        return read_draft(task, backend.score(writer.prompt, text, writer.monitor))
    return given_draft(task, task.span.of(task.source))


def _summary(present: Draft, draft: Draft, others: Sequence[Draft]) -> str:
    """Quotes its longest new line, and if possible one that none of the `others` on offer has."""
    old, new, *rest = map(_lines, (present, draft, *others))
    added, gone = [e for e in new if e not in old], [e for e in old if e not in new]
    if not added:
        return f"Removes `{quote(gone[0]).text}`." if gone else "Rearranges the lines."
    own = min(added, key=lambda line: (sum(line in each for each in rest), -len(line)))
    alike = get_close_matches(own, gone, 1, 0.5) or gone * (len(gone) == len(added) == 1)
    instead = f" instead of `{quote(alike[0]).text}`" if alike else ""
    return f"Writes `{quote(own).text}`{instead}."


def _lines(draft: Draft) -> list[str]:
    lines = (each.strip() for each in draft.text.splitlines())
    return [readable(e) for e in lines if e and not e.startswith(draft.task.language.comment)]
