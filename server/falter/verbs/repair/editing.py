"""Repairs that take no tokens: a missing import, or one small edit that the examples confirm."""

import re
from collections.abc import Sequence
from importlib import import_module

from falter.evidence.failures import failed_calls, find_edit
from falter.evidence.runner import VersionRunner
from falter_anchors.trace.draft import Draft, given_draft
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
