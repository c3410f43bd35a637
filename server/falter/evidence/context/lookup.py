"""Fills the room in a prompt with the excerpts that are worth the most for their length."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from falter.evidence.context.declarations import Declarations
from falter.evidence.context.excerpts import Excerpt, Section, choose, lay_out_section
from falter.evidence.context.files import ProjectFiles
from falter.evidence.context.recipes import Kind
from falter.evidence.context.relevance import Relevance
from falter.evidence.context.scene import Scene
from falter.evidence.context.usage import Usage
from falter.evidence.job import Job
from falter.git import GitError
from falter_anchors.positions import readable
from falter_anchors.syntax.context import SHORT_FILE_BYTES, Context
from falter_anchors.syntax.task import Task

_LEAST_WORTH = 0.0005  # of a character; below it, the room is left empty
_CHARACTERS_A_TOKEN = 6  # at most, in code
_STEPS = 6


class Lookup:
    def __init__(self, job: Job, task: Task, outlined: Context) -> None:
        """`outlined` is the context that the file alone gives."""
        self._task, self._comment = task, readable(task.language.comment)
        scene = Scene(job.syntax, task, _files(job, task))
        relevance = Relevance(scene)
        declarations, usage = Declarations(scene, relevance), Usage(scene, relevance)
        found = [*declarations.excerpts(), *usage.calls(), *usage.tests()]
        self._heads = declarations.heads_around()
        self._outlined = outlined
        # A short file is shown as it stands, and only other files add to that.
        self.is_short = len(task.source) <= SHORT_FILE_BYTES
        if self.is_short:
            own, is_project = set(scene.own.symbols), bool(scene.files and scene.files.is_project)
            found = [
                each
                for each in found
                if (each.kind == "tests" and (each.subject not in own or is_project))
                or each.passages[-1].file
                or (each.kind == "calls" and each.subject not in own)
            ]
        worthy = (each for each in found if each.value >= _LEAST_WORTH * each.size)
        self._ranked = sorted(worthy, key=lambda each: -each.value / each.size)

    def best(
        self,
        kinds: frozenset[Kind],
        tokens: int,
        fits: Callable[[list[Excerpt]], bool],
        besides: Sequence[Excerpt] = (),
    ) -> list[Excerpt]:
        """The best excerpts that fit, which is in about so many tokens."""
        taken = {each.subject for each in besides if each.kind == "bodies"}
        ranked = [
            each
            for each in self._ranked
            if each.kind in kinds or not (each.kind or besides)
            if each not in besides and each.subject not in taken
        ]
        low, high = 0, _CHARACTERS_A_TOKEN * tokens
        if fits(chosen := choose(ranked, high)):
            return chosen
        # Counting tokens can cost a request to a server, so bisect.
        for _ in range(_STEPS):
            middle = (low + high) // 2
            low, high = (middle, high) if fits(choose(ranked, middle)) else (low, middle)
        return choose(ranked, low) if low else []

    def context(self, excerpts: Sequence[Excerpt]) -> Context:
        passages = [*self._heads, *(passage for each in excerpts for passage in each.passages)]

        def section(name: Section) -> str:
            return lay_out_section(passages, name, self._comment)

        context = replace(
            self._outlined, calls=section("calls").rstrip("\n"), tests=section("tests").rstrip("\n")
        )
        outline = section("outline")
        if self.is_short:
            title = f"\n{self._comment} This file\n" if outline and context.outline else ""
            return replace(context, outline=outline + title + context.outline)
        code, task = section("code").lstrip("\n"), self._task
        own = readable(task.source[task.start : task.span.start])
        return replace(context, outline=outline, code=f"{code}\n{own}" if code else own)

    def plain(self, excerpts: Sequence[Excerpt]) -> str:
        """The excerpts one after another, to stand in a comment."""
        passages = dict.fromkeys(passage for each in excerpts for passage in each.passages)
        return "\n".join(each.text.strip("\n") for each in passages)


def _files(job: Job, task: Task) -> ProjectFiles | None:
    try:
        return ProjectFiles(job.path, task.language) if job.path else None
    except GitError as error:
        job.monitor.warned(f"{error} Until then, the model sees no other file of the project.")
        return None
