"""The command line, from a file to its report, through each real server."""

import ast
import json
import subprocess
import sys

import pytest

from falter.studies.speed.llama_server import free_port

HEAD = 'def total(numbers):\n    """The sum of a list of numbers."""\n'


@pytest.fixture(params=["llamacpp", "ollama"])
def flags(request):
    url = request.getfixturevalue("ollama_url" if request.param == "ollama" else "llama_url")
    return ["--backend", request.param, "--url", url, "--max-tokens", "24", "--format", "json"]


def falter(*args):
    command = [sys.executable, "-m", "falter", *map(str, args)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)


def written_file(result):
    assert result.returncode == 0, result.stderr
    [file] = json.loads(result.stdout)["files"]
    ast.parse(file["text"])
    assert file["text"].startswith(HEAD)
    return file


def test_generate(flags, tmp_path):
    path = tmp_path / "stub.py"
    path.write_text(HEAD + "    ...\n")
    file = written_file(falter("generate", path, *flags))
    [function] = file["functions"]
    assert function["name"] == "total"
    assert 0 <= function["risk"] <= 1
    assert "..." not in file["text"]
    assert path.read_text() == HEAD + "    ...\n"


def test_regenerate(flags, tmp_path):
    path = tmp_path / "wrong.py"
    path.write_text(HEAD + "    return numbers[0] - 7\n")
    file = written_file(falter("regenerate", f"{path}:3", "--write", "--choose", "1", *flags))
    assert "- 7" not in file["text"]
    assert path.read_text() == file["text"]


def test_doctor_finds_the_backend(flags):
    result = falter("doctor", *flags[2:4], "--format", "json")
    checks = {check["name"]: check for check in json.loads(result.stdout)["checks"]}
    assert f"--backend {flags[1]}" in checks["server"]["detail"]
    assert checks["generate"]["state"] == "ok"
    assert checks["scoring given text"]["state"] == ("ok" if flags[1] == "llamacpp" else "note")


def test_a_server_that_is_down_is_bad_input(tmp_path):
    path = tmp_path / "stub.py"
    path.write_text(HEAD)
    url = f"http://127.0.0.1:{free_port()}"
    result = falter("generate", path, "--backend", "llamacpp", "--url", url)
    assert (result.returncode, result.stdout) == (2, "")
    assert f"Cannot reach a server at {url}" in result.stderr
