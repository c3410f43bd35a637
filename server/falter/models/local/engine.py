"""The decode loop: many rows a step, each with speculative tokens to verify."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count, takewhile

import numpy as np

from falter.errors import FalterError
from falter.models.backend import (
    TOP_K,
    Backend,
    Capabilities,
    Monitor,
    Prompt,
    Request,
    Run,
    Style,
    Supply,
)
from falter.models.local.runner import Feed, Floats, Integers, Runner, prefill
from falter.models.local.sampling import Distribution
from falter.models.local.speculation import Speculator
from falter.models.local.vocabulary import Vocabulary
from falter_anchors.trace import Step, Trace

MOST_ROWS = 24
# Shares of the blocks, after which a step keeps the hidden state.
TAPPED_DEPTHS = (3 / 8, 1 / 2, 2 / 3, 5 / 6)


@dataclass(eq=False)
class _Row:
    index: int
    key: int
    run: Run
    tokens: Integers
    pending: bytes
    random: np.random.Generator


class Engine(Backend):
    def __init__(
        self,
        name: str,
        vocabulary: Vocabulary,
        runner: Runner,
        window: int,
        style: Style,
        speculator: Speculator | None = None,
        weights: str = "",
    ) -> None:
        self.name, self.weights, self.quantisation = name, weights or name, runner.precision
        self.vocabulary = vocabulary
        self.runner = runner
        self.speculator = speculator
        self.layers = sorted({int(runner.blocks * d) for d in TAPPED_DEPTHS if runner.blocks})
        self.capabilities = Capabilities(TOP_K, window, style, True, bool(self.layers))
        self._keys = count()

    def count_tokens(self, prompt: Prompt) -> int:
        return len(self.vocabulary.encode(prompt).tokens)

    def stream(self, supply: Supply, monitor: Monitor) -> Iterator[tuple[int, Trace]]:
        running: list[_Row] = []
        try:
            while True:
                monitor.checkpoint()
                while len(running) < MOST_ROWS and (numbered := supply()):
                    row = self._row(*numbered)
                    if row.run.stop:
                        yield row.index, row.run.trace()
                        continue
                    running.append(row)
                    # One long prompt a step keeps steps short, and lets later rows share it.
                    if self._prefill(row.key, row.tokens, monitor) > MOST_ROWS:
                        break
                if not running:
                    return
                self._step(running, monitor)
                for row in [row for row in running if row.run.stop]:
                    self._release(row.key)
                    running.remove(row)
                    yield row.index, row.run.trace()
        finally:
            for row in running:
                self._release(row.key)

    def score(self, prompt: Prompt, text: str, monitor: Monitor) -> Trace:
        before, own = self.vocabulary.encode_with(prompt, text)
        steps: list[Step] = []
        tokens = before + [token for token, _ in own[:-1]]
        with self._sequence(tokens, len(own), monitor) as feeds:
            for feed in feeds:
                monitor.checkpoint()
                for logits, states in zip(*self.runner.tap([feed], self.layers), strict=True):
                    token, piece = own[len(steps)]
                    step = Distribution.of(logits).step(token, self.vocabulary, states)
                    steps.append(step if step.chosen.text == piece else _respelled(step, piece))
        overlap = sum(len(step.chosen.text) for step in steps) - len(text.encode())
        return Trace(tuple(steps), "end", max(overlap, 0))

    def read(self, tokens: list[int], wanted: int, monitor: Monitor) -> Iterator[Floats]:
        """The logits after each of the last `wanted` tokens, a chunk at a time."""
        with self._sequence(tokens, wanted, monitor) as feeds:
            for feed in feeds:
                monitor.checkpoint()
                yield self.runner.forward([feed])

    def forget(self) -> None:
        self.runner.forget()
        if self.speculator and self.speculator.draft_model:
            self.speculator.draft_model.forget()

    def close(self) -> None:
        self.runner.close()
        if self.speculator:
            self.speculator.close()

    @contextmanager
    def _sequence(self, ids: list[int], wanted: int, monitor: Monitor) -> Iterator[list[Feed]]:
        self.check_length(len(ids))
        key, tokens, chunk = next(self._keys), np.array(ids), self.runner.chunk
        first = len(ids) - wanted
        try:
            self._prefill(key, tokens[:first], monitor)
            yield [
                Feed(key, tokens[: start + chunk], min(chunk, len(ids) - start))
                for start in range(first, len(ids), chunk)
            ]
        finally:
            self.runner.release(key)

    def _row(self, index: int, request: Request) -> _Row:
        encoded = self.vocabulary.encode(request.prompt)
        tokens, pending = encoded.tokens, encoded.pending
        if fork := request.fork:
            if fork.overlap != len(pending):
                # The fork was read from text, which the tokenizer cut at another place.
                own = fork.text[fork.overlap :].decode("utf-8", "replace")
                tokens = self.vocabulary.encode_with(request.prompt, own)[0]
            tokens = tokens + [step.chosen.id for step in fork.steps if step.chosen.id is not None]
            pending = pending[len(fork.text) :]
        self.check_length(len(tokens))
        run = Run(request, len(encoded.pending))
        run.remaining = min(run.remaining, self.capabilities.window - len(tokens) + 1)
        random = np.random.default_rng(request.seed)
        return _Row(index, next(self._keys), run, np.array(tokens), pending, random)

    def check_length(self, length: int) -> None:
        if length > self.capabilities.window:
            raise FalterError(
                f"The text takes {length} tokens, and {self.name} reads at most "
                f"{self.capabilities.window}. Shorten it, or choose a model with a longer context."
            )

    def _prefill(self, key: int, tokens: Integers, monitor: Monitor) -> int:
        def report(done: float) -> None:
            monitor.checkpoint()
            monitor.status("writing", "Reading the file", done)

        return prefill(self.runner, key, tokens, report)

    def _step(self, rows: list[_Row], monitor: Monitor) -> None:
        proposals = [self._propose(row, rows) for row in rows]
        feeds = [
            Feed(row.key, np.append(row.tokens, np.array(proposal, np.int64)), len(proposal) + 1)
            for row, proposal in zip(rows, proposals, strict=True)
        ]
        logits, states = self.runner.tap(feeds, self.layers)
        offset = 0
        for row, proposal in zip(rows, proposals, strict=True):
            # Every token is sampled from the model's own logits. A right proposal only means
            # that the logits after it are at hand too.
            for position, proposed in enumerate([*proposal, None], offset):
                token = self._advance(row, logits[position], states[position], monitor)
                if row.run.stop or token != proposed:
                    break
            offset += len(proposal) + 1

    def _propose(self, row: _Row, rows: list[_Row]) -> list[int]:
        room = min(self.runner.cheap_tokens // len(rows), row.run.remaining) - 1
        if self.speculator is None or room < 1 or row.pending:
            return []
        siblings = [other.tokens for other in rows if other is not row]
        proposal = self.speculator.propose(row.key, row.tokens, siblings, room)
        # Nothing follows a token without text, and a draft model may have ids that this one lacks.
        return list(takewhile(self.vocabulary.text, proposal))

    def _advance(self, row: _Row, logits: Floats, states: Floats, monitor: Monitor) -> int:
        distribution = Distribution.of(logits)
        token = distribution.sample(
            row.run.request.temperature, row.random, row.pending, self.vocabulary
        )
        step = distribution.step(token, self.vocabulary, states)
        if not step.chosen.text:
            row.run.stop = "end"
            return token
        row.tokens = np.append(row.tokens, token)
        row.pending = row.pending[len(step.chosen.text) :]
        row.run.add(step)
        monitor.step(row.index, row.run)
        return token

    def _release(self, key: int) -> None:
        self.runner.release(key)
        if self.speculator:
            self.speculator.release(key)


def _respelled(step: Step, text: bytes) -> Step:
    chosen = step.chosen._replace(text=text)
    top = tuple(chosen if each.id == chosen.id else each for each in step.top)
    return replace(step, chosen=chosen, top=top)
