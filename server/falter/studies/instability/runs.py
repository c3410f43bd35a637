"""The marked runs that the study measures: answers to questions, or solutions from the corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from falter.calibration.corpus.archive import pack_traces, unpack_traces
from falter.calibration.corpus.building import Corpus
from falter.calibration.corpus.solving import GREEDY, SAMPLE
from falter.calibration.workers import Worker, Workers
from falter.evidence.alternatives import SAMPLES
from falter.models.backend import Monitor, Prompt, Request
from falter.studies.shared.questions import DatasetQuestion
from falter_anchors.positions import readable
from falter_anchors.trace import Step, Trace

MOST_TOKENS, TEMPERATURE = 128, 0.7  # as in the paper


@dataclass(frozen=True)
class MarkedRun:
    problem: str
    steps: Sequence[Step]
    is_wrong: bool
    is_cut_off: bool = False


Runs = dict[str, list[MarkedRun]]  # by decoding


def answer(worker: Worker, questions: Sequence[DatasetQuestion]) -> Iterator[tuple[str, bytes]]:
    backend, decodings = worker.backend, {GREEDY: 0.0, SAMPLE: TEMPERATURE}
    is_chat = backend.capabilities.style == "chat"
    asked = [(question, name) for question in questions for name in decodings]

    def request(question: DatasetQuestion, name: str) -> Request:
        prompt = Prompt("", question.text) if is_chat else Prompt(f"{question.text}\n")
        seed = (worker.settings.seed + int(question.id, 16)) % 2**31
        return Request(prompt, MOST_TOKENS, decodings[name], seed)

    waiting = enumerate(request(*each) for each in asked)
    found: dict[str, dict[str, Trace]] = {}
    for number, trace in backend.stream(lambda: next(waiting, None), Monitor()):
        question, name = asked[number]
        traces = found.setdefault(question.id, {})
        traces[name] = replace(trace, steps=tuple(replace(e, states=None) for e in trace.steps))
        if len(traces) == len(decodings):
            yield question.id, pack_traces(found.pop(question.id))


def question_runs(workers: Workers, questions: Sequence[DatasetQuestion]) -> Runs:
    store = workers.store("answers", questions[0].kind)
    workers.run(f"Answering {questions[0].kind}", answer, questions, store)
    runs: Runs = {GREEDY: [], SAMPLE: []}
    for question in questions:
        for name, trace in store.read(question.id, unpack_traces).items():
            if trace.steps:
                is_wrong = not question.is_answered_by(readable(trace.text))
                runs[name].append(
                    MarkedRun(question.id, trace.steps, is_wrong, trace.stop == "length")
                )
    return runs


def code_runs(corpus: Corpus) -> Runs:
    """Functions that parse and are complete. A sample that never left the first answer is that."""
    runs: Runs = {GREEDY: [], SAMPLE: []}
    for problem in corpus.problems:
        labels, drafts = corpus.labels(problem), corpus.drafts(problem)
        samples = [name for name in drafts if name.startswith(SAMPLE)]
        samples += [GREEDY] * (SAMPLES - len(samples))
        for kind, name in [(GREEDY, GREEDY), *((SAMPLE, each) for each in samples)]:
            if labels.is_sound and name in labels.labels:
                steps = [replace(token.step, states=None) for token in drafts[name].tokens]
                runs[kind].append(MarkedRun(problem.id, steps, not labels.labels[name].passes))
    return runs
