"""The interventions: what to ask the model next, given the versions that have failed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice

from falter.evidence.alternatives import SAMPLES, TEMPERATURE
from falter.evidence.failures import failed_calls
from falter.evidence.runner import VersionRunner
from falter.evidence.writer import Writer
from falter.models.backend import Request
from falter.verbs.repair.search import RepairRequest, Tried
from falter_anchors.findings.finding import plain, quote, result
from falter_anchors.positions import readable
from falter_anchors.risk.estimate import Risk
from falter_anchors.syntax.boundary import StopRule
from falter_anchors.trace import Trace
from falter_anchors.trace.branching import Turn, anchor_before, turns_from
from falter_anchors.trace.draft import Draft

_TURNS_TO_A_SAMPLE = 3


def resample(
    writer: Writer, tried: Sequence[Tried], fork: Trace | None = None
) -> Iterator[RepairRequest]:
    for seed in count(SAMPLES + len(tried)):
        yield RepairRequest("sample", writer.request(fork, TEMPERATURE, seed))


class Interventions:
    def __init__(
        self, writer: Writer, runner: VersionRunner, risk_of: Callable[[Draft], Risk]
    ) -> None:
        self._writer, self._runner, self._risk_of = writer, runner, risk_of
        self._turns: dict[Draft, list[Turn]] = {}

    def __call__(self, tried: Sequence[Tried]) -> Iterator[RepairRequest]:
        writer, original = self._writer, tried[0].draft
        drafts = [each.draft for each in tried if each.way != "told" and each.draft.tokens]
        if not any(map(_is_first_choice, drafts)):
            yield RepairRequest("sample", writer.request())
        anchor = anchor_before(original, self._risk_of(original)) if original.tokens else None
        if not any(each.way == "told" for each in tried) and (told := self._told(anchor)):
            yield RepairRequest("told", told)
        turns = self._untried(drafts)
        for sample in resample(writer, tried, anchor):
            yield from islice(turns, _TURNS_TO_A_SAMPLE)
            yield sample

    def _untried(self, drafts: Sequence[Draft]) -> Iterator[RepairRequest]:
        """No branch is taken twice, which rules out each one that has failed."""
        for draft in drafts:
            if draft not in self._turns:
                failures = [outcome for _, outcome in failed_calls(self._runner, draft)]
                self._turns[draft] = turns_from(draft, self._risk_of(draft), failures)
        taken = [draft.trace.text for draft in drafts]
        turns = chain.from_iterable(self._turns[draft] for draft in drafts)
        for turn in sorted(turns, key=lambda each: -each.promise):
            fork = turn.trace.branch(turn.step, turn.choice)
            is_new = not any(text.startswith(fork.text) for text in taken)
            if is_new and self._writer.can_branch(fork):
                taken.append(fork.text)
                yield RepairRequest(
                    "name" if turn.avoids_name else "branch", self._writer.request(fork)
                )

    def _told(self, anchor: Trace | None) -> Request | None:
        """The failing example goes in as a comment, so that the prompt before it stays cached."""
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
    """The first steps may be bound to write the prompt's end again."""
    steps = draft.trace.steps[bool(draft.trace.overlap) :]
    return all(step.chosen.text == step.top[0].text for step in steps[: len(draft.tokens) - 2])
