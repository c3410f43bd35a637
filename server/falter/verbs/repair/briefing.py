"""Prompts that show the model the project's tests, and how an attempt has failed them."""

import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from falter.evidence.context.files import ProjectFiles
from falter.evidence.context.recipes import RECIPES
from falter.evidence.failures import failed_calls
from falter.evidence.prompts import Prompter, make_prompter
from falter.evidence.runner import VersionRunner
from falter.evidence.writer import Writer
from falter.git import GitError
from falter_anchors.behaviour import Call, Outcome
from falter_anchors.facts import Flaw
from falter_anchors.positions import encode, readable
from falter_anchors.trace.draft import Draft

# In characters. Reading four tokens takes as long as writing one.
_ALL_TESTS, _ONE_TEST, _ATTEMPT, _VALUE = 1100, 700, 400, 200  # a long attempt is only copied
_MOST_TESTS = 4
_MOST_NAMES = 20
_FEWEST_NEW_TOKENS = 64
_VIEWS = ("default", "more code", "outline", "more tests")


class Briefing:
    """Makes writers whose prompts differ only near their end, so that little is read again."""

    def __init__(self, writer: Writer, runner: VersionRunner) -> None:
        self._writer, self._runner = writer, runner
        self._views: dict[str, Writer | None] = {}
        self._notes: dict[str, Writer | None] = {}

    def views(self) -> Iterator[Writer]:
        """Writers that see the tests, each with another context."""
        job, own = self._writer.job, self._writer.prompter
        for name in _VIEWS:
            if name not in self._views:
                prompter = make_prompter(job, own.task, own.reasons, own.hint, RECIPES[name])
                self._views[name] = self._with_note(prompter, self._tests(prompter))
            if view := self._views[name]:
                yield view

    def warning(self, draft: Draft) -> Writer | None:
        """A writer that sees the tests and how this attempt failed, but cannot copy the attempt."""
        return self._told(draft, "An earlier version was wrong.")

    def feedback(self, draft: Draft) -> Writer | None:
        """A writer that sees the tests, this attempt, and what is wrong with it."""
        body = textwrap.dedent(readable(draft.text).replace("\r", "")).strip("\n")
        if len(body) > _ATTEMPT:
            return self.warning(draft)
        return self._told(
            draft, f"This body was tried, and is wrong:\n{textwrap.indent(body, '    ')}"
        )

    def _told(self, draft: Draft, attempt: str) -> Writer | None:
        prompter = self._writer.prompter
        tests = self._tests(prompter)
        seen = prompter.context.tests + tests
        faults = [self._describe(draft, each) for each in self._runner.flaws(draft)[:2]]
        if failures := failed_calls(self._runner, draft):
            call, outcome = min(failures, key=lambda e: (not _is_in(e[0], seen), len(_text(e[0]))))
            tests += "" if _is_in(call, seen) else f"\n{_excerpt(call, outcome)}"
            faults.append(_failure(call, outcome))
        note = "\n".join([tests, attempt, *faults, "The version below corrects that."]).lstrip()
        if faults and note not in self._notes:
            self._notes[note] = self._with_note(prompter, note)
        return self._notes.get(note)

    def _tests(self, prompter: Prompter) -> str:
        """The tests that the prompt lacks: first those that fail, name the function, are short."""
        runner, name = self._runner, self._writer.task.name
        failed = dict(failed_calls(runner, runner.original))
        known = prompter.context.tests + prompter.more
        tests = [each for each in runner.calls.examples if each.test]
        tests.sort(key=lambda e: (e not in failed, name not in _text(e), len(_text(e))))
        shown: list[str] = []
        for call in tests:
            text, seen = _excerpt(call, failed.get(call)), "".join([known, *shown])
            has_room = len(shown) < _MOST_TESTS and len("".join([text, *shown])) <= _ALL_TESTS
            if has_room and not _is_in(call, seen) and (name in text or name not in seen):
                shown.append(text)
        return "\n".join([f"{name} must pass these tests:", *shown]) if shown else ""

    def _describe(self, draft: Draft, flaw: Flaw) -> str:
        if flaw.kind == "await":
            return f"`{readable(flaw.span.of(draft.source))}` must be awaited."
        if flaw.kind == "argument":
            fault = "needs" if flaw.is_left_out else "does not take"
            return f"`{flaw.owner}` {fault} the argument `{flaw.name or 'that it was given'}`."
        if flaw.kind != "attribute":
            return f"`{flaw.name}` does not exist."
        names = self._writer.job.facts.names_at(draft.source, flaw.span.start)
        own = [each for each in names if not each.startswith("__")]
        own = self._public(own, draft) if len(own) <= _MOST_NAMES else []
        listed = f" It has: {', '.join(own)}." if own else ""
        return f"`{flaw.owner}` has no `{flaw.name}`.{listed}"

    def _public(self, names: list[str], draft: Draft) -> list[str]:
        """Those in files that a prompt may show. The analyser also reads what git ignores."""
        path, texts = self._writer.job.path, [draft.source]
        with suppress(GitError):
            files = ProjectFiles(path, draft.task.language) if path else None
            texts += map(files.stored, files.paths) if files else ()
        return [name for name in names if any(encode(name) in each for each in texts)]

    def _with_note(self, prompter: Prompter, note: str) -> Writer | None:
        """None if the note leaves no room in the model's window."""
        writer = Writer(self._writer.job, replace(prompter, note=note), self._writer.reasoning)
        room = writer.backend.capabilities.window - writer.backend.count_tokens(writer.prompt)
        return writer if room >= _FEWEST_NEW_TOKENS else None


def _text(call: Call) -> str:
    return call.test.source if call.test else ""


def _is_in(call: Call, text: str) -> bool:
    """Whether the text shows this test, or another case of it."""
    return bool(call.test and f"def {call.test.name.partition('[')[0]}(" in text)


def _excerpt(call: Call, outcome: Outcome | None) -> str:
    """The test's text. Of a long one, the part that leads up to its failure."""
    lines = [each for each in _text(call).split("\n") if each.strip()]
    if len(whole := "\n".join(lines)) <= _ONE_TEST:
        return whole
    check = outcome.assertion.source.strip().split("\n") if outcome and outcome.assertion else [""]
    at = next((n for n, each in enumerate(lines) if each.strip() == check[0].strip()), None)
    if at is None:
        return whole[:_ONE_TEST].rpartition("\n")[0] + "\n    ..."
    part = "\n".join(lines[: at + len(check)])
    if len(part) <= _ONE_TEST:
        return part
    head = next((each for each in lines if "def " in each), "")
    last = [each for each in part[-_ONE_TEST:].split("\n")[1:] if each != head]
    return "\n".join([head, "    ...", *last])


def _failure(call: Call, outcome: Outcome) -> str:
    name, assertion = call.test.name if call.test else call.code, outcome.assertion
    where = f" at `{' '.join(assertion.source.split())[:_VALUE]}`" if assertion else ""
    if assertion and assertion.actual and assertion.expected:
        what = f"expected {assertion.expected[:_VALUE]}, but got {assertion.actual[:_VALUE]}"
    elif call.expected:
        what = f"expected {call.expected[:_VALUE]}, but got {outcome.text[:_VALUE]}"
    else:
        what = outcome.text[:_VALUE]
    return f"With it, {name} fails{where}: {what}"
