"""What to ask the model next where tests tell how near each version is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice

from falter.evidence.alternatives import token_limit
from falter.evidence.failures import comes_nearer, distance, failed_calls
from falter.evidence.runner import VersionRunner
from falter.evidence.writer import Writer
from falter.verbs.repair.briefing import Briefing
from falter.verbs.repair.editing import mended, reread
from falter.verbs.repair.search import (
    RepairMethod,
    RepairRequest,
    RepairVersion,
    length_of,
    resample,
)
from falter.verbs.repair.splicing import Splice
from falter_anchors.risk.branching import first_departure, statement_turns
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft, given_draft

_NEAREST = 2  # versions whose statements are written again
_TURNS_OF_EACH, _TURNS_A_ROUND = 10, 5
_BODIES_A_ROUND = 2
_MOST_TRIES = 40  # each runs tests, which for a short function outlasts the writing
_SHORTEST_LIMIT = 130  # tokens; the tests may well ask for more than a version does


class AgainstTests:
    """A `Proposer`. A round has a few single statements, and from the second on whole bodies."""

    def __init__(self, writer: Writer, runner: VersionRunner) -> None:
        self._writer, self._runner, self._briefing = writer, runner, Briefing(writer, runner)
        self._reread, self._mended = cache(reread), cache(self._mend)

    def __call__(self, tried: Sequence[RepairVersion]) -> Iterator[RepairRequest]:
        if len(tried) > _MOST_TRIES:
            return
        nearest = self._nearest(tried)
        left = self._writer.settings.repair_tokens - sum(each.tokens for each in tried)
        statements = chain.from_iterable(self._statements(each, tried) for each in nearest)
        asked = list(islice(statements, _TURNS_A_ROUND))
        yield from asked
        if asked and len(tried) == 1:  # a round lasts as long as its longest answer
            return
        length = length_of(tried[0].draft) if tried[0].draft.is_whole else _SHORTEST_LIMIT
        limit = max(token_limit(length), _SHORTEST_LIMIT)
        room = (left - sum(each.request.max_tokens for each in asked)) // limit
        if not asked:  # what is left is then worth a try, unless it is sure to be too little
            room = max(room, left > length)
        most = _BODIES_A_ROUND if asked else 2 * _BODIES_A_ROUND
        for each in islice(self._bodies(nearest, tried), min(max(room, 0), most)):
            request = replace(each.request, max_tokens=min(each.request.max_tokens, limit))
            yield replace(each, request=request)

    def _nearest(self, tried: Sequence[RepairVersion]) -> list[Draft]:
        # Of two that are as near, the later knew more.
        texts = [each.draft.text for each in reversed(tried) if each.draft.is_whole]
        ordered = sorted(map(self._mended, texts), key=lambda each: each[0])
        return list({draft.text: draft for _, draft in ordered}.values())[:_NEAREST]

    def _mend(self, text: bytes) -> tuple[tuple[float, ...], Draft]:
        version = RepairVersion("sample", given_draft(self._writer.task, text))
        draft = (mended(self._writer, self._runner, version) or version).draft
        return distance(self._runner, draft), draft

    def _statements(self, draft: Draft, tried: Sequence[RepairVersion]) -> Iterator[RepairRequest]:
        """The model reads the version with its failure in mind, and takes other turns in it."""
        told = self._briefing.warning(draft)
        if not (told and (base := self._reread(told, draft))):
            return
        failures = [outcome for _, outcome in failed_calls(self._runner, draft)]
        turns = statement_turns(base, failures, self._runner.flaws(draft))
        taken = [each.draft.trace.text for each in tried if each.method == "statement"]
        for turn in sorted(turns, key=lambda each: -each.promise)[:_TURNS_OF_EACH]:
            splice = Splice(base, turn)
            is_new = not any(text.startswith(splice.fork.text) for text in taken)
            if is_new and told.can_branch(splice.fork):
                join = partial(self._joined, splice, draft)
                yield RepairRequest("statement", splice.request(told), told, join)

    def _joined(self, splice: Splice, old: Draft, trace: Trace) -> Draft | None:
        return next((e for e in splice.versions(trace) if comes_nearer(self._runner, old, e)), None)

    def _bodies(
        self, nearest: Sequence[Draft], tried: Sequence[RepairVersion]
    ) -> Iterator[RepairRequest]:
        """Feedback on the nearest version, views of the task, and at last samples."""
        asked = {each.writer.prompt for each in tried if each.writer and each.method != "statement"}
        if tried[0].draft.tokens and tried[0].draft.is_first_choice:
            asked.add(self._writer.prompt)
        # A long search would otherwise be all feedback, which mostly gets near copies.
        methods = [each.method for each in tried]
        if nearest and methods.count("feedback") <= methods.count("tests") // 2:
            told = self._briefing.feedback(nearest[0])
            if told and told.prompt not in asked:
                yield from self._unless_same("feedback", told, nearest[0])
        for view in self._briefing.views():
            if view.prompt not in asked:
                asked.add(view.prompt)
                yield from self._unless_same("tests", view, tried[0].draft)
        sampler = next(self._briefing.views(), self._writer)
        for sample in resample(sampler, tried):
            yield replace(sample, method="tests", writer=sampler)

    def _unless_same(
        self, method: RepairMethod, writer: Writer, known: Draft
    ) -> Iterator[RepairRequest]:
        """Reading is far quicker than writing, so it writes only from where it would differ."""
        if (read := self._reread(writer, known)) is None:
            yield RepairRequest(method, writer.request(), writer)
        elif (fork := first_departure(read)) and writer.can_branch(fork):
            yield RepairRequest(method, writer.request(fork), writer)
