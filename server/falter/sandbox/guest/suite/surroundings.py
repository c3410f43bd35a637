"""What tests find around them: variables, an import path, and a `python` that shares that path."""

from __future__ import annotations

import importlib
import os
import sys
from pathlib import Path
from typing import Any

_SCRIPT = """\
#!{python}
import sys
import {module}
sys.exit({module}.{function}())
"""


def set_variables(scratch: str) -> None:
    path = f"{scratch}/environment/bin:/usr/bin:/bin"
    os.environ.update(PATH=path, USER="tester", LANG="C.UTF-8", PYTHONDONTWRITEBYTECODE="1")


def enter(request: dict[str, Any]) -> None:
    """Puts the version in the copy, and the copy ahead of anything that is installed."""
    root = Path(request["root"])
    (root / request["file"]).write_bytes(request["source"].encode())
    os.chdir(root)
    own = [str(root / each) for each in request["paths"]]
    sys.path[:0] = own
    importlib.invalidate_caches()
    _make_environment(Path(request["scratch"], "environment"), own, request)


def _make_environment(folder: Path, own: list[str], request: dict[str, Any]) -> None:
    """A virtual environment, so that a child process imports what the tests do."""
    packages = folder / "lib/python{}.{}/site-packages".format(*sys.version_info)
    python = folder / "bin/python"
    packages.mkdir(parents=True)
    python.parent.mkdir()
    for name in ("python", "python3"):
        python.with_name(name).symlink_to(sys.executable)
    (folder / "pyvenv.cfg").write_text(
        f"home = {Path(sys.executable).parent}\n"
        f"include-system-site-packages = {request['has_system_packages']}\n"
    )
    added = [f"import site; site.addsitedir({each!a})" for each in request["packages"]]
    (packages / "project.pth").write_text("\n".join([*own, *added]))
    for name, entry in request["scripts"].items():
        module, _, function = entry.partition(":")
        script = python.with_name(name)
        if not script.exists():
            script.write_text(_SCRIPT.format(python=python, module=module, function=function))
            script.chmod(0o755)
    sys.executable = str(python)
