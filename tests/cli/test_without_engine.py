"""An install without the local engine's packages, as on Intel Macs and Windows on Arm."""

import json
import os
import platform
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from falter.errors import FalterError
from falter.models.packages import LOCAL_PACKAGES, require_local_packages
from tests.lsp.wire import Wire
from tests.models.remote.stand_in import StandIn

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
HEAD = 'def total(xs):\n    """Add up xs."""\n'
BODY = "    return sum(xs) + lost\n"
HIDING = """\
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *more: None if name in %r else find(name, *more)
"""


def left_out(system, machine):
    place = {"sys_platform": system, "platform_machine": machine}
    return {
        each.name.replace("-", "_")
        for each in map(Requirement, PROJECT["dependencies"])
        if each.marker and not each.marker.evaluate(place)
    }


@pytest.fixture
def falter(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(HIDING % left_out("darwin", "x86_64"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    (tmp_path / "stub.py").write_text(HEAD)
    (tmp_path / "whole.py").write_text(HEAD + BODY)

    def run(*words):
        command = [sys.executable, "-m", "falter", *words]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def url():
    with closing(StandIn("llamacpp")) as server:
        server.script, server.obeys = "\n" + BODY, {"grammar", "logit_bias"}
        yield server.url


def test_only_platforms_without_pytorch_leave_the_engine_out():
    assert left_out("darwin", "x86_64") == left_out("win32", "ARM64") == set(LOCAL_PACKAGES)
    others = [("linux", "x86_64"), ("linux", "aarch64"), ("darwin", "arm64"), ("win32", "AMD64")]
    assert not any(left_out(*each) for each in others)


def test_the_commands_work_with_a_server(falter, url):
    flags = ("--backend", "llamacpp", "--url", url, "--format", "json")
    (written,) = json.loads(falter("generate", "stub.py", *flags).stdout)["files"]
    assert written["text"] == HEAD + BODY
    (read,) = json.loads(falter("check", "whole.py", *flags).stdout)["files"]
    assert "undefined-name" in [each["code"] for each in read["functions"][0]["findings"]]
    checks = {each["name"]: each for each in json.loads(falter("doctor", *flags).stdout)["checks"]}
    assert checks["generate"]["state"] == "ok" and "torch" not in checks["libraries"]["detail"]


def test_the_language_server_works_with_a_server(falter, url):
    with Wire() as wire:
        wire.start({"workspace": {"applyEdit": True}}, backend="llamacpp", url=url)
        wire.open("untitled:a", HEAD + "    pass\n")
        assert wire.command("generate", "untitled:a")["result"] == {"applied": True}


@pytest.mark.parametrize(
    "words", [("generate", "stub.py"), ("check", "whole.py"), ("study", "fidelity")]
)
def test_the_local_backend_names_the_remedy(falter, words):
    done = falter(*words)
    assert done.returncode == 2 and "use a model server" in " ".join(done.stderr.split())


def test_doctor_names_the_remedy(falter):
    checks = json.loads(falter("doctor", "--format", "json").stdout)["checks"]
    (problem,) = (each for each in checks if each["name"] == "model")
    assert problem["state"] == "problem" and "use a model server" in problem["detail"]


@pytest.mark.parametrize(
    ("system", "machine", "remedy"),
    [
        ("darwin", "x86_64", "Intel Macs.*an arm64 Python"),
        ("win32", "ARM64", "Windows on Arm.*WSL.*x64 Python, run `pip install torch`"),
        ("linux", "x86_64", "run `pip install torch`"),
    ],
)
def test_the_remedy_suits_the_platform(monkeypatch, system, machine, remedy):
    with monkeypatch.context() as patch, pytest.raises(FalterError, match=remedy):
        patch.setitem(sys.modules, "torch", None)
        patch.setattr(sys, "platform", system)
        patch.setattr(platform, "machine", lambda: machine)
        require_local_packages()
