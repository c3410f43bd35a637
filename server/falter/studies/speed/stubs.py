"""What the race is run on: documented functions of real packages, blanked in their own files."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from falter.calibration.data import Problem
from falter.calibration.reading.sources import MATURE_PACKAGES, length_of, package_functions
from falter.errors import FalterError
from falter_anchors.syntax.task import body_task

_LINES = range(6, 41)  # with the signature and the docstring


@dataclass(frozen=True)
class Stub:
    name: str
    source: str
    offset: int


def exercise(problem: Problem) -> Stub:
    return Stub(problem.id, problem.stub, problem.task()[1].span.start)


def real_stubs(count: int, sizes: range, prompt_tokens: Callable[[Stub], int]) -> list[Stub]:
    """The first, in a fixed random order, whose prompts have such a size."""
    found = list(islice((e for e in _blanked() if prompt_tokens(e) in sizes), count))
    if len(found) < count:
        raise FalterError(
            f"Only {len(found)} real stubs have prompts of {sizes[0]} to {sizes[-1]} tokens. Ask "
            "for fewer problems, or leave context_tokens as it is."
        )
    return found


def _blanked() -> Iterator[Stub]:
    for name, syntax, function in package_functions(MATURE_PACKAGES):
        if function.docstring and length_of(syntax, function) in _LINES:
            task = body_task(syntax, function)
            source = task.filled(task.lead + syntax.language.placeholder)
            yield Stub(name, source.decode(), function.head.start)
