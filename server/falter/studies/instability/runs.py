"""The marked runs that the study measures: answers to questions, or solutions from the corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from falter.calibration.cluster import Worker
from falter.calibration.corpus.archive import TRACES, without_states
from falter.calibration.corpus.building import Corpus
from falter.calibration.corpus.solving import GREEDY, SAMPLE
from falter.calibration.rounds import Rounds, in_rounds
from falter.calibration.workers import Workers
from falter.evidence.alternatives import SAMPLES
from falter.models.backend import Prompt, Request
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


def _answer(worker: Worker, question: DatasetQuestion) -> Rounds[dict[str, Trace]]:
    is_chat = worker.backend.capabilities.style == "chat"
    prompt = Prompt("", question.text) if is_chat else Prompt(f"{question.text}\n")
    seed = (worker.settings.seed + int(question.id, 16)) % 2**31
    greedy, sample = yield [Request(prompt, MOST_TOKENS, each, seed) for each in (0.0, TEMPERATURE)]
    return {GREEDY: without_states(greedy), SAMPLE: without_states(sample)}


def question_runs(workers: Workers, questions: Sequence[DatasetQuestion]) -> Runs:
    store = workers.store(TRACES, "answers", questions[0].kind)
    workers.run(f"Answering {questions[0].kind}", in_rounds(_answer), questions, store)
    runs: Runs = {GREEDY: [], SAMPLE: []}
    for question in questions:
        for name, trace in store[question.id].items():
            if trace.steps:
                is_wrong = not question.is_answered_by(readable(trace.text))
                is_cut_off = trace.stop == "length"
                runs[name].append(MarkedRun(question.id, trace.steps, is_wrong, is_cut_off))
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
