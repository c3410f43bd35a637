"""The evidence for and against a candidate, in words."""

from falter.evidence.failures import failed_calls
from falter.evidence.runner import VersionRunner
from falter.verbs.repair.ranking import RankedVersion
from falter.verbs.repair.search import Way
from falter_anchors.calls.shrinking import size
from falter_anchors.findings.finding import plain, quote, result

_WAYS: dict[Way, str] = {
    "sample": "It is another sample.",
    "branch": "It takes a turn that the model had weighed.",
    "name": "It avoids the undefined name.",
    "told": "The model was told of the failing example.",
    "import": "Falter added the missing import.",
    "edit": "Falter found it by trying small edits on the examples, so read it with care.",
}


def grounds_of(
    candidate: RankedVersion, original: RankedVersion | None, runner: VersionRunner
) -> tuple[str, ...]:
    found = [_WAYS[candidate.tried.way]]
    if not candidate.is_sound:
        found.append("It uses a name that is defined nowhere.")
    if original and not original.draft.is_whole:
        found.append("The present code does not parse, so nothing could be compared with it.")
    elif original and candidate.is_sound and not original.is_sound:
        found.append("The present code uses a name that is defined nowhere, and this does not.")
    own, count = candidate.behaviour, len(runner.calls.examples)
    if own and count:
        before = f" (now: {original.behaviour.passed})" if original and original.behaviour else ""
        found.append(f"It passes {own.passed} of {_several(count, 'example')}{before}.")
    if candidate.alike:
        behave = "behaves" if candidate.alike == 1 else "behave"
        found.append(f"{_several(candidate.alike, 'other version')} {behave} the same.")
    if own and original and (old := original.behaviour) and (apart := own.differences(old)):
        index = min(apart, key=lambda each: size(runner.calls.inputs[each].call))
        call = quote(runner.calls.inputs[index].call.code)
        new, now = result(own.inputs[index]), result(old.inputs[index])
        found.append(plain(("On ", call, " it ", *new, "; the present code ", *now, ".")))
    return tuple(found)


def healed(runner: VersionRunner, best: RankedVersion) -> str:
    first = runner.original
    if failures := failed_calls(runner, first):
        call, outcome = min(failures, key=lambda each: len(each[0].code))
        return plain(
            ("Healed: in the first version, ", quote(call.code), " ", *result(outcome), ".")
        )
    flaw = "used an undefined name" if first.is_whole else "was unfinished, or did not parse"
    return f"{'Healed' if best.shows_no_failure else 'Replaced'}: the first version {flaw}."


def not_healed(tried: int) -> str:
    return f"Not healed: of {_several(tried, 'other version')}, none was free of failures."


def _several(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
