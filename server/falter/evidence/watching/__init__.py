"""Watches the anchors while the model writes, as arXiv 2604.12214 proposes.

A run stops at a finished statement that uses something which does not exist. The model then takes
the most promising turns within that statement, and goes on from the best that resolves.
"""

from dataclasses import replace

from falter.evidence.queue import Rounds
from falter.evidence.watching.imports import with_import_steps
from falter.evidence.watching.lookout import Lookout
from falter.evidence.watching.turns import Detour, detours_around, is_way_out
from falter.evidence.writer import NothingWritten, Writer, retry_if_empty
from falter.models.backend import Request
from falter_anchors.facts import Flaw
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft, make_draft

_LOCAL_ROWS, _SERVER_ROWS = 4, 2  # a server may answer its rows one after another
_ROUNDS = 3  # for one statement
_SPARE_TOKENS = 120  # for all rounds, of which each counts as its longest row
_LONGER_BY = 16  # tokens, than the statement that a detour replaces
_LOST_AT = 2  # statements for which no way out was found


def write_watched(writer: Writer) -> Draft:
    """The first answer. Raises `NothingWritten` if the model gives no code."""
    return unless_empty(writer, _write(writer, None))


def unless_empty(writer: Writer, draft: Draft) -> Draft:
    """The draft, or if it has no code, a watched one from other first words."""
    draft = retry_if_empty(writer, draft, lambda fork: _write(writer, fork))
    if is_stuck(draft):
        raise NothingWritten(
            f"The model kept repeating itself in the first statement of {writer.task.name}, so "
            "nothing was changed. Say more in the docstring or comment, or choose a larger model."
        )
    return draft


def is_stuck(draft: Draft) -> bool:
    """Whether the model was lost before it had finished a statement."""
    return draft.ending == "lost" and draft.error is not None


def _write(writer: Writer, fork: Trace | None) -> Draft:
    rounds = watched_rounds(writer, fork)
    requests = next(rounds)
    try:
        while True:
            traces = writer.run(requests, f"Writing {writer.task.name}", streams=True)
            requests = rounds.send(traces)
    except StopIteration as end:
        return make_draft(writer.task, end.value)


def watched_rounds(writer: Writer, fork: Trace | None = None) -> Rounds[Trace]:
    """The requests for one answer, for a caller that writes many side by side."""
    if writer.settings.watch and not writer.task.language.has_braces:
        return (yield from _Watch(writer).write(fork))
    (trace,) = yield [writer.request(fork)]
    return trace


class _Watch:
    def __init__(self, writer: Writer) -> None:
        self._writer, self._lookout = writer, Lookout(writer)
        self._rows = _LOCAL_ROWS if writer.settings.backend == "local" else _SERVER_ROWS
        self._spare = _SPARE_TOKENS

    def write(self, fork: Trace | None) -> Rounds[Trace]:
        writer, lookout = self._writer, self._lookout
        taken_back, missing, dead_ends = list[Flaw](), list[Flaw](), 0
        (trace,) = yield [self._request(fork)]
        while trace.stop != "lost":
            if lookout.is_circling(trace):
                trace = replace(trace, stop="lost")
            elif not (flaws := lookout.flaws_of(trace)):
                if lookout.is_over(trace):
                    break
                (trace,) = yield [self._request(trace)]
            elif mended := (yield from self._way_out(trace, flaws[0])):
                trace = mended
                taken_back.append(flaws[0])
            else:
                # It stays for the user to see, since the rest of the code may well be right.
                lookout.let_pass(flaws)
                missing += flaws
                dead_ends += 1
                if dead_ends >= _LOST_AT and self._can_end(trace):
                    trace = replace(trace, stop="lost", missing=tuple(missing))
        trace = with_import_steps(writer, trace, lookout.imports_for(trace))
        return replace(trace, taken_back=tuple(taken_back))

    def _way_out(self, trace: Trace, flaw: Flaw) -> Rounds[Trace | None]:
        """The run with another statement in place of the flawed one, if the model has one."""
        writer, lookout = self._writer, self._lookout
        untried = detours_around(writer, lookout, Detour(trace), flaw)
        for _ in range(_ROUNDS):
            untried.sort(key=lambda each: -each.promise)
            chosen, untried = untried[: self._rows], untried[self._rows :]
            if not chosen or self._spare <= 0:
                break
            longest = len(trace.steps) + _LONGER_BY
            traces = yield [self._request(each.trace, longest) for each in chosen]
            pairs = list(zip(chosen, traces, strict=True))
            self._spare -= max(len(written.steps) - each.step for each, written in pairs)
            ways = []
            for each, written in pairs:
                if flaws := lookout.flaws_of(written):
                    base = replace(each, trace=written)
                    untried += detours_around(writer, lookout, base, flaws[0])
                elif is_way_out(writer.task, lookout, way := each.followed(written)):
                    ways.append(way)
            if ways:
                return max(ways, key=lambda each: each.promise).trace
        return None

    def _request(self, fork: Trace | None, detour_length: int = 0) -> Request:
        """With a length, which counts the fork's steps too, it ends with its first statement."""
        request, most = self._writer.request(fork), self._writer.most_tokens
        left = min(most, detour_length or most) - (len(fork.steps) if fork else 0)
        stop = self._lookout.stop_rule(request, at_any_statement=bool(detour_length))
        return replace(request, max_tokens=max(left, 1), stop=stop)

    def _can_end(self, trace: Trace) -> bool:
        """Whether there is more to come, and the code so far would parse without it."""
        cut = make_draft(self._writer.task, replace(trace, stop="lost"))
        return not (self._lookout.is_over(trace) or cut.error or cut.is_empty)
