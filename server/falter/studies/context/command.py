"""What each kind of context gains, without writing or running any code."""

import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Annotated, Any

import typer

from falter.cache import cache_folder
from falter.calibration.projects import load_tasks, workspace
from falter.calibration.projects.tasks import ProjectTask
from falter.calibration.statistics import mean, ratio
from falter.calibration.store import ItemStore, json_codec
from falter.calibration.tables import table
from falter.cli.measuring import INTERVALS, measuring_locally, publish
from falter.cli.options import with_settings
from falter.evidence.context.files import ProjectFiles
from falter.evidence.context.recipes import DEFAULT, KINDS, RECIPES, Recipe
from falter.evidence.context.scene import Scene
from falter.evidence.job import Job
from falter.evidence.prompts import make_prompter
from falter.models.backend import Backend, Monitor, Prompt
from falter.models.connect import open_backend
from falter.project.keys import digest
from falter.studies.context.weights import PHRASE_TOKENS, fit, likeness_rows, phrases_in, use_rows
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


def shares_shown(task: Task, prompt: Prompt) -> tuple[float, float]:
    """The shares of the body's words and phrases that the prompt holds. `task` has the body."""
    language, text = (
        task.language,
        f"{prompt.instruction or ''}\n{prompt.text}{prompt.suffix or ''}",
    )
    body = _code_of(task)
    known = {readable(each) for each in language.keywords | language.builtins}
    known.update(_WORD.findall(readable(task.source[task.start : task.span.start])))
    words, phrases = set(_WORD.findall(body)) - known, phrases_in(body)
    return (
        len(words.intersection(_WORD.findall(text))) / len(words) if words else 1,
        len(phrases & phrases_in(text)) / len(phrases) if phrases else 1,
    )


def likelihood(backend: Backend, prompt: Prompt, body: str, monitor: Monitor) -> float:
    store = ItemStore(cache_folder() / "studies" / "context", json_codec(float))
    key = digest(backend.weights, backend.quantisation, repr(prompt), body)
    if key not in store:
        steps = backend.score(prompt, body, monitor).steps
        store.put(key, store.codec.pack(sum(each.chosen.logprob for each in steps) / len(steps)))
    return store[key]


def showings(job: Job, blanked: Task, original: Task, is_scored: bool) -> dict[str, Showing]:
    def one(recipe: Recipe) -> Showing:
        prompter = make_prompter(job, blanked, recipe=recipe)
        prompt, body = prompter.code(), reading_text(original)
        score = likelihood(job.backend, prompt, body, job.monitor) if is_scored else None
        shares = shares_shown(original, prompt)
        return Showing(job.backend.count_tokens(prompt), *shares, "tests" in prompter.shown, score)

    return {name: one(recipe) for name, recipe in _COMPARED.items()}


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
) -> None:
    """What each kind of context gains on the real projects' fit tasks. Runs none of their code."""
    chosen = sorted(load_tasks("fit"), key=lambda each: digest(each.id))[:tasks]  # shuffled
    if weights:
        print(_fit_weights(chosen))
        return
    rows = []
    with (
        measuring_locally(flags) as (settings, monitor),
        closing(open_backend(settings, monitor)) as backend,
    ):
        for number, each in enumerate(chosen):
            monitor.status("writing", f"Reading {each.name}", number / len(chosen))
            with workspace(each) as place:
                syntax, task = place.task()
                with Job(backend, settings, monitor, syntax, place.path) as job:
                    rows.append(showings(job, task, each.original, number < scored))
    projects = len({each.project for each in chosen})
    facts = f"{backend.name}, {len(chosen)} fit tasks of {projects} projects. {INTERVALS}"
    publish("Context", facts, describe(rows))
