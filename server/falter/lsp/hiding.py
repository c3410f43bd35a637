"""Hides the findings that the user has dismissed, and those that the project's baseline accepts.

A dismissal lasts while its function stays as it is. It is kept as a digest, so no code is stored.
"""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from weakref import WeakSet

from falter.atomic import write_atomically
from falter.cache import data_folder
from falter.errors import FalterError
from falter.lsp.document import Document
from falter.lsp.marks import Mark, Received
from falter.project.baseline import Baseline, nearest_baseline
from falter.project.check import OUTSIDE
from falter.project.keys import digest
from falter.project.outline import full_name
from falter_anchors.positions import LINE_END, decode

_HEADING = "falter-dismissed 1"


class Hiding:
    def __init__(self, complain: Callable[[str], None]) -> None:
        self._complain, self._judged = complain, WeakSet[Received]()

    def judge(self, document: Document) -> None:
        """Looks up the marks that are new since the last time."""
        new = [each for each in document.marks.findings if each.placed.received not in self._judged]
        if not (new and document.path):
            return
        self._judged.update(each.placed.received for each in new)
        kept, baseline = _read(document.path), self._baseline(document.path)
        for mark in new:
            if kept and _key(document, mark) in kept:
                document.dismissed.add(mark.id)
            is_known = baseline and _is_in(baseline, document.path, document, mark)
            (document.accepted.add if is_known else document.accepted.discard)(mark.id)

    def dismiss(self, document: Document, marks: Iterable[Mark]) -> None:
        self._keep(document, [*marks], True)

    def restore(self, document: Document, marks: Iterable[Mark]) -> None:
        self._keep(document, [*marks], False)

    def _keep(self, document: Document, marks: list[Mark], is_dismissed: bool) -> None:
        for each in marks:
            (document.dismissed.add if is_dismissed else document.dismissed.discard)(each.id)
        if not (marks and document.path):
            return
        kept, keys = _read(document.path), {_key(document, each) for each in marks}
        text = "\n".join([_HEADING, *sorted(kept | keys if is_dismissed else kept - keys), ""])
        try:
            (file := _file(document.path)).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(file, text.encode())
        except OSError as error:
            self._complain(
                f"Cannot keep dismissals in {file.parent}: {error.strerror}. Set FALTER_DATA to a "
                "folder that can be written."
            )

    def _baseline(self, path: Path) -> Baseline | None:
        try:
            return Baseline(nearest_baseline(path.parent))
        except FalterError as error:
            self._complain(str(error))
            return None


def _file(path: Path) -> Path:
    return data_folder() / "dismissed" / digest(os.path.realpath(path))


def _read(path: Path) -> set[str]:
    with suppress(OSError, ValueError):
        heading, *keys = _file(path).read_text("ascii").splitlines()
        return set(keys) if heading == _HEADING else set()
    return set()


def _key(document: Document, mark: Mark) -> str:
    now, span = document.now, mark.finding.span
    function = now.outermost_at(span.start)
    whole = function.span if function else now.lines.around(span.start)
    parts = now.source[whole.start : span.start], now.source[span.start : whole.end]
    return digest(mark.finding.code, *(LINE_END.sub(b"\n", each) for each in parts))


def _is_in(baseline: Baseline, path: Path, document: Document, mark: Mark) -> bool:
    now, start = document.now, mark.finding.span.start
    part, shift = now.parts.at(start)
    name = next(map(full_name, part.functions_at(start - shift)), OUTSIDE)
    line = decode(now.lines.around(start).of(now.source))
    return baseline.knows(baseline.entry(path, name, mark.finding.code, line))
