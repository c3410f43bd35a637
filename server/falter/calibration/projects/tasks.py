"""A function to write again, and the tests that judge it."""

from dataclasses import dataclass
from functools import cached_property

from falter import targets
from falter.calibration.projects.snapshots import Origin
from falter_anchors.syntax.definitions import Definition, find_definitions
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import Task, body_task
from falter_anchors.syntax.tree import Syntax


@dataclass(frozen=True)
class ProjectTask:
    origin: Origin
    path: str  # from the project's top
    name: str  # such as Class.method
    shown: tuple[str, ...]  # pytest's ids of test functions, without parameters
    hidden: tuple[str, ...]

    @property
    def project(self) -> str:
        return self.origin.name

    @property
    def id(self) -> str:
        return f"{self.project}/{self.path}::{self.name}"

    @cached_property
    def original(self) -> Task:
        syntax = parse((self.origin.snapshot().folder / self.path).read_bytes())
        return body_task(syntax, documented_functions(syntax)[self.name])

    def blanked(self) -> tuple[Syntax, Task]:
        """The file with a stub for the function's body, and the task of filling that."""
        syntax = parse(self.original.filled(stub_text(self)))
        function = targets.function_at(syntax, self.original.span.start)
        assert function, self.id
        return syntax, body_task(syntax, function)


def reference_text(task: ProjectTask) -> bytes:
    """The body that the project has, as a `Draft.text`."""
    return task.original.span.of(task.original.source)


def stub_text(task: ProjectTask) -> bytes:
    return task.original.lead.replace(b"\n", task.original.newline) + b"raise NotImplementedError"


def qualified_name(definition: Definition) -> str:
    return ".".join(each.name for each in (*definition.parents, definition))


def documented_functions(syntax: Syntax) -> dict[str, Definition]:
    """The functions and methods with a docstring and a body. Where two share a name, the first."""
    return {
        qualified_name(each): each
        for each in reversed(find_definitions(syntax))
        if each.is_function and each.docstring and not each.is_stub
        if not any(parent.is_function for parent in each.parents)
    }
