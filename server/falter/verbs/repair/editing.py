"""Repairs that take no tokens: a missing import, or one small edit that the examples confirm."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module

from falter.evidence.failures import failed_calls, find_edit, shows_no_failure
from falter.evidence.runner import VersionRunner
from falter.evidence.writer import Writer
from falter.verbs.repair.ranking import RankedVersion
from falter.verbs.repair.search import RepairVersion
from falter_anchors.positions import readable
from falter_anchors.trace.draft import Draft, given_draft, make_draft
from falter_anchors.trace.mutations import mutations_of

_MOST_DRAFTS, _EDITS_OF_EACH = 3, 50
_MODULES = (
    *("bisect", "cmath", "collections", "copy", "datetime", "decimal", "fractions", "functools"),
    *("hashlib", "heapq", "itertools", "json", "math", "operator", "os", "pathlib", "random"),
    *("re", "statistics", "string", "sys", "textwrap", "time", "typing"),
)
_USE = re.compile(rb"(\w+)\.(\w+)")


def with_imports(draft: Draft) -> Draft | None:
    """Adds the imports, if every undefined name is a common module with that member."""
    task = draft.task
    if not (task.language.can_run and draft.is_whole and draft.text.startswith(task.newline)):
        return None
    uses = [_USE.match(draft.source, e.start_byte) for e in draft.names.undefined(draft.span)]
    names = [use[1].decode() if use and _exists(use[1], use[2]) else "" for use in uses]
    # Deeper in, or above a docstring, an import would change what the rest means.
    if not names or not all(names) or task.lead != b"\n" + task.indent:
        return None
    lines = (task.newline + task.indent + b"import " + each.encode() for each in sorted(set(names)))
    mended = given_draft(task, b"".join(lines) + draft.text)
    return mended if mended.is_whole else None


def _exists(module: bytes, member: bytes) -> bool:
    return module.decode() in _MODULES and hasattr(import_module(module.decode()), member.decode())


def repair_by_edit(runner: VersionRunner, drafts: Sequence[Draft]) -> Draft | None:
    """Looks for one small edit that passes the examples, in the versions that fail fewest."""
    failing = {each.text: each for each in drafts if each.is_whole and failed_calls(runner, each)}
    nearest = sorted(failing.values(), key=lambda each: len(failed_calls(runner, each)))
    for draft in nearest[:_MOST_DRAFTS]:
        if edit := find_edit(runner, draft, mutations_of(draft), _EDITS_OF_EACH):
            return given_draft(draft.task, edit.text)
    return None


def acceptance_test(writer: Writer, runner: VersionRunner) -> Callable[[Draft], bool]:
    """A test of whether a draft shows no failure, once it has the imports that it lacks."""
    if not writer.backend.capabilities.scores_text:
        return partial(shows_no_failure, runner)
    return lambda draft: shows_no_failure(runner, with_imports(draft) or draft)


def with_free_repairs(
    writer: Writer, tried: Sequence[RepairVersion], runner: VersionRunner
) -> list[RepairVersion]:
    """Adds versions with missing imports and, if all still fail, one with a small edit."""
    found = list(tried)
    if not writer.backend.capabilities.scores_text:
        return found  # the result could not be given a risk
    for each in tried:
        if mended := with_imports(each.draft):
            found.append(RepairVersion("import", mended, unedited=each.draft))
    drafts = [each.draft for each in found]
    all_fail = not any(shows_no_failure(runner, each) for each in drafts)
    if all_fail and (edited := repair_by_edit(runner, drafts)):
        found.append(RepairVersion("edit", edited))
    return found


def with_trace(writer: Writer, candidate: RankedVersion) -> Draft:
    """The candidate's draft. If Falter edited it, the model reads it, to give it a trace."""
    draft, task = candidate.draft, writer.task
    if draft.tokens:
        return draft
    text = readable(draft.text).removeprefix(readable(task.lead)) + "\n"
    read = make_draft(task, writer.backend.score(writer.prompt, text, writer.monitor))
    return replace(read, text=draft.text)
