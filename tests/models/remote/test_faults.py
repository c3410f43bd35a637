"""A server that misbehaves gives an error with a remedy, and never a trace."""

import math
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from falter.errors import Cancelled, FalterError
from falter.models.backend import Monitor, Prompt, Request
from falter.models.remote import connect, connection, detect
from falter.settings import Settings
from falter.studies.speed.llama_server import free_port
from tests.models.remote.stand_in import DROP, STALL, Reply, complaint, encode
from tests.models.remote.watching import STUB, CancelWhen, Recorder, connected

REQUEST = Request(Prompt(STUB), 50)


@pytest.fixture
def backend(server):
    with connected(server.backend, server.url) as backend:
        server.requests.clear()
        yield backend


def test_a_healthy_server_gives_its_script(server, backend):
    [trace] = backend.generate([REQUEST], Monitor())
    assert (trace.text.decode(), trace.stop, trace.overlap) == (server.script, "end", 5)


def test_a_server_that_is_down_is_named():
    url = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(FalterError, match=f"Cannot reach a server at {url}.*Start it"):
        connect(Settings(backend="ollama", url=url), Monitor())


def test_a_stall_times_out_although_keep_alives_come(server):
    with connected(server.backend, server.url, timeout_seconds=2) as backend:
        server.edit = lambda chunks: [*chunks[:2], STALL]
        with pytest.raises(FalterError, match=r"stalled.*timeout_seconds"):
            backend.generate([REQUEST], Monitor())
        assert server.hung_up.wait(30)


@pytest.mark.parametrize("sent", [0, 2])
def test_cancelling_during_a_stall_hangs_up(server, backend, sent):
    server.edit = lambda chunks: [*chunks[:sent], STALL]
    with pytest.raises(Cancelled):
        backend.generate([REQUEST], CancelWhen(lambda _: server.stalled.is_set()))
    assert server.hung_up.wait(30)

    server.edit = lambda chunks: chunks
    assert backend.generate([REQUEST], Monitor())[0].stop == "end"


def test_connecting_can_be_cancelled(server):
    server.edit = lambda chunks: [STALL]
    settings = Settings(backend=server.backend, url=server.url)
    with pytest.raises(Cancelled):
        connect(settings, CancelWhen(lambda _: server.stalled.is_set()))
    assert server.hung_up.wait(30)


def test_a_stop_rule_hangs_up(server, backend):
    server.edit = lambda chunks: [*chunks[:4], STALL]
    request = Request(Prompt(STUB), 50, stop=lambda written: written.endswith(b"sum"))
    [trace] = backend.generate([request], Monitor())
    assert (trace.text, trace.stop) == (b"\n    return sum", "rule")
    assert server.hung_up.wait(30)


def test_a_stalled_tokenizer_leaves_an_estimate(stand_in):
    server = stand_in("llamacpp")
    with connected("llamacpp", server.url, timeout_seconds=2) as backend:
        exact = backend.count_tokens(Prompt(STUB))
        server.routes["/tokenize"] = [STALL]
        assert backend.count_tokens(Prompt(STUB)) > exact


@pytest.mark.parametrize("ending", [[DROP], []], ids=["abruptly", "cleanly"])
def test_a_dropped_stream_is_not_tried_again(server, backend, ending):
    server.edit = lambda chunks: [*chunks[:3], *ending]
    recorder = Recorder()
    with pytest.raises(FalterError, match="dropped the"):
        backend.generate([REQUEST], recorder)
    assert (len(recorder.written), len(server.completions)) == (3, 1)


def test_a_failure_before_the_first_token_is_tried_again(server, backend):
    server.refusals = [[DROP], complaint(503, "Loading model", **{"Retry-After": "0"})]
    [trace] = backend.generate([REQUEST], Monitor())
    assert trace.text.decode() == server.script


def test_retries_are_bounded(server, backend):
    server.refusals = [complaint(429, "Slow down", **{"Retry-After": "0"})] * 10
    with pytest.raises(FalterError, match=r"429.*Slow down.*Try again"):
        backend.generate([REQUEST], Monitor())
    assert len(server.completions) == 3


@pytest.mark.parametrize(
    ("chunk", "message"),
    [
        ({"error": {"message": "out of memory"}}, "failed.*out of memory"),
        ({"error": "out of memory"}, "failed.*out of memory"),
        (b"<html>Welcome</html>\n", "cannot read.*Welcome"),
        (b"[1, 2]\n", "cannot read"),
        ({"unrelated": 1}, "cannot read"),
    ],
)
def test_anything_but_tokens_in_a_stream(server, backend, chunk, message):
    server.edit = lambda chunks: [*chunks[:2], chunk, *chunks[2:]]
    with pytest.raises(FalterError, match=message):
        backend.generate([REQUEST], Monitor())


def test_a_truncated_prompt(server, backend):
    # Ollama fills its window with what is left; the others report a shorter prompt.
    server.prompt_tokens = server.window if server.dialect == "ollama" else 4
    with pytest.raises(FalterError, match="truncated the prompt"):
        backend.generate([REQUEST], Monitor())


def test_a_prompt_beyond_the_window_is_not_sent(server, backend):
    with pytest.raises(FalterError, match=r"holds 512.*context_tokens"):
        backend.generate([Request(Prompt("x = 1\n" * 200), 5)], Monitor())
    assert server.completions == []


def test_output_stops_where_the_window_ends(server, backend):
    server.script = " word" * 600
    [trace] = backend.generate([Request(Prompt(STUB), 600)], Monitor())
    assert trace.stop == "length"
    assert 400 < len(trace.steps) < server.window - len(encode(STUB.rstrip()))


def everywhere(value):
    def spoil(token):
        token.logprob = value
        token.top = [(name, value) for name, _ in token.top]

    return spoil


def chosen_only(value):
    return lambda token: setattr(token, "logprob", value)


def after_sampling(token):
    token.logprob = 0.0
    token.top = [(name, 0.0 if name == token.text else -9999.0) for name, _ in token.top]


def as_probabilities(token):
    token.logprob = 0.5
    token.top = [(name, math.exp(logprob)) for name, logprob in token.top]


def too_much_mass(token):
    token.top = [token.top[0], *((name, logprob / 4) for name, logprob in token.top[1:])]


FAKES = {
    "missing": lambda token: setattr(token, "top", None),
    "no alternatives": lambda token: setattr(token, "top", token.top[:1]),
    "all zero": everywhere(0.0),
    "all alike": everywhere(-5.0),
    "not a number": everywhere(math.nan),
    "infinite": chosen_only(math.inf),
    "null": chosen_only(None),
    "impossible": chosen_only(-9999.0),
    "speculative": chosen_only(0.0),
    "after sampling": after_sampling,
    "positive": as_probabilities,
    "too much mass": too_much_mass,
}


@pytest.mark.parametrize("fake", FAKES)
def test_bad_numbers_on_one_late_token(server, backend, fake):
    server.spoil = lambda token, body: token.text == " len" and FAKES[fake](token)
    with pytest.raises(FalterError, match="cannot tell where the model doubts"):
        backend.generate([REQUEST], Monitor())


@pytest.mark.parametrize("fake", ["missing", "all zero"])
def test_bad_numbers_everywhere_fail_at_connect(server, fake):
    server.spoil = lambda token, body: FAKES[fake](token)
    with pytest.raises(FalterError, match="cannot tell where the model doubts"):
        connected(server.backend, server.url)


def test_numbers_taken_after_temperature_fail_at_connect(server):
    def cool(token, body):
        temperature = body.get("options", body)["temperature"]
        token.top = [(name, logprob / temperature) for name, logprob in token.top]
        token.logprob /= temperature

    server.spoil = cool
    with pytest.raises(FalterError, match="change with the temperature"):
        connected(server.backend, server.url)


def test_true_certainty_and_impossible_alternatives_are_no_fault(server, backend):
    def certain(token, body):
        token.logprob = 0.0
        token.top = [(token.text, 0.0), ("a", -20.0), ("b", -9999.0), ("c", None), ("d", -3.4e38)]

    server.spoil = certain
    [trace] = backend.generate([REQUEST], Monitor())
    assert [choice.logprob for choice in trace.steps[0].top] == [0.0, -20.0]


def test_a_unicode_line_separator_does_not_split_a_chunk(server, backend):
    server.spoil = lambda token, body: token.top.insert(2, ("\u2028\x85", -2.5))
    [trace] = backend.generate([REQUEST], Monitor())
    assert trace.steps[0].top[2].text == "\u2028\x85".encode()


def test_a_servers_words_are_short_and_printable(server, backend):
    server.refusals = [complaint(500, "\x1b[31mbad\x07\r\nthing\u202e " + "x" * 5000)]
    with pytest.raises(FalterError, match="bad thing x") as caught:
        backend.generate([REQUEST], Monitor())
    assert str(caught.value).isprintable()
    assert len(str(caught.value)) < 400


def test_ollama_ending_an_endless_repeat_is_out_of_length(stand_in):
    server = stand_in("ollama")
    with connected("ollama", server.url) as backend:
        server.script = " word" * 40
        server.edit = lambda chunks: chunks[:31]
        assert backend.generate([REQUEST], Monitor())[0].stop == "length"


def test_ollama_shifting_its_window_is_an_error(stand_in):
    server = stand_in("ollama")
    with connected("ollama", server.url) as backend:
        server.edit = lambda chunks: [*chunks[:-1], chunks[-1] | {"eval_count": server.window}]
        with pytest.raises(FalterError, match="truncated the prompt"):
            backend.generate([REQUEST], Monitor())


def test_a_web_page_is_no_model_server(stand_in):
    server = stand_in("plain")
    server.routes = dict.fromkeys(["/props", "/api/tags", "/v1/models"], Reply(200, b"<html>"))
    with pytest.raises(FalterError, match="Something answers"):
        detect(server.url, 30)


def test_a_stream_takes_requests_that_follow_from_answers_however_slow_the_caller(
    backend, monkeypatch
):
    late, clock = [], time.monotonic
    monkeypatch.setattr(connection, "time", SimpleNamespace(monotonic=lambda: clock() + sum(late)))
    [whole] = backend.generate([REQUEST], Monitor())
    waiting, found = [(7, replace(REQUEST, stop=lambda written: True)), (8, REQUEST)], []
    for number, trace in backend.stream(lambda: waiting.pop(0) if waiting else None, Monitor()):
        found.append((number, len(trace.steps)))
        late.append(10_000)  # seconds that the caller takes over the answer
        if found[-1] == (7, 1):
            waiting.append((7, REQUEST))
    assert sorted(found) == [(7, 1), (7, len(whole.steps)), (8, len(whole.steps))]
