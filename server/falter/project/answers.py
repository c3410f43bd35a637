"""Saves a user's answers: each one's edit in the file, and its test among the project's tests."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from falter.errors import FalterError
from falter.project.source_file import SourceFile
from falter_anchors.calls.new_tests import NewTest, add_test
from falter_anchors.findings.finding import Fix
from falter_anchors.positions import Edit, apply_edits


def save_answers(path: Path, source: bytes, fixes: Sequence[Fix]) -> Iterator[Path]:
    """Yields each file that it changes. It changes none unless it can make every edit."""
    own = SourceFile.read(path)
    if own.source != source:
        raise FalterError(
            f"{path} was changed while Falter was working, and is left as it is. "
            "Run the command again."
        )
    files = {path.resolve(): (own, apply_edits(source, (each.edit for each in fixes)))}
    for test in (each.test for each in fixes if each.test):
        if (place := Path(test.path).resolve()) not in files:
            file = SourceFile.read(place)
            files[place] = file, file.source
        file, text = files[place]
        files[place] = file, apply_edits(text, edits_for(test, text))
    changed = [(file, text) for file, text in files.values() if text != file.source]
    for file, _ in changed:
        file.require_writable()
    for file, text in changed:
        file.write(text)
        yield file.path


def edits_for(test: NewTest, source: bytes) -> list[Edit]:
    if (edits := add_test(source, test)) is None:
        raise FalterError(
            f"{test.path} does not parse, or no longer has {test.beside}, so nothing was changed. "
            "Check the function again."
        )
    return edits
