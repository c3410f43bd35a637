"""A study is imported only when its command is asked for."""

import re
import subprocess
import sys

from falter.models.packages import LOCAL_PACKAGES

SHOW_MODULES = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from falter.cli import main
main()
"""


def falter(*words):
    command = [sys.executable, "-c", SHOW_MODULES, *words]
    done = subprocess.run(command, capture_output=True, text=True)
    return done, set(re.findall(r"\bfalter\.studies\.(\w+)", done.stderr))


def test_the_other_commands_import_no_study():
    done, studies = falter("--help")
    assert "Measure Falter" in done.stdout and not studies


def test_a_study_imports_no_other(tmp_path):
    (tmp_path / "a.py").write_text("x = [1]\n")
    done, studies = falter("study", "syntax", tmp_path)
    assert done.stdout.startswith("# Syntax") and studies == {"syntax"}


def test_every_study_is_listed_without_the_local_engine():
    done, studies = falter("study", "--help")
    assert {"anchors", "fidelity", "speed"} <= studies
    assert all(f" {each} " in done.stdout for each in studies - {"shared"})
    assert not set(LOCAL_PACKAGES) & set(done.stderr.split())


def test_an_unknown_study_is_refused():
    done, studies = falter("study", "shared")
    assert done.returncode == 2 and "No such command" in done.stderr and not studies
