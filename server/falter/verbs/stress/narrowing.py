"""Finds the fewest of a variant's changes that have its effect, by delta debugging."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from falter.evidence.job import Job
from falter.evidence.prompts import Prompter
from falter.evidence.queue import RequestQueue
from falter.evidence.writer import Writer
from falter.models.backend import Run
from falter.verbs.stress.variants import Generation, Variant, longer_than, reworded
from falter_anchors.rewording.changes import Perturbation, WordChange
from falter_anchors.rewording.paraphrase import Description
from falter_anchors.trace.draft import Draft

NARROWING = "Narrowing down the words of"
_FIRST_PARTS = 4
_MOST_RUNS = 20
_Changes = tuple[WordChange, ...]
_Results = dict[_Changes, Variant | None]


@dataclass(frozen=True)
class Narrowing:
    job: Job
    queue: RequestQueue
    prompter: Prompter
    description: Description | None
    tried: Callable[[Variant], Variant]  # runs its code, where that is allowed

    def narrow(self, variant: Variant) -> Variant:
        results: _Results = {}
        parts = _FIRST_PARTS
        while len(changes := variant.perturbation.changes) > 1:
            pieces = _split(changes, min(parts, len(changes)))
            found = self._working(variant, pieces, results)
            if not found:
                rests = [tuple(each for each in changes if each not in piece) for piece in pieces]
                found = self._working(variant, rests, results)
                # What each of them could do without, all may be able to do without.
                core = tuple(e for e in changes if all(e in v.perturbation.changes for v in found))
                found = (len(found) > 1 and self._working(variant, [core], results)) or found
            if not found and parts >= len(changes):
                break
            variant, parts = (found[0], _FIRST_PARTS) if found else (variant, 2 * parts)
        return variant

    def _working(self, whole: Variant, options: list[_Changes], results: _Results) -> list[Variant]:
        """Those that have the whole's effect. A part of one that lacked it is not tried."""

        def keep(part: Perturbation, writer: Writer, draft: Draft) -> None:
            own = self.tried(Variant(part, whole.clean, Generation.of(writer, draft), True))
            results[part.changes] = own if _has_effect_of(whole, own) else None

        failed = [set(changes) for changes, variant in results.items() if variant is None]
        parts = [
            replace(whole.perturbation, changes=each)
            for each in options
            if each and each not in results and not any(set(each) <= other for other in failed)
        ]
        for part in list(filter(self._keeps_meaning, parts))[: _MOST_RUNS - len(results)]:
            prompter = reworded(self.prompter, part)
            self.queue.write(self.job, prompter, partial(keep, part), partial(_is_futile, whole))
        self.queue.run(f"{NARROWING} {self.prompter.task.name}")
        return [found for each in options if (found := results.get(each))]

    def _keeps_meaning(self, part: Perturbation) -> bool:
        """Half of a paraphrase may say something else."""
        is_paraphrase = part.operator == "paraphrase"
        return not is_paraphrase or bool(self.description and self.description.is_kept_by(part))


def _split(changes: _Changes, count: int) -> list[_Changes]:
    edges = [len(changes) * n // count for n in range(count + 1)]
    return [changes[edges[n] : edges[n + 1]] for n in range(count)]


def _is_futile(whole: Variant, run: Run) -> bool:
    """It has followed the clean code past the deformed anchor, or has grown too long."""
    clean, shift = whole.clean.draft, whole.deformation.main
    is_past = bool(shift and shift.place and len(run.steps) > shift.place.anchor.steps.stop)
    follows = clean.trace.text.startswith(b"".join(step.chosen.text for step in run.steps))
    return (is_past and follows) or longer_than(lambda: len(clean.tokens))(run)


def _has_effect_of(whole: Variant, part: Variant) -> bool:
    """Other behaviour, or where that is not known, other code at the same anchor."""
    places = [each.deformation.main and each.deformation.main.place for each in (whole, part)]
    return part.verdict == whole.verdict and (part.verdict == "differs" or places[0] == places[1])
