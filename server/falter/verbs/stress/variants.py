"""Has a function written from its task as it stands, and from rewordings of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial

from falter import targets
from falter.evidence.alternatives import TEMPERATURE
from falter.evidence.job import Job
from falter.evidence.prompts import Prompter, make_prompter
from falter.evidence.queue import RequestQueue, ShouldStop
from falter.evidence.writer import Writer, retry_if_empty
from falter.models.backend import Prompt, Request, Run
from falter.result import Verdict
from falter_anchors.evidence import Behaviour, Witness
from falter_anchors.positions import encode, readable
from falter_anchors.rewording.alignment import KeyedAnchor, is_same_code
from falter_anchors.rewording.changes import Perturbation
from falter_anchors.rewording.deformations import Deformation, Shift, deform_code, deform_reasoning
from falter_anchors.rewording.operators import ORDER, Perturber
from falter_anchors.rewording.paraphrase import Description
from falter_anchors.rewording.renaming import with_old_names
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import Task, body_task
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft, given_draft

# Far enough to see a lengthening. A batch lasts as long as its longest row.
_LONGEST_SHARE, _SPARE_TOKENS = 1.5, 32
_PARAPHRASING = """\
Sentence: Find the number of words in the given text.
Same meaning: Given a text, determine how many words it has.
Sentence: {}.
Same meaning:"""
_PARAPHRASES = 2  # tries
_UNFAITHFUL = "the model's paraphrases were copies, or may have changed the meaning"
_IN_OUTLINE = "the rest of the prompt would still show the old name"


@dataclass(frozen=True)
class Generation:
    prompt: Prompt
    draft: Draft  # in the file as the model saw it, which is `draft.task.source`
    reasoning: Trace | None = None

    @classmethod
    def of(cls, writer: Writer, draft: Draft) -> "Generation":
        return cls(writer.prompt, draft, writer.reasoning)


@dataclass(frozen=True)
class Variant:
    perturbation: Perturbation
    clean: Generation
    generation: Generation
    is_narrowed: bool = False
    behaviour: Behaviour | None = None  # none unless it was run
    witness: Witness | None = None  # a call that tells it from the clean code
    harmless: tuple[Shift, ...] = ()  # on that call

    @cached_property
    def restored(self) -> Draft:
        """Its code in the original file, so that the same calls suit every version."""
        draft = self.generation.draft
        text = with_old_names(draft, self.perturbation) if draft.is_whole else draft.text
        return replace(given_draft(self.clean.draft.task, text), ending=draft.ending)

    @cached_property
    def deformation(self) -> Deformation:
        return replace(deform_code(self.clean.draft, self.restored), harmless=self.harmless)

    @property
    def place(self) -> KeyedAnchor | None:
        """The clean code's anchor at which this variant differs most."""
        return self.deformation.main.place if self.deformation.main else None

    @cached_property
    def reasoning_deformation(self) -> Deformation | None:
        before, after = self.clean.reasoning, self.generation.reasoning
        if before is None or after is None:
            return None
        return deform_reasoning((before, self.clean.draft), (after, self.generation.draft))

    @cached_property
    def verdict(self) -> Verdict:
        if not self.generation.draft.is_whole:
            return "unfinished"
        if is_same_code(self.clean.draft, self.restored):
            return "same"
        return "differs" if self.witness else "alike" if self.behaviour else "unknown"


def reworded_task(task: Task, perturbation: Perturbation) -> Task:
    assert task.function
    syntax = parse(perturbation.apply(task.source), task.language)
    function = targets.function_at(syntax, task.function.head.start)
    assert function
    return body_task(syntax, function)


def reworded(prompter: Prompter, perturbation: Perturbation) -> Prompter:
    """The prompter with only the task's own text reworded, so that the outline stays cached."""
    task = prompter.task
    other = reworded_task(task, perturbation)
    old, new = (readable(each.source[each.start : each.span.start]) for each in (task, other))
    context = replace(prompter.context, code=prompter.context.code.removesuffix(old) + new)
    return replace(prompter, task=other, context=context)


def longer_than(clean: Callable[[], int | None]) -> ShouldStop:
    """Stops a run that is far longer than the clean code, once `clean` can count that."""

    def should_stop(run: Run) -> bool:
        tokens = clean()
        return bool(tokens and len(run.steps) > _LONGEST_SHARE * tokens + _SPARE_TOKENS)

    return should_stop


def paraphrasing(description: Description, tries: int, seed: int) -> list[Request]:
    prompt = Prompt(_PARAPHRASING.format(description.text))
    start, most = len(encode(prompt.text)), 2 * len(description.text.split()) + 8
    return [
        Request(prompt, most, TEMPERATURE * bool(n), seed + n, lambda text: b"\n" in text[start:])
        for n in range(tries)
    ]


def first_faithful(description: Description, traces: Iterable[Trace]) -> Perturbation | None:
    """The first of the model's paraphrases that keeps the meaning."""
    whole = (readable(each.text[each.overlap :]) for each in traces if each.stop != "length")
    return next(filter(None, map(description.paraphrased, whole)), None)


class VariantWriter:
    """Has the clean code, a paraphrase and the variants written side by side."""

    def __init__(self, job: Job, function: Definition, queue: RequestQueue | None = None) -> None:
        """Several functions can share a `queue`."""
        task, reasons = body_task(job.syntax, function), job.settings.mode == "reasoning"
        self.job, self.prompter = job, make_prompter(job, task, reasons)
        self.perturber = Perturber(job.syntax, function, job.settings.seed)
        self.queue = queue or RequestQueue(job.backend, job.monitor)
        self.left_out = {e: why for e in ORDER if (why := self.perturber.why_not(e))}
        if self.prompter.names_task:
            self.left_out.setdefault("rename", _IN_OUTLINE)
        self.usable = tuple(each for each in ORDER if each not in self.left_out)
        self._clean: tuple[Writer, Draft] | None = None
        self._written: dict[Perturbation, Generation | None] = {}  # in the order of asking

    def write(self, count: int) -> tuple[Writer, Generation, list[Variant]]:
        self.order(count)
        self.queue.run(f"Writing {self.prompter.task.name} from other words")
        return self.written()

    def order(self, count: int) -> None:
        """Queues the clean code, and up to `count` variants."""
        chosen = self.perturber.some(count, self.usable)
        description = self.perturber.description if "paraphrase" in self.usable[:count] else None
        spare = chosen.pop() if description and len(chosen) == count else None

        tried: dict[int, Trace] = {}

        def paraphrased(description: Description, number: int, trace: Trace) -> None:
            tried[number] = trace
            if len(tried) < _PARAPHRASES:
                return
            found = first_faithful(description, (tried[n] for n in range(_PARAPHRASES)))
            if found is None:
                self.left_out["paraphrase"] = _UNFAITHFUL
            if perturbation := found or spare:
                self._submit(perturbation)

        def keep_clean(writer: Writer, draft: Draft) -> None:
            self._clean = (writer, draft)

        if description:  # first and side by side, since its variant has to wait for it
            requests = paraphrasing(description, _PARAPHRASES, self.job.settings.seed)
            for number, request in enumerate(requests):
                self.queue.submit(request, partial(paraphrased, description, number))
        self.queue.write(self.job, self.prompter, keep_clean)
        for each in chosen:
            self._submit(each)

    def written(self) -> tuple[Writer, Generation, list[Variant]]:
        """The clean code with its writer, and the variants, once the queue has run."""
        assert self._clean
        writer = self._clean[0]
        clean = Generation.of(writer, retry_if_empty(*self._clean))
        variants = [Variant(key, clean, each) for key, each in self._written.items() if each]
        return writer, clean, sorted(variants, key=lambda e: ORDER.index(e.perturbation.operator))

    def _submit(self, perturbation: Perturbation) -> None:
        def clean_tokens() -> int | None:
            draft = self._clean[1] if self._clean else None
            return len(draft.tokens) if draft and not draft.is_empty else None

        def keep(writer: Writer, draft: Draft) -> None:
            self._written[perturbation] = Generation.of(writer, draft)

        self._written[perturbation] = None
        prompter = reworded(self.prompter, perturbation)
        self.queue.write(self.job, prompter, keep, longer_than(clean_tokens))
