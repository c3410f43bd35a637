"""A model that knows a few answers, and weighs each token by the answers that go on with it."""

import math
import re
from collections import Counter

from falter.models.backend import Backend, Capabilities, Run
from falter_anchors.trace import Choice, Step

_TOKEN = re.compile(rb"\n[ \t]*| ?[A-Za-z0-9]+| ?.")


class Forking(Backend):
    name = weights = quantisation = "forking"
    capabilities = Capabilities(50, 4000, "base", False, False)

    def __init__(self, answers):
        """`answers` gives the weight of each text that may follow the prompt."""
        self._answers = [(_TOKEN.findall(text.encode()), each) for text, each in answers.items()]
        self.requests = self.tokens = 0

    def count_tokens(self, prompt):
        return len(prompt.text) // 3

    def stream(self, supply, monitor):
        for number, request in iter(supply, None):
            self.requests += 1
            run = Run(request, 0)
            while not run.stop:
                step = self._next([each.chosen.text for each in run.steps])
                if step.chosen.text:
                    self.tokens += 1
                    run.add(step)
                    monitor.step(number, run)
                else:
                    run.stop = "end"
            yield number, run.trace()

    def _next(self, written):
        weights = Counter()
        for tokens, weight in self._answers:
            if tokens[: len(written)] == written:
                weights[[*tokens, b""][len(written)]] += weight
        weights = weights or Counter([b""])
        top = [Choice(text, math.log(e / weights.total())) for text, e in weights.most_common()]
        return Step(top[0], tuple(top))
