"""Runs the grid, and gathers its tables."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass

from xxhash import xxh3_64_hexdigest

from falter.calibration.data import Problem
from falter.calibration.tables import share
from falter.calibration.workers import Workers
from falter.errors import FalterError
from falter.studies.anchors import sections
from falter.studies.anchors.grid import GridItem, solve_grid
from falter.studies.anchors.observations import Observation, observe
from falter.studies.anchors.records import ProblemRuns
from falter_anchors.rewording.changes import Family

_SECTIONS = {
    "Passing": sections.passing,
    "Paired differences": sections.differences,
    "Spikes and anchors": sections.spikes,
    "Early uncertainty": sections.early_uncertainty,
    "Deformations": sections.deformations,
}


@dataclass(frozen=True)
class Design:
    families: tuple[Family, ...]
    rotates: bool
    samples: int

    def item(self, number: int, problem: Problem) -> GridItem:
        first = number % len(self.families) if self.rotates else 0
        families = self.families[first:] + self.families[:first]
        return GridItem(problem, families, self.rotates, self.samples)

    @property
    def name(self) -> str:
        return "-".join([*self.families, "one" if self.rotates else "all", str(self.samples)])


def measure_paper(workers: Workers, sets: Mapping[str, Sequence[Problem]], design: Design) -> str:
    runs: list[Observation] = []
    sizes = []
    for name, problems in sets.items():
        # A user's copy of a set may hold other problems under the same names.
        own = (
            []
            if name != "mhpp"
            else [xxh3_64_hexdigest(repr(sorted(map(astuple, problems))).encode())]
        )
        store = workers.store("anchors", name, *own, f"grid-1-{design.name}")
        items = [design.item(*each) for each in enumerate(problems)]
        workers.run(f"Solving {name}", solve_grid, items, store)
        stored = [store.read(each.id, ProblemRuns.model_validate_json) for each in problems]
        runs += [e for pair in zip(problems, stored, strict=True) for e in observe(name, *pair)]
        unsound = sum(not each.results for each in stored)
        sizes.append(
            f"{len(problems) - unsound} problems of {name}"
            + f" ({unsound} more left out, as the reference fails in the sandbox)" * bool(unsound)
        )
    if not runs:
        raise FalterError("No problem's tests can be passed in the sandbox. Raise --problems.")
    cut = share(sum(not each.is_whole for each in runs), len(runs))
    parts = [f"{' and '.join(sizes)}. Runs that are cut off, empty or broken, and so fail: {cut}."]
    parts += [f"## {title}\n\n{section(runs)}" for title, section in _SECTIONS.items()]
    return "\n\n".join(parts)
