"""What to ask the model next: a note on a failing example, untaken turns, and samples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from falter.evidence.failures import failed_calls
from falter.evidence.runner import VersionRunner
from falter.evidence.writer import Writer
from falter.models.backend import Request
from falter.verbs.repair.against_tests import AgainstTests
from falter.verbs.repair.search import RepairRequest, RepairVersion, resample
from falter_anchors.findings.finding import plain, quote, result
from falter_anchors.positions import readable
from falter_anchors.risk.branching import Turn, anchor_before, turns_from
from falter_anchors.risk.estimate import Risk
from falter_anchors.syntax.boundary import StopRule
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft

_TURNS_TO_A_SAMPLE = 3


class Interventions:
    """A `Proposer`. What it yields depends only on the versions so far."""

    def __init__(
        self, writer: Writer, runner: VersionRunner, risk_of: Callable[[Draft], Risk]
    ) -> None:
        self._writer, self._runner, self._risk_of = writer, runner, risk_of
        self._for_tests = AgainstTests(writer, runner)
        self._turns: dict[Draft, list[Turn]] = {}

    def __call__(self, tried: Sequence[RepairVersion]) -> Iterator[RepairRequest]:
        return self._for_tests(tried) if self._runner.has_tests else self._for_examples(tried)

    def _for_examples(self, tried: Sequence[RepairVersion]) -> Iterator[RepairRequest]:
        """A note on the failing example, and turns and samples."""
        writer, original = self._writer, tried[0].draft
        own = [each for each in tried if each.method != "told" and each.draft.tokens]
        if not any(each.draft.is_first_choice for each in own):
            yield RepairRequest("sample", writer.request())
        anchor = anchor_before(original, self._risk_of(original)) if original.tokens else None
        if not any(each.method == "told" for each in tried) and (told := self._told(anchor)):
            yield RepairRequest("told", told)
        turns = self._untried(own)
        for sample in resample(writer, tried, anchor):
            yield from islice(turns, _TURNS_TO_A_SAMPLE)
            yield sample

    def _untried(self, tried: Sequence[RepairVersion]) -> Iterator[RepairRequest]:
        """Yields the turns that no version has taken yet, the most promising first."""
        writer, taken = self._writer, [each.draft.trace.text for each in tried]
        turns = chain.from_iterable(self._turns_from(each.draft) for each in tried)
        for turn in sorted(turns, key=lambda each: -each.promise):
            fork = turn.trace.branch(turn.step, turn.choice)
            if not any(text.startswith(fork.text) for text in taken) and writer.can_branch(fork):
                taken.append(fork.text)
                yield RepairRequest("name" if turn.avoids_name else "branch", writer.request(fork))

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
