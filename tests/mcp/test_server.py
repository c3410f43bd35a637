"""`falter mcp`, through the SDK's own client, with the real model."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from falter.mcp.answers import MOST_FINDINGS, check_answer
from falter.mcp.jobs import JobQueue
from falter.mcp.server import make_server
from falter.project.results import CheckedFile, CheckSummary, SkippedFile
from falter.result import Result
from falter.settings import Settings
from falter_anchors.assessment import Assessment
from falter_anchors.findings.finding import Finding
from falter_anchors.positions import Edit, Span
from tests.models.remote.stand_in import StandIn
from tests.projects import function, project, write  # noqa: F401
from tests.servers import MODEL

WRONG = 'def f(x):\n    """f(1) == 2"""\n    return x + missing\n'
STUB = 'def add(a, b):\n    """Return the sum of the two numbers."""\n'


@pytest.mark.usefixtures("project", "engine")
async def test_an_agent_checks_cancels_and_stresses_with_one_loaded_model():
    write({"a.py": WRONG, "stub.py": STUB, os.fsdecode(b"odd/\xff.py"): WRONG, "odd/b.py": b"\0"})
    write({"odd/pyproject.toml": '[tool.falter]\nmodel = "."\n'})
    write({"many.py": "".join(function(f"f{n}", f"x + {n}") for n in range(200))})
    words = ["-m", "falter", "mcp", "--model", MODEL, "--threads", "1", "--max-tokens", "12"]
    program = StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))
    heard, started = [], asyncio.Event()

    async def hear(progress, total, message):
        heard.append((progress, message))
        if "2 of 200" in message:
            started.set()

    async with Client(program) as client:

        def call(tool, **arguments):
            return client.call_tool(tool, arguments, progress_callback=hear)

        tools = (await client.list_tools()).tools
        assert {each.name: set(each.input_schema["properties"]) for each in tools} == {
            "check": {"paths", "diff"},
            "stress": {"path", "line", "variants"},
        }

        first = await call("check", paths=["a.py:f"], evidence="execution", model="./other")
        (found,) = first.structured_content["findings"]
        assert (found["code"], found["line"]) == ("undefined-name", 3)
        assert found["source"] == "return x + missing"
        assert [number for number, _ in heard] == list(range(1, len(heard) + 1))
        assert any(f"Loading {MODEL}" in message for _, message in heard)
        heard.clear()

        odd = (await call("check", paths=["odd"])).structured_content
        assert [each["path"] for each in odd["findings"]] == ["odd/?.py"]
        assert odd["notes"] == ["Skipped odd/b.py: binary"]
        refused = await call("check", paths=["nowhere.py"])
        assert refused.is_error and "Cannot read nowhere.py" in refused.content[0].text

        long = asyncio.create_task(call("check", paths=["many.py"]))
        await asyncio.wait_for(started.wait(), 120)
        long.cancel()
        # Jobs queue, so the long one has ended when these answer.
        begun = (await call("check", paths=["many.py:f0"])).structured_content
        last = (await call("check", paths=["many.py:f199"])).structured_content
        assert "cache" in begun["summary"] and "cache" not in last["summary"]

        stressed = (await call("stress", path="stub.py", line=1, variants=2)).structured_content
        assert "a + b" in stressed["code"] and sum(stressed["verdicts"].values()) >= 2
        assert stressed["notes"][0].startswith("The wording ")
        assert Path("stub.py").read_text() == STUB
        assert not any(f"Loading {MODEL}" in message for _, message in heard)


@pytest.mark.usefixtures("project")
async def test_a_slow_stress_answers_in_time_and_a_retry_finds_the_work_done():
    write({"stub.py": STUB})
    asked, go_on = threading.Event(), threading.Event()
    with closing(StandIn("llamacpp")) as model, closing(JobQueue(patience=0.2)) as desk:
        model.script = "\n    return a + b\n"
        model.edit = lambda chunks: (asked.set(), go_on.wait(60), chunks)[-1]
        settings = Settings(backend="llamacpp", url=model.url, evidence="trace")
        async with Client(make_server(settings, desk)) as client:

            async def stress():
                arguments = {"path": "stub.py", "line": 1, "variants": 2}
                return (await client.call_tool("stress", arguments)).structured_content

            async def to_the_end():
                while not (answer := await stress())["finished"]:
                    pass
                return answer

            given_up = asyncio.create_task(stress())
            await asyncio.to_thread(asked.wait, 60)
            given_up.cancel()
            early = await stress()
            assert not early["finished"] and "again with the same arguments" in early["notes"][0]
            go_on.set()
            assert "a + b" in (await to_the_end())["code"]
            first = [each["prompt"] for each in model.completions]
            await to_the_end()
            again = [each["prompt"] for each in model.completions[len(first) :]]
            assert again and all(first.count(each) == again.count(each) for each in again)

            go_on.clear()
            assert not (await stress())["finished"]
            write({"stub.py": STUB.replace("add", "total")})
            assert not (await stress())["finished"]
            go_on.set()
            assert (await to_the_end())["function"] == "total"


def test_a_library_that_prints_as_it_is_imported_spoils_no_message():
    code = (
        "import sys, falter.cli\n"
        "class Noise:\n"
        "    def find_spec(self, name, *rest):\n"
        "        if name == 'pydantic': print('a notice', end='', flush=True)\n"
        "sys.meta_path.insert(0, Noise()); falter.cli.main()"
    )
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", code, "mcp"], **pipes) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 7, "method": "ping"}\n')
        server.stdin.flush()
        assert json.loads(server.stdout.readline())["id"] == 7


def test_an_answer_stays_small_and_keeps_the_gravest():
    span, unchanged = Span(0, 1), Edit(Span(0, 0), b"")
    findings = [
        Finding("c", each, span, 0.5, "t", ("m",), evidence=(("n" * 999,),))
        for each in ["warning"] * 499 + ["error"]
    ]
    results = (Result("f", span, unchanged, assessment=Assessment(findings=(e,))) for e in findings)
    summary = CheckSummary(functions=500, skipped=[SkippedFile(path="a", reason="b")] * 500)
    summary.findings.update(each.severity for each in findings)
    file = CheckedFile("a.py", b"x" * 9999, (("f", each) for each in results))
    answer = check_answer([file], summary, None, [])
    assert answer.findings[0].severity == "error" and answer.more_findings == 500 - MOST_FINDINGS
    assert answer.notes[-1] == "And 490 more." and len(json.dumps(answer.model_dump())) < 16_000


def test_without_the_extra_it_says_what_to_install():
    code = "import sys, falter.cli; sys.modules['mcp'] = None; falter.cli.main()"
    done = subprocess.run([sys.executable, "-c", code, "mcp"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "") and "`mcp` extra" in done.stderr
