"""Runs plain pytest on a private copy of a project, under bubblewrap.

This gives the labels. So it shares no runner with the sandbox that gathers evidence, whose
mistakes would otherwise confirm themselves.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from falter.calibration.projects.snapshots import Snapshot, files_in
from falter.errors import FalterError
from falter.sandbox.interpreters import Interpreter, find_interpreter
from falter.sandbox.isolation import remedy, why_missing
from falter.text import printable

_SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/nix/store", "/etc/ld.so.cache", "/etc/alternatives")
_TOOLS = "/falter"
_SETTINGS = ("pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini")
_SECONDS = 600
_PASSED = TypeAdapter(dict[str, frozenset[tuple[str, int]]])


@dataclass(frozen=True)
class PytestRun:
    # Each test function that passed, with the file and first row of the functions that it entered.
    passed: dict[str, frozenset[tuple[str, int]]]
    last_words: str  # of pytest's output


def run_tests(
    snapshot: Snapshot,
    groups: Sequence[Sequence[str]] = (),
    changes: Mapping[str, bytes] | None = None,
    traces: bool = False,
) -> PytestRun:
    """Runs groups of test functions, each up to its first failure, or else the whole suite."""
    with tempfile.TemporaryDirectory(prefix="falter-tests-") as folder:
        copy = Path(folder)
        for name in files_in(snapshot.folder):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(snapshot.folder / name, copy / name)
        for name, content in (changes or {}).items():
            path = copy / name
            path.write_bytes(content)
            for compiled in path.parent.glob(f"__pycache__/{path.stem}.*"):
                compiled.unlink()
        files = sorted({test.partition("::")[0] for group in groups for test in group})
        return _pytest(snapshot, copy, [f"./{each}" for each in files], groups, traces)


def compile_tests(snapshot: Snapshot) -> None:
    """Leaves bytecode in the snapshot, since compiling takes most of a short run."""
    _pytest(snapshot, snapshot.folder, ["--collect-only"], (), False)


def _pytest(
    snapshot: Snapshot, copy: Path, words: list[str], groups: Sequence[Sequence[str]], traces: bool
) -> PytestRun:
    if reason := why_missing() if sys.platform == "linux" else "That needs Linux, or WSL 2.":
        raise FalterError(f"Functions are labelled by running the project's tests. {reason}")
    with (
        tempfile.TemporaryDirectory(prefix="falter-tools-") as folder,
        tempfile.TemporaryFile() as report,
        tempfile.TemporaryFile() as output,
    ):
        tools = Path(folder)
        shutil.copy(Path(__file__).with_name("plugin.py"), tools / "falter_labels.py")
        order = {"groups": groups, "traces": traces, "descriptor": report.fileno()}
        (tools / "order.json").write_text(json.dumps(order))
        command = [*_isolated_python(snapshot, copy, tools), "-m", "pytest", *_options(copy)]
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(
                [*command, *words],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[report.fileno()],
                env=_environment(snapshot),
                timeout=_SECONDS,
            )
        output.seek(0)
        report.seek(0)
        said, reported = output.read().decode(errors="replace").strip(), report.read()
    if said.startswith("bwrap:"):
        raise FalterError(f"bubblewrap does not start ({printable(said)}). {remedy(said)}")
    last_words = printable(said.rpartition("\n")[2])
    try:
        return PytestRun(_PASSED.validate_json(reported), last_words)
    except ValidationError:  # it crashed, or ran out of time
        return PytestRun({}, last_words)


def _options(copy: Path) -> list[str]:
    """The project's `addopts` often ask for coverage or workers. Only its import mode is kept."""
    settings = b"".join((copy / each).read_bytes() for each in _SETTINGS if (copy / each).is_file())
    mode = re.search(rb"--import-mode\W+(importlib|append)", settings)
    return [
        *("-p", "falter_labels", "-p", "no:randomly", "-o", "addopts=", "-o", "cache_dir=/tmp/c"),
        *("--rootdir=.", "--continue-on-collection-errors", "--tb=no", "-q"),
        f"--import-mode={mode[1].decode() if mode else 'prepend'}",
    ]


def _environment(snapshot: Snapshot) -> dict[str, str]:
    return {
        "PATH": f"{_TOOLS}/bin:/usr/bin:/bin",
        "HOME": "/tmp",
        "LANG": "C.UTF-8",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": f"{snapshot.seen_at}/src:{snapshot.seen_at}:{_TOOLS}",
    }


def _isolated_python(snapshot: Snapshot, copy: Path, tools: Path) -> list[str]:
    """No network, and nothing writable but the copy and a temporary folder."""
    interpreter = find_interpreter(None, snapshot.interpreter)
    (tools / "tmp").mkdir()
    command = [str(shutil.which("bwrap")), "--unshare-all", "--die-with-parent", "--new-session"]
    command += ["--cap-drop", "ALL", "--dev", "/dev", "--bind", str(tools / "tmp"), "/tmp"]
    for path in _SYSTEM:
        command += ["--ro-bind-try", path, path]
    command += ["--bind", str(copy), str(snapshot.seen_at), "--ro-bind", str(tools), _TOOLS]
    for library in (*interpreter.libraries, interpreter.executable):
        command += ["--ro-bind", str(library), str(library)]
    python = str(interpreter.executable)
    if interpreter.packages:
        command += _virtual_environment(interpreter, tools)
        python = f"{_TOOLS}/bin/python"
    return [*command, "--remount-ro", "/", "--chdir", str(snapshot.seen_at), python]


def _virtual_environment(interpreter: Interpreter, tools: Path) -> list[str]:
    """Makes one around the project's packages. Its own has links that a repository controls."""
    (tools / "bin").mkdir()
    (tools / "bin/python").symlink_to(interpreter.executable)
    (tools / "pyvenv.cfg").write_text(
        f"home = {interpreter.executable.parent}\n"
        f"include-system-site-packages = {str(interpreter.has_system_packages).lower()}\n"
    )
    options = []
    for packages in interpreter.packages:
        inside = Path(*packages.parts[-3:])
        (tools / inside).mkdir(parents=True, exist_ok=True)
        options += ["--ro-bind", str(packages), f"{_TOOLS}/{inside}"]
    return options
