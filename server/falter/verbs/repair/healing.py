"""Repairs a draft that is seen to fail, before the user gets it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from falter.evidence.writer import Writer
from falter.models.local.memory import as_users_error
from falter.verbs.repair.editing import repair_by_edit, with_imports
from falter.verbs.repair.examiner import Examiner
from falter.verbs.repair.ranking import Candidate, rank
from falter.verbs.repair.search import Search, Tried, new_tokens
from falter_anchors.evidence import Version
from falter_anchors.positions import readable
from falter_anchors.risk import Risk
from falter_anchors.trace.draft import Draft, make_draft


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


def mends(writer: Writer, examiner: Examiner) -> Callable[[Draft], bool]:
    """Whether a draft will do, as it is or with the imports that it lacks."""
    if not writer.backend.capabilities.scores_text:
        return examiner.will_do
    return lambda draft: examiner.will_do(with_imports(draft) or draft)


def with_free_repairs(writer: Writer, tried: Sequence[Tried], examiner: Examiner) -> list[Tried]:
    """Adds what takes no tokens. An edit is the last resort, as the model does not vouch for it."""
    found = list(tried)
    if not writer.backend.capabilities.scores_text:
        return found  # the result could not be given a risk
    for each in tried:
        if mended := with_imports(each.draft):
            found.append(Tried("import", mended, origin=each.draft))
    drafts = [each.draft for each in found]
    if not any(map(examiner.will_do, drafts)) and (edited := repair_by_edit(examiner, drafts)):
        found.append(Tried("edit", edited))
    return found


def choose(
    tried: Sequence[Tried], examiner: Examiner, risk_of: Callable[[Draft], Risk]
) -> Candidate | None:
    """None if the original is to stay. Only a seen failure is a reason to replace it."""
    if examiner.will_do(tried[0].draft):
        return None
    if tried[0].draft.is_whole and not any(examiner.will_do(each.draft) for each in tried):
        return None
    return next(iter(rank(tried, examiner, risk_of)[1]), None)


def traced(writer: Writer, candidate: Candidate) -> Draft:
    """Code that Falter has edited is read by the model, so that it can be judged like the rest."""
    draft, task = candidate.draft, writer.task
    if draft.tokens:
        return draft
    text = readable(draft.text).removeprefix(readable(task.lead)) + "\n"
    read = make_draft(task, writer.backend.score(writer.prompt, text, writer.monitor))
    return replace(read, text=draft.text)
