"""Scoring text on a real llama-server, beside the local engine, and on faulty stand-ins."""

from statistics import mean

import httpx
import pytest

from falter.errors import Cancelled, FalterError
from falter.models.backend import Monitor, Prompt, Request
from falter.models.remote.llamacpp.model import TokenPiece
from falter.models.remote.llamacpp.scoring import encode_with
from falter.models.remote.templates import PREFIX, PromptPart
from falter.result import final
from falter.studies.speed.llama_server import llama_server
from falter.targets import functions_in
from falter.verbs.check import check
from tests.jobs import job_on
from tests.models.remote.stand_in import DROP, STALL, complaint
from tests.models.remote.watching import CHAT, STUB, CancelWhen, connected
from tests.servers import WINDOW, program
from tests.verbs.test_check import FAULTY

BODY = "return sum(numbers) / len(numbers)\n"


@pytest.fixture(scope="module")
def backend(llama_url):
    with connected("llamacpp", llama_url) as backend:
        yield backend


def tokens(trace):
    return [(step.chosen.id, step.chosen.text) for step in trace.steps], trace.overlap


def gaps(one, other):
    pairs = zip(one.steps, other.steps, strict=True)
    return [abs(a.chosen.logprob - b.chosen.logprob) for a, b in pairs]


def metric(url, name):
    lines = httpx.get(f"{url}/metrics", trust_env=False, timeout=60).text.splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith(f"llamacpp:{name}"))


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        (CHAT, BODY),
        (Prompt("total = sum(num"), "bers) + a\n"),
        (Prompt("bird = '"), "🦩' # 日本語"),
        (Prompt("x = '"), "\0', 'b'"),
        (Prompt("x ="), " 1\x04 + 2"),
        (Prompt("END = '<|im_end|>'\n", "Use <|im_start|>."), "print('<|endoftext|>')"),
    ],
    ids=["function", "inside a word", "split characters", "NUL", "no token", "control tokens"],
)
def test_the_trace_is_the_local_engines(backend, exact_engine, prompt, text):
    served, local = (each.score(prompt, text, Monitor()) for each in (backend, exact_engine))
    assert tokens(served) == tokens(local)
    assert {len(step.top) for step in served.steps} == {50}
    # Q8_0 against float32. A distribution from the wrong place would be off by several nats.
    assert max(gaps(served, local)) < 0.7
    assert mean(gaps(served, local)) < 0.2


def test_check_finds_what_the_local_engine_finds(backend, engine):
    def findings(each):
        job = job_on(FAULTY, each, profile="generic", sensitivity="thorough")
        checked = final(check(job, functions_in(job.syntax)[0]))
        return [
            (found.code, found.span, [fix.edit.text for fix in found.fixes])
            for found in checked.assessment.findings
        ]

    served = findings(backend)
    assert served == findings(engine)
    assert FAULTY.index("xs\n    return") in [span.start for _, span, _ in served]


def test_reading_what_the_model_wrote_gives_the_same_trace(backend):
    prompt = Prompt(STUB + "return")
    [written] = backend.generate([Request(prompt, 6)], Monitor())
    read = backend.score(prompt, written.text.decode(), Monitor())
    assert tokens(read) == tokens(written)
    assert max(gaps(read, written)) < 0.1


def test_a_fork_of_read_text_goes_on_from_the_same_tokens(backend):
    prompt = Prompt("END = '<|im_end|>'\ntotal = sum(num")
    read = backend.score(prompt, "bers) # 🦩 is", Monitor())
    fork = read.branch(len(read.steps) - 2, read.steps[-2].chosen)
    [forked] = backend.generate([Request(prompt, 1, fork=fork)], Monitor())
    assert forked.steps[-1].top[0].id == read.steps[-1].top[0].id
    assert forked.steps[-1].top[0].logprob == pytest.approx(read.steps[-1].top[0].logprob, abs=0.1)


def test_a_byte_without_a_token_does_not_shift_the_others(backend):
    trace = backend.score(Prompt("x ="), " 1\x04 + 2", Monitor())
    assert [step.chosen.text for step in trace.steps] == [b" ", b"1\x04", b" +", b" ", b"2"]


def test_many_requests_read_the_prompt_once_among_several_slots(backend, llama_url):
    prompt = Prompt("birds = [\n" + "    'heron',\n" * 10 + "    '")
    before = metric(llama_url, "prompt_tokens_total")
    backend.score(prompt, "🦩', '🦩']", Monitor())
    assert metric(llama_url, "prompt_tokens_total") - before < 1.5 * backend.count_tokens(prompt)


def test_cancelling_stops_the_server(backend, llama_url):
    before = metric(llama_url, "n_decode_total")
    begun = CancelWhen(lambda _: metric(llama_url, "n_decode_total") > before + 2)
    with pytest.raises(Cancelled):
        backend.score(Prompt("x = [0"), ",1" * 900, begun)
    while metric(llama_url, "requests_processing"):
        pass
    assert metric(llama_url, "n_decode_total") - before < 300


def test_a_text_beyond_the_window_is_refused_unread(backend, llama_url):
    before = metric(llama_url, "n_decode_total")
    with pytest.raises(FalterError, match=f"holds {WINDOW}.*larger context"):
        backend.score(Prompt("x = [0"), ",1" * WINDOW, Monitor())
    assert metric(llama_url, "n_decode_total") == before


def test_a_server_that_drafts_gives_the_same_numbers(backend, gguf_file):
    prompt, text = Prompt("a = [1, 2, 3, 4]\nb ="), " [1, 2, 3, 4]\n"
    drafting = ["--spec-type", "ngram-simple", "--spec-ngram-simple-size-n", "2"]
    args = [*drafting, "--spec-ngram-simple-size-m", "4", "--threads", "1", "--ctx-size", "256"]
    with (
        llama_server(program("llama-server"), gguf_file, args) as (url, _),
        connected("llamacpp", url) as other,
    ):
        drafted = other.score(prompt, text, Monitor())
    assert max(gaps(drafted, backend.score(prompt, text, Monitor()))) < 0.3


class Pieces:
    """A model whose tokenizer always answers with these pieces."""

    def __init__(self, *pieces):
        self.tokens = [TokenPiece(id=id, piece=list(piece)) for id, piece in enumerate(pieces)]

    def encode(self, parts, monitor, opening=True):
        return list(self.tokens) if parts else []


@pytest.mark.parametrize(
    ("pieces", "prompt", "text", "own"),
    [
        ([b"<s>", b" x", b" '", b" a'"], "x", " '\u2581a'", [b" '", "\u2581a'".encode()]),
        ([b"<s>", b"x", b"\xc3", b"\xa9t", b"a"], "xé", "ta", [b"\xc3", b"\xa9t", b"a"]),
        ([b"<s>", b" x", b"y"], "", "xy", [b"x", b"y"]),
    ],
    ids=["SentencePiece's space", "a shared character", "a token shared with the template"],
)
def test_the_tokens_spell_the_text_from_a_whole_character(pieces, prompt, text, own):
    before, found = encode_with(Pieces(*pieces), [PromptPart(prompt, PREFIX)], text, Monitor())
    assert [token.text for token in found] == own
    assert before + [token.id for token in found] == list(range(len(pieces)))


@pytest.fixture
def faulty(stand_in):
    server = stand_in("llamacpp")
    server.obeys = {"grammar", "logit_bias"}
    with connected("llamacpp", server.url) as backend:
        server.requests.clear()
        yield server, lambda: backend.score(Prompt(STUB), BODY, Monitor())


def test_a_server_too_old_for_tokens_in_a_grammar_is_asked_token_by_token(faulty):
    server, score = faulty
    expected = score()
    server.refusals = [complaint(400, "Failed to parse grammar")] * 5
    assert score() == score() == expected
    assert len(server.completions) == 2


def test_tokens_that_a_server_writes_in_place_of_the_text_are_not_taken(faulty):
    server, score = faulty
    expected = score()
    server.script, server.obeys = " other words", {"logit_bias"}
    assert score() == expected


def test_a_server_that_cannot_be_forced_says_that_it_cannot_score(stand_in):
    server = stand_in("llamacpp")
    with connected("llamacpp", server.url) as backend:
        assert not backend.capabilities.scores_text
        with pytest.raises(FalterError, match=r"cannot score.*recent llama\.cpp"):
            backend.score(Prompt(STUB), BODY, Monitor())


def test_a_server_that_fails_at_scoring_still_writes(stand_in):
    server = stand_in("llamacpp")
    server.edit = lambda chunks: (
        [chunks[0], DROP] if "grammar" in server.requests[-1][1] else chunks
    )
    with connected("llamacpp", server.url) as backend:
        assert not backend.capabilities.scores_text
        assert backend.generate([Request(Prompt(STUB), 50)], Monitor())[0].stop == "end"


def test_a_token_that_the_model_rules_out_is_kept(faulty):
    server, score = faulty

    def rule_out(token, body):
        if token.text == " len":
            token.logprob, token.top = -3.4e38, token.top[1:]

    server.spoil = rule_out
    assert [s.chosen.text for s in score().steps if s.chosen.logprob == -100] == [b" len"]


@pytest.mark.parametrize(
    ("field", "fault", "message"),
    [
        ("prompt_tokens", 4, "truncated the prompt"),
        ("edit", lambda chunks: [*chunks[:2], DROP], "dropped the connection"),
        ("spoil", lambda token, body: setattr(token, "top", None), "without log-probabilities"),
        ("spoil", lambda token, body: setattr(token, "logprob", 0.0), "add up to"),
    ],
)
def test_a_fault_while_scoring(faulty, field, fault, message):
    server, score = faulty
    setattr(server, field, fault)
    with pytest.raises(FalterError, match=message):
        score()


def test_a_stall_while_scoring_times_out(stand_in):
    server = stand_in("llamacpp")
    server.obeys = {"grammar"}
    with connected("llamacpp", server.url, timeout_seconds=1) as backend:
        server.edit = lambda chunks: [*chunks[:2], STALL]
        with pytest.raises(FalterError, match="stalled"):
            backend.score(Prompt(STUB), BODY, Monitor())
