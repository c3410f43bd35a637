"""Repairs a draft that is seen to fail, before the user gets it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from falter.errors import as_users_error
from falter.evidence.failures import shows_no_failure
from falter.evidence.ladder import Ladder
from falter.evidence.runner import VersionRunner
from falter.evidence.writer import Writer
from falter.result import Result
from falter.verbs.repair.editing import repair_by_edit, with_imports
from falter.verbs.repair.grounds import grounds_of, healed, not_healed
from falter.verbs.repair.interventions import Interventions
from falter.verbs.repair.ranking import RankedVersion, rank
from falter.verbs.repair.search import Search, Tried, new_tokens
from falter_anchors.evidence import Evidence, Version
from falter_anchors.positions import readable
from falter_anchors.risk.estimate import Risk
from falter_anchors.trace.draft import Draft, make_draft


def heal(writer: Writer, ladder: Ladder, draft: Draft) -> Iterator[Result]:
    """Yields the draft's own results, unless it shows a failure that another version lacks."""
    runner = VersionRunner.of(writer.job, draft)
    if shows_no_failure(runner, draft):
        yield from ladder.climb(draft)
        return
    # The agreement tier's versions are the first candidates, and serve twice.
    budget, compared = writer.settings.repair_tokens, Evidence()
    if draft.is_whole and writer.settings.evidence != "trace":
        compared = ladder.compare(draft)
    known = known_versions(draft, compared.versions)
    search = Search(
        known, Interventions(writer, runner, ladder.risk), mends(writer, runner), budget
    )
    tried = run_search(writer, search, f"Healing {writer.task.name}", keeps_going=True)
    tried = with_free_repairs(writer, tried, runner)
    if best := best_version(tried, runner, ladder.risk):
        grounds = (healed(runner, best), *grounds_of(best, None, runner))
        result = ladder.against_peers(traced(writer, best), [each.draft for each in tried])
        yield replace(result, grounds=grounds)
        return
    for result in ladder.climb(draft, compared if compared.versions else None):
        yield replace(result, grounds=(not_healed(len(tried) - 1),)) if result.is_final else result


def known_versions(original: Draft, versions: Sequence[Version]) -> list[Tried]:
    others = [
        Tried("branch" if each.doubt else "sample", each.draft, new_tokens(original, each.draft))
        for each in versions
        if each.draft is not original
    ]
    return [Tried("original", original), *others]


def run_search(
    writer: Writer, search: Search, message: str, keeps_going: bool = False
) -> list[Tried]:
    """With `keeps_going`, a model that fails midway only ends the search."""
    try:
        while requests := search.next_round():
            search.take(writer.run(requests, message))
    except Exception as error:
        if not keeps_going or as_users_error(error) is None:
            raise
    return search.tried


def mends(writer: Writer, runner: VersionRunner) -> Callable[[Draft], bool]:
    """Tells whether a draft shows no failure, as it is or with the imports that it lacks."""
    if not writer.backend.capabilities.scores_text:
        return partial(shows_no_failure, runner)
    return lambda draft: shows_no_failure(runner, with_imports(draft) or draft)


def with_free_repairs(writer: Writer, tried: Sequence[Tried], runner: VersionRunner) -> list[Tried]:
    """Adds what takes no tokens. An edit is the last resort, as the model does not vouch for it."""
    found = list(tried)
    if not writer.backend.capabilities.scores_text:
        return found  # the result could not be given a risk
    for each in tried:
        if mended := with_imports(each.draft):
            found.append(Tried("import", mended, origin=each.draft))
    drafts = [each.draft for each in found]
    if not any(map(partial(shows_no_failure, runner), drafts)) and (
        edited := repair_by_edit(runner, drafts)
    ):
        found.append(Tried("edit", edited))
    return found


def best_version(
    tried: Sequence[Tried], runner: VersionRunner, risk_of: Callable[[Draft], Risk]
) -> RankedVersion | None:
    """None if the original is to stay. Only a seen failure is a reason to replace it."""
    if shows_no_failure(runner, tried[0].draft):
        return None
    if tried[0].draft.is_whole and not any(shows_no_failure(runner, each.draft) for each in tried):
        return None
    return next(iter(rank(tried, runner, risk_of)[1]), None)


def traced(writer: Writer, candidate: RankedVersion) -> Draft:
    """Code that Falter has edited is read by the model, so that it can be judged like the rest."""
    draft, task = candidate.draft, writer.task
    if draft.tokens:
        return draft
    text = readable(draft.text).removeprefix(readable(task.lead)) + "\n"
    read = make_draft(task, writer.backend.score(writer.prompt, text, writer.monitor))
    return replace(read, text=draft.text)
