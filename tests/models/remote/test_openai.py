"""The OpenAI-compatible backend, against a stand-in for vLLM and one for a plainer server."""

import threading

import pytest

from falter.errors import FalterError
from falter.models.backend import Capabilities, Monitor, Prompt, Request
from tests.models.remote import stand_in as stand_in_module
from tests.models.remote.stand_in import CHOSEN, encode
from tests.models.remote.watching import CHAT, INSTRUCTION, STUB, Recorder, connected


@pytest.fixture
def vllm(stand_in):
    server = stand_in("vllm")
    with connected("openai", f"{server.url}/v1") as backend:
        yield server, backend


def test_capabilities_of_vllm(vllm):
    assert vllm[1].capabilities == Capabilities(20, 512, "chat", True, False)


@pytest.mark.parametrize("in_stream", [False, True])
def test_a_stated_limit_on_alternatives_is_used(stand_in, in_stream):
    server = stand_in("vllm")
    server.most_logprobs, server.refuses_in_stream = 32, in_stream
    with connected("openai", server.url) as backend:
        assert backend.capabilities.top_k == 32


def test_the_assistants_turn_is_left_open_at_a_token_boundary(vllm):
    server, backend = vllm
    [trace] = backend.generate([Request(CHAT, 50)], Monitor())
    opening = f"<|im_start|>user\n{INSTRUCTION}<|im_end|>\n<|im_start|>assistant\n"
    assert server.completions[-1]["prompt"] == opening + CHAT.text.rstrip()
    assert backend.count_tokens(CHAT) == len(encode(opening + CHAT.text))
    assert trace.steps[0].top[1].text == b""


def test_the_models_own_sampling_defaults_are_overridden(vllm):
    sent = vllm[0].completions[-1]
    assert (sent["top_p"], sent["top_k"], sent["repetition_penalty"]) == (1, -1, 1)


def test_rows_run_together_and_report_on_the_callers_thread(vllm):
    server, backend = vllm
    together = threading.Barrier(4)

    def wait_for_the_others(chunks):
        together.wait(30)
        return chunks

    class Threads(Recorder):
        def step(self, row, run):
            self.written.append((row, threading.current_thread()))

    server.edit = wait_for_the_others
    recorder = Threads()
    traces = backend.generate([Request(CHAT, n) for n in (4, 3, 2, 1)], recorder)
    assert [len(trace.steps) for trace in traces] == [4, 3, 2, 1]
    assert set(recorder.written) == {(row, threading.current_thread()) for row in range(4)}


def test_a_split_character_is_one_step(vllm):
    server, backend = vllm
    server.script = "'🦩' é"
    [trace] = backend.generate([Request(Prompt("bird ="), 50)], Monitor())
    assert trace.text.decode() == server.script
    assert trace.steps[1].chosen[:2] == ("🦩".encode(), pytest.approx(3 * CHOSEN))
    assert trace.steps[1].chosen in trace.steps[1].top


def test_an_aborted_answer_is_an_error(vllm):
    server, backend = vllm
    server.edit = lambda chunks: [chunks[0], {"choices": [{"text": "", "finish_reason": "abort"}]}]
    with pytest.raises(FalterError, match=r"gave up.*abort"):
        backend.generate([Request(CHAT, 50)], Monitor())


def test_arrays_of_different_lengths_are_an_error(vllm):
    server, backend = vllm
    logprobs = {"tokens": ["a", "b"], "token_logprobs": [-1.0], "top_logprobs": [{"a": -1.0}]}
    server.edit = lambda chunks: [{"choices": [{"text": "ab", "logprobs": logprobs}]}]
    with pytest.raises(FalterError, match="differ in length"):
        backend.generate([Request(CHAT, 50)], Monitor())


def test_scoring_gives_the_trace_that_writing_would(vllm):
    server, backend = vllm
    [written] = backend.generate([Request(CHAT, 50)], Monitor())
    assert backend.score(CHAT, server.script.lstrip(), Monitor()) == written


def test_scoring_backs_up_to_a_token_that_starts_in_the_prompt(vllm):
    trace = vllm[1].score(Prompt("# 🦩\ntotal = num"), "bers['🦩']", Monitor())
    assert (trace.overlap, trace.text.decode()) == (4, " numbers['🦩']")


def test_scoring_keeps_a_token_that_the_model_rules_out(vllm):
    server, backend = vllm

    def rule_out(token, body):
        if token.text == " never":
            token.logprob = -9999.0
            token.top[0] = (token.text, -9999.0)

    server.spoil = rule_out
    trace = backend.score(Prompt("x ="), " never", Monitor())
    assert trace.steps[0].chosen.logprob == -100


def test_scoring_refuses_a_null_in_the_text(vllm):
    server, backend = vllm
    server.spoil = lambda token, body: token.text == " y" and setattr(token, "logprob", None)
    with pytest.raises(FalterError, match="without its log-probability"):
        backend.score(Prompt("x ="), " y + 1", Monitor())


def test_a_base_model_with_infill_tokens_fills_in(stand_in, monkeypatch):
    tokenizer = type(stand_in_module.tokenizer()).from_str(stand_in_module.tokenizer().to_str())
    tokenizer.add_special_tokens(["<fim_prefix>", "<fim_suffix>", "<fim_middle>"])
    monkeypatch.setattr(stand_in_module, "tokenizer", lambda: tokenizer)
    server = stand_in("vllm")
    server.has_chat_template = False
    with connected("openai", server.url) as backend:
        assert backend.capabilities.style == "infill"
        prompt = Prompt("def f():\n    ", suffix="\nf()")
        [trace] = backend.generate([Request(prompt, 2)], Monitor())
        backend.generate([Request(prompt, 2, fork=trace)], Monitor())
        scored = backend.score(prompt, "return", Monitor())
    expected = "<fim_prefix>def f():<fim_suffix>\nf()<fim_middle>\n    return"
    assert server.completions[-1]["prompt"] == expected
    assert (scored.steps, scored.overlap) == (trace.steps, 5)


def test_a_plain_server_continues_text_and_no_more(stand_in):
    server = stand_in("plain")
    with connected("openai", server.url) as backend:
        assert backend.capabilities == Capabilities(5, 4096, "base", False, False)
        [trace] = backend.generate([Request(Prompt(STUB), 50)], Monitor())
        assert (trace.text.decode(), trace.stop) == (server.script, "end")
        assert "top_k" not in server.completions[-1]
        with pytest.raises(FalterError, match="follow an instruction"):
            backend.generate([Request(CHAT, 50)], Monitor())
        with pytest.raises(FalterError, match="cannot score"):
            backend.score(Prompt(STUB), "return 1", Monitor())
        server.prompt_tokens = 3
        with pytest.raises(FalterError, match="truncated the prompt"):
            backend.generate([Request(Prompt(STUB), 50)], Monitor())
    with pytest.raises(FalterError, match="no chat template"):
        connected("openai", server.url, prompt_style="chat")
