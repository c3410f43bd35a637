"""Repairs a draft that is seen to fail, before the user gets it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from falter.evidence.failures import failed_calls, shows_no_failure
from falter.evidence.ladder import Ladder
from falter.evidence.runner import VersionRunner
from falter.evidence.writer import Writer
from falter.result import Result
from falter.text import counted
from falter.verbs.repair.editing import acceptance_test, with_free_repairs, with_trace
from falter.verbs.repair.ranking import RankedVersion, grounds_of, rank
from falter.verbs.repair.search import Interventions, RepairVersion, Search, new_tokens, run_search
from falter_anchors.evidence import Evidence, Version
from falter_anchors.findings.finding import plain, quote, result
from falter_anchors.risk.estimate import Risk
from falter_anchors.trace.draft import Draft


def heal(writer: Writer, ladder: Ladder, draft: Draft) -> Iterator[Result]:
    """Yields the draft's own results, unless it shows a failure that another version lacks."""
    runner = VersionRunner.of(writer.job, draft)
    if shows_no_failure(runner, draft):
        yield from ladder.climb(draft)
        return
    # The agreement tier's versions are the first candidates, and serve twice.
    compared = Evidence()
    if draft.is_whole and writer.settings.evidence != "trace":
        compared = ladder.compare(draft)
    known = known_versions(draft, compared.versions)
    propose = Interventions(writer, runner, ladder.risk)
    search = Search(known, propose, acceptance_test(writer, runner), writer.settings.repair_tokens)
    tried = run_search(writer, search, f"Healing {writer.task.name}", keeps_going=True)
    tried = with_free_repairs(writer, tried, runner)
    if best := best_version(tried, runner, ladder.risk):
        grounds = (_why_replaced(runner, best), *grounds_of(best, None, runner))
        healed = ladder.against_peers(with_trace(writer, best), [each.draft for each in tried])
        yield replace(healed, grounds=grounds)
        return
    why = f"Not healed: of {counted(len(tried) - 1, 'other version')}, none was free of failures."
    for each in ladder.climb(draft, compared if compared.versions else None):
        yield replace(each, grounds=(why,)) if each.is_final else each


def known_versions(original: Draft, versions: Sequence[Version]) -> list[RepairVersion]:
    others = [
        RepairVersion(
            "branch" if each.doubt else "sample", each.draft, new_tokens(original, each.draft)
        )
        for each in versions
        if each.draft is not original
    ]
    return [RepairVersion("original", original), *others]


def best_version(
    tried: Sequence[RepairVersion], runner: VersionRunner, risk_of: Callable[[Draft], Risk]
) -> RankedVersion | None:
    """The version to replace the original, if that was seen to fail and this one is better."""
    if shows_no_failure(runner, tried[0].draft):
        return None
    if tried[0].draft.is_whole and not any(shows_no_failure(runner, each.draft) for each in tried):
        return None
    return next(iter(rank(tried, runner, risk_of)[1]), None)


def _why_replaced(runner: VersionRunner, best: RankedVersion) -> str:
    first = runner.original
    if failures := failed_calls(runner, first):
        call, outcome = min(failures, key=lambda each: len(each[0].code))
        return plain(
            ("Healed: in the first version, ", quote(call.code), " ", *result(outcome), ".")
        )
    flaw = "used an undefined name" if first.is_whole else "was unfinished, or did not parse"
    return f"{'Healed' if best.shows_no_failure else 'Replaced'}: the first version {flaw}."
