"""Which tests reach which functions: learned by running them once, and kept for each test file.

A record holds while its file, the settings and every function that its tests entered stay the
same. The function that is asked about may differ, since its body cannot change who enters it.
"""

import os
import re
import time
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import xxhash
from pydantic import TypeAdapter

from falter.atomic import write_atomically
from falter.cache import cache_folder, trim
from falter.sandbox import replies
from falter.sandbox.suite import messages
from falter.sandbox.suite.config import CONFIG_FILES
from falter.sandbox.suite.version import Version, key_of
from falter.sandbox.suite.workers import Unloadable, Workers

LEARNING_SECONDS = 30.0  # that the tests compute or wait
_SLOWDOWN = 4  # by the clock, which also counts imports and a busy machine
TEST_SECONDS = 4.0  # of CPU time, while learning
_SLOW_SECONDS = 1.0
_AT_IMPORT = 1000  # the depth of a function that only an import enters
_BATCH = 10  # files
_CACHE_BYTES = 100 * 10**6
_FORMAT_VERSION = 1


@dataclass
class Reach:
    """One test."""

    line: int
    seconds: float = 0.0
    depths: dict[str, int] = field(default_factory=dict)  # calls between it and each function


@dataclass
class FileReach:
    stamp: str
    problem: str = ""  # why it cannot be imported
    digests: dict[str, str] = field(default_factory=dict)  # of each function that was entered
    at_import: list[str] = field(default_factory=list)
    tests: dict[str, Reach] = field(default_factory=dict)
    left: int = 0  # tests for which there was no time
    is_slow: bool = False  # which may be the doing of any body that it entered


_RECORDS = TypeAdapter(dict[str, FileReach])


class _OutOfTime(Exception):
    pass


class ReachMap:
    def __init__(self, root: Path, workers: Workers) -> None:
        name = xxhash.xxh3_128_hexdigest(
            ascii((root, workers.interpreter, _FORMAT_VERSION)).encode()
        )
        self._path, self._workers = cache_folder() / "reach" / f"{name}.json", workers
        self._records: dict[str, FileReach] = {}
        self._has_run_out, self._spent = False, 0.0
        self.unlearned: list[str] = []  # the test files for which there was too little time
        with suppress(OSError, ValueError):
            self._records = _RECORDS.validate_json(self._path.read_bytes())
            os.utime(self._path)

    def learn(self, version: Version, checkpoint: Callable[[], None]) -> None:
        """Runs the test files that are new or out of date, likeliest first, while time lasts."""
        files = version.layout.test_files
        stamps = self._stamps(version)
        holding = {each for each in files if self._holds(each, stamps[each], version)}
        self._records = {each: self._records[each] for each in files if each in holding}
        stale = [each for each in files if each not in holding or self._records[each].left]
        chances = {each: _likelihood(each, version) for each in stale}
        # Once a suite has proved too slow, only the files that name the function are waited for.
        pending = [each for each in stale if chances[each][0] or not self._has_run_out]
        # A file that was cut off goes on once for each request.
        pending = [each for each in pending if not (self._has_run_out and each in holding)]
        pending.sort(key=chances.__getitem__, reverse=True)
        deadline, self._spent = time.monotonic() + LEARNING_SECONDS * _SLOWDOWN, 0.0

        def check() -> None:
            checkpoint()
            if self._spent > LEARNING_SECONDS or time.monotonic() > deadline:
                raise _OutOfTime

        try:
            for start in range(0, len(pending), _BATCH):
                self._learn({e: stamps[e] for e in pending[start:][:_BATCH]}, version, check)
        except _OutOfTime:
            self._has_run_out = True
        finally:
            if pending:
                self._save()
        missed = {each for each in stale if not self._holds(each, stamps[each], version)}
        self.unlearned = [each for each in files if each in missed or self._records[each].left]

    def reaching(self, version: Version) -> dict[str, Reach]:
        """The tests that enter the function: the most direct first, and the cases of one test
        spread out among the others."""
        key, cases, ranked = version.key, Counter[str](), []
        for file in version.layout.test_files:
            record = self._records.get(file) or FileReach("")
            fallback = _AT_IMPORT if key in record.at_import else None
            for name, test in record.tests.items():
                if (depth := test.depths.get(key, fallback)) is not None:
                    cases[name.partition("[")[0]] += 1
                    rank = (test.seconds > _SLOW_SECONDS, depth, cases[name.partition("[")[0]])
                    ranked.append((rank, name, test))
        return {name: test for _, name, test in sorted(ranked, key=lambda each: each[0])}

    def seconds(self, test: str) -> float:
        record = self._records.get(test.partition("::")[0])
        return record.tests[test].seconds if record and test in record.tests else 0.0

    def up_to(self, tests: Collection[str]) -> list[str]:
        """These tests, after all that come before them in their files."""
        found = []
        for record in self._records.values():
            names = list(record.tests)
            found += names[: max((n + 1 for n, e in enumerate(names) if e in tests), default=0)]
        return found

    def problems(self, version: Version) -> list[str]:
        """Why test files that may well be about the function could not be imported."""
        broken = {file: each.problem for file, each in self._records.items() if each.problem}
        is_all = len(broken) == len(self._records)
        return [why for file, why in broken.items() if is_all or any(_likelihood(file, version))]

    def _stamps(self, version: Version) -> dict[str, str]:
        shared = xxhash.xxh3_64()
        for name in (*CONFIG_FILES, *version.layout.conftests):
            shared.update(b"%s\0%s\0" % (os.fsencode(name), version.read(name)))
        for folder in self._workers.interpreter.packages:  # changes when a package is installed
            with suppress(OSError):
                shared.update(b"%d" % folder.stat().st_mtime_ns)
        return {
            file: xxhash.xxh3_64_hexdigest(version.read(file), shared.intdigest())
            for file in version.layout.test_files
        }

    def _holds(self, file: str, stamp: str, version: Version) -> bool:
        record = self._records.get(file)
        if record is None or record.stamp != stamp:
            return False
        # What an import lacked may have come since, and a body may have ended it or slowed it.
        if record.problem and record.digests.get("") != _project_digest(version):
            return False
        spared = ("",) if record.is_slow or record.left else ("", version.key)
        places = ((*key.rpartition(":")[::2], key) for key in record.digests if key not in spared)
        return all(
            version.functions(path).digests.get(name) == record.digests[key]
            for path, name, key in places
        )

    def _learn(self, stamps: dict[str, str], version: Version, check: Callable[[], None]) -> None:
        asked = {"files": list(stamps), "tests": None, "seconds": TEST_SECONDS}
        asked |= {"is_learning": True, "repeats": False, "spelling": None}
        begun = {each: self._records[each] for each in stamps if each in self._records}
        asked["done"] = [name for each in begun.values() for name in each.tests]
        learned: dict[str, FileReach] = {}
        listed: dict[str, int] = {}
        try:
            for message in self._workers.run(version, asked, check):
                file, name = message.get("file"), message.get("test")
                if isinstance(file, str) and file in stamps and file not in learned:
                    tests = messages.tests_of(message, file)
                    listed |= tests
                    problem = replies.text_of(message.get("problem"))
                    record = learned[file] = begun.get(file) or FileReach(stamps[file], problem)
                    record.left = len(tests.keys() - record.tests.keys())
                    record.at_import = list(_depths(message, record, version))
                elif isinstance(name, str) and name in listed:
                    self._spent += messages.seconds_of(message)
                    _add(learned[name.partition("::")[0]], name, listed.pop(name), message, version)
        except Unloadable as error:
            for file in [each for each in stamps if each not in learned]:
                if len(stamps) > 1:
                    self._learn({file: stamps[file]}, version, check)
                else:
                    learned[file] = FileReach(stamps[file], f"{file}: {error}")
        else:
            learned = {each: learned.get(each) or FileReach(stamps[each]) for each in stamps}
        finally:
            for file, record in learned.items():
                if record.problem:
                    record.digests[""] = _project_digest(version)
                if record.tests or not record.left:
                    self._records[file] = record

    def _save(self) -> None:
        with suppress(OSError, ValueError):  # then it is learned again next time
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path, _RECORDS.dump_json(self._records), 0o600)
            trim(self._path.parent.glob(f"{'[0-9a-f]' * 32}.json"), _CACHE_BYTES)


def _add(
    record: FileReach, name: str, line: int, message: messages.Message, version: Version
) -> None:
    test = Reach(line, messages.seconds_of(message), _depths(message, record, version))
    record.left -= 1
    record.is_slow |= test.seconds > _SLOW_SECONDS or message.get("is_cut") is True
    if message.get("is_excused") is not True:
        record.tests[name] = test


def _depths(message: messages.Message, record: FileReach, version: Version) -> dict[str, int]:
    depths = {}
    for file, row, depth in messages.entered_of(message):
        if function := version.functions(file).by_row.get(row):
            depths[key_of(file, function)] = depth
            record.digests[key_of(file, function)] = function.digest
    return depths


def _project_digest(version: Version) -> str:
    return xxhash.xxh3_64_hexdigest(version.source, version.copy.digest)


def _likelihood(file: str, version: Version) -> tuple[bool, ...]:
    """Whether the file names the function, is named after its module, and names its class or
    its module."""
    text, own = version.read(file), version.function.definition
    assert own
    stem = version.layout.module.rpartition(".")[2].strip("_")
    owners = [each.name for each in own.parents]
    name = owners[-1] if owners and own.name.startswith("__") else own.name

    def names(word: str) -> bool:
        return bool(re.search(rb"\b%s\b" % re.escape(word.encode(errors="replace")), text))

    return names(name), stem in file.rpartition("/")[2], any(map(names, owners)), names(stem)
