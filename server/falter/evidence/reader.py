"""Has a model read a function that it did not write, and try changes of one line in it."""

from dataclasses import replace

from falter.errors import NoResult
from falter.evidence.failures import find_edit, passes_all
from falter.evidence.job import Job
from falter.evidence.prompts import Prompter, TaskTooLong
from falter.evidence.resolving import judged_swap
from falter.evidence.runner import VersionRunner
from falter.evidence.writer import LINE_TOKENS, Writer
from falter.models.backend import Style
from falter_anchors.evidence import Evidence
from falter_anchors.findings.near_miss import near_miss
from falter_anchors.positions import Edit, Span, is_inside_character, shared_start
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.layout import clean
from falter_anchors.syntax.task import body_task
from falter_anchors.trace.doubt import Doubt
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.mutations import mutations_of
from falter_anchors.trace.reading import read_draft, reading_context, reading_text
from falter_anchors.trace.surprises import Surprise, find_surprises
from falter_anchors.trace.swaps import FOLLOWING, Swap, find_swap, gain_of, parses, to_read

_MOST_SWAPS = 4
_WEAKEST = 0.5  # a surprise's strength
_REREADING = 0.6  # of the function's own tokens, so that a check costs less than two readings
_FINISHED_LINES = 2
_WORTH_FINISHING = 1.5  # a surprise's strength
_MOST_EDITS = 120


class CannotRead(NoResult):
    """The backend gives no probabilities for given text."""


def reader_for(job: Job, function: Definition) -> Writer:
    """A writer with the prompt after which the function's own body is read."""
    backend = job.backend
    if not backend.capabilities.scores_text:
        raise CannotRead(
            f"The server for {backend.name} cannot score text that it did not write, which "
            "checking needs. Use a llama.cpp server with --backend llamacpp, vLLM, or "
            "--backend local."
        )
    task = body_task(job.syntax, function)
    # The text after a gap would give away what is being read.
    style: Style = "chat" if backend.capabilities.style == "chat" else "base"
    return Writer(job, Prompter(task, reading_context(job.syntax, task), style))


def read_body(reader: Writer) -> Draft:
    text, window = reading_text(reader.task), reader.backend.capabilities.window
    needed = reader.backend.count_tokens(replace(reader.prompt, text=reader.prompt.text + text))
    if needed + LINE_TOKENS > window:
        raise TaskTooLong(
            f"{reader.task.name} takes {needed} tokens, and {reader.backend.name} has room for "
            f"{max(window - LINE_TOKENS, 0)}. Split it, or choose a model with a longer "
            "context."
        )
    reader.monitor.status("writing", f"Reading {reader.task.name}")
    return read_draft(reader.task, reader.backend.score(reader.prompt, text, reader.monitor))


def try_swaps(reader: Writer, draft: Draft) -> tuple[Swap, ...]:
    """Puts in what the model expected at each strong surprise, and scores the code after it."""
    frame = reader.backend.count_tokens(replace(reader.prompt, text="\n"))
    own = len(draft.tokens) + reader.backend.count_tokens(reader.prompt) - frame
    affordable = max(int(_REREADING * own) // (FOLLOWING + 2), 1)
    most = min(affordable, _MOST_SWAPS + len(draft.tokens) // 200)
    swaps: list[Swap] = []
    for surprise in find_surprises(draft):
        if len(swaps) == most or surprise.strength < _WEAKEST:
            break
        if swap := find_swap(draft, surprise):
            swap = judged_swap(reader.job, draft, swap)
            swaps.append(swap if swap.is_idle else replace(swap, gain=_gain(reader, draft, swap)))
    return tuple(swaps)


def _gain(reader: Writer, draft: Draft, swap: Swap) -> float:
    parts = to_read(draft, swap)
    if parts is None or not parts[1]:
        return 0.0
    prompt = replace(reader.prompt, text=reader.prompt.text + parts[0])
    return gain_of(draft, swap, reader.backend.score(prompt, parts[1], reader.monitor))


def finish_lines(reader: Writer, draft: Draft, surprises: list[Surprise]) -> list[Swap]:
    """Has the model write each line to its end, from the token that it expected."""
    forks = {each: draft.trace.branch(each.step, each.rival) for each in surprises}
    forks = {each: fork for each, fork in forks.items() if reader.can_branch(fork)}
    requests = [reader.to_line_end(fork) for fork in forks.values()]
    reader.monitor.status("writing", f"Comparing other versions of {reader.task.name}")
    traces, found = reader.backend.generate(requests, reader.monitor), []
    for surprise, trace in zip(forks, traces, strict=True):
        written = b"".join(step.chosen.text for step in trace.steps[surprise.step :])
        if trace.stop != "length" and (swap := _as_swap(draft, surprise, written)):
            found.append(judged_swap(reader.job, draft, swap))
    return found


def _as_swap(draft: Draft, surprise: Surprise, written: bytes) -> Swap | None:
    start, lines = draft.tokens[surprise.step].span.start, draft.syntax.lines
    if lines.line_of(start) != surprise.row:
        return None
    line_end = min(lines.span(surprise.row).end, draft.span.end)
    notes = (e.start_byte for e in draft.parts["comment"] if start <= e.start_byte < line_end)
    span = Span(start, start + len(draft.source[start : next(notes, line_end)].rstrip()))
    text = clean(written.partition(b"\n")[0]).rstrip()
    shares_line = draft.source[line_end : lines.span(surprise.row).end].strip()
    edit = Edit(span, text)
    if shares_line or not parses(draft, edit):
        return None
    swap = Swap(edit, surprise.row, surprise, is_finished=True)
    doubt = Doubt(surprise.step, surprise.rival, 1.0)
    return replace(swap, is_idle=near_miss(draft, doubt, swap.applied(draft)) is None)


def finish_surprising_lines(reader: Writer, draft: Draft) -> tuple[Swap, ...]:
    """Has the model finish the most surprising lines in its own way."""
    strongest = [each for each in _by_line(draft).values() if each.strength >= _WORTH_FINISHING]
    return tuple(finish_lines(reader, draft, strongest[:_FINISHED_LINES]))


def _by_line(draft: Draft) -> dict[int, Surprise]:
    """The strongest surprise of each line, strongest first."""
    found: dict[int, Surprise] = {}
    for each in find_surprises(draft):
        found.setdefault(each.row, each)
    return found


def with_tested_swaps(runner: VersionRunner, evidence: Evidence) -> Evidence:
    """Runs each swap. If the function fails an example, looks for an edit that repairs it."""
    draft, reading = runner.original, evidence.reading
    if evidence.trial is None or reading is None:
        return evidence
    own = evidence.trial.own

    def tested(swap: Swap) -> Swap:
        other = swap.applied(draft)
        if own.failed:
            return replace(swap, repairs=True, is_idle=False) if passes_all(runner, other) else swap
        theirs = runner.behaviour(other)
        is_idle = bool(theirs and (theirs.failed or own.is_like(theirs)))
        return replace(swap, is_idle=swap.is_idle or is_idle)

    swaps = [tested(each) for each in reading.swaps]
    if own.failed and not any(each.repairs for each in swaps):
        swaps += _repairing_edit(runner, draft)
    return replace(evidence, reading=replace(reading, swaps=tuple(swaps)))


def _repairing_edit(runner: VersionRunner, draft: Draft) -> list[Swap]:
    strengths = {row: each.strength for row, each in _by_line(draft).items()}
    edits = sorted(mutations_of(draft), key=lambda each: -strengths.get(each.row, 0))
    edit = find_edit(runner, draft, edits, _MOST_EDITS)
    if edit is None:
        return []
    start = shared_start(draft.text, edit.text)
    while is_inside_character(draft.text, start):
        start -= 1
    end = shared_start(draft.text[start:][::-1], edit.text[start:][::-1])
    while is_inside_character(draft.text, len(draft.text) - end):
        end -= 1
    span = Span(draft.span.start + start, draft.span.end - end)
    return [Swap(Edit(span, edit.text[start : len(edit.text) - end]), edit.row, None, repairs=True)]
