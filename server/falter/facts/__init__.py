"""Which names, attributes and arguments exist at a place, as an analyser knows without running."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from falter.facts.diagnostics import Suspect, as_suspect
from falter.facts.workspace import Workspace, workspace_of
from falter_anchors.facts import Flaw
from falter_anchors.positions import Span, readable
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.names import names_of
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.tree import Syntax, span_of

# The modules that talk to the analyser are imported late: the LSP library takes long to load,
# and a check that finds all in its cache needs none of it.
if TYPE_CHECKING:
    from falter.facts.analyser import Analyser

_Answer = TypeVar("_Answer")
_REMEDY = "Run `falter doctor` to test it"


class Facts:
    """Answers for unsaved texts of one file, among the others as they were at the first question.

    When the analyser fails, an answer is empty, and `problem` says why until the next one.
    """

    def __init__(self, path: Path | None, language: Language, interpreter_choice: str = "") -> None:
        self._path, self._language, self._choice = path, language, interpreter_choice
        self._workspace: Workspace | None = None
        self._suspects: tuple[bytes, list[Suspect]] | None = None  # of the last text
        self.problem = ""

    def flaws(self, source: bytes, span: Span) -> tuple[Flaw, ...]:
        """What is certain not to work within the span, in the order of the text."""
        syntax = parse(source, self._language, span)
        undefined = names_of(syntax).undefined(span)
        names = [Flaw("name", span_of(each), readable(syntax.text(each))) for each in undefined]
        others = self._ask(source, lambda analyser: self._confirmed(analyser, syntax, span))
        return tuple(sorted(dict.fromkeys([*names, *others]), key=lambda each: each.span))

    def names_at(self, source: bytes, offset: int) -> tuple[str, ...]:
        """The members after a dot. Elsewhere the names in scope, and in a call its `keyword=`s.

        Within a name, it gives only those that resemble the part before `offset`.
        """
        names = self._ask(source, lambda analyser: analyser.completions(self._path, source, offset))
        if "NotImplemented" not in names:  # without the builtins, it is no place for a variable
            return names
        # Before a name's first letter, ty leaves out the function's own variables.
        syntax = parse(source, self._language, Span(offset, offset + 1))
        bound = names_of(syntax).known_at(syntax.node_at(offset)) - self._language.builtins
        keywords = [each for each in names if each.endswith("=")]
        return tuple(dict.fromkeys([*keywords, *sorted(map(readable, bound)), *names]))

    def _confirmed(self, analyser: "Analyser", syntax: Syntax, span: Span) -> list[Flaw]:
        from falter.facts.certainty import confirm
        from falter.facts.certainty.surroundings import Surroundings

        if self._suspects is None or self._suspects[0] != syntax.source:
            found = analyser.diagnostics(self._path, syntax.source)
            self._suspects = syntax.source, [*filter(None, (as_suspect(e, syntax) for e in found))]
        within = (each for each in self._suspects[1] if span.covers(each.flaw.span))
        near = Surroundings(analyser, self._path, syntax)
        return [*filter(None, (confirm(each, near) for each in within))]

    def _ask(
        self, source: bytes, ask: Callable[["Analyser"], list[_Answer]]
    ) -> tuple[_Answer, ...]:
        if self._language.name != "python":
            return ()
        from falter.facts.connection import AnalyserFailed
        from falter.facts.pool import POOL

        self.problem = ""
        try:
            if is_first := self._workspace is None:
                self._path = self._path and Path(os.path.realpath(self._path))
            self._workspace = self._workspace or workspace_of(
                self._path, readable(source), self._choice
            )
            with POOL.use(self._workspace, refreshes=is_first) as analyser:
                return tuple(ask(analyser))
        except AnalyserFailed as error:
            self.problem = f"the analyser, ty, {error}. {_REMEDY}"
        except OSError as error:
            self.problem = (
                f"the analyser, ty, cannot start ({error.strerror or 'not found'}). {_REMEDY}"
            )
        return ()


class GivenFacts(Facts):
    """For a machine that lacks the project: the flaws of one text, as found beside it."""

    def __init__(self, syntax: Syntax, found: tuple[Flaw, ...]) -> None:
        super().__init__(None, syntax.language)
        self._source, self._found = syntax.source, found

    def flaws(self, source: bytes, span: Span) -> tuple[Flaw, ...]:
        if source != self._source:
            return super().flaws(source, span)
        return tuple(each for each in self._found if span.covers(each.span))

    def _ask(
        self, source: bytes, ask: Callable[["Analyser"], list[_Answer]]
    ) -> tuple[_Answer, ...]:
        return ()
