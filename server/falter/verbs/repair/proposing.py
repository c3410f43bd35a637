"""What to ask the model next: other prompts, untaken turns, and samples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from falter.evidence.failures import distance, failed_calls
from falter.evidence.runner import VersionRunner
from falter.evidence.writer import Writer
from falter.models.backend import Request
from falter.verbs.repair.briefing import Briefing
from falter.verbs.repair.editing import mended
from falter.verbs.repair.search import RepairMethod, RepairRequest, RepairVersion, resample
from falter_anchors.findings.finding import plain, quote, result
from falter_anchors.positions import readable
from falter_anchors.risk.branching import Turn, anchor_before, turns_from
from falter_anchors.risk.estimate import Risk
from falter_anchors.syntax.boundary import StopRule
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft

_TURNS_TO_A_SAMPLE = 3
_NEAREST = 3  # versions whose turns are taken, where tests tell how near each is


class Interventions:
    """A `Proposer`. What it yields depends only on the versions so far."""

    def __init__(
        self, writer: Writer, runner: VersionRunner, risk_of: Callable[[Draft], Risk]
    ) -> None:
        self._writer, self._runner, self._risk_of = writer, runner, risk_of
        self._briefing = Briefing(writer, runner)
        self._turns: dict[Draft, list[Turn]] = {}

    def __call__(self, tried: Sequence[RepairVersion]) -> Iterator[RepairRequest]:
        return self._for_tests(tried) if self._runner.has_tests else self._for_examples(tried)

    def _for_tests(self, tried: Sequence[RepairVersion]) -> Iterator[RepairRequest]:
        """A new view of the task, feedback on the nearest version, and turns and samples."""
        writer, runner = self._writer, self._runner
        asked = {each.writer.prompt for each in tried if each.writer}
        if tried[0].draft.tokens and _is_first_choice(tried[0].draft):
            asked.add(writer.prompt)
        # Of two that are as near, the later knew more.
        written = [each for each in reversed(tried) if each.draft.tokens and each.draft.is_whole]
        best = {each.draft: (mended(writer, runner, each) or each).draft for each in written}
        nearest = sorted(written, key=lambda each: distance(runner, best[each.draft]))[:_NEAREST]

        views = self._briefing.views()
        if view := next((each for each in views if each.prompt not in asked), None):
            yield RepairRequest("tests", view.request(), view)
        notes = (self._briefing.feedback(best[each.draft]) for each in nearest)
        if told := next((each for each in notes if each and each.prompt not in asked), None):
            yield RepairRequest("feedback", told.request(), told)
        sampler = view or next(self._briefing.views(), writer)
        turns = self._untried(nearest, tried)
        for sample in resample(sampler, tried):
            yield from islice(turns, 1)
            yield replace(sample, method="tests", writer=sampler)

    def _for_examples(self, tried: Sequence[RepairVersion]) -> Iterator[RepairRequest]:
        """A note on the failing example, and turns and samples."""
        writer, original = self._writer, tried[0].draft
        own = [each for each in tried if each.method != "told" and each.draft.tokens]
        if not any(_is_first_choice(each.draft) for each in own):
            yield RepairRequest("sample", writer.request())
        anchor = anchor_before(original, self._risk_of(original)) if original.tokens else None
        if not any(each.method == "told" for each in tried) and (told := self._told(anchor)):
            yield RepairRequest("told", told)
        turns = self._untried(own, own)
        for sample in resample(writer, tried, anchor):
            yield from islice(turns, _TURNS_TO_A_SAMPLE)
            yield sample

    def _untried(
        self, bases: Sequence[RepairVersion], tried: Sequence[RepairVersion]
    ) -> Iterator[RepairRequest]:
        """Yields the turns of `bases` that no version has taken yet, the most promising first."""
        taken = [each.draft.trace.text for each in tried]
        turns = chain.from_iterable(
            ((turn, each.writer) for turn in self._turns_from(each.draft)) for each in bases
        )
        for turn, own in sorted(turns, key=lambda each: -each[0].promise):
            fork, writer = turn.trace.branch(turn.step, turn.choice), own or self._writer
            if not any(text.startswith(fork.text) for text in taken) and writer.can_branch(fork):
                taken.append(fork.text)
                method: RepairMethod = "name" if turn.avoids_name else "branch"
                yield RepairRequest(method, writer.request(fork), own)

    def _turns_from(self, draft: Draft) -> list[Turn]:
        if draft not in self._turns:
            failures = [outcome for _, outcome in failed_calls(self._runner, draft)]
            flaws = self._runner.flaws(draft)
            self._turns[draft] = turns_from(draft, self._risk_of(draft), failures, flaws)
        return self._turns[draft]

    def _told(self, anchor: Trace | None) -> Request | None:
        """A request that tells of the failing example, in a comment so as to keep the cache."""
        task, request = self._writer.task, self._writer.request(anchor)
        failures = failed_calls(self._runner, self._runner.original)
        if not failures:
            return None
        call, outcome = min(failures, key=lambda each: len(each[0].code))
        words = plain(
            (
                *("Mind that ", quote(call.code), " must give ", quote(call.expected or "nothing")),
                *(". An earlier version ", *result(outcome), ", which is wrong."),
            )
        )
        note = f"\n{readable(task.indent + task.language.comment)} {words}"
        block = readable(task.kept + task.lead)
        prompt = replace(
            request.prompt, text=request.prompt.text.removesuffix(block) + note + block
        )
        room = self._writer.backend.capabilities.window - self._writer.backend.count_tokens(prompt)
        most = min(request.max_tokens, room - len(anchor.steps if anchor else ()))
        stop = StopRule(task, len(prompt.text.encode()) - len(task.kept + task.lead))
        return replace(request, prompt=prompt, stop=stop, max_tokens=most) if most > 0 else None


def _is_first_choice(draft: Draft) -> bool:
    """Whether it is the greedy version, apart from steps that repeat the prompt's end."""
    if draft.trace.taken_back:  # the greedy one was written, and had a flaw
        return True
    steps = draft.trace.steps[bool(draft.trace.overlap) :]
    return all(step.chosen.text == step.top[0].text for step in steps[: len(draft.tokens) - 2])
