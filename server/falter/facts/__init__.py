"""Which names, attributes and arguments exist at a place, as an analyser knows without running."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlparse
from urllib.request import url2pathname

from falter.facts.diagnostics import as_flaw
from falter.facts.workspace import Workspace, workspace_of
from falter_anchors.facts import Flaw
from falter_anchors.positions import Span, readable
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.names import names_of
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.tree import span_of

if TYPE_CHECKING:
    from falter.facts.analyser import Analyser

Answer = TypeVar("Answer")
_KEYWORD = 14  # LSP's kind of completion


class Facts:
    """Answers for unsaved texts of one file. When the analyser fails, `problem` says why."""

    def __init__(self, path: Path | None, language: Language, interpreter_choice: str = "") -> None:
        self._path = path.resolve() if path else None
        self._language, self._choice = language, interpreter_choice
        self._workspace: Workspace | None = None
        self.problem = ""

    def flaws(self, source: bytes, span: Span) -> tuple[Flaw, ...]:
        """What is certain not to work within the span, in the order of the text."""

        def ask(analyser: "Analyser") -> list[Flaw]:
            found = []
            for each in analyser.diagnostics():
                place = Span(*(analyser.offset(each["range"][end]) for end in ("start", "end")))
                if (flaw := as_flaw(each, place)) and span.covers(flaw.span):
                    found.append(flaw)
            return found

        syntax = parse(source, self._language)
        undefined = names_of(syntax).undefined(span)
        names = [Flaw("name", span_of(each), readable(syntax.text(each))) for each in undefined]
        return tuple(sorted([*names, *self._ask(source, ask)], key=lambda each: each.span))

    def names_at(self, source: bytes, offset: int) -> tuple[str, ...]:
        """The members after a dot. Elsewhere the names in scope, and in a call its `keyword=`s."""

        def ask(analyser: "Analyser") -> list[str]:
            items = (analyser.at(offset, "completion") or {}).get("items", [])
            return [each["label"] for each in items if each.get("kind") != _KEYWORD]

        return self._ask(source, ask)

    def definitions(self, source: bytes, offset: int) -> tuple[tuple[Path, int], ...]:
        """The file and row of each definition of the name at `offset`."""

        def ask(analyser: "Analyser") -> list[tuple[Path, int]]:
            return [
                (Path(url2pathname(urlparse(each["uri"]).path)), each["range"]["start"]["line"])
                for each in analyser.at(offset, "definition") or ()
            ]

        return self._ask(source, ask)

    def _ask(self, source: bytes, ask: Callable[["Analyser"], list[Answer]]) -> tuple[Answer, ...]:
        if self._language.name != "python":
            return ()
        from falter.facts.connection import AnalyserFailed
        from falter.facts.pool import POOL

        try:
            is_first = self._workspace is None
            self._workspace = self._workspace or workspace_of(
                self._path, readable(source), self._choice
            )
            with POOL.use(self._workspace) as analyser:
                if is_first:
                    analyser.refresh()
                analyser.show(self._path if self._workspace.folder else None, source)
                return tuple(ask(analyser))
        except (AnalyserFailed, OSError, ValueError) as error:
            self.problem = f"The analyser {error}"
            return ()
