"""What every verb works with: a model, settings, a monitor and one file."""

from collections.abc import Callable
from copy import copy
from pathlib import Path
from typing import Any, Self

from falter.evidence.context.used import UsedDeclarations
from falter.evidence.earlier import Earlier
from falter.facts import Facts
from falter.models.backend import Backend, Monitor
from falter.sandbox.box import Sandbox
from falter.sandbox.suite import Suite
from falter.settings import Settings
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.tree import Syntax


class Job:
    """The one argument that every verb shares. `path` places the file in its project."""

    def __init__(
        self,
        backend: Backend,
        settings: Settings,
        monitor: Monitor,
        syntax: Syntax,
        path: Path | None = None,
    ) -> None:
        self.backend, self.settings, self.monitor = backend, settings, monitor
        self.syntax, self.path = syntax, path
        self.sandbox = Sandbox(path, settings.interpreter)  # it starts only when code is run
        self.suite = Suite(path, settings.interpreter)
        self.facts = Facts(path, syntax.language, settings.interpreter)
        self.declared: Callable[[Definition], str] = UsedDeclarations(syntax, path).of
        self.earlier: Earlier | None = None

    @property
    def may_run(self) -> bool:
        """Whether the user has consented to running code."""
        return self.settings.evidence == "execution"

    def on(self, syntax: Syntax) -> Self:
        """The same job, on a later text of its file."""
        job = copy(self)
        job.syntax, job.declared = syntax, UsedDeclarations(syntax, self.path).of
        return job

    def against(self, earlier: Earlier | None) -> Self:
        """The same job, on a function that has changed."""
        job = copy(self)
        job.earlier = earlier
        return job

    def with_settings(self, **changes: Any) -> Self:
        job = copy(self)
        job.settings = self.settings.model_copy(update=changes)
        return job

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *unused: object) -> None:
        self.sandbox.close()
        self.suite.close()
