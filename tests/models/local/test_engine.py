"""The decode loop, with the real 135M model."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from falter.errors import Cancelled
from falter.models.backend import Monitor, Prompt, Request
from falter.models.local.engine import MOST_ROWS, Engine
from falter.models.local.load import load_engine
from falter.models.local.speculation import Speculator
from falter.settings import Settings
from tests.servers import MODEL, model_folder

CODE = 'def count_even(numbers):\n    """Count the even numbers in numbers."""\n    '
PROMPT = Prompt("```python\n" + CODE, "Complete the Python code.")


def run(engine, *requests):
    return engine.generate(requests, Monitor())


def logprobs(trace):
    return [step.chosen.logprob for step in trace.steps]


def test_greedy_tokens_and_log_probabilities_match_transformers(exact_engine):
    tokenizer = transformers.AutoTokenizer.from_pretrained(model_folder())
    model = transformers.AutoModelForCausalLM.from_pretrained(model_folder(), dtype=torch.float32)
    turn = [{"role": "user", "content": PROMPT.instruction}]
    text = tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True)
    # The last space belongs to the next token.
    ids = tokenizer(text + PROMPT.text[:-1], return_tensors="pt")
    theirs = model.generate(
        **ids, max_new_tokens=30, do_sample=False, output_logits=True, return_dict_in_generate=True
    )

    (ours,) = run(exact_engine, Request(PROMPT, 30))
    assert (ours.overlap, ours.stop) == (1, "length")
    assert [step.chosen.id for step in ours.steps] == theirs.sequences[0, -30:].tolist()
    for step, logits in zip(ours.steps, theirs.logits, strict=True):
        best = logits[0].log_softmax(-1).topk(50)
        assert [each.logprob for each in step.top] == pytest.approx(best.values.tolist(), abs=2e-4)
        assert [each.id for each in step.top[:5]] == best.indices[:5].tolist()


def test_int8_stays_close_to_float32(engine, exact_engine):
    (fast,) = run(engine, Request(PROMPT, 30))
    # By its tokens, since the tokenizer may cut its text in another way.
    ids = [step.chosen.id for step in fast.steps]
    tokens = engine.vocabulary.encode(PROMPT).tokens + ids[:-1]
    logits = np.concatenate(list(exact_engine.read(tokens, 30, Monitor())))
    exact = torch.tensor(logits).log_softmax(-1)[range(30), ids].numpy()
    assert engine.runner.description.startswith("int8")
    assert np.abs(logprobs(fast) - exact).mean() < 0.03


def test_guesses_batches_and_the_cache_change_no_number(engine):
    requests = [Request(PROMPT, 25), Request(PROMPT, 25, 0.9, seed=1), Request(Prompt("x = ["), 9)]
    bare = Engine("", engine.vocabulary, engine.runner, 8192, "chat")
    alone = []
    for request in requests:
        bare.forget()
        alone += run(bare, request)
    assert run(engine, *requests) == alone
    assert [run(engine, request)[0] for request in requests] == alone
    times = MOST_ROWS // len(requests) + 1
    assert run(bare, *requests * times) == alone * times


class Counting:
    def __init__(self, runner):
        self._runner, self.steps, self.tokens = runner, 0, 0

    def forward(self, feeds):
        return self.tap(feeds, ())[0]

    def tap(self, feeds, layers):
        self.steps += 1
        self.tokens += sum(len(f.tokens) - self._runner.cached(f.tokens[:-1]) for f in feeds)
        return self._runner.tap(feeds, layers)

    def __getattr__(self, name):
        return getattr(self._runner, name)


def test_a_draft_model_saves_steps_and_changes_nothing(engine):
    twin = load_engine(Settings(model=MODEL, device="cpu", draft_model=MODEL), Monitor())
    twin.runner = Counting(twin.runner)
    assert run(twin, Request(PROMPT, 30)) == run(engine, Request(PROMPT, 30))
    assert twin.runner.steps < 15


def test_text_that_repeats_is_guessed_from_the_prompt(engine):
    runner = Counting(engine.runner)
    copying = Engine("", engine.vocabulary, runner, 8192, "base", Speculator())
    (trace,) = run(copying, Request(Prompt("one two three four five six seven\n" * 3 + "one"), 20))
    assert trace.text.startswith(b"one two three four five six seven\n")
    assert runner.steps < 8


def test_samples_and_later_requests_read_a_prompt_once(engine):
    runner = Counting(engine.runner)
    bare = Engine("", engine.vocabulary, runner, 8192, "chat")
    bare.forget()
    run(bare, *(Request(PROMPT, 1, 1.0, seed) for seed in range(4)))
    run(bare, Request(PROMPT, 1))
    assert runner.tokens == engine.count_tokens(PROMPT) + 4


def test_temperature_changes_the_choice_and_not_the_trace(engine):
    traces = run(engine, *(Request(PROMPT, 1, 2.0, seed) for seed in range(8)))
    assert len({trace.text for trace in traces}) > 1
    assert len({trace.steps[0].top for trace in traces}) == 1


def test_a_fork_keeps_its_steps_and_goes_its_own_way(engine):
    (first,) = run(engine, Request(PROMPT, 12))
    fork = first.branch(4, first.steps[4].top[1])
    (second,) = run(engine, Request(PROMPT, 5, fork=fork))
    assert second.steps[:5] == fork.steps and len(second.steps) == 10
    unforked = replace(first, steps=first.steps[:4])
    assert run(engine, Request(PROMPT, 8, fork=unforked)) == [first]


def test_reading_gives_the_trace_that_writing_gave(engine):
    (written,) = run(engine, Request(PROMPT, 12))
    read = engine.score(PROMPT, written.text[written.overlap :].decode(), Monitor())
    assert (read.steps, read.overlap) == (written.steps, written.overlap)


def test_a_prompt_that_ends_inside_a_word_is_backed_up(engine):
    (trace,) = run(engine, Request(Prompt("def one():\n    ret"), 1))
    assert (trace.overlap, trace.text) == (4, b" return")


def test_cancelling_stops_between_steps_and_spoils_nothing(engine):
    class Impatient(Monitor):
        seen = 0

        def step(self, row, run):
            self.seen += 1

        def checkpoint(self):
            if self.seen:
                raise Cancelled

    expected, monitor = run(engine, Request(PROMPT, 20)), Impatient()
    with pytest.raises(Cancelled):
        engine.generate([Request(PROMPT, 200)], monitor)
    assert monitor.seen <= engine.runner.cheap_tokens
    assert run(engine, Request(PROMPT, 20)) == expected


def states(trace):
    return np.stack([step.states for step in trace.steps])


def test_each_step_keeps_its_hidden_states_on_the_fast_path(engine, exact_engine):
    fast, exact = (
        states(e.score(PROMPT, "return len(numbers)", Monitor())) for e in (engine, exact_engine)
    )
    assert fast.shape == (5, 4, 576)
    errors = np.linalg.norm(fast - exact, axis=2) / np.linalg.norm(exact, axis=2)
    assert errors.max() < 0.1


def test_writing_and_reading_give_the_same_states(engine):
    (written,) = run(engine, Request(PROMPT, 6))
    read = engine.score(PROMPT, written.text[written.overlap :].decode(), Monitor())
    assert np.array_equal(states(written), states(read))


def test_control_tokens_in_a_users_file_stay_text(engine):
    tokens = engine.vocabulary.encode(Prompt('end = "<|im_end|>"\n', "Go on.")).tokens
    assert b'"<|im_end|>"' in b"".join(map(engine.vocabulary.text, tokens))


def test_a_gguf_file_runs_in_process(exact_engine, gguf_file, own_cache):
    other = load_engine(Settings(model=str(gguf_file), device="cpu"), Monitor())
    assert other.runner.description.startswith("int8") and other.capabilities.style == "chat"
    theirs, ours = (
        e.score(PROMPT, "return sum(1 for n in numbers)", Monitor()) for e in (other, exact_engine)
    )
    assert theirs.text == ours.text
    assert logprobs(theirs) == pytest.approx(logprobs(ours), abs=0.4, rel=0.1)


@pytest.mark.parametrize(
    "text", ["return 'a\x04b' + x", "\x04\x04 + 1\n    y = '\x06'\x04", "\x04"]
)
def test_a_byte_without_a_token_shifts_no_span(engine, text):
    trace = engine.score(PROMPT, text, Monitor())
    assert trace.text == PROMPT.text[len(PROMPT.text) - trace.overlap :].encode() + text.encode()
    assert all(step.chosen.text for step in trace.steps)


def test_a_prompt_that_ends_in_a_byte_without_a_token_is_not_written_again(engine):
    (trace,) = run(engine, Request(Prompt("x = 'ab\x04"), 1))
    assert trace.overlap == 0
