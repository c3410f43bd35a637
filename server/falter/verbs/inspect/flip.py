"""Why did this flip?"""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import softmax

from falter.errors import FalterError
from falter.evidence.job import Job
from falter.evidence.writer import retry_if_empty, writer_for
from falter.inspection import FlipDiagnosis, Plot, PlotMark, Series
from falter.models.local.inspector import Inspector
from falter.models.local.inspector.patches import Patch
from falter.models.local.runner import Floats
from falter.verbs.inspect.perturbation import (
    Goal,
    Lenses,
    Recovery,
    amplification,
    distances,
    intervene,
)
from falter.verbs.inspect.runs import WordingRun, parting, renaming, require_function, reword
from falter.verbs.inspect.wording import layers, quoted
from falter_anchors.positions import Edit, readable
from falter_anchors.syntax.task import body_task
from falter_anchors.syntax.tree import Syntax

_LINE = re.compile(rb"\s*\S[^\n]*\n")
_LINE_TOKENS = 24  # of a longer line, only these must come back
_CLASSES = {
    "localized": "The flip is localized: one layer's state at one token decides it.",
    "distributed": "The flip is distributed: no patch undoes it, and silencing an MLP helps no "
    "more than silencing attention.",
    "entangled": "The flip is entangled: no patch undoes it, and the MLPs carry it.",
}


def explain_flip(job: Job, offset: int, replacements: Sequence[Edit]) -> FlipDiagnosis:
    """Writes the function at `offset` with and without the edits, and finds where the runs part."""
    backend, settings, monitor, syntax = job.backend, job.settings, job.monitor, job.syntax
    inspector = Inspector(backend, monitor)
    function = require_function(syntax, offset)
    changed = reword(syntax, function, replacements)

    def run(own: Syntax) -> WordingRun:
        task = body_task(own, require_function(own, function.head.start))
        writer = writer_for(job.on(own), task, reasons=settings.mode == "reasoning")
        (draft,) = writer.write([writer.request()], f"Writing {task.name}")
        return WordingRun(
            inspector.vocabulary.encode(writer.prompt).tokens, retry_if_empty(writer, draft)
        )

    original, variant = run(syntax), run(changed)
    renamed = renaming(syntax, function, replacements)
    if renamed(original.draft.text) == variant.draft.text:
        raise FalterError(
            f"The two runs do not part: the model writes the same {function.name} for both "
            "wordings. Try a rewording that `falter stress` reports, with the same settings."
        )
    monitor.status("writing", "Patching each layer")
    step, own_step = parting(original, variant, renamed)
    prompt = variant.tokens_before(own_step)
    clean, moved = inspector.read([original.tokens_before(step), prompt])
    token = next(iter(original.written[step:]), int(clean.logits.argmax()))
    ahead = renamed(original.text(step, step + _LINE_TOKENS))
    goal = Goal(line[0] if (line := _LINE.match(ahead)) else ahead, 2 * _LINE_TOKENS)
    recovery = intervene(inspector, prompt, clean.states, token, goal)

    restores_body = False
    if restoring := recovery.patching.restoring:
        best = max(restoring, key=lambda layer: recovery.patching.chances[layer])
        whole = Goal(renamed(original.text(step)), settings.max_tokens)
        patch = Patch(best, clean.states[best])
        restores_body = whole.is_met(*inspector.write(prompt, [patch], whole.tokens, whole.is_open))

    lenses = Lenses.of(inspector, clean.states, moved.states)
    index = amplification(clean.states, moved.states)
    lines = (original.line_at(step), variant.line_at(own_step))
    changes = [(readable(e.span.of(syntax.source)), readable(e.text)) for e in replacements]
    spelled = readable(inspector.vocabulary.text(token))
    return FlipDiagnosis(
        model=backend.name,
        function=function.name,
        line=syntax.lines.line_of(function.head.start) + 1,
        question=_title(function.name, changes),
        answer=_answer(lines),
        notes=(_where(lenses.first_divergence, recovery, restores_body), *_notes(recovery, index)),
        plots=_plots(lenses, distances(clean.states, moved.states), recovery, token, spelled),
        original=original.body,
        reworded=variant.body,
        original_line=lines[0],
        reworded_line=lines[1],
        first_divergence_layer=lenses.first_divergence,
        amplification=round(index, 4),
        restoring_layers=restoring,
        restores_body=restores_body,
        attention_layers=recovery.attention.restoring,
        mlp_layers=recovery.mlp.restoring,
        flip_class=recovery.flip_class,
    )


def _plots(
    lenses: Lenses, apart: Floats, recovery: Recovery, token: int, spelled: str
) -> tuple[Plot, ...]:
    first, name = lenses.first_divergence, quoted(spelled) if spelled.strip() else "next token"
    parting = () if first is None else (PlotMark(layer=first, label="predictions first differ"),)
    patching = np.full(len(apart), np.nan)
    patching[: len(recovery.patching.chances)] = recovery.patching.chances
    return (
        Plot(
            title=f"Each layer's own chance of the original's {name}",
            y_label="Probability",
            y_range=(0, 1),
            series=(
                Series.of("Original", softmax(lenses.original, axis=1)[:, token]),
                Series.of("Reworded", softmax(lenses.variant, axis=1)[:, token]),
            ),
            marks=parting,
        ),
        Plot(
            title="How far apart the two runs' states are",
            y_label="Relative distance",
            series=(Series.of("Distance", apart),),
        ),
        Plot(
            title=f"The reworded run's chance of the original's {name}, with one layer changed",
            y_label="Probability",
            y_range=(0, 1),
            series=(
                Series.of("Patched", patching),
                Series.of("No attention", recovery.attention.chances),
                Series.of("No MLP", recovery.mlp.chances),
            ),
            marks=tuple(
                PlotMark(layer=layer, label="first patch that restores the line")
                for layer in recovery.patching.restoring[:1]
            ),
        ),
    )


def _title(function: str, changes: Sequence[tuple[str, str]]) -> str:
    old, new = changes[0]
    if len(changes) > 1:
        how = f"its docstring is reworded in {len(changes)} places"
    elif old.strip() and new.strip():
        how = f"{quoted(old)} becomes {quoted(new)}"
    else:
        how = f"{quoted(new)} is added" if new.strip() else f"{quoted(old)} is dropped"
    return f"Why does {quoted(function)} change when {how}?"


def _answer(lines: tuple[str, str]) -> str:
    original, variant = (f"writes {quoted(each)}" if each else "ends" for each in lines)
    return (
        f"From your words the model {original}, and from the others it {variant}. So your "
        "docstring leaves that choice to chance: say there which you mean, or give an example."
    )


def _where(first: int | None, recovery: Recovery, is_whole: bool) -> str:
    words = "" if first is None else f"The runs' predictions first differ at layer {first}. "
    if not (restoring := recovery.patching.restoring):
        tried = _any_of(range(len(recovery.patching.chances)))
        return f"{words}Patching in the original's state, at {tried}, does not undo the flip."
    back = (
        "the whole original back"
        if is_whole
        else "the original line back, but not the rest of the body"
    )
    return f"{words}Patching in the original's state at {_any_of(restoring)} brings {back}."


def _any_of(numbers: Sequence[int]) -> str:
    return layers(numbers) if len(numbers) == 1 else f"any of {layers(numbers)}"


def _notes(recovery: Recovery, amplification: float) -> Iterator[str]:
    if kind := recovery.flip_class:
        yield _CLASSES[kind]
    for name, trials in (("attention", recovery.attention), ("MLP", recovery.mlp)):
        if own := trials.restoring:
            yield f"Silencing the {name} of {_any_of(own)} brings the original line back."
        else:
            yield f"Silencing any one layer's {name} does not bring the original line back."
    yield (
        f"The distance between the runs grows at {amplification:.0%} of the layers "
        "(the Cascading Amplification Index)."
    )
    yield "The last quarter of the layers is not patched, since that only copies the next token."
