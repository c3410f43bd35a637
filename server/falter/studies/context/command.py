"""What each kind of context gains, without writing or running any code."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean
from typing import Annotated, Any

import typer

from falter.calibration.cluster import Worker
from falter.calibration.projects import load_tasks, workspace
from falter.calibration.projects.answers import job_in
from falter.calibration.projects.tasks import ProjectTask
from falter.calibration.statistics import mean, ratio
from falter.calibration.tables import table
from falter.calibration.workers import one_by_one
from falter.cli.measuring import INTERVALS, Rows, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.evidence.context.files import ProjectFiles
from falter.evidence.context.recipes import DEFAULT, KINDS, RECIPES
from falter.evidence.context.scene import Scene
from falter.evidence.prompts import Prompter, make_prompter
from falter.models.backend import Backend, Monitor, Prompt
from falter.project.keys import digest
from falter.studies.context.weights import PHRASE_TOKENS, fit, likeness_rows, phrases_in, use_rows
from falter.studies.shared.rows import StudyRows
from falter_anchors.positions import readable
from falter_anchors.syntax.task import Task
from falter_anchors.trace.reading import reading_text

_WORD = re.compile(r"\w+")
_COMPARED = RECIPES | {
    f"default without {each}": replace(DEFAULT, kinds=KINDS - {each}) for each in sorted(KINDS)
}


@dataclass(frozen=True)
class Showing:
    """What one prompt shows of one true body."""

    tokens: int
    words: float  # the share of its names, numbers and strings' words that the task lacks
    phrases: float
    has_test: bool
    likelihood: float | None  # the mean log probability of its tokens


def _code_of(task: Task) -> str:
    return re.sub(r"(?m)^\s*#.*", "", reading_text(task))


def _text_of(prompt: Prompt) -> str:
    return f"{prompt.instruction or ''}\n{prompt.text}{prompt.suffix or ''}"


def shares_shown(task: Task, prompt: Prompt) -> tuple[float, float]:
    """The shares of the body's words and phrases that the prompt holds. `task` has the body."""
    language, text, body = task.language, _text_of(prompt), _code_of(task)
    known = {readable(each) for each in language.keywords | language.builtins}
    known.update(_WORD.findall(readable(task.source[task.start : task.span.start])))
    words, phrases = set(_WORD.findall(body)) - known, phrases_in(body)
    return (
        len(words.intersection(_WORD.findall(text))) / len(words) if words else 1,
        len(phrases & phrases_in(text)) / len(phrases) if phrases else 1,
    )


def _likelihood(backend: Backend, prompt: Prompt, body: str) -> float:
    return round(fmean(e.chosen.logprob for e in backend.score(prompt, body, Monitor()).steps), 4)


def _showings(is_scored: bool, worker: Worker, task: ProjectTask) -> dict[str, Showing]:
    backend, body = worker.backend, reading_text(task.original)
    with job_in(worker, task) as job:
        blanked = task.blanked()[1]
        prompters = {name: make_prompter(job, blanked, recipe=e) for name, e in _COMPARED.items()}
    # In this order, each prompt shares the longest start with the one before.
    prompts = sorted({each.code() for each in prompters.values()}, key=_text_of)
    scores = {each: _likelihood(backend, each, body) for each in prompts} if is_scored else {}

    def showing(prompter: Prompter) -> Showing:
        prompt, has_test = prompter.code(), "tests" in prompter.shown
        words, phrases = (round(each, 3) for each in shares_shown(task.original, prompt))
        return Showing(backend.count_tokens(prompt), words, phrases, has_test, scores.get(prompt))

    return {name: showing(each) for name, each in prompters.items()}


def describe(rows: Sequence[Mapping[str, Showing]]) -> str:
    def figures(name: str) -> list[str]:
        own, outline = [row[name] for row in rows], [row["outline"] for row in rows]
        tokens = [each.tokens for each in own]
        return [
            name,
            f"{sum(tokens) / len(tokens):.0f}",
            ratio(tokens, [each.tokens for each in outline]),
            mean([each.words for each in own], ".0%"),
            mean([each.phrases for each in own], ".0%"),
            f"{sum(each.has_test for each in own) / len(own):.0%}",
        ]

    def gains(name: str, over: str) -> list[float]:
        pairs = ((row[name].likelihood, row[over].likelihood) for row in rows)
        return [own - other for own, other in pairs if own is not None and other is not None]

    header = [
        "Recipe",
        "Tokens",
        "Times the outline's",
        "Words shown",
        "Phrases shown",
        "With a test",
    ]
    parts = [
        "## What the prompt shows of the true body",
        "Words are the names, numbers and words of strings that are neither Python's own nor in "
        f"the signature or docstring. A phrase is {PHRASE_TOKENS} tokens of Python in a row.",
        table(header, map(figures, _COMPARED)),
    ]
    if scored := len(gains("default", "outline")):
        bases = ("outline", "default")
        cells = (
            [name, *("" if name == base else mean(gains(name, base), "+.3f") for base in bases)]
            for name in _COMPARED
        )
        parts += [
            "## The true body's likelihood",
            f"The gain in the mean log probability of its tokens, paired over {scored} tasks. "
            "Where a kind is left out, the others take its room.",
            table(["Recipe", "Over the outline", "Over the default"], cells),
        ]
    return "\n\n".join(parts)


def _fit_weights(tasks: Sequence[ProjectTask]) -> str:
    """The tables of `relevance.py`. The second rests on the first, so fit twice after a change."""
    likeness, use = [], []
    for each in tasks:
        with workspace(each) as place:
            syntax, task = place.task()
            scene = Scene(syntax, task, ProjectFiles(place.path, task.language))
            likeness += likeness_rows(scene, _code_of(each.original))
            use += use_rows(scene, _code_of(each.original))
    return f"_LIKENESS = {fit(likeness)}\n_USE = {fit(use)}"


@with_settings
def command(
    flags: dict[str, Any],
    tasks: Annotated[int | None, typer.Option(min=1, help="Default: all the fit tasks.")] = None,
    scored: Annotated[int, typer.Option(min=0, help="How many of them the model reads.")] = 60,
    weights: Annotated[bool, typer.Option("--weights", help="Fit the ranking's instead.")] = False,
    rows: Rows = None,
    ray: Ray = "",
) -> None:
    """What each kind of context gains on the real projects' fit tasks. Runs none of their code."""
    chosen = sorted(load_tasks("fit"), key=lambda each: digest(each.id))[:tasks]  # shuffled
    if weights:
        print(_fit_weights(chosen))
        return
    with open_workers(flags, ray) as workers:
        kept, found = StudyRows(workers, rows), []
        for name, own in (("scored", chosen[:scored]), ("shown", chosen[scored:])):
            work = one_by_one(partial(_showings, name == "scored"))
            found += kept.part(f"context-{name}", dict[str, Showing], own, "Reading prompts", work)
    projects = len({each.project for each in chosen})
    facts = f"{kept.model}, {len(chosen)} fit tasks of {projects} projects. {INTERVALS}"
    publish("Context", facts, describe(found), machines=kept.file.machines)
