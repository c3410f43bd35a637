"""Repairs that take no tokens: an import, a near name, what a test expects, or one small edit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise

from falter.evidence.failures import (
    comes_nearer,
    distance,
    failed_calls,
    failed_examples,
    find_edit,
    is_tailored,
    shows_no_failure,
)
from falter.evidence.runner import VersionRunner
from falter.evidence.watching.imports import import_for, import_lines, takes_imports
from falter.evidence.writer import Writer
from falter.verbs.repair.expecting import expected_edits
from falter.verbs.repair.search import RepairMethod, RepairVersion
from falter_anchors.behaviour import Call
from falter_anchors.positions import Edit, apply_edits, encode, readable
from falter_anchors.syntax.tree import span_of
from falter_anchors.trace.draft import Draft, given_draft, make_draft
from falter_anchors.trace.mutations import mutations_of
from falter_anchors.trace.reading import read_draft, reading_text

_MOST_DRAFTS, _EDITS_OF_EACH = 3, 50
_EDITS_WITH_TESTS = 16  # in one draft, since tests take far longer
_MOST_STEPS, _TRIES_A_STEP = 3, 6


def with_imports(draft: Draft) -> Draft | None:
    """Adds the imports, if every undefined name comes from a known place."""
    task = draft.task
    if not (task.language.can_run and draft.is_whole and draft.text.startswith(task.newline)):
        return None
    imports = {import_for(draft.source, span_of(each)) or b"" for each in draft.undefined}
    if not imports or not all(imports) or not takes_imports(task):
        return None
    other = given_draft(task, import_lines(task, sorted(imports)) + draft.text)
    return other if other.is_whole else None


def mended(writer: Writer, runner: VersionRunner, version: RepairVersion) -> RepairVersion | None:
    """The version after each free repair that brings it nearer to passing, if there is one."""
    if not (writer.backend.capabilities.scores_text and version.draft.is_whole):
        return None  # the result could not be given a risk
    found = replace(version, tokens=0, unedited=version.draft)
    if imported := with_imports(version.draft):
        found = replace(found, method="import", draft=imported)
    # A guess needs a run to confirm it.
    for _ in range(_MOST_STEPS if failed_calls(runner, found.draft) else 0):
        for method, draft, call in islice(_guesses(runner, found.draft), _TRIES_A_STEP):
            if _is_gain(runner, found.draft, draft, call):
                found = replace(found, method=method, draft=draft)
                break
        else:
            break
    return None if found.draft is version.draft else found


def _is_gain(runner: VersionRunner, old: Draft, new: Draft, call: Call | None) -> bool:
    if not new.is_whole or is_tailored(runner, new) or not comes_nearer(runner, old, new, call):
        return False
    breaks_none = failed_examples(runner, new) <= failed_examples(runner, old)
    return breaks_none and distance(runner, new) < distance(runner, old)


def _guesses(
    runner: VersionRunner, draft: Draft
) -> Iterator[tuple[RepairMethod, Draft, Call | None]]:
    """Each with the failed call that it is meant for."""

    def edited(edits: Sequence[Edit]) -> Draft:
        own = (Edit(each.span.shifted(-draft.span.start), each.text) for each in edits)
        return given_draft(draft.task, apply_edits(draft.text, own))

    flaws = runner.flaws(draft)
    if renamings := [Edit(e.span, encode(e.replacement)) for e in flaws if e.replacement]:
        # Of two that overlap, the next step can make the other.
        later = [b for a, b in pairwise(renamings) if not a.span.overlaps(b.span)]
        yield "renamed", edited([renamings[0], *later]), None
    calls: dict[Edit, Call] = {}
    for call, outcome in failed_calls(runner, draft):
        calls |= {each: call for each in expected_edits(draft, outcome) if each not in calls}
    yield from (("expected", edited([edit]), call) for edit, call in calls.items())


def repair_by_edit(runner: VersionRunner, drafts: Sequence[Draft]) -> Draft | None:
    """Looks for one small edit that passes the examples, in the versions that fail fewest."""
    failing = {each.text: each for each in drafts if each.is_whole and failed_calls(runner, each)}
    nearest = sorted(failing.values(), key=lambda each: len(failed_calls(runner, each)))
    count, edits = (1, _EDITS_WITH_TESTS) if runner.has_tests else (_MOST_DRAFTS, _EDITS_OF_EACH)
    for draft in nearest[:count]:
        if edit := find_edit(runner, draft, mutations_of(draft), edits):
            return given_draft(draft.task, edit.text)
    return None


def acceptance_test(writer: Writer, runner: VersionRunner) -> Callable[[Draft], bool]:
    """A test of whether a draft shows no failure, as it is or once it is mended."""

    def accepts(draft: Draft) -> bool:
        version = RepairVersion("sample", draft)
        return shows_no_failure(runner, (mended(writer, runner, version) or version).draft)

    return accepts


def with_free_repairs(
    writer: Writer, tried: Sequence[RepairVersion], runner: VersionRunner
) -> list[RepairVersion]:
    """Adds the mended versions and, if all still fail, one with a small edit."""
    if not writer.backend.capabilities.scores_text:
        return list(tried)
    found = [*tried, *filter(None, (mended(writer, runner, each) for each in tried))]
    drafts = [each.draft for each in found]
    all_fail = not any(shows_no_failure(runner, each) for each in drafts)
    if all_fail and (edited := repair_by_edit(runner, drafts)):
        found.append(RepairVersion("edit", edited))
    return found


def with_trace(writer: Writer, version: RepairVersion) -> Draft:
    """The version's draft. If Falter edited it, the model reads it, to give it a trace."""
    draft = version.draft
    if draft.tokens:
        return draft
    filled = replace(draft.task, source=draft.source, span=draft.span)
    trace = writer.backend.score(
        (version.writer or writer).prompt, reading_text(filled), writer.monitor
    )
    return replace(read_draft(filled, trace), task=draft.task)


def reread(writer: Writer, draft: Draft) -> Draft | None:
    """The draft as if the model had written it after this prompt. None if it cannot read it."""
    backend, text = writer.backend, readable(draft.text).lstrip() + "\n"
    whole = replace(writer.prompt, text=writer.prompt.text + text)
    if not (draft.is_whole and backend.capabilities.scores_text):
        return None
    if backend.count_tokens(whole) >= backend.capabilities.window:
        return None
    read = make_draft(writer.task, backend.score(writer.prompt, text, writer.monitor))
    return read if read.is_whole else None
