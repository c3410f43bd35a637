"""Finds the fewest of a variant's changes that have its effect, by delta debugging."""

from dataclasses import dataclass, replace
from functools import partial

from falter.evidence.runner import VersionRunner
from falter.evidence.writer import Writer
from falter.models.backend import Run
from falter.verbs.stress.comparing import with_run
from falter.verbs.stress.variants import Generation, Variant, VariantWriter, longer_than, reworded
from falter_anchors.rewording.changes import Perturbation, WordChange
from falter_anchors.trace.draft import Draft

NARROWING = "Narrowing down the words of"
_FIRST_PARTS = 4
_MOST_RUNS = 20
_Changes = tuple[WordChange, ...]
_Results = dict[_Changes, Variant | None]


@dataclass(frozen=True)
class Narrowing:
    variants: VariantWriter
    runner: VersionRunner

    def narrow(self, variant: Variant) -> Variant:
        results: _Results = {}
        parts = _FIRST_PARTS
        while len(changes := variant.perturbation.changes) > 1:
            pieces = _split(changes, min(parts, len(changes)))
            found = self._effective(variant, pieces, results)
            if not found:
                rests = [tuple(each for each in changes if each not in piece) for piece in pieces]
                found = self._effective(variant, rests, results)
                # What each of them could do without, all may be able to do without.
                core = tuple(e for e in changes if all(e in v.perturbation.changes for v in found))
                found = (len(found) > 1 and self._effective(variant, [core], results)) or found
            if not found and parts >= len(changes):
                break
            variant, parts = (found[0], _FIRST_PARTS) if found else (variant, 2 * parts)
        return variant

    def _effective(
        self, whole: Variant, options: list[_Changes], results: _Results
    ) -> list[Variant]:
        """The options that have the whole's effect. A subset of one that failed is not tried."""

        def keep(part: Perturbation, writer: Writer, draft: Draft) -> None:
            own = Variant(part, whole.clean, Generation.of(writer, draft), is_narrowed=True)
            own = with_run(self.runner, own)
            results[part.changes] = own if _has_effect_of(whole, own) else None

        job, queue, prompter = self.variants.job, self.variants.queue, self.variants.prompter
        failed = [set(changes) for changes, variant in results.items() if variant is None]
        parts = [
            replace(whole.perturbation, changes=each)
            for each in options
            if each and each not in results and not any(set(each) <= other for other in failed)
        ]
        for part in list(filter(self._keeps_meaning, parts))[: _MOST_RUNS - len(results)]:
            queue.write(
                job, reworded(prompter, part), partial(keep, part), partial(_is_futile, whole)
            )
        queue.run(f"{NARROWING} {prompter.task.name}")
        return [found for each in options if (found := results.get(each))]

    def _keeps_meaning(self, part: Perturbation) -> bool:
        """Whether the part still says the same, which half of a paraphrase may not."""
        description = self.variants.perturber.description
        return part.operator != "paraphrase" or bool(description and description.is_kept_by(part))


def _split(changes: _Changes, count: int) -> list[_Changes]:
    edges = [len(changes) * n // count for n in range(count + 1)]
    return [changes[edges[n] : edges[n + 1]] for n in range(count)]


def _is_futile(whole: Variant, run: Run) -> bool:
    """Whether a run has followed the clean code past the deformed anchor, or is too long."""
    clean = whole.clean.draft
    is_past = bool(whole.place and len(run.steps) > whole.place.anchor.steps.stop)
    follows = clean.trace.text.startswith(b"".join(step.chosen.text for step in run.steps))
    return (is_past and follows) or longer_than(lambda: len(clean.tokens))(run)


def _has_effect_of(whole: Variant, part: Variant) -> bool:
    """Whether both change the behaviour or, where that is unknown, the same anchor."""
    return part.verdict == whole.verdict and (
        part.verdict == "differs" or whole.place == part.place
    )
