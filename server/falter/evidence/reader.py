"""Has a model read a function that it did not write, and try changes of one line in it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from falter.errors import NoResult
from falter.evidence.job import Job
from falter.evidence.prompts import Prompter, TaskTooLong
from falter.evidence.resolving import judged_swap
from falter.evidence.writer import LINE_TOKENS, Writer
from falter.models.backend import Prompt, Style
from falter_anchors.findings.near_miss import near_miss
from falter_anchors.positions import Edit, Span, readable
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.layout import clean
from falter_anchors.syntax.task import body_task
from falter_anchors.syntax.tree import WORD
from falter_anchors.trace import Trace
from falter_anchors.trace.doubt import Doubt
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.reading import brief_head, read_draft, reading_context, reading_text
from falter_anchors.trace.surprises import Surprise, find_surprises
from falter_anchors.trace.swaps import FOLLOWING, Swap, find_swap, gain_of, parses, to_read

_MOST_SWAPS = 4
_WEAKEST = 0.5  # a surprise's weight
_SWAPS_SHARE = 0.6  # of the function's own tokens, which the swaps may cost
_LONGEST_LINE = 2 * LINE_TOKENS
_AGAIN = "Wait, this code has a bug. Here is the corrected version:"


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
    bare = Prompter(task, reading_context(job.syntax, task), style)
    if not job.settings.context_tokens:  # counting tokens can send them to a server
        return Writer(job, bare)
    shown = replace(bare, context=replace(bare.context, outline=job.declared(function)))
    added = backend.count_tokens(shown.code()) - backend.count_tokens(bare.code())
    reader = Writer(job, shown)
    fits = added <= job.settings.context_tokens and _spare(reader, reader.prompt) >= 0
    return reader if fits else Writer(job, bare)


def _spare(reader: Writer, prompt: Prompt) -> int:
    """The room that is left once the body has been read after this prompt, and a line written."""
    whole = replace(prompt, text=prompt.text + reading_text(reader.task))
    return reader.backend.capabilities.window - reader.backend.count_tokens(whole) - LINE_TOKENS


def read_body(reader: Writer) -> Draft:
    if (spare := _spare(reader, reader.prompt)) < 0:
        room = reader.backend.capabilities.window - LINE_TOKENS
        raise TaskTooLong(
            f"{reader.task.name} takes {room - spare} tokens, and {reader.backend.name} has room "
            f"for {max(room, 0)}. Split it, or choose a model with a longer context."
        )
    reader.monitor.status("writing", f"Reading {reader.task.name}")
    return read_draft(reader.task, _scored(reader, reader.prompt))


def _scored(reader: Writer, prompt: Prompt) -> Trace:
    return reader.backend.score(prompt, reading_text(reader.task), reader.monitor)


def _second_prompt(reader: Writer) -> Prompt:
    """Goes on from the first reading, and asks for the function once more, with its bug mended."""
    task = reader.task
    if reader.prompter.style == "chat":
        between = f"```\n\n{_AGAIN}\n\n```{task.language.name}\n"
    else:
        between = f"\n{readable(task.language.comment)} {_AGAIN}\n"
    text = reader.prompt.text + reading_text(task) + between + brief_head(reader.job.syntax, task)
    return replace(reader.prompt, text=text)


def read_again(reader: Writer, draft: Draft) -> Draft | None:
    """Having seen all of the code, the model is no longer surprised by what it only could not know.

    None if there is no room, or if the tokens are not those of the first reading.
    """
    if _spare(reader, prompt := _second_prompt(reader)) < 0:
        return None
    again = read_draft(reader.task, _scored(reader, prompt))
    return again if [e.span for e in again.tokens] == [e.span for e in draft.tokens] else None


def try_swaps(reader: Writer, draft: Draft, again: Draft | None) -> tuple[Swap, ...]:
    """Puts in what the model expected at each strong surprise, and scores the code after it."""
    frame = reader.backend.count_tokens(replace(reader.prompt, text="\n"))
    own = len(draft.tokens) + reader.backend.count_tokens(reader.prompt) - frame
    affordable = max(int(_SWAPS_SHARE * own) // (FOLLOWING + 2), 1)
    most = min(affordable, _MOST_SWAPS + len(draft.tokens) // 200)
    swaps: list[Swap] = []
    for surprise in find_surprises(draft, again):
        if len(swaps) == most or surprise.weight < _WEAKEST:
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


def finish_lines(
    reader: Writer, draft: Draft, again: Draft | None, surprises: Sequence[Surprise]
) -> list[Swap]:
    """Has the model write each line to its end, from the token that it expected.

    In its second reading it keeps the rest of the line where it can, so the change is small.
    """
    prompt = _second_prompt(reader) if again else reader.prompt
    forks = {each: (again or draft).trace.branch(each.step, each.rival) for each in surprises}
    forks = {each: fork for each, fork in forks.items() if reader.can_branch(fork)}
    requests = [reader.to_line_end(fork, prompt, _LONGEST_LINE) for fork in forks.values()]
    reader.monitor.status("writing", f"Comparing other versions of {reader.task.name}")
    traces, found = reader.backend.generate(requests, reader.monitor), []
    for surprise, trace in zip(forks, traces, strict=True):
        written = b"".join(step.chosen.text for step in trace.steps[surprise.step :])
        if trace.stop != "length" and (swap := _as_swap(draft, surprise, written)):
            found.append(
                (_judged_start if swap.is_partial else judged_swap)(reader.job, draft, swap)
            )
    return found


def _judged_start(job: Job, draft: Draft, swap: Swap) -> Swap:
    """A line that does not fit the code after it, such as a new guard, must still resolve."""
    closed = swap.edit._replace(text=swap.edit.text + b" pass")
    if parses(draft, closed) and judged_swap(job, draft, replace(swap, edit=closed)).is_idle:
        return replace(swap, is_idle=True)
    line = draft.source[draft.syntax.lines.span(swap.row).start : swap.edit.span.start]
    called = re.findall(rb"(?<![\w.])(\w+)\(", line + swap.edit.text)
    known = {*WORD.findall(draft.source), *draft.task.language.builtins, b"if", b"not", b"return"}
    return replace(swap, is_idle=not known.issuperset(called))


def _as_swap(draft: Draft, surprise: Surprise, written: bytes) -> Swap | None:
    start, lines = draft.tokens[surprise.step].span.start, draft.syntax.lines
    if lines.line_of(start) != surprise.row:
        return None
    line_end = min(lines.span(surprise.row).end, draft.span.end)
    notes = (e.start_byte for e in draft.parts["comment"] if start <= e.start_byte < line_end)
    span = Span(start, start + len(draft.source[start : next(notes, line_end)].rstrip()))
    if draft.source[line_end : lines.span(surprise.row).end].strip():  # it shares the line
        return None
    edit = Edit(span, clean(written.partition(b"\n")[0]).rstrip())
    swap = Swap(edit, surprise.row, surprise, is_finished=True)
    if not parses(draft, edit):
        return replace(swap, is_partial=True) if edit.text.strip() else None
    doubt = Doubt(surprise.step, surprise.rival, 1.0)
    return replace(swap, is_idle=near_miss(draft, doubt, swap.applied(draft)) is None)
