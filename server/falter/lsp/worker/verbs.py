"""From an order to the job that it names. Inspection needs torch, so it is imported late."""

from collections.abc import Callable

import xxhash

from falter import targets
from falter.lsp.worker.job import Running
from falter.lsp.worker.messages import Done, Proposal, Skipped, Verb
from falter.lsp.worker.stressing import run_stress
from falter.result import final
from falter.targets import functions_in, reading_key
from falter.verbs.check import check, finish_line
from falter.verbs.generate import complete, generate
from falter.verbs.regenerate import NO_CANDIDATE, NONE_BETTER, regenerate
from falter_anchors.positions import Edit, readable
from falter_anchors.syntax.definitions import Definition

# These change no result.
_OF_THE_EDITOR = {
    *("code_lens", "inline_completion", "check_on_save", "check_on_paste"),
    *("idle_seconds", "timeout_seconds", "threads"),
}


def _generate(job: Running) -> Done:
    task = targets.require_task(job.syntax, job.offset)
    written = job.last(generate(job.job, task, readable(job.order.hint)))
    return Done(proposals=(job.proposal(written),))


def _regenerate(job: Running) -> Done:
    task = targets.require_rest(job.syntax, job.offset)
    candidates = job.last(regenerate(job.job, task, readable(job.order.hint))).candidates
    if not candidates:
        return Done(objection=NO_CANDIDATE)
    objection = "" if candidates[0].is_better or candidates[0].follows_hint else NONE_BETTER
    return Done(proposals=tuple(map(job.proposal, candidates)), objection=objection)


def _complete(job: Running) -> Done:
    return Done(
        proposals=tuple(Proposal(edit=job.edit(e.edit)) for e in complete(job.job, job.offset))
    )


def _finish(job: Running) -> Done:
    return Done(proposals=(Proposal(edit=job.edit(final(finish_line(job.job, job.offset)).edit)),))


def _check(job: Running) -> Done:
    """Each result is sent as it is found. With nothing to read, the model is not even loaded."""
    unread, skipped = _unread(job), []
    for done, (function, key) in enumerate(unread):
        job.checkpoint()
        job.count = (done, len(unread))
        result = job.last(check(job.job, function))
        if result.skipped:
            skipped.append(Skipped(result.name, result.span, result.skipped))
        else:
            job.assessed(result, key)
    return Done(skipped=tuple(skipped))


def _unread(job: Running) -> list[tuple[Definition, str]]:
    order, syntax = job.order, job.syntax
    wanted = (each for span in order.spans for each in functions_in(syntax, job.inward(span)))
    known = {job.inward(each.span).start: each for each in order.known}
    settings, found = order.settings.model_dump_json(exclude=_OF_THE_EDITOR).encode(), []
    for function in dict.fromkeys(wanted):
        job.checkpoint()
        key = xxhash.xxh3_128_hexdigest(settings + reading_key(syntax, function))
        old = known.get(function.head.start)
        if not (old and old.key in (None, key) and function.code_end <= job.inward(old.span).end):
            found.append((function, key))
    return found


def _inspect(job: Running) -> Done:
    from falter.models.local.inspector import require_local
    from falter.verbs.inspect.site import find_site
    from falter.verbs.inspect.value import inspect_value

    require_local(job.order.settings)
    find_site(job.syntax, job.offset)
    return Done(inspection=job.inspection(inspect_value(job.job, job.offset)))


def _flip(job: Running) -> Done:
    from falter.models.local.inspector import require_local
    from falter.verbs.inspect.flip import explain_flip

    require_local(job.order.settings)
    rewording = [Edit(job.inward(each.span), each.text) for each in job.order.rewording]
    return Done(inspection=job.inspection(explain_flip(job.job, job.offset, rewording)))


VERBS: dict[Verb, Callable[[Running], Done]] = {
    "generate": _generate,
    "regenerate": _regenerate,
    "complete": _complete,
    "finish": _finish,
    "check": _check,
    "stress": run_stress,
    "inspect": _inspect,
    "flip": _flip,
}
