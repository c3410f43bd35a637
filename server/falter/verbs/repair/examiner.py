"""What can be seen of each version: whether it is whole and, with consent, what it does."""

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from falter.evidence.runner import Bench, Calls, why_not_run
from falter.evidence.writer import Writer
from falter.sandbox.box import Sandbox
from falter_anchors.behaviour import Call, Outcome
from falter_anchors.calls.literals import parse_expression
from falter_anchors.evidence import Behaviour, Evidence, fails
from falter_anchors.findings import undefined_name
from falter_anchors.findings.ignoring import is_ignored
from falter_anchors.trace.draft import Draft

_BASE_CASE = 3  # characters


class Examiner:
    """Every version gets the original's calls. Without a bench, nothing is run."""

    def __init__(
        self, original: Draft, bench: Bench | None, seed: int = 0, path: Path | None = None
    ) -> None:
        self.original, self._seed, self._path = original, seed, path
        self._runner = bench
        self._bench = None if why_not_run(original) else bench
        self._seen: dict[tuple[bytes, bool], Behaviour | None] = {}

    @cached_property
    def calls(self) -> Calls:
        if self._bench and (function := self.original.function):
            with suppress(Exception):  # the judge meets the same failure, and reports it
                return Calls.of(self.original.source, function.head.start, self._seed, self._path)
        return Calls((), ())

    def behaviour(self, draft: Draft, with_inputs: bool = True) -> Behaviour | None:
        key = (draft.text, with_inputs)
        if key not in self._seen:
            calls = self.calls if with_inputs else Calls(self.calls.examples, ())
            seen = self._bench.observe(draft, calls) if self._bench else None
            self._seen[key] = seen if isinstance(seen, Behaviour) else None
        return self._seen[key]

    def try_out(self, evidence: Evidence) -> Evidence:
        """The execution tier's evidence, where the user has agreed to that."""
        if self._runner is None:
            return evidence
        return self._runner.try_out(self.original, evidence, self._seed, self._path)

    def failures(self, draft: Draft) -> list[tuple[Call, Outcome]]:
        seen = self.behaviour(draft, with_inputs=False)
        pairs = zip(self.calls.examples, seen.examples if seen else (), strict=False)
        return [(call, got) for call, got in pairs if _is_bad(got)]

    def failed(self, draft: Draft) -> frozenset[int]:
        """The examples' numbers. One that the original passes or fails must be seen to pass."""
        first, own = (self.behaviour(each, with_inputs=False) for each in (self.original, draft))
        known = {n for n, e in enumerate(first.examples if first else ()) if e.meets or _is_bad(e)}
        if own is None:
            return frozenset(known)
        outcomes = enumerate(own.examples)
        return frozenset(n for n, e in outcomes if _is_bad(e) or (n in known and not e.meets))

    def will_do(self, draft: Draft) -> bool:
        """Whether it shows no failure."""
        return is_sound(draft) and not self.failed(draft) and not self.is_tailored(draft)

    def is_tailored(self, draft: Draft) -> bool:
        """Whether it tests for an example's very argument, and so may pass without being right."""
        task, examples = draft.task, self.calls.examples
        words = _bare(task.source[task.start : task.span.start])
        shown = _bare("".join(f"{each.code} {each.expected}" for each in examples).encode())
        literals = {
            _bare(ast.unparse(argument).encode())
            for example in examples
            if isinstance(call := parse_expression(example.code), ast.Call)
            for argument in call.args
        }
        # A short one is an ordinary base case, and so is one that the description names.
        tests = [
            re.compile(rb"==%s(?![\d.])" % re.escape(each))
            for each in literals
            if len(each) > _BASE_CASE and words.count(each) <= shown.count(each)
        ]
        own, first = _bare(draft.text), _bare(self.original.text)
        return any(each.search(own) and not each.search(first) for each in tests)

    def passes_all(self, draft: Draft) -> bool:
        """Whether it was seen to pass every example."""
        seen = self.behaviour(draft, with_inputs=False)
        return bool(seen and seen.passed) and self.will_do(draft)


def _is_bad(outcome: Outcome) -> bool:
    return fails(outcome) or outcome.kind == "stopped"


def _bare(code: bytes) -> bytes:
    return b"".join(code.replace(b'"', b"'").split())


def is_sound(draft: Draft) -> bool:
    """A name whose finding the user has silenced counts as defined."""
    return draft.is_whole and all(is_ignored(e, draft.syntax) for e in undefined_name.find(draft))


@contextmanager
def examining(writer: Writer, original: Draft, path: Path | None) -> Iterator[Examiner]:
    settings = writer.settings
    with Sandbox(path, settings.interpreter) as sandbox:
        may_run = settings.evidence == "execution"
        bench = Bench(sandbox, writer.monitor.checkpoint) if may_run else None
        yield Examiner(original, bench, settings.seed, path)
