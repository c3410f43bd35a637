"""The words that a model is given, for each style of model.

Profiles are fitted for one wording. With any change of it, raise `profiles.PROMPT_VERSION`.
"""

import re
from dataclasses import dataclass, replace

from falter.errors import NoResult
from falter.evidence.context.excerpts import Excerpt
from falter.evidence.context.lookup import Lookup
from falter.evidence.context.recipes import DEFAULT, Kind, Recipe
from falter.evidence.job import Job
from falter.models.backend import Prompt, Request, Style
from falter_anchors.positions import readable
from falter_anchors.syntax.context import SHORT_FILE_BYTES, Context, choose_context
from falter_anchors.syntax.task import Task

REASONING_TOKENS = 200
_FEWEST_NEW_TOKENS = 32
_FREE_SHARE = 0.28  # of `context_tokens`
_MORE_TOKENS = 450
_PLAN = "Plan:\n1."


class TaskTooLong(NoResult):
    """The task alone does not fit the model's context."""


@dataclass(frozen=True)
class Prompter:
    task: Task
    context: Context
    style: Style
    reasons: bool = False
    hint: str = ""
    note: str = ""  # stands right above the task as a comment, so all before it is read only once
    more: str = ""  # a recipe's further excerpts, which stand before the note
    shown: frozenset[Kind] = frozenset()  # the kinds of excerpt in the prompt
    # False for an exercise: a short file, with nothing from elsewhere.
    is_in_project: bool = False

    def code(self, plan: str = "") -> Prompt:
        """The prompt for the code. It ends with the task's lead."""
        lead = readable(self.task.lead)
        if self.style != "chat":
            notes = self._commented(f"{self.hint}\n{plan}".strip(), readable(self.task.indent))
            return self._bare(lead, notes)
        opening = f"{plan}\n\n" if plan else ""
        code = f"```{self.task.language.name}\n{self._code}{lead}"
        return Prompt(opening + code, instruction=self._instruction())

    def plan_request(self, seed: int) -> Request:
        if self.style == "chat":
            prompt, end = Prompt(_PLAN, instruction=self._instruction()), self._end_of_chat_plan
        else:
            prompt = self._bare("", self._commented(_PLAN, readable(self.task.indent)))
            end = re.compile(rb"\n[ \t]*[^\s%s]" % re.escape(self.task.language.comment))
        start = len(prompt.text.encode())
        return Request(
            prompt, REASONING_TOKENS, seed=seed, stop=lambda text: bool(end.search(text, start))
        )

    def plan_from(self, written: bytes) -> str:
        """The plan in what a model wrote after the plan's prompt."""
        if self.style == "chat":
            text = self._end_of_chat_plan.split(written)[0].replace(b"<think>", b"")
        else:
            first, *rest = (line.strip() for line in written.split(b"\n"))
            mark = self.task.language.comment
            notes = [line.removeprefix(mark).strip() for line in rest if line.startswith(mark)]
            text = b"\n".join([b" " + first, *notes])
        return _PLAN + readable(text).rstrip()

    @property
    def names_task(self) -> bool:
        """Whether the model sees the function's name outside its code."""
        name, context = self.task.name, self.context
        is_called = bool(self.shown) and f"{name}(" in context.code.removesuffix(self._own)
        return f" {name}(" in context.outline or bool(self._usage) or is_called

    @property
    def _own(self) -> str:
        return readable(self.task.source[self.task.start : self.task.span.start])

    @property
    def _code(self) -> str:
        text = "\n".join(each.strip("\n") for each in (self.more, self.note) if each)
        if not text:
            return self.context.code
        own = self._own
        note = self._commented(text, own[: len(own) - len(own.lstrip(" \t"))])
        return f"{self.context.code.removesuffix(own)}{note[1:]}\n{own}"

    @property
    def _end_of_chat_plan(self) -> re.Pattern[bytes]:
        return re.compile(rb"```|</think>|\n\s*(%s) " % self.task.language.code_openers)

    @property
    def _usage(self) -> list[tuple[str, str]]:
        name, context = self.task.name, self.context
        parts = {
            f"`{name}` is called like this:": context.calls,
            f"`{name}` must pass these tests:": context.tests,
        }
        return [(title, text) for title, text in parts.items() if text]

    def _instruction(self) -> str:
        language = self.task.language.name
        parts = [f"Complete the {self.task.language.title} code."]
        context = self.context
        if context.outline:
            whose = "project" if self.shown else "file"
            parts.append(f"Its {whose} defines:\n```{language}\n{context.outline}```")
        parts += [f"{title}\n```{language}\n{text}\n```" for title, text in self._usage]
        if self.reasons:
            parts.append(f"```{language}\n{self._code}\n```")
            parts.append("First plan it step by step, in words. Then write the code.")
        return "\n".join([*parts, self.hint]).rstrip()

    def _bare(self, lead: str, notes: str) -> Prompt:
        """The prompt for a model without turns. `notes` are comments to put before the block."""
        parts = [self.context.outline.rstrip(), *map("\n".join, self._usage)]
        outline = self._commented("\n\n".join(filter(None, parts)), "").lstrip("\n")
        code, kept = self._code, readable(self.task.kept)
        before = code.removesuffix(kept)
        text = (f"{outline}\n\n" if outline else "") + before + notes + code[len(before) :] + lead
        return Prompt(text, suffix=self.context.after if self.style == "infill" else None)

    def _commented(self, text: str, indent: str) -> str:
        mark = readable(self.task.language.comment)
        return "".join(f"\n{indent}{mark} {line}" for line in text.split("\n")) if text else ""


def make_prompter(
    job: Job, task: Task, reasons: bool = False, hint: str = "", recipe: Recipe = DEFAULT
) -> Prompter:
    """A prompter that shows as much of the project as the settings and the model's window allow."""
    backend, settings, syntax = job.backend, job.settings, job.syntax
    window = backend.capabilities.window - (REASONING_TOKENS if reasons else 0)
    bare = choose_context(syntax, task, fits=lambda context: False)
    prompter = Prompter(
        task, bare, backend.capabilities.style, reasons, readable(hint.encode("utf-8", "replace"))
    )
    needed = backend.count_tokens(prompter.code())
    if needed + _FEWEST_NEW_TOKENS > window:
        raise TaskTooLong(
            f"The task for {task.name} takes {needed} tokens, and {backend.name} has room for "
            f"{max(window - _FEWEST_NEW_TOKENS, 0)}. Falter never cuts the task: shorten the "
            f"{task.language.doc_word}, or choose a model with a longer context."
        )
    most = min(needed + settings.context_tokens, window - min(settings.max_tokens, window // 2))

    def size(prompter: Prompter) -> int:
        return backend.count_tokens(prompter.code())

    context = choose_context(syntax, task, lambda e: size(replace(prompter, context=e)) <= most)
    outlined = replace(prompter, context=context, is_in_project=len(task.source) > SHORT_FILE_BYTES)
    if not recipe.kinds or most <= needed:
        return outlined
    lookup = Lookup(job, task, context)

    def showing(excerpts: list[Excerpt]) -> Prompter:
        context, shown = lookup.context(excerpts), _kinds(excerpts)
        return replace(prompter, context=context, shown=shown, is_in_project=True)

    # Time is tokens, so the room follows the outline's length, and on average is about as long.
    outline, extra = size(outlined) - needed, _FREE_SHARE * settings.context_tokens
    room = outline + extra * 2 / 3 if lookup.is_short else outline / 2 + extra
    budget = min(needed + int(room), most)
    chosen = lookup.best(recipe.kinds, budget - needed, lambda each: size(showing(each)) <= budget)
    first = showing(chosen) if chosen else outlined
    if not (recipe.more and chosen):
        return first

    def adding(excerpts: list[Excerpt]) -> Prompter:
        return replace(first, more=lookup.plain(excerpts), shown=first.shown | _kinds(excerpts))

    limit = min(size(first) + _MORE_TOKENS, most)
    return adding(
        lookup.best(recipe.more, _MORE_TOKENS, lambda e: size(adding(e)) <= limit, chosen)
    )


def _kinds(excerpts: list[Excerpt]) -> frozenset[Kind]:
    return frozenset(each.kind for each in excerpts if each.kind)
