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
    """Where all that is undefined is common modules, and they have what is asked of them."""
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
    """Tries the versions that come nearest to passing, the earliest first."""
    failing = {each.text: each for each in drafts if each.is_whole and failed_calls(runner, each)}
    for draft in sorted(failing.values(), key=lambda e: len(failed_calls(runner, e)))[
        :_MOST_DRAFTS
    ]:
        if edit := find_edit(runner, draft, mutations_of(draft), _EDITS_OF_EACH):
            return given_draft(draft.task, edit.text)
    return None


def acceptance_test(writer: Writer, runner: VersionRunner) -> Callable[[Draft], bool]:
    """Tells whether a draft shows no failure, as it is or with the imports that it lacks."""
    if not writer.backend.capabilities.scores_text:
        return partial(shows_no_failure, runner)
    return lambda draft: shows_no_failure(runner, with_imports(draft) or draft)


def with_free_repairs(
    writer: Writer, tried: Sequence[RepairVersion], runner: VersionRunner
) -> list[RepairVersion]:
    """Adds what takes no tokens. An edit is the last resort, as the model does not vouch for it."""
    found = list(tried)
    if not writer.backend.capabilities.scores_text:
        return found  # the result could not be given a risk
    for each in tried:
        if mended := with_imports(each.draft):
            found.append(RepairVersion("import", mended, origin=each.draft))
    drafts = [each.draft for each in found]
    if not any(map(partial(shows_no_failure, runner), drafts)) and (
        edited := repair_by_edit(runner, drafts)
    ):
        found.append(RepairVersion("edit", edited))
    return found


def with_trace(writer: Writer, candidate: RankedVersion) -> Draft:
    """Code that Falter has edited is read by the model, so that it can be judged like the rest."""
    draft, task = candidate.draft, writer.task
    if draft.tokens:
        return draft
    text = readable(draft.text).removeprefix(readable(task.lead)) + "\n"
    read = make_draft(task, writer.backend.score(writer.prompt, text, writer.monitor))
    return replace(read, text=draft.text)
