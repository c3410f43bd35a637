"""Takes a batch of questions through a strategy, turn by turn."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from falter.errors import FalterError
from falter.evidence.queue import Rounds, interleave
from falter.evidence.strategies.topics import ANSWER, INSTRUCTIONS, Strategy, Topic, output
from falter.models.backend import Backend, Monitor, Prompt, Request
from falter.sandbox.box import Sandbox
from falter.sandbox.replies import Printed
from falter_anchors.positions import readable

MOST_TURNS, RUN_SECONDS = 8, 5.0
TURN_TOKENS = 160
_ANSWER_TOKENS = 48
_AT_ONCE = 12  # with many more, the engine forgets a question between its turns
_LINE_END = re.compile(rb"\n")
_CODE_END = re.compile(rb"```|\nQuestion:")
_ANSWER_END = re.compile(rb"Answer:.*\n|\nQuestion:")
_TURN_END = re.compile(rb"```\w*\n(?s:.*?)```|" + _ANSWER_END.pattern)
_ANSWERED = re.compile(rf"{ANSWER}(.*)")
_PROGRAM = re.compile(r"```\w*\n(.*?)```", re.DOTALL)


@dataclass(frozen=True)
class Solution:
    answer: str  # empty if there is none
    failure: str  # then why not
    text: str  # all that follows the strategy's lead, with the programs' output
    tokens: int  # that the model wrote


class _NoAnswer(Exception):
    pass


class _Dialogue:
    """One question. Each strategy yields requests, is sent their traces, and returns its answer."""

    def __init__(
        self,
        backend: Backend,
        strategy: Strategy,
        opening: str,
        run: Callable[[Sequence[str]], Printed],
    ) -> None:
        self._backend, self._strategy, self._opening, self._run = backend, strategy, opening, run
        self._text, self._tokens = "", 0

    def turns(self) -> Rounds[Solution]:
        ways = {"direct": self._direct, "cot": self._cot, "pal": self._pal, "sbsc": self._sbsc}
        try:
            answer, failure = (yield from ways[self._strategy]()).strip(), ""
        except _NoAnswer as reason:
            answer, failure = "", str(reason)
        failure = failure or ("" if answer else "the answer is empty")
        return Solution(answer, failure, self._text, self._tokens)

    def _direct(self) -> Rounds[str]:
        return (yield from self._write(_LINE_END, _ANSWER_TOKENS))

    def _cot(self) -> Rounds[str]:
        return (yield from self._concluded((yield from self._write(_ANSWER_END))))

    def _pal(self) -> Rounds[str]:
        written = yield from self._write(_CODE_END)
        printed = self._run([_CODE_END.sub(b"", written.encode()).decode()])
        if printed.failure or not printed.lines:
            raise _NoAnswer(f"the program failed: {printed.failure or 'it printed nothing'}")
        return printed.lines[-1]

    def _sbsc(self) -> Rounds[str]:
        tried: list[str] = []
        sound: list[str] = []
        printed, last_words = Printed(()), ""
        for _ in range(MOST_TURNS):
            written = yield from self._write(_TURN_END)
            if not (program := _PROGRAM.search(written)):
                last_words = written
                break
            printed = self._run([*sound, program[1]])
            self._text += output("\n".join(filter(None, [*printed.lines, printed.failure])))
            if program[1] in tried:
                break  # a greedy model that repeats itself goes on doing so
            tried.append(program[1])
            sound += [] if printed.failure else [program[1]]
        if printed.failure:
            raise _NoAnswer(f"the program failed: {printed.failure}")
        return (yield from self._concluded(last_words))

    def _concluded(self, written: str) -> Rounds[str]:
        """The answer in the model's last turn. If there is none, asks for it."""
        if answered := _ANSWERED.search(written):
            return answered[1]
        self._text = f"{self._text.removesuffix('Question:').rstrip()}\n{ANSWER}"
        return (yield from self._direct())

    def _write(self, end: re.Pattern[bytes], most: int = TURN_TOKENS) -> Rounds[str]:
        """Has the model write on, up to and including `end`."""
        backend, instruction = self._backend, INSTRUCTIONS[self._strategy]
        prompt = Prompt(self._opening + self._text, instruction)
        if backend.capabilities.style != "chat":
            prompt = Prompt(f"{instruction}\n\n{prompt.text}")
        room = backend.capabilities.window - backend.count_tokens(prompt)
        if room < 1:
            raise _NoAnswer(f"the question is too long for {backend.name}")
        start = len(prompt.text.encode())
        request = Request(prompt, min(most, room), stop=lambda e: bool(end.search(e, start)))
        (trace,) = yield [request]
        new = trace.text[trace.overlap :]
        ending = end.search(new)
        written = readable(new[: ending.end() if ending else None])
        self._text += written
        self._tokens += len(trace.steps)
        if trace.stop == "length" and not ending:
            raise _NoAnswer("it ran out of tokens")
        return written


def runs_code(strategy: Strategy) -> bool:
    return strategy in ("pal", "sbsc")


def solve(
    backend: Backend,
    strategy: Strategy,
    topic: Topic,
    questions: Sequence[str],
    monitor: Monitor,
    sandbox: Sandbox | None = None,
) -> Iterator[tuple[int, Solution]]:
    """Yields each question's index and solution as they end. Programs need a sandbox."""
    if runs_code(strategy) and sandbox is None:
        raise FalterError(f"The strategy {strategy} runs code. Set evidence to execution.")

    def run(programs: Sequence[str]) -> Printed:
        assert sandbox
        return sandbox.printed(programs, RUN_SECONDS, monitor.checkpoint)

    dialogues = (_Dialogue(backend, strategy, topic.asking(e, strategy), run) for e in questions)
    yield from interleave(backend, monitor, enumerate(e.turns() for e in dialogues), _AT_ONCE)
