"""The `falter` program, as a user runs it."""

import ast
import hashlib
import json
import os
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from falter.studies.speed.llama_server import free_port
from tests.random_models import byte_fallback, save_model
from tests.scripted import WARY
from tests.servers import MODEL, model_folder, program

VOWELS = 'def count_vowels(text):\n    """Count the vowels in text, using a loop."""\n'


@pytest.fixture
def falter(tmp_path):
    model_folder()
    (tmp_path / "a.py").write_text(VOWELS)

    def run(*words, model=MODEL, **env):
        command = [program("falter"), *words, "--model", str(model)]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | env, capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr
        return done

    return run


def test_findings_are_shown_as_a_compiler_shows_them(falter, tmp_path):
    done = falter("generate", "a.py", "--profile", WARY)
    assert done.returncode == 0 and "Writing count_vowels" in done.stderr
    lines = done.stdout.splitlines()
    start = lines.index("warning[instability-spike]: This value may be wrong")
    place, code, carets, reason = lines[start + 1 : start + 5]
    marked = code[carets.index("^") : len(carets)]
    assert place.strip().startswith("--> a.py:3:")
    assert reason.endswith(f"instead of `{marked}`.")
    assert (tmp_path / "a.py").read_text() == VOWELS


def test_the_prompt_is_shown_on_request(falter, tmp_path):
    test = "def test_one():\n    assert count_vowels('ab') == 1\n"
    (tmp_path / "test_a.py").write_text(f"from a import count_vowels\n\n{test}")
    lines = falter("generate", "a.py", "--show-prompt", "--max-tokens", "8").stdout.splitlines()
    assert lines[1:3] == ["The model saw:", " > [user]"]
    assert " >     assert count_vowels('ab') == 1" in lines


def test_json_follows_the_contract_and_works_offline(falter, tmp_path):
    done = falter(
        "generate", "a.py:2", "--format", "json", "--write", "--profile", WARY, HF_HUB_OFFLINE="1"
    )
    report = json.loads(done.stdout)
    assert (report["version"], report["model"], report["calibrated"]) == (1, MODEL, False)
    (file,) = report["files"]
    assert (file["path"], file["text"]) == ("a.py", (tmp_path / "a.py").read_text())
    (function,), lines = file["functions"], file["text"].splitlines()
    assert function["prompt"] is None
    assert (function["name"], function["start_line"], function["end_line"]) == (
        "count_vowels",
        1,
        len(lines),
    )
    assert [each["line"] for each in function["lines"]] == [
        n + 1 for n in range(2, len(lines)) if lines[n]
    ]
    assert all(0 <= each["risk"] <= function["risk"] <= 1 for each in function["lines"])
    found = next(each for each in function["findings"] if each["code"] == "instability-spike")
    marked = lines[found["line"] - 1][found["column"] - 1 : found["end_column"] - 1]
    assert f"instead of `{marked}`" in found["message"] and found["anchor"] == "binding"

    again = falter("regenerate", f"a.py:{found['line']}", "--write", "--choose", "1")
    assert again.returncode == 0 and "\n-    " in again.stdout and "\n+    " in again.stdout
    assert ast.dump(ast.parse((tmp_path / "a.py").read_text())) != ast.dump(ast.parse(file["text"]))


def test_sarif_has_the_findings(falter):
    (run,) = json.loads(falter("generate", "a.py", "--format", "sarif", "--profile", WARY).stdout)[
        "runs"
    ]
    found = next(each for each in run["results"] if each["ruleId"] == "instability-spike")
    assert found["locations"][0]["physicalLocation"]["region"]["startLine"] == 3


@pytest.mark.parametrize(
    ("content", "words", "message"),
    [
        (
            b"x = 1\n" + VOWELS.encode(),
            "generate a.py:1",
            "no stub or comment at line 1. The stubs are at line 2",
        ),
        (b"x = 1\n", "generate a.py", "has no stubs"),
        (b"x = 1\n", "generate a.py:2", "has no line 2"),
        (b"x = 1\n", "generate missing.py", "No such file"),
        (b"x = 1\n", "generate .", "is not a file"),
        (b"\x89PNG\r\n\x1a\n\0\0", "generate a.py", "binary file"),
        (b"s = '\xe9'\n", "generate a.py", "coding: latin-1"),
        (b"# coding: klingon\n", "generate a.py", "encoding that it declares"),
        (b"x = 1\n", "regenerate a.py", "No line was given"),
        (b"x = 1\n", "regenerate a.py:1", "not in a function"),
        (VOWELS.encode(), "regenerate a.py:1", "Generate its body first"),
        (VOWELS.encode(), "generate a.py --max-tokens 0", "max_tokens cannot be 0"),
        (VOWELS.encode(), "generate a.py --profile a.py", "profile a.py is damaged"),
        (VOWELS.encode(), "generate a.py --url http://127.0.0.1:9", "the backend is local"),
        (b'def f():\n    """' + b"word " * 9000 + b'"""\n', "generate a.py", "never cuts the task"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_explained_and_changes_nothing(falter, tmp_path, content, words, message):
    (tmp_path / "a.py").write_bytes(content)
    done = falter(*words.split(), "--write")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert (tmp_path / "a.py").read_bytes() == content


def test_a_read_only_file_is_refused_before_the_model_loads(falter, tmp_path):
    (tmp_path / "a.py").chmod(0o444)
    done = falter("generate", "a.py", "--write")
    assert done.returncode == 2 and done.stderr.startswith("error: a.py is read-only")


@pytest.fixture
def hub(tmp_path):
    """A stand-in for huggingface.co that has one tiny model. Gives the environment to use it."""
    folder = save_model(tmp_path / "hub", "llama", byte_fallback())

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            file = folder / self.path.removeprefix("/tests/tiny/resolve/main/").replace("/", "_")
            data = file.read_bytes() if file.is_file() else b""
            self.send_response(200 if data else 404)
            headers = {
                "Content-Length": len(data),
                "ETag": hashlib.sha256(data).hexdigest(),
                "X-Repo-Commit": "a" * 40,
            }
            for name, value in (headers if data else {"Content-Length": 0}).items():
                self.send_header(name, value)
            self.end_headers()
            return data

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *unused):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "home"),
        }
        server.shutdown()


def test_the_first_download_shows_progress_and_is_kept(falter, hub):
    words = ("generate", "a.py", "--max-tokens", "4")
    first = falter(*words, model="tests/tiny", **hub)
    assert "Downloading tests/tiny: model.safetensors (2 MB) 100%" in first.stderr
    offline = falter(
        *words, model="tests/tiny", **hub | {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    )
    assert "Downloading" not in offline.stderr and "Writing count_vowels" in offline.stderr


def test_an_unknown_model_and_a_missing_network_are_told_apart(falter, hub):
    unknown = falter("generate", "a.py", model="tests/nothing", **hub)
    assert unknown.returncode == 2 and "has no model tests/nothing" in unknown.stderr
    offline = falter("generate", "a.py", model="tests/tiny", **hub, HF_HUB_OFFLINE="1")
    assert offline.returncode == 2 and "cannot be reached" in offline.stderr
    folder = falter("generate", "a.py", model="./no/such/folder", **hub)
    assert folder.returncode == 2 and "There is no model at" in folder.stderr


def test_doctor_describes_this_machine_and_a_server(falter, llama_url):
    local = falter("doctor")
    assert local.returncode == 0 and f"{MODEL}, 0.3 GB on disk" in local.stdout
    assert "calibrated on 100 problems" in local.stdout and "bubblewrap" in local.stdout
    checks = json.loads(falter("doctor", "--url", llama_url, "--format", "json", model="").stdout)[
        "checks"
    ]
    states = {each["name"]: each["state"] for each in checks}
    assert (states["generate"], states["scoring given text"], states["risk"]) == (
        "ok",
        "ok",
        "note",
    )
    down = falter("doctor", "--url", f"http://127.0.0.1:{free_port()}")
    assert down.returncode == 2 and "problem" in down.stdout


def test_without_isolation_no_code_is_run_and_doctor_says_why(falter, tmp_path):
    nowhere = {"PATH": str(tmp_path)}
    (tmp_path / "a.py").write_text('def double(n: int):\n    """Return n times 2."""\n')
    done = falter("generate", "a.py", "--evidence", "execution", **nowhere)
    assert done.returncode == 0 and "It could not be run: there is no sandbox" in done.stdout
    assert "no findings, could not be run" in done.stdout and ".." not in done.stdout
    doctor = falter("doctor", "--evidence", "execution", **nowhere)
    assert doctor.returncode == 2 and re.search("problem +sandbox .*bubblewrap", doctor.stdout)
