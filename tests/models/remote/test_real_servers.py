"""Every backend, against a real llama-server and a real Ollama that run SmolLM2-135M."""

import math
from functools import cache

import httpx
import pytest

from falter.errors import Cancelled, FalterError
from falter.models.backend import Capabilities, Monitor, Prompt, Request
from falter.models.remote import detect
from tests.models.remote.watching import CHAT, INSTRUCTION, STUB, CancelWhen, Recorder, connected
from tests.servers import OLLAMA_MODEL, WINDOW, model_folder

BIRDS = Prompt("a = '🦩'\nb = '🦩'\nc = '🦩'\nd = '")


@pytest.fixture(scope="module", params=["llamacpp", "ollama", "openai"])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def backend(kind, request):
    url = request.getfixturevalue("ollama_url" if kind == "ollama" else "llama_url")
    with connected(kind, url) as backend:
        yield backend


@pytest.fixture(scope="module")
def greedy(backend):
    return backend.generate([Request(CHAT, 10)], Monitor())[0]


@pytest.fixture(scope="module")
def reference():
    """Float32 probabilities after each token of an assistant's turn, and the tokenizer."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model_folder())
    model = AutoModelForCausalLM.from_pretrained(model_folder(), dtype=torch.float32)

    @cache
    def probabilities(text):
        with torch.no_grad():
            return model(torch.tensor([tokenizer.encode(text)])).logits[0].softmax(-1)

    return probabilities, tokenizer


def chat_opening(tokenizer, kind):
    if kind == "ollama":  # its own ChatML template has no default system turn
        return f"<|im_start|>user\n{INSTRUCTION}<|im_end|>\n<|im_start|>assistant\n"
    messages = [{"role": "user", "content": INSTRUCTION}]
    return tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)


def test_detect(llama_url, ollama_url):
    assert (detect(llama_url, 60), detect(ollama_url, 60)) == ("llamacpp", "ollama")


def test_the_wrong_backend_for_a_server(llama_url, ollama_url):
    with pytest.raises(FalterError, match="Check --backend"):
        connected("llamacpp", ollama_url)
    with pytest.raises(FalterError, match="without log-probabilities"):
        connected("openai", ollama_url)


def test_capabilities(kind, backend):
    top_k, window = (20, 4096) if kind == "ollama" else (50, WINDOW)
    assert backend.capabilities == Capabilities(top_k, window, "chat", kind == "llamacpp", False)
    assert backend.name == (OLLAMA_MODEL if kind == "ollama" else "smollm2.gguf")
    if kind != "llamacpp":
        with pytest.raises(FalterError, match=r"cannot score.*--backend llamacpp"):
            backend.score(CHAT, "return 1", Monitor())


def test_probabilities_are_those_of_float32_whatever_the_temperature(
    kind, backend, greedy, reference
):
    probabilities, tokenizer = reference
    [cool] = backend.generate([Request(CHAT, 6, temperature=0.3, seed=1)], Monitor())
    for trace in (greedy, cool):
        text = chat_opening(tokenizer, kind) + CHAT.text[: -trace.overlap] + trace.text.decode()
        rows = probabilities(text)[-len(trace.steps) - 1 :]
        errors = [
            abs(choice.probability - row[tokenizer.encode(choice.text.decode())[0]].item())
            for step, row in zip(trace.steps, rows, strict=False)
            for choice in step.top[:3]
            if choice.text
        ]
        # Q8_0 moves a probability by a few hundredths.
        assert max(errors) < 0.1
        assert sum(errors) / len(errors) < 0.02


def test_counts_are_exact_or_high(kind, backend, reference):
    tokenizer = reference[1]
    true = len(tokenizer.encode(chat_opening(tokenizer, kind) + CHAT.text))
    assert true <= backend.count_tokens(CHAT) <= (2 * true if kind == "ollama" else true)


def test_the_model_writes_the_indentation_in_its_own_tokens(greedy):
    assert (greedy.overlap, greedy.stop, len(greedy.steps)) == (5, "length", 10)
    assert greedy.steps[0].chosen.text == b"\n   "
    assert all(step.chosen == step.top[0] for step in greedy.steps)


def test_the_end_of_the_turn_is_no_step_and_has_no_text(backend):
    unfinished = Prompt("Hello! How can I help you today", "Hello!")
    finished = Prompt(unfinished.text + "?", "Hello!")
    ended, astray = backend.generate(
        [Request(unfinished, 60), Request(finished, 1, temperature=3, seed=1)], Monitor()
    )
    assert ended.stop == "end"
    assert all(step.chosen.text for step in ended.steps)
    assert b"" in [choice.text for choice in astray.steps[0].top[:3]]


def test_a_batch_keeps_its_order_seeds_and_stop_rules(backend):
    requests = [
        Request(CHAT, 30, stop=lambda written: written.endswith(b'"""\n   ')),
        *(Request(CHAT, 4, temperature=2, seed=seed) for seed in (1, 2)),
    ]
    recorder = Recorder()
    ruled, one, two = backend.generate(requests, recorder)
    assert (ruled.stop, len(ruled.steps)) == ("rule", 1)
    assert one.text != two.text
    assert dict(recorder.written)[2] == CHAT.text.rstrip().encode() + two.text


def test_a_fork_goes_on_as_the_run_did(backend, greedy):
    same = greedy.branch(4, greedy.steps[4].chosen)
    other = greedy.branch(1, greedy.steps[1].top[1])
    again, branch = backend.generate(
        [Request(CHAT, 1, fork=same), Request(CHAT, 3, fork=other)], Monitor()
    )
    assert again.text == b"".join(step.chosen.text for step in greedy.steps[:6])
    assert math.isclose(again.steps[5].chosen.logprob, greedy.steps[5].chosen.logprob, abs_tol=0.2)
    assert (branch.steps[:2], len(branch.steps), branch.overlap) == (other.steps, 5, 5)


def test_a_split_character_is_one_step_that_a_fork_can_follow(backend):
    [trace] = backend.generate([Request(BIRDS, 4)], Monitor())
    first = trace.steps[0]
    assert first.chosen.text.decode() == "🦩"
    assert first.chosen in first.top
    [forked] = backend.generate([Request(BIRDS, 1, fork=trace.branch(0, first.chosen))], Monitor())
    assert forked.text.decode() == "🦩'"


def test_a_fork_into_part_of_a_character_is_cut_off(backend):
    def is_partial(choice):
        return "\ufffd" in choice.text.decode(errors="replace")

    [trace] = backend.generate([Request(BIRDS, 1, temperature=5, seed=1)], Monitor())
    fork = trace.branch(0, next(filter(is_partial, trace.steps[0].top)))
    [forked] = backend.generate([Request(BIRDS, 2, fork=fork)], Monitor())
    assert forked == fork


def test_a_run_that_ends_inside_a_character_leaves_it_out(backend):
    [trace] = backend.generate([Request(BIRDS, 1)], Monitor())
    assert (trace.text, trace.stop) == (b"", "length")


def test_a_prompt_beyond_the_window(backend):
    with pytest.raises(FalterError, match="larger context"):
        backend.generate([Request(Prompt("x = 1\n" * 1200), 5)], Monitor())


def test_cancelling_stops_llama_server(llama_url):
    def metric(name):
        lines = httpx.get(f"{llama_url}/metrics", trust_env=False, timeout=60).text.splitlines()
        return next(float(line.split()[1]) for line in lines if line.startswith(f"llamacpp:{name}"))

    with connected("llamacpp", llama_url) as backend:
        before = metric("n_decode_total")
        with pytest.raises(Cancelled):
            endless = Request(Prompt(STUB + "return [1, 2, 3, 4, 5, 6, 7,"), 1500)
            backend.generate([endless], CancelWhen(lambda monitor: monitor.steps >= 2))
        while metric("requests_processing"):
            pass
        assert metric("n_decode_total") - before < 300
