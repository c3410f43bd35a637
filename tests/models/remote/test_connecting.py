"""Addresses, keys and the choice of a model."""

import logging
import threading
import traceback

import pytest

from falter.errors import FalterError
from falter.models.backend import Monitor, Prompt, Request
from falter.models.remote import connect, detect
from falter.models.remote.address import parse_address
from falter.settings import Settings
from tests.models.remote.stand_in import Reply
from tests.models.remote.watching import CHAT, connected


def test_detect_tells_the_kind(server):
    assert detect(server.url, 30) == server.backend


def test_openai_needs_a_url():
    with pytest.raises(FalterError, match="--url"):
        connect(Settings(backend="openai"), Monitor())


@pytest.mark.parametrize(
    ("url", "root"),
    [
        ("localhost:8080", "http://localhost:8080"),
        ("http://[::1]:8000/v1/", "http://[::1]:8000"),
        ("https://me:secret@models.example/team/v1", "https://models.example/team"),
    ],
)
def test_forms_of_an_address(url, root):
    address = parse_address(url)
    assert address.root == root
    assert address.is_loopback == ("example" not in url)
    assert "secret" not in repr(address)


@pytest.mark.parametrize(
    "url", ["ftp://h/secret", "http://", "http://h:secret", "http://h?key=secret", "h:99999"]
)
def test_a_bad_address_is_not_repeated(url):
    with pytest.raises(FalterError, match="not valid") as caught:
        parse_address(url)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("given", "base"),
    [
        ("/v1/openai", "/v1/openai"),
        ("/api/paas/v4/", "/api/paas/v4"),
        ("/inference", "/inference"),
        ("/team", "/team/v1"),
        ("/v2/team", "/v2/team/v1"),
    ],
)
def test_the_api_is_found_under_any_base(stand_in, given, base):
    server = stand_in("plain")
    server.base = base
    assert detect(server.url + given, 30) == "openai"
    with connected("openai", server.url + given) as backend:
        backend.generate([Request(Prompt("x"), 1)], Monitor())
    assert server.requests[-1][0] == f"{base}/completions"


@pytest.mark.parametrize(("given", "base"), [("/v4", "/v4"), ("/team", "/team/v1")])
def test_a_server_without_a_list_of_models(stand_in, given, base):
    server = stand_in("plain")
    server.base, server.routes = base, {f"{base}/models": Reply(404, {})}
    with connected("openai", server.url + given, model="tiny") as backend:
        assert backend.name == "tiny"
    with pytest.raises(FalterError, match=r"models with status 404.*--model"):
        connected("openai", server.url + given)


def sent_prompt(server):
    with connected(server.backend, server.url, prompt_style="chat") as backend:
        backend.generate([Request(Prompt("```", "Hi"), 1)], Monitor())
    return server.completions[-1]["prompt"]


def test_a_servers_template_loses_its_date_and_its_open_reasoning(server):
    server.frame = "Today Date: 09 Mar 2031\nUser: {}\nAssistant: <think>\n"
    expected = "Today Date: 26 Jul 2024\nUser: Hi\nAssistant: <think>\n</think>\n\n```"
    assert sent_prompt(server) == expected


@pytest.mark.parametrize(
    ("metadata", "sent"),
    [
        ({"add_bos_token": True}, ""),
        ({"add_bos_token": False, "pre": "lfm2"}, ""),
        ({"model": "llama"}, ""),
        ({"model": "llama", "add_bos_token": False}, "<BOS_TOKEN>"),
        ({"model": "gpt2"}, "<BOS_TOKEN>"),
    ],
)
def test_ollama_reads_the_opening_token_once(stand_in, metadata, sent):
    server = stand_in("ollama")
    server.frame = "<BOS_TOKEN>User: {}\n"
    metadata |= {"tokens": ["a", "<BOS_TOKEN>"], "token_type": [1, 3], "bos_token_id": 1}
    server.metadata = {f"tokenizer.ggml.{key}": value for key, value in metadata.items()}
    assert sent_prompt(server) == sent + "User: Hi\n```"


def test_no_request_makes_ollama_load_the_model_again(stand_in):
    server = stand_in("ollama")
    with connected("ollama", server.url) as backend:
        backend.generate([Request(CHAT, 1)], Monitor())
    launches = {
        (body.get("shift"), body["options"].get("num_ctx"), body["options"]["draft_num_predict"])
        for path, body in server.requests
        if path in ("/api/generate", "/api/chat")
    }
    assert launches == {(None, None, 0)}


def test_several_models_are_listed(server):
    server.models = ["small", "large"]
    with pytest.raises(FalterError, match=r"several models.*small, large"):
        connected(server.backend, server.url)
    with pytest.raises(FalterError, match=r"no model 'huge'.*small, large"):
        connected(server.backend, server.url, model="huge")
    with connected(server.backend, server.url, model="large") as backend:
        assert backend.name == server.completions[-1]["model"] == "large"


def test_no_model_at_all(server):
    server.models = []
    with pytest.raises(FalterError, match="has no model"):
        connected(server.backend, server.url)


def test_ollama_assumes_the_latest_tag(stand_in):
    server = stand_in("ollama")
    server.models = ["coder:7b", "coder:latest"]
    with connected("ollama", server.url, model="Coder") as backend:
        assert backend.name == "coder:latest"


def test_the_key_is_sent_and_never_logged(server, monkeypatch, caplog):
    server.key = "Bearer sk-right"
    monkeypatch.setenv("FALTER_API_KEY", "sk-right\n")
    with caplog.at_level(logging.DEBUG), connected(server.backend, server.url) as backend:
        assert backend.name == "tiny"
        assert "sk-right" not in caplog.text + repr(vars(backend))


@pytest.mark.parametrize("key", ["sk-wrong", "sk-wrong\nInjected: 1", "sk-wrong-é"])
def test_a_bad_key_stays_out_of_the_error(server, monkeypatch, key):
    server.key = "Bearer sk-right"
    monkeypatch.setenv("FALTER_API_KEY", key)
    with pytest.raises(FalterError, match="FALTER_API_KEY") as caught:
        connected(server.backend, server.url)
    assert "sk-wrong" not in "".join(traceback.format_exception(caught.value))


def test_a_password_in_the_url_is_sent_and_never_shown(stand_in, caplog):
    server = stand_in("ollama")
    server.key = "Basic bWU6b3Blbg=="
    with caplog.at_level(logging.DEBUG):
        with connected("ollama", server.url.replace("//", "//me:open@")) as backend:
            assert backend.name == "tiny"
        with pytest.raises(FalterError, match=r"Basic \*\*\* is not valid") as caught:
            connected("ollama", server.url.replace("//", "//me:sesame@"))
    assert "sesame" not in str(caught.value) + caplog.text


def test_loopback_bypasses_a_proxy(stand_in, monkeypatch):
    server, proxy = stand_in("vllm"), stand_in("plain")
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, proxy.url)
    monkeypatch.setenv("no_proxy", "")
    with connected("openai", server.url.replace("127.0.0.1", "localhost")) as backend:
        assert backend.name == "tiny"
    assert proxy.requests == []


def test_a_redirect_is_not_followed(stand_in):
    server, elsewhere = stand_in("vllm"), stand_in("vllm")
    with connected("openai", server.url) as backend:
        server.refusals = [Reply(307, {}, {"Location": f"{elsewhere.url}/v1/completions?t=secret"})]
        with pytest.raises(FalterError, match=f"redirects to {elsewhere.url}/v1/completions, "):
            backend.generate([Request(Prompt("x"), 5)], Monitor())
    assert elsewhere.requests == []


def test_closing_leaves_no_thread(server):
    before = {thread for thread in threading.enumerate() if thread.name == "http"}
    with connected(server.backend, server.url) as backend:
        backend.close()
    assert {thread for thread in threading.enumerate() if thread.name == "http"} == before
