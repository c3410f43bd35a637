"""Finds a project's tasks, and draws some at random. Nothing here asks how hard one is."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from falter.calibration.projects.judging import judge
from falter.calibration.projects.running import run_tests
from falter.calibration.projects.snapshots import Origin, Snapshot
from falter.calibration.projects.tasks import (
    ProjectTask,
    documented_functions,
    qualified_name,
    reference_text,
    stub_text,
)
from falter.calibration.projects.workspaces import place_of_test
from falter.errors import FalterError
from falter_anchors.syntax.definitions import Definition, find_definitions
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import body_task
from falter_anchors.syntax.tree import Syntax

BODY_LINES = range(2, 31)
_TEST_FILE = re.compile(r"(^|/)(tests?/|test_[^/]*$|[^/]*_test\.py$|conftest\.py$)")


def draw_tasks(origin: Origin) -> Iterator[ProjectTask]:
    """Yields tasks in a fixed random order. Each costs two runs of its tests, so take few."""
    candidates = find_candidates(origin)
    random.Random(origin.name).shuffle(candidates)
    for task in candidates:
        if not judge(task, stub_text(task)).passes and judge(task, reference_text(task)).passes:
            yield task


def in_reading_order(tasks: Iterable[ProjectTask]) -> list[ProjectTask]:
    """Keeps a file's tasks together, since their prompts start alike."""
    return sorted(tasks, key=lambda each: (each.project, each.path, each.name))


def find_candidates(origin: Origin) -> list[ProjectTask]:
    """The documented functions of a fit length that two or more steady tests reach."""
    snapshot = origin.snapshot()
    reaching: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    steady = _steady_tests(origin.name, snapshot)
    for test, places in steady.items():
        for path, row in places:
            reaching[path][row].add(test)
    test_files = {place_of_test(test)[0] for test in steady}
    found = []
    for path in reaching.keys() - test_files:
        syntax = None if _TEST_FILE.search(path) else _read(snapshot.folder, path)
        if syntax is None:
            continue
        for name, function in documented_functions(syntax).items():
            tests = sorted(reaching[path][syntax.lines.line_of(function.span.start)])
            if len(tests) >= 2 and _lines_of_code(syntax, function) in BODY_LINES:
                random.Random(f"{origin.name} {path} {name}").shuffle(tests)
                shown, hidden = (tuple(sorted(tests[start::2])) for start in (0, 1))
                found.append(ProjectTask(origin, path, name, shown, hidden))
    return in_reading_order(found)


def _steady_tests(project: str, snapshot: Snapshot) -> dict[str, frozenset[tuple[str, int]]]:
    """What each test reaches, of those that pass twice and can be cut out of their file."""
    first = run_tests(snapshot, traces=True)
    if not first.passed:
        raise FalterError(
            f"No test of {project} passes in isolation (pytest said: {first.last_words}). "
            "Choose an interpreter that has pytest and the project's packages. Tests get no "
            "network, and no file that git ignores."
        )
    twice = first.passed.keys() & run_tests(snapshot).passed.keys()
    written = {
        (path, qualified_name(each))
        for path in {place_of_test(test)[0] for test in twice}
        if (syntax := _read(snapshot.folder, path))
        for each in find_definitions(syntax)
    }
    return {test: first.passed[test] for test in twice if place_of_test(test) in written}


def _read(folder: Path, name: str) -> Syntax | None:
    """The tests reported this name, so it need not be a Python file of the project."""
    path = (folder / name).resolve()
    is_own = path.suffix == ".py" and path.is_relative_to(folder.resolve()) and path.is_file()
    return parse(path.read_bytes()) if is_own else None


def _lines_of_code(syntax: Syntax, function: Definition) -> int:
    lines = body_task(syntax, function).span.of(syntax.source).splitlines()
    return sum(line.lstrip()[:1] not in (b"", b"#") for line in lines)
