"""Repairs a draft that is seen to fail, before the user gets it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from falter.errors import as_users_error
from falter.evidence.failures import failed_calls, failed_examples, shows_no_failure
from falter.evidence.ladder import Ladder
from falter.evidence.runner import VersionRunner
from falter.evidence.writer import Writer
from falter.result import Result
from falter.text import counted
from falter.verbs.repair.editing import acceptance_test, with_free_repairs, with_trace
from falter.verbs.repair.proposing import Interventions
from falter.verbs.repair.ranking import RankedVersion, grounds_of, rank
from falter.verbs.repair.search import RepairVersion, Search, new_tokens, run_search
from falter_anchors.evidence import Evidence, Version
from falter_anchors.findings.finding import plain, quote, result
from falter_anchors.findings.rules.failed_test import how_it_fails
from falter_anchors.risk.estimate import Risk
from falter_anchors.trace.draft import Draft

_CHOSEN = "It was chosen for passing, so that says less than it would of a first answer."


def heal(writer: Writer, ladder: Ladder, draft: Draft) -> Iterator[Result]:
    """Yields the draft's own results, unless it shows a failure that another version lacks."""
    runner = ladder.runner(draft)
    if shows_no_failure(runner, draft):
        yield from ladder.climb(draft)
        return
    search, compared = start_search(writer, ladder, draft)
    tried = run_search(writer, search, f"Healing {writer.task.name}", keeps_going=True)
    tried = with_free_repairs(writer, tried, runner)
    if best := best_version(tried, runner, ladder.risk):
        grounds = [_why_replaced(runner, best), *grounds_of(best, None, runner)]
        if best.shows_no_failure and best.behaviour and best.behaviour.passed:
            grounds.append(_CHOSEN)
        if read := _with_trace_if_possible(writer, best.version):
            healed = ladder.against_peers(read, [each.draft for each in tried])
            yield replace(healed, grounds=tuple(grounds))
            return
    why = f"Not healed: of {counted(len(tried) - 1, 'other version')}, none was free of failures."
    why = (
        "Not healed: a better version was found, but the model failed to read it." if best else why
    )
    for each in ladder.climb(draft, compared if compared.versions or runner.has_tests else None):
        yield replace(each, grounds=(why,)) if each.is_final else each


def start_search(writer: Writer, ladder: Ladder, draft: Draft) -> tuple[Search, Evidence]:
    """Without tests, the agreement tier's versions are the first candidates, and serve twice."""
    runner, compared = ladder.runner(draft), Evidence()
    if draft.is_whole and writer.settings.evidence != "trace" and not runner.has_tests:
        compared = ladder.compare(draft)
    known, accepts = known_versions(draft, compared.versions), acceptance_test(writer, runner)
    propose = Interventions(writer, runner, ladder.risk)
    return Search(known, propose, accepts, writer.settings.repair_tokens), compared


def _with_trace_if_possible(writer: Writer, version: RepairVersion) -> Draft | None:
    """None if the model fails, which must not cost the user the first answer."""
    try:
        return with_trace(writer, version)
    except Exception as error:
        if as_users_error(error) is None:
            raise
        return None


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
    if not tried[0].draft.is_whole or any(shows_no_failure(runner, each.draft) for each in tried):
        return next(iter(rank(tried, runner, risk_of)[1]), None)
    if not runner.has_tests:
        return None
    # A test may be red for reasons of its own, so one that passes more of them is worth having.
    failed = failed_examples(runner, tried[0].draft)
    nearer = [each for each in tried[1:] if failed_examples(runner, each.draft) < failed]
    original, ranked = rank([tried[0], *nearer], runner, risk_of)
    return next((each for each in ranked if each.is_better_than(original)), None)


def _why_replaced(runner: VersionRunner, best: RankedVersion) -> str:
    first = runner.original
    verdict = (
        "Healed" if best.shows_no_failure else "Partly healed" if first.is_whole else "Replaced"
    )
    if failures := failed_calls(runner, first):
        call, outcome = min(failures, key=lambda each: len(each[0].code))
        name, how = (call.test.name, how_it_fails) if call.test else (call.code, result)
        return plain((f"{verdict}: in the first version, ", quote(name), " ", *how(outcome), "."))
    if first.is_whole:
        return f"{verdict}: the first version used something that does not exist."
    return f"{verdict}: the first version was unfinished, or did not parse."
