"""Risk features and risks, at each tier of evidence, on frozen answers of the 135M model.

The made-up inputs are frozen too, so that better ones need no new version. The code really runs.
"""

import json
import lzma
import zlib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from falter import targets
from falter.evidence.ladder import Ladder
from falter.evidence.reader import read_body, reader_for
from falter.evidence.reading_ladder import ReadingLadder
from falter.evidence.writer import writer_for
from falter.models.backend import Capabilities
from falter.profiles.file import read_profile
from falter_anchors.behaviour import Call
from falter_anchors.calls.inputs import Input, make_inputs
from falter_anchors.risk.estimate import estimate_risk, measure_features
from falter_anchors.trace import Choice, Step, Trace
from falter_anchors.trace.draft import make_draft
from tests.jobs import job_on

HERE = Path(__file__).parent
ANSWERS = HERE / "answers.json.xz"
# These are never refitted, so they pin the way in which a profile is applied.
FROZEN_PROFILES = {
    "generating": HERE.parent / "released/ba775e3/profile.json",
    "reading": HERE / "reading-profile.json",
}
SETTINGS = {"evidence": "execution", "max_tokens": 70}


def _function(head, words, *examples, body=""):
    shown = "".join(f"\n    >>> {call}\n    {result}" for call, result in examples)
    return f'def {head}:\n    """{words}\n{shown}\n    """\n{body}'


def _largest(old="", new=""):
    body = "    best = xs[0]\n    for x in xs:\n        if x > best:\n            best = x\n"
    examples = ("largest([1, 5, 2])", 5), ("largest([3, -1])", 3)
    body = f"{body}    return best\n".replace(old, new)
    return _function("largest(xs)", "Return the largest number in xs.", *examples, body=body)


CASES = {
    "generating": {
        "vowels": _function("vowels(text: str)", "Count the vowels.", ("vowels('aeb')", 2)),
        "combine": _function("combine(a, b)", "Combine two numbers.", ("combine(7, 3)", 4)),
        "is_prime": _function("is_prime(n: int)", "Whether n is prime.", ("is_prime(9)", False)),
        "root": _function("root(x: float)", "The square root of x."),
        "pick": _function("pick(xs: list[int], n: int)", "Pick one."),
        "score": _function("score(a: int, b: int)", "The score."),
        "middle": _function("middle(xs: list[int])", "The middle."),
        "step": _function("step(n: int)", "The next one."),
        "long": _function("to_roman(n: int)", "Write n in Roman numerals."),
    },
    "reading": {
        "sound": _largest(),
        "operator": _largest(" > ", " < "),
        "name": _largest("best = x\n", "best = xs\n"),
        "undefined": _largest("return best", "return bets"),
        "string": _function(
            "is_vowel(c: str, unused: int)",
            "Whether c is a vowel.",
            body='    return c in "aeixu" and False\n',
        ),
        "endless": _function(
            "wait()", "Wait.", ("wait()", 1), body="    while True:\n        n = 1\n"
        ),
        "crash": _function(
            "mean(xs: list[int])",
            "The mean of xs.",
            body="    total = 1\n    for i in range(len(xs)):\n        total += xs[i + 1]\n"
            "    return min(total, len(xs))\n",
        ),
    },
}


class Replay:
    """A model that answers from the file. With an `engine`, it records what the file lacks."""

    name = weights = quantisation = "replay"
    capabilities = Capabilities(50, 8192, "chat", True, False)

    def __init__(self, engine=None):
        self._engine, self._used, self.case = engine, {}, ""
        self._stored = json.loads(lzma.decompress(ANSWERS.read_bytes())) if ANSWERS.exists() else {}

    def count_tokens(self, prompt):
        return len(prompt.text) // 3

    def generate(self, requests, monitor):
        return [self._generate(each, monitor) for each in requests]

    def _generate(self, request, monitor):
        fork = request.fork or Trace((), "length")
        stored = self._look_up(
            f"{request.max_tokens} tokens at {request.temperature}, seed {request.seed}, "
            f"after {fork.text}",
            lambda: _packed(self._engine.generate([request], monitor)[0], len(fork.steps)),
        )
        return _unpacked(stored, fork.steps)

    def score(self, prompt, text, monitor):
        asked = f"a score of {text!r} after {prompt.text[-30:]!r}"
        return _unpacked(
            self._look_up(asked, lambda: _packed(self._engine.score(prompt, text, monitor)))
        )

    def make_inputs(self, *arguments, **options):
        def made():
            inputs = make_inputs(*arguments, **options)
            return [(each.call.code, each.call.setup, each.origin) for each in inputs]

        stored = self._look_up("inputs", made)
        return [Input(Call(code, tuple(setup)), origin) for code, setup, origin in stored]

    def _look_up(self, asked, record):
        key = f"{self.case}: {asked}"
        if key not in self._stored:
            if self._engine is None:
                raise NotRecorded(key)
            self._stored[key] = record()
        return self._used.setdefault(key, self._stored[key])

    def save(self):
        ANSWERS.write_bytes(lzma.compress(json.dumps(self._used).encode()))


class NotRecorded(BaseException):
    """The tiers ask for other versions than they did. No handler of errors may swallow this."""


def _packed(trace, given=0):
    steps = [
        [(e.text.decode("latin-1"), round(e.logprob, 3), e.id) for e in (step.chosen, *step.top)]
        for step in trace.steps[given:]
    ]
    return steps, trace.stop, trace.overlap


def _unpacked(stored, given=()):
    steps, stop, overlap = stored
    choices = ([Choice(text.encode("latin-1"), *rest) for text, *rest in each] for each in steps)
    return Trace((*given, *(Step(first, tuple(top)) for first, *top in choices)), stop, overlap)


def _gather(activity, source, model):
    with job_on(source, model, **SETTINGS) as job:
        if activity == "reading":
            writer = reader_for(job, targets.functions_in(job.syntax)[0])
            draft, ladder = read_body(writer), ReadingLadder(writer)
        else:
            writer = writer_for(job, targets.require_task(job.syntax, 0))
            (draft,) = writer.write([writer.request()], "")
            ladder = Ladder(writer)
        by_tier = {(e.tier, bool(e.not_run)): e for e, _ in ladder.gather(draft)}
        return [(draft, evidence) for evidence in by_tier.values()]


def gather_evidence(model):
    """For each activity, each case's draft with its evidence after each tier."""
    found = defaultdict(list)
    with patch("falter.evidence.runner.make_inputs", model.make_inputs):
        for activity, cases in CASES.items():
            for model.case, source in cases.items():
                found[activity] += _gather(activity, source, model)
    return found


def current_features(gathered, activity):
    """Each feature's values over all cases, and the risks by the frozen profile."""
    found, path = defaultdict(list), FROZEN_PROFILES[activity]
    for draft, evidence in gathered[activity]:
        function, lines = measure_features(draft, evidence)
        for level, values in (("function", function), *(("line", each) for each in lines)):
            for name, value in values.items():
                found[f"{activity}, {level}: {name}"].append(float(value))
    found |= {f"{path.stem}, {k}": v for k, v in current_risks(gathered, path).items()}
    return dict(sorted(found.items()))


def current_risks(gathered, path):
    """By the profile at `path`, with and without its probes."""
    profile, found = read_profile(path), defaultdict(list)
    is_reading = profile.subject.activity == "reading"
    for draft, evidence in gathered["reading" if is_reading else "generating"]:
        cases = {evidence.tier: (draft, evidence)}
        if profile.probes:
            cases[f"{evidence.tier} with probes"] = _with_states(draft, evidence, profile.probes)
        for tier, case in cases.items():
            risk = estimate_risk(*case, profile, "balanced")
            found[f"{tier}: risks of functions"].append(risk.function)
            found[f"{tier}: warnings"].append(float(risk.warns))
            found[f"{tier}: risks of lines"] += [each.risk for each in risk.lines]
    return dict(found)


def _with_states(draft, evidence, probes):
    """Gives each token a made-up hidden state, so that the probes of any model can be applied."""
    depths, width = max(probes.function.depth, probes.line.depth) + 1, len(probes.line.weights)
    places = np.arange(depths * width).reshape(depths, width)

    def filled(own):
        steps = tuple(
            replace(each, states=np.sin(places * (zlib.crc32(each.chosen.text) % 997 + 1)))
            for each in own.trace.steps
        )
        return make_draft(own.task, replace(own.trace, steps=steps))

    versions = tuple(replace(each, draft=filled(each.draft)) for each in evidence.versions)
    return filled(draft), replace(evidence, versions=versions)
