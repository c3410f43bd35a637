"""Odd clients, bad messages and noisy libraries. The model is a scripted server."""

import json
import os
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import pytest
from lsprotocol import converters, types

from falter.lsp.client import Client, standard
from tests.lsp.wire import Wire
from tests.models.remote.stand_in import StandIn

URI = "untitled:a"
NAME = {"textDocument": {"uri": URI}}
STUB = 'def total(xs):\n    """Add up xs."""\n    pass\n'
PLAIN = {"workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": False}}}
# As `sitecustomize`, it stands in for libraries that print and read as they are imported.
NOISE = """
import os, sys
class Noise:
    def find_spec(self, name, *rest):
        if name in ("pygls", "pydantic", "tree_sitter", "httpx"):
            print("a notice", flush=True)
            os.write(1, b"half a line" + os.read(0, 1))
sys.meta_path.insert(0, Noise())
if "falter.lsp.worker" in sys.orig_argv:
    print("while Python starts", end="", flush=True)
"""
# The worker gets a bad request at its first start, and gives a bad reply at its second.
GARBLE = """
import os, pathlib, sys
if "falter.lsp.worker" in sys.orig_argv:
    starts = pathlib.Path(__file__).with_name("starts")
    with starts.open("a") as file:
        file.write("x")
    if starts.read_text() == "x":
        os.read(0, 1)
    elif starts.read_text() == "xx":
        print('{"job":"none","kind":"done"}', flush=True)
"""


def place(line, character):
    return {"line": line, "character": character}


def between(start, end):
    return {"start": start, "end": end}


@pytest.fixture(scope="module")
def options():
    with closing(StandIn("llamacpp")) as server:
        server.script = "\n    return sum(xs) + lost\n"
        yield {"backend": "llamacpp", "url": server.url, "evidence": "trace"}


def with_site(folder, code, monkeypatch):
    (folder / "sitecustomize.py").write_text(code)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)


@pytest.fixture(scope="module")
def plain(options, tmp_path_factory):
    """A client that declares next to nothing, and a server whose libraries are noisy."""
    with pytest.MonkeyPatch.context() as patch:
        with_site(tmp_path_factory.mktemp("site"), NOISE, patch)
        wire = Wire()
    with wire:
        wire.start(PLAIN, **options)
        yield wire


def test_a_plain_client_gets_only_what_it_declared(plain):
    plain.open(URI, STUB)
    assert plain.command("generate", URI)["result"] == {"applied": True}
    ((kind, edits),) = plain.last("workspace/applyEdit")["edit"].items()
    (edit,) = edits[URI]
    assert kind == "changes"
    plain.change(URI, {"range": edit["range"], "text": edit["newText"]})
    hover = plain.ask("textDocument/hover", NAME | {"position": place(2, 22)})["result"]
    assert hover["contents"]["kind"] == "plaintext" and "lost" in hover["contents"]["value"]
    published = plain.last("textDocument/publishDiagnostics")
    (found,) = published["diagnostics"]
    assert "version" not in published and "codeDescription" not in found

    asked = NAME | {"range": found["range"], "context": {"diagnostics": [{"code": []}]}}
    commands = plain.ask("textDocument/codeAction", asked)["result"]
    assert all(isinstance(each["command"], str) for each in commands)
    only = asked | {"context": {"only": ["refactor"]}}
    titles = [each["title"] for each in plain.ask("textDocument/codeAction", only)["result"]]
    assert "Check this file" in titles and "Dismiss this warning" not in titles
    ignore = next(each for each in commands if each["title"].startswith("Ignore"))
    assert plain.ask("workspace/executeCommand", ignore)["result"] == {"applied": True}
    assert "falter: ignore[undefined-name]" in str(plain.last("workspace/applyEdit"))
    assert {each.get("method") for each in plain.seen} == {
        *(None, "workspace/applyEdit", "textDocument/publishDiagnostics")
    }


@pytest.mark.parametrize(
    "answer",
    [{"result": {"done": 1}}, {"error": {"code": 1, "message": "no"}}, {"error": "no"}],
)
def test_a_bad_answer_to_an_edit_ends_the_job_and_keeps_the_code(plain, answer, monkeypatch):
    monkeypatch.setitem(plain.answers, "workspace/applyEdit", answer)
    plain.open(URI, STUB)
    assert "refused to change" in plain.command("generate", URI)["error"]["message"]
    path = plain.last("window/showMessage")["message"].rpartition(" is in ")[2][:-1]
    assert "+    return sum(xs)" in Path(path).read_text()


def test_an_edit_that_is_only_acknowledged_counts_as_applied(plain, monkeypatch):
    monkeypatch.setitem(plain.answers, "workspace/applyEdit", {"result": None})
    plain.open(URI, STUB)
    assert plain.command("generate", URI)["result"] == {"applied": True}


def test_every_request_gets_a_reply(plain):
    plain.open(URI, STUB)
    methods = ("hover", "codeLens", "codeAction", "inlineCompletion")
    for method in (*(f"textDocument/{each}" for each in methods), "workspace/executeCommand"):
        for params in ((), (None,), ([],), (7,), ({},), ({"textDocument": {"uri": 5}},)):
            assert plain.ask(method, *params)["error"]["code"] == -32602
    for method in ("no/such", "textDocument/completion", "textDocument/didSave", "exit"):
        assert plain.ask(method, {"a b": {"jsonrpc": 1}})["error"]["code"] == -32601
    assert plain.ask(None)["error"]["code"] == -32600
    assert plain.ask("initialize", {"capabilities": {}})["error"]["code"] == -32600
    for body, code in ((b"{", -32700), (b'"\xff"', -32700), (b"[]", -32600), (b"{}", -32600)):
        plain.write(body)
        assert plain.reply_to(None)["error"]["code"] == code
    for uri in (URI, "file:///never/opened.py", "file://[/\0"):
        for spot in (place(-1, -1), place(99, 0), place(0, 2**32 - 1), place(1e308, 0.5)):
            params = {"textDocument": {"uri": uri}, "position": spot, "range": between(spot, spot)}
            params["context"] = {"triggerKind": 1}
            for method in methods:
                assert "result" in plain.ask(f"textDocument/{method}", params)


def test_changes_as_clients_send_them_and_one_that_cannot_be_read(plain):
    def lenses():
        return len(plain.ask("textDocument/codeLens", NAME)["result"])

    plain.open(URI, "")
    plain.change(URI, {"range": None, "rangeLength": None, "text": STUB})
    assert lenses() == 1
    end = place(2**32 - 1, 0)
    plain.change(URI, {"range": between(end, end), "rangeLength": -1, "text": STUB})
    assert lenses() == 2
    for settings in ({}, {"settings": None}, {"settings": {"pylsp": {"a": 1}}}, {"settings": []}):
        plain.send(method="workspace/didChangeConfiguration", params=settings)
    plain.seen.clear()
    assert lenses() == 2 and len(plain.seen) == 1  # and no complaint

    plain.change(URI, {"range": "all", "text": ""})
    assert "not open" in plain.command("generate", URI)["error"]["message"]
    assert any("open it again" in str(each) for each in plain.seen)


def test_no_bad_message_to_or_from_the_worker_hangs_a_job(options, tmp_path, monkeypatch):
    with_site(tmp_path, GARBLE, monkeypatch)
    with Wire() as wire:
        wire.start(PLAIN, **options)
        wire.open(URI, STUB)
        for _ in range(2):
            assert "understand each other" in wire.command("generate", URI)["error"]["message"]
        assert wire.command("generate", URI)["result"] == {"applied": True}


def test_before_the_start_and_after_the_end():
    with Wire("--threads", "1") as wire:
        assert wire.ask("textDocument/codeLens", NAME)["error"]["code"] == -32002
        assert (
            wire.start({"general": {"positionEncodings": ["utf-7", "utf-8"]}})["positionEncoding"]
            == "utf-8"
        )
        wire.open(URI, STUB)
        assert "takes no edits" in wire.command("generate", URI)["error"]["message"]
        assert wire.ask("shutdown", {})["result"] is None
        assert wire.ask("textDocument/codeLens", NAME)["error"]["code"] == -32600
        wire.send(method="exit", params=[])
        assert wire.process.wait(60) == 0


CONVERTER = converters.get_converter()


def declared(**params):
    params = standard("initialize", params, CONVERTER)
    return Client.of(CONVERTER.structure(params, types.InitializeParams).capabilities)


@pytest.mark.parametrize("name", ["emacs_v29.1", "neovim_v0.6.1", "neovim_v0.11.0"])
def test_real_editors_get_edits_that_they_can_refuse(name):
    client = declared(**json.loads((files("pytest_lsp.clients") / f"{name}.json").read_text()))
    assert client.applies_edits and client.takes_action_literals
    assert client.takes_versioned_edits or name == "neovim_v0.6.1"


def test_a_capability_that_cannot_be_read_costs_no_other():
    capabilities = {
        "window": False,
        "general": [],
        "workspace": {
            "applyEdit": True,
            "symbol": {"symbolKind": {"valueSet": [1, 99]}},
            "semanticTokens": None,
            "workspaceEdit": {"documentChanges": True, "failureHandling": "newer"},
        },
        "textDocument": {
            "hover": {"contentFormat": ["html", "markdown"]},
            "semanticTokens": {"formats": ["relative"]},
        },
    }
    client = declared(capabilities=capabilities, trace="loud", processId="7", clientInfo={})
    assert client == Client(applies_edits=True, takes_versioned_edits=True, prefers_markdown=True)
