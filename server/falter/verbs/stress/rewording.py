"""The batch of a stress test: the clean code, a paraphrase and the variants, side by side."""

from dataclasses import dataclass, field
from functools import partial

from falter.evidence.job import Job
from falter.evidence.prompts import Prompter
from falter.evidence.queue import RequestQueue
from falter.evidence.writer import Writer, with_code
from falter.verbs.stress.variants import Generation, Variant, longer_than, paraphrase, reworded
from falter_anchors.rewording.changes import Operator, Perturbation
from falter_anchors.rewording.operators import ORDER, Perturber
from falter_anchors.trace.draft import Draft

_PARAPHRASES = 2  # tries
_UNFAITHFUL = "the model's paraphrases were copies, or may have changed the meaning"
_IN_OUTLINE = "the file's outline would still show the old name"


@dataclass
class Rewordings:
    job: Job
    queue: RequestQueue
    prompter: Prompter
    perturber: Perturber
    left_out: dict[Operator, str] = field(default_factory=dict)
    _clean: tuple[Writer, Draft] | None = None
    _attempts: dict[Perturbation, Generation | None] = field(default_factory=dict)

    def plan(self, count: int) -> bool:
        """Returns whether there is anything to try."""
        self.left_out = {e: why for e in ORDER if (why := self.perturber.why_not(e))}
        if f" {self.prompter.task.name}(" in self.prompter.context.outline:
            self.left_out.setdefault("rename", _IN_OUTLINE)
        usable = tuple(each for each in ORDER if each not in self.left_out)
        if not usable:
            return False
        chosen = self.perturber.some(count, usable)
        description = self.perturber.description if "paraphrase" in usable[:count] else None
        spare = chosen.pop() if description and len(chosen) == count else None

        def paraphrased(found: Perturbation | None) -> None:
            if found is None:
                self.left_out["paraphrase"] = _UNFAITHFUL
            if perturbation := found or spare:
                self._write(perturbation)

        if description:  # first, since its variant has to wait for it
            paraphrase(self.queue, description, _PARAPHRASES, self.job.settings.seed, paraphrased)
        self.queue.write(self.job, self.prompter, self._keep_clean)
        for each in chosen:
            self._write(each)
        return True

    def _keep_clean(self, writer: Writer, draft: Draft) -> None:
        self._clean = (writer, draft)

    def _write(self, perturbation: Perturbation) -> None:
        def clean() -> int | None:
            draft = self._clean[1] if self._clean else None
            return len(draft.tokens) if draft and not draft.is_empty else None

        self._attempts[perturbation] = None
        keep = partial(self._keep, perturbation)
        self.queue.write(self.job, reworded(self.prompter, perturbation), keep, longer_than(clean))

    def _keep(self, perturbation: Perturbation, writer: Writer, draft: Draft) -> None:
        self._attempts[perturbation] = Generation.of(writer, draft)

    def run(self) -> tuple[Writer, Generation, list[Variant]]:
        self.queue.run(f"Writing {self.prompter.task.name} from other words")
        assert self._clean
        writer = self._clean[0]
        clean = Generation.of(writer, with_code(*self._clean))
        variants = [Variant(key, clean, each) for key, each in self._attempts.items() if each]
        variants.sort(key=lambda each: ORDER.index(each.perturbation.operator))
        return writer, clean, variants
