"""The command line, the API, MCP and LSP give the same findings, each with its own real model."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from lsprotocol import types
from mcp import Client, StdioServerParameters

from falter import Falter, Settings
from falter.cache import cache_folder
from falter.report.schema import Report
from tests.lsp.editor import start_editor
from tests.projects import project, write  # noqa: F401
from tests.servers import MODEL
from tests.verbs.test_check import FAULTY

pytestmark = pytest.mark.model

FILES = {
    "largest.py": FAULTY,
    "shop/cart.py": (
        'def label(n):\r\n    return "é" + missing\r\n\r\n\r\n'
        "def given(n):\r\n    return injected  # falter: ignore[undefined-name]\r\n"
    ),
    "half.js": "function half(n) {\n  return (n +* 2);\n}\n",
}
OPTIONS = ["--model", MODEL, "--device", "cpu", "--threads", "1"]


def forget_results():
    """So that no front end is given another's findings."""
    for each in cache_folder().iterdir():
        if not each.is_symlink():
            shutil.rmtree(each) if each.is_dir() else each.unlink()


def in_report(report):
    return sorted(
        (file.path, e.line, e.code, e.severity, e.message, (e.column, e.end_line, e.end_column))
        for file in report.files
        for function in file.functions
        for e in function.findings
    )


def from_command_line():
    words = [sys.executable, "-m", "falter", "check", ".", "--format", "json", *OPTIONS]
    return in_report(
        Report.model_validate_json(subprocess.run(words, stdout=subprocess.PIPE).stdout)
    )


def from_api():
    with Falter(Settings(model=MODEL, device="cpu", threads=1)) as falter:
        return in_report(falter.check("."))


async def from_mcp():
    """It gives no columns."""
    words = ["-m", "falter", "mcp", *OPTIONS]
    program = StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))
    async with Client(program) as client:
        found = (await client.call_tool("check", {"paths": ["."]})).structured_content["findings"]
    return sorted((e["path"], e["line"], e["code"], e["severity"], e["message"]) for e in found)


async def from_lsp():
    found = []
    async with start_editor(Path.cwd(), evidence=None, profile="", threads=1) as editor:
        for name, text in FILES.items():
            uri = Path(name).absolute().as_uri()
            editor.open(uri, text, "python" if name.endswith(".py") else "javascript")
            await editor.command("check", uri)
            for e in await editor.settled(uri):
                start, end = e.range.start, e.range.end
                place = (start.character + 1, end.line + 1, end.character + 1)
                severity = types.DiagnosticSeverity(e.severity).name.lower()
                found.append((name, start.line + 1, e.code, severity, e.message, place))
    return sorted(found)


@pytest.mark.usefixtures("project")
async def test_every_front_end_gives_the_same_findings():
    write(FILES)
    found = from_command_line()
    assert [each[:3] for each in found] == [
        ("half.js", 2, "unexpected-code"),
        ("largest.py", 12, "unexpected-code"),
        ("shop/cart.py", 2, "undefined-name"),
    ]
    forget_results()
    assert from_api() == found
    forget_results()
    assert await from_mcp() == [each[:-1] for each in found]
    forget_results()
    assert await from_lsp() == found
