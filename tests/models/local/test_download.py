"""Downloads from a hub on loopback: what is checked first, and how each failure is named."""

import errno
import hashlib
import json
import os
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import huggingface_hub
import pytest
from huggingface_hub import constants

from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.models.local import devices
from falter.models.local.load import load_engine, obtain
from falter.models.local.pretrained import read_model
from falter.settings import Settings
from falter.studies.speed.llama_server import free_port
from tests.random_models import byte_fallback, save_model

NAME = "tests/tiny"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *unused):
        pass

    def do_HEAD(self):
        hub, file = self.server, self.path.rpartition("/")[2]
        body = hub.files.get(file, b"")
        status, code = hub.answer or ((200, "") if body else (404, "EntryNotFound"))
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        if code != "portal":
            self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", hub.sizes.get(file, len(body)))
        self.end_headers()
        return file, body

    def do_GET(self):
        file, body = self.do_HEAD()
        self.server.fetched.append(file)
        self.wfile.write(body)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = save_model(tmp_path_factory.mktemp("model"), "llama", byte_fallback())
    model = read_model(folder, "auto")
    sharded = shutil.copytree(folder, folder.with_name("sharded"))
    (sharded / "model.safetensors").unlink()
    model.save_pretrained(sharded, max_shard_size="1MB")
    return {file.name: file.read_bytes() for file in sharded.iterdir()}


@pytest.fixture
def point_at(tmp_path, monkeypatch, own_cache):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr("huggingface_hub.utils._http.time", SimpleNamespace(sleep=lambda _: None))

    def point_at(url):
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        huggingface_hub.close_session()

    yield point_at
    huggingface_hub.close_session()


@contextmanager
def serving(files, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.files, hub.sizes, hub.answer, hub.fetched = dict(files), {}, None, []
        hub.socket = tls.wrap_socket(hub.socket, server_side=True) if tls else hub.socket
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        yield hub
        hub.shutdown()


@pytest.fixture
def hub(files, point_at):
    with serving(files) as hub:
        point_at(f"http://127.0.0.1:{hub.server_port}")
        yield hub


def failure():
    with pytest.raises(FalterError) as raised:
        obtain(NAME, Settings(device="cpu"), Monitor())
    return str(raised.value)


def change_config(hub, **changes):
    hub.files["config.json"] = json.dumps(json.loads(hub.files["config.json"]) | changes).encode()


def shards(hub):
    return [file for file in hub.files if file.endswith(".safetensors")]


def test_a_sharded_model_is_downloaded_and_runs(hub):
    engine = load_engine(Settings(model=NAME, device="cpu", exact=True), Monitor())
    assert engine.runner.blocks == 2
    assert len(shards(hub)) > 1 and set(shards(hub)) <= set(hub.fetched)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda hub: change_config(hub, model_type="unheard_of"), "unheard_of"),
        (lambda hub: change_config(hub, model_type="vit"), "does not continue text"),
        (
            lambda hub: change_config(hub, quantization_config={"quant_method": "awq", "bits": 4}),
            "quantised in a way that cannot run here",
        ),
        (lambda hub: hub.files.pop("tokenizer.json"), "no tokenizer"),
        (lambda hub: hub.files.update({"tokenizer.json": b"{}"}), "Cannot load"),
        (lambda hub: hub.files.pop("model.safetensors.index.json"), "no pickled weights"),
        (lambda hub: hub.sizes.update({shards(hub)[0]: 1 << 50}), "too little memory"),
    ],
)
def test_a_model_that_cannot_run_is_refused_before_its_weights_are_fetched(hub, spoil, reason):
    spoil(hub)
    assert reason in failure()
    assert not set(shards(hub)) & set(hub.fetched)


def test_too_little_memory_names_the_model_that_fits(hub, monkeypatch):
    change_config(hub, dtype="bfloat16")
    hub.sizes = dict.fromkeys(shards(hub), 6_150_000_000 // len(shards(hub)))
    monkeypatch.setattr(devices, "available_memory", lambda: 3e9)
    assert failure() == (
        "There is too little memory for tests/tiny: it needs about 3.9 GB, and 3.0 GB is free. "
        "Close other programs, or set model to HuggingFaceTB/SmolLM2-1.7B-Instruct, "
        "which needs 2.5 GB."
    )


def test_a_full_disk_is_found_before_the_weights_are_fetched(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=500_000))
    assert "GB free. Free some space, or set HF_HOME" in failure()
    assert not set(shards(hub)) & set(hub.fetched)


def test_a_disk_that_fills_meanwhile_is_named(hub, monkeypatch):
    def fail(*unused, **more):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("huggingface_hub.file_download.http_get", fail)
    assert "cannot be stored (No space left on device)" in failure()


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ((401, "RepoNotFound"), "has no model tests/tiny"),
        ((403, "GatedRepo"), "is gated. Accept its terms"),
        ((403, ""), "refuses access (HTTP 403)"),
        ((429, ""), "is limiting your requests"),
        ((503, ""), "HTTP 503. Try again later"),
        ((200, "portal"), "something other than the hub answers"),
    ],
)
def test_each_answer_of_the_hub_is_explained(hub, answer, reason):
    hub.answer = answer
    assert reason in failure()


@pytest.mark.parametrize(
    ("variable", "scheme", "reason"),
    [
        ("ALL_PROXY", "socks", "the SOCKS proxy in ALL_PROXY cannot be used"),
        ("ALL_PROXY", "socks5", "proxy in ALL_PROXY"),
        ("HTTP_PROXY", "http", "the proxy in HTTP_PROXY failed"),
    ],
)
def test_a_proxy_that_fails_is_named_without_its_password(
    hub, monkeypatch, variable, scheme, reason
):
    monkeypatch.setenv(variable, f"{scheme}://me:hunter2@127.0.0.1:{free_port()}")
    message = failure()
    assert reason in message and "hunter2" not in message


def test_offline_mode_is_named(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "offline mode is on" in failure()


def test_a_name_that_does_not_resolve_is_named(hub, monkeypatch):
    def fail(*unused, **more):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", fail)
    assert "cannot be resolved" in failure()


def test_a_hub_that_is_down_is_named(point_at):
    point_at(f"http://127.0.0.1:{free_port()}")
    assert "127.0.0.1 cannot be reached" in failure()


def test_an_untrusted_certificate_is_named_and_the_remedy_works(
    files, point_at, tmp_path, monkeypatch
):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=hub"
    words = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*make.split(), *words], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with serving(files, tls) as hub:
        url = f"https://127.0.0.1:{hub.server_port}"
        point_at(url)
        assert "is not trusted. If your network inspects TLS, set SSL_CERT_FILE" in failure()
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "nothing.pem"))
        point_at(url)
        assert "nothing.pem, which holds no certificates" in failure()
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        point_at(url)
        assert (obtain(NAME, Settings(device="cpu"), Monitor()) / "config.json").exists()
