"""The user's explicit yes to running code in a folder. It is asked for once, and kept."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from falter.atomic import write_atomically
from falter.cache import data_folder

YES, NO = "Run it here", "Not now"
_FORMAT_VERSION = 2  # a yes in version 1 covered only code that the model wrote
# The lists in the file. A yes from before Falter ran tests is only in the first.
_FOR_CODE, _FOR_TESTS = "folders", "with_tests"
_FILES = " The tests get a copy of the code and data files that git does not ignore."


class Consent:
    def __init__(self, put: Callable[[str, str, str], Awaitable[bool]]) -> None:
        self._put = put  # a question to the user, with the words for yes and no
        self._answers: dict[tuple[Path | None, Path | None], asyncio.Task[bool]] = {}

    async def ask(self, folder: Path | None, tests: Path | None, again: bool = False) -> None:
        """Asks, if need be. A no lasts until it asks `again`, or until a restart.

        So does a yes for code in no folder. The folder `tests` may lie above `folder`.
        """
        if self.was_given(folder, tests):
            return
        asked = self._answers.get(key := (folder, tests))
        if asked is None or (again and asked.done()):
            asked = self._answers[key] = asyncio.create_task(self._ask(folder, tests))
        try:
            await asyncio.shield(asked)  # other commands may await it too
        finally:
            if not asked.done():  # the user gave up, and may never have seen the question
                self._answers.pop(key, None)

    def was_given(self, folder: Path | None, tests: Path | None = None) -> bool:
        """Answers without asking, for work in the background."""
        for key, asked in self._answers.items():
            is_about = key[0] == folder and tests in (None, key[1])
            if is_about and asked.done() and not asked.cancelled() and asked.result():
                return True
        may_test = tests is None or str(tests) in _allowed(_FOR_TESTS)
        return folder is not None and str(folder) in _allowed(_FOR_CODE) and may_test

    async def _ask(self, folder: Path | None, tests: Path | None) -> bool:
        more = f", with the modules that it imports from {folder}" if folder else ""
        more, files = (f", and the tests in {tests}", _FILES) if tests else (more, "")
        question = (
            f"May Falter run the code that it writes or checks{more}? It uses a sandbox without "
            f"the network or your other files.{files}"
        )
        is_yes = await self._put(question, YES, NO)
        if folder and is_yes:
            _remember(folder, tests)
        return is_yes


def _path() -> Path:
    return data_folder() / "consent.json"


def _allowed(purpose: str) -> list[str]:
    with suppress(OSError, ValueError, LookupError, TypeError):
        stored = json.loads(_path().read_bytes())
        if stored["version"] == _FORMAT_VERSION:
            return [each for each in stored[purpose] if isinstance(each, str)]
    return []


def _remember(folder: Path, tests: Path | None) -> None:
    added = {_FOR_CODE: [str(folder)], _FOR_TESTS: [str(tests)] if tests else []}
    lists = {name: sorted({*_allowed(name), *each}) for name, each in added.items()}
    stored = {"version": _FORMAT_VERSION, **lists}
    with suppress(OSError):  # then the question is asked again next time
        _path().parent.mkdir(parents=True, exist_ok=True)
        write_atomically(_path().resolve(), json.dumps(stored, indent=1).encode() + b"\n")
