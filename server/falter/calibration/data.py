"""Benchmark problems, as the stubs that a programmer would write."""

import ast
import gzip
import json
import random
import re
import sys
import textwrap
import warnings
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

import httpx

from falter import targets
from falter.atomic import write_atomically
from falter.cache import cache_folder
from falter.errors import FalterError
from falter_anchors.calls.examples import find_examples
from falter_anchors.calls.literals import is_literal, parse_expression
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import Task, body_task
from falter_anchors.syntax.tree import Syntax

# MBPP is for fitting, and for choosing between designs. HumanEval is for final figures only.
SetName = Literal["humaneval", "humanevalplus", "mbpp", "mbppplus", "bigcodebench-stdlib"]
_Item = TypeVar("_Item")
_LONGEST_EXAMPLE = 160
_RAW = "https://raw.githubusercontent.com"
_PLUS = "https://github.com/evalplus/{}_release/releases/download/{}/{}-OriginFmt.jsonl.gz"
_PACK = f"{_RAW}/bigcode-project/octopack/main/evaluation/create/humaneval-x/data"
_BIG = "https://github.com/bigcode-project/bigcodebench-annotation/releases/download"
_SOURCES = {
    "bigcodebench-stdlib": f"{_BIG}/v0.1.1/BigCodeBench.jsonl.gz",
    "humanevalpack-js": f"{_PACK}/js/data/humanevalpack.jsonl",
    "humanevalpack-python": f"{_PACK}/python/data/humanevalpack.jsonl",
    "gsm8k-test": f"{_RAW}/openai/grade-school-math/master/grade_school_math/data/test.jsonl",
    "humaneval": f"{_RAW}/openai/human-eval/master/data/HumanEval.jsonl.gz",
    "mbpp": f"{_RAW}/google-research/google-research/master/mbpp/mbpp.jsonl",
    "humanevalplus": _PLUS.format("humanevalplus", "v0.1.10", "HumanEvalPlus"),
    "mbppplus": _PLUS.format("mbppplus", "v0.2.0", "MbppPlus"),
}
_RUN_TEST_CASES = """
import unittest
unittest.defaultTestLoader.loadTestsFromTestCase(TestCases).run(_result := unittest.TestResult())
assert _result.testsRun and _result.wasSuccessful()
"""


@dataclass(frozen=True)
class Problem:
    id: str
    stub: str  # a file that ends with the function to write
    solution: str  # a whole file; empty where the set publishes none
    tests: str
    quick_tests: str = ""  # a few of them, which most wrong programs fail

    def task(self) -> tuple[Syntax, Task]:
        syntax = parse(self.stub.encode())
        function = targets.function_at(syntax, len(self.stub.rstrip().encode()))
        assert function, self.id
        return syntax, body_task(syntax, function)


def load_problems(name: SetName, folder: Path | None, count: int | None = None) -> list[Problem]:
    """Loads a set, or a fixed random subset of it, which is part of every larger subset."""
    try:
        problems = list(filter(None, map(_READERS[name], read_rows(name, folder))))
    except (LookupError, TypeError, SyntaxError) as error:
        raise _unreadable(name, folder, error) from error
    if name == "humanevalplus":
        quick = {each.id: each.tests for each in load_problems("humaneval", folder)}
        problems = [replace(each, quick_tests=quick.get(each.id, "")) for each in problems]
    return subset(problems, count)


def load_mhpp(file: Path, count: int | None = None) -> list[Problem]:
    """Loads a user's copy of MHPP. Its tests and solutions are not published, so a row without a
    `test` is judged by its docstring's examples, and left out if it has none."""
    try:
        data = file.read_bytes()
        lines = (gzip.decompress(data) if file.suffix == ".gz" else data).splitlines()
        problems = list(filter(None, (_mhpp(json.loads(line)) for line in lines if line.strip())))
    except (OSError, EOFError, ValueError, LookupError, TypeError, zlib.error) as error:
        raise FalterError(
            f"Cannot read {file} as MHPP: {error}. Give its data/MHPP.jsonl, whose rows have "
            "`id` and `question`."
        ) from error
    if not problems:
        raise FalterError(f"No problem in {file} has a `test` or an example. Give MHPP.jsonl.")
    return subset(problems, count)


def subset(items: Sequence[_Item], count: int | None) -> list[_Item]:
    """A fixed random subset, which is part of every larger one. Without a count, all in order."""
    chosen = list(items)
    if count is not None:
        random.Random(0).shuffle(chosen)
    return chosen[:count]


def read_rows(name: str, folder: Path | None) -> list[dict[str, Any]]:
    path = _path(name, folder)
    if folder is None and not path.exists():
        _download(name, path)
    try:
        return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise _unreadable(name, folder, error) from error


def _path(name: str, folder: Path | None) -> Path:
    return (folder or cache_folder() / "data") / f"{name}.jsonl.gz"


def _unreadable(name: str, folder: Path | None, error: Exception) -> FalterError:
    return FalterError(
        f"Cannot read {_path(name, folder)}: {error}. Give --data a folder with {name}.jsonl.gz, "
        "or leave it out to download the set."
    )


def _download(name: str, path: Path) -> None:
    try:
        url = _SOURCES[name]
        data = httpx.get(url, timeout=60, follow_redirects=True).raise_for_status().content
    except httpx.HTTPError as error:
        raise FalterError(
            f"Cannot download {name}. Connect to the network, or give --data a folder "
            f"with {name}.jsonl.gz."
        ) from error
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, data if url.endswith(".gz") else gzip.compress(data))


def _humaneval(row: dict[str, Any]) -> Problem:
    tests = f"{row['test']}\ncheck({row['entry_point']})\n"
    return Problem(row["task_id"], row["prompt"], row["prompt"] + row["canonical_solution"], tests)


def _mbpp(row: dict[str, Any]) -> Problem | None:
    """Makes a problem of a row. Every other one shows its first assertion as an example."""
    example = row["test_list"][0]
    words = row["text"] + (f"\n\n{example}\n" if row["task_id"] % 2 else "")
    code = row["code"].replace("\r\n", "\n")
    stub = _stub(code, example, words + " ")
    if not stub or row["test_setup_code"]:
        return None
    return Problem(f"MBPP/{row['task_id']}", stub, code, "\n".join(row["test_list"]))


def _mbpp_plus(row: dict[str, Any]) -> Problem | None:
    """Makes a problem of a row. Its docstring shows up to two of the assertions, as doctests."""
    shown = row["test_list"][: (0, 1, 2, 2)[row["task_id"] % 4]]
    examples = "".join(filter(None, map(_doctest, shown)))
    words = re.sub(r"^Write a (python )?function (to|that|which) ", "", row["prompt"], flags=re.I)
    words = words[0].upper() + words[1:] + (f"\n\n{examples}" if examples else "")
    stub = _stub(row["code"], row["test_list"][0], words)
    quick = "\n".join([*row["test_imports"], *row["test_list"]])
    if not stub:
        return None
    return Problem(f"MBPP/{row['task_id']}", stub, row["code"], f"{quick}\n{row['test']}", quick)


def _bigcodebench(row: dict[str, Any]) -> Problem | None:
    libraries = ast.literal_eval(row["libs"]) if isinstance(row["libs"], str) else row["libs"]
    if not set(libraries) <= sys.stdlib_module_names:
        return None
    stub = row["complete_prompt"]
    solution = stub + row["canonical_solution"]
    return Problem(row["task_id"], stub, solution, row["test"] + _RUN_TEST_CASES)


def _mhpp(row: dict[str, Any]) -> Problem | None:
    stub = f"{row['question']}".rstrip() + "\n"
    source = stub.encode()
    function = targets.function_at(parse(source), len(source) - 1)
    if function is None:
        return None
    checks = [
        "\n".join([*each.setup, f"assert ({each.code}) == {ast.unparse(result)}"])
        for each in find_examples(source, function.head.start)
        if (result := parse_expression(each.expected or "")) and is_literal(result)
    ]
    tests = row.get("test") or "\n".join(checks)
    return Problem(f"MHPP/{row['id']}", stub, "", tests) if tests else None


def _parse(code: str) -> list[ast.stmt]:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(code).body


def _doctest(assertion: str) -> str | None:
    match _parse(assertion)[0]:
        case ast.Assert(ast.Compare(ast.Call() as call, [ast.Eq()], [result])):
            text = f">>> {ast.unparse(call)}\n{ast.unparse(result)}\n"
            is_plain = len(text) <= _LONGEST_EXAMPLE and "\\" not in text
            return text if is_plain and not text.startswith(">>> set(") else None
    return None


def _stub(solution: str, example: str, words: str) -> str | None:
    nodes = _parse(solution)
    called = [n for n in nodes if isinstance(n, ast.FunctionDef) and f"{n.name}(" in example]
    if not called:
        return None
    imports = [ast.unparse(n) + "\n" for n in nodes if isinstance(n, ast.Import | ast.ImportFrom)]
    docstring = textwrap.indent('"""' + words.replace('"""', "'''") + '"""', "    ")
    head = f"def {called[-1].name}({ast.unparse(called[-1].args)}):"
    return "".join(imports) + "\n\n" * bool(imports) + f"{head}\n{docstring}\n"


_READERS: dict[SetName, Callable[[dict[str, Any]], Problem | None]] = {
    "bigcodebench-stdlib": _bigcodebench,
    "humaneval": _humaneval,
    "humanevalplus": _humaneval,
    "mbpp": _mbpp,
    "mbppplus": _mbpp_plus,
}
