"""Specimens from exercises and installed packages. A small sample is part of every larger one."""

import ast
import random
import warnings
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

from falter.calibration.corpus.labels import passes
from falter.calibration.data import Problem, load_problems, read_rows, subset
from falter.calibration.projects import Split
from falter.calibration.reading.faults import planted, with_planted
from falter.calibration.reading.specimens import Specimen, Version, length_of
from falter.errors import FalterError
from falter.sandbox.box import Sandbox
from falter.targets import functions_in
from falter_anchors.syntax.definitions import Definition, find_definitions
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import body_task
from falter_anchors.syntax.tree import Syntax
from falter_anchors.trace.draft import given_draft

MATURE_PACKAGES = ("httpx", "jinja2", "packaging", "rich", "tqdm")
_PLANTED_LINES = range(4, 26)
_TRIES = 8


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
    sound = Version(draft.source, task.function.head.start)
    return Specimen(problem.id, (sound, *map(sound.with_fault, faulty)), may_run=True)


def library_specimens(count: int) -> list[Specimen]:
    """Short functions of installed packages, each with a faulty twin."""
    sound = (
        Specimen(name, (Version(syntax.source, function.head.start),))
        for name, syntax, function in package_functions(MATURE_PACKAGES)
        if length_of(syntax, function) in _PLANTED_LINES
    )
    return [*islice((each for each in map(with_planted, sound) if each.versions[1:]), count)]


def package_functions(packages: Sequence[str]) -> Iterator[tuple[str, Syntax, Definition]]:
    """Yields the packages' functions with their dotted names, in a fixed random order."""
    return ((_name(p, each), syntax, each) for p, syntax, each in _functions(_modules(packages)))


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
    """HumanEvalPack's buggy solutions. `language` is python or javascript."""
    name, path = ("python", "exercise.py") if language == "python" else ("js", "exercise.js")
    found = []
    for row in subset(read_rows(f"humanevalpack-{name}", folder), count):
        sound, buggy = (
            (row["prompt"] + row[part]).encode()
            for part in ("canonical_solution", "buggy_solution")
        )
        # The prompt ends inside the function.
        offset = len(row["prompt"].rstrip().encode()) - 1
        found.append(Specimen(row["task_id"], (Version(sound, offset).with_fault(buggy),), path))
    return found


def assistant_specimens(split: Split, folder: Path | None, count: int) -> list[Specimen]:
    """As many wrong answers as right ones, to tasks that some assistant solved."""
    if folder is None:
        raise FalterError(
            "The assistants' answers have no download. Give --data, or leave them out."
        )
    rows = [e for e in read_rows("assistant-evalplus", folder) if e["split"] == split]
    sides = (
        [e for e in rows if e["task_solved"] and e["passes"] == is_right] for is_right in (0, 1)
    )
    return [_answer(row) for side in sides for row in subset(side, count // 2)]


def _answer(row: dict[str, Any]) -> Specimen:
    """An answer without a docstring gets its task as one, since a reader needs that."""
    syntax = parse(row["code"].encode())
    function = [each for each in functions_in(syntax) if each.name == row["entry_point"]][-1]
    source = syntax.source
    if function.docstring is None:
        stub = (
            e for e in find_definitions(parse(row["prompt"].encode())) if e.name == function.name
        )
        own = next((e.docstring.of(row["prompt"].encode()) for e in stub if e.docstring), None)
        task = body_task(syntax, function)
        text = own or b'"""%s"""' % row["prompt"].strip().replace('"""', "'''").encode()
        source = task.filled(task.lead + text + task.span.of(source))
    version = Version(source, function.head.start, is_faulty=not row["passes"])
    return Specimen(row["id"], (version,), may_run=True)
