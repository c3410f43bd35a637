"""Sound functions and their faulty twins. A smaller sample is a part of every larger one."""

import ast
import random
import sysconfig
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

from falter import targets
from falter.calibration.corpus.labels import passes
from falter.calibration.data import Problem, load_problems, read_rows
from falter.calibration.reading.faults import planted
from falter.errors import FalterError
from falter.sandbox.box import Sandbox
from falter.targets import functions_in
from falter_anchors.positions import Span
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import body_task
from falter_anchors.syntax.tree import Syntax
from falter_anchors.trace.draft import given_draft

# For fitting: every other function is from the standard library.
FIT_PACKAGES = ("filelock", "huggingface_hub", "psutil", "pygls", "typer")
MATURE_PACKAGES = ("httpx", "jinja2", "packaging", "rich", "tqdm")
RECENT_PACKAGES = ("falter_anchors",)  # written after any model that Falter is measured on
_PLANTED_LINES = range(4, 26)
_TRIES = 8


@dataclass(frozen=True)
class Specimen:
    """A sound function, and versions of it with one fault each."""

    id: str
    suffix: str  # of its language's files
    offset: int  # in the function's head, which is the same in every version
    sound: bytes  # a whole file
    faulty: tuple[bytes, ...]
    may_run: bool = False

    @property
    def versions(self) -> tuple[bytes, ...]:
        return (self.sound, *self.faulty)

    def function_of(self, source: bytes) -> tuple[Syntax, Definition | None]:
        language = targets.language_of(self.suffix)
        assert language
        syntax = parse(source, language)
        return syntax, next(iter(functions_in(syntax, Span(self.offset, self.offset))), None)

    def faulty_rows(self, source: bytes) -> set[int]:
        """The rows that differ from the sound version. For a missing line, both neighbours."""
        own, sound = (
            [(row, line.rstrip()) for row, line in enumerate(each.split(b"\n")) if line.strip()]
            for each in (source, self.sound)
        )
        first, second = ([line for _, line in each] for each in (own, sound))
        rows: set[int] = set()
        for kind, start, end, _, _ in SequenceMatcher(None, first, second, False).get_opcodes():
            if kind != "equal":
                rows |= {row for row, _ in own[start:end] or own[max(start - 1, 0) : start + 1]}
        return rows


def mbpp_specimens(folder: Path | None, count: int) -> list[Specimen]:
    """The reference solutions, under a docstring, with two faults each that the tests catch."""
    with Sandbox() as sandbox:
        specimens = (
            _mbpp_specimen(sandbox, each) for each in load_problems("mbppplus", folder, 400)
        )
        return list(islice(filter(None, specimens), count))


def _mbpp_specimen(sandbox: Sandbox, problem: Problem) -> Specimen | None:
    _, task = problem.task()
    with warnings.catch_warnings(action="ignore"):
        functions = [e for e in ast.parse(problem.solution).body if isinstance(e, ast.FunctionDef)]
    if len(functions) != 1:
        return None
    # Printed anew, since the set's own layout would be the biggest surprise in it.
    lines = [line for each in functions[0].body for line in ast.unparse(each).split("\n") if line]
    draft = given_draft(task, "".join(f"\n    {line}" for line in lines).encode())
    if len(lines) < 2 or not draft.is_whole or not passes(sandbox, problem, draft.source):
        return None
    tried = islice(planted(draft, problem.id), _TRIES)
    faulty = tuple(islice((each for each in tried if not passes(sandbox, problem, each)), 2))
    assert task.function
    return Specimen(problem.id, ".py", task.function.head.start, draft.source, faulty, may_run=True)


def library_specimens(count: int) -> list[Specimen]:
    standard = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))
    pairs = zip(_planted(standard), _planted(_modules(FIT_PACKAGES)), strict=False)
    return list(islice((each for pair in pairs for each in pair), count))


def recent_specimens(count: int) -> list[Specimen]:
    return list(islice(_planted(_modules(RECENT_PACKAGES)), count))


def mature_specimens(lines: int) -> list[Specimen]:
    """Untouched functions of any length, until they come to this many lines."""
    found = []
    for name, syntax, function in package_functions(MATURE_PACKAGES):
        if lines <= 0:
            break
        found.append(Specimen(name, ".py", function.head.start, syntax.source, ()))
        lines -= length_of(syntax, function)
    return found


def package_functions(packages: Sequence[str]) -> Iterator[tuple[str, Syntax, Definition]]:
    """Yields the packages' functions with their dotted names, in a fixed random order."""
    return ((_name(p, each), syntax, each) for p, syntax, each in _functions(_modules(packages)))


def length_of(syntax: Syntax, function: Definition) -> int:
    return syntax.lines.line_of(function.code_end) - syntax.lines.line_of(function.start) + 1


def _planted(paths: Sequence[Path]) -> Iterator[Specimen]:
    for path, syntax, function in _functions(paths):
        task = body_task(syntax, function)
        draft = given_draft(task, task.span.of(syntax.source))
        if length_of(syntax, function) in _PLANTED_LINES and draft.text.count(b"\n") > 2:
            faulty = tuple(islice(planted(draft, function.name), 1)) if draft.is_whole else ()
            if faulty:
                yield Specimen(
                    _name(path, function), ".py", function.head.start, syntax.source, faulty
                )


def _modules(packages: Sequence[str]) -> list[Path]:
    found = []
    for name in packages:
        spec = find_spec(name)
        if spec is None or spec.origin is None:
            raise FalterError(f"This study reads the code of {name}. Install that package.")
        found += sorted(Path(spec.origin).parent.rglob("*.py"))
    return found


def _functions(paths: Sequence[Path]) -> Iterator[tuple[Path, Syntax, Definition]]:
    """One function of each module, in random order, and then a second, and so on."""
    paths = random.Random(0).sample(list(paths), len(paths))
    for turn in range(1000):
        left = []
        for path in paths:
            syntax = parse(path.read_bytes())
            functions = functions_in(syntax)
            random.Random(path.name).shuffle(functions)
            if turn < len(functions):
                left.append(path)
                yield path, syntax, functions[turn]
        paths = left


def _name(path: Path, function: Definition) -> str:
    return ".".join(
        [path.parent.name, path.stem, *(e.name for e in function.parents), function.name]
    )


def pack_specimens(language: str, folder: Path | None, count: int) -> list[Specimen]:
    """Loads HumanEvalPack's sound and buggy solutions. `language` is python or js."""
    rows = read_rows(f"humanevalpack-{language}", folder)
    random.Random(0).shuffle(rows)
    suffix = {"python": ".py", "js": ".js"}[language]
    found = []
    for row in rows[:count]:
        sound, buggy = (
            (row["prompt"] + row[part]).encode()
            for part in ("canonical_solution", "buggy_solution")
        )
        # The prompt ends inside the function.
        offset = len(row["prompt"].rstrip().encode()) - 1
        found.append(
            Specimen(row["task_id"], suffix, offset, sound, (buggy,), language == "python")
        )
    return found
