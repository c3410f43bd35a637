"""A model whose answer depends on the words of its prompt, by a rule that the test gives."""

from falter.models.backend import Backend, Capabilities, Run
from falter.result import final
from falter.verbs.stress import stress, stressable
from tests.jobs import job_on
from tests.scripted import trace

LOOP = "best = xs[0]\n    for x in xs:\n        best = max(best, x)\n    return best"
STUB = 'def f(xs: list[int]):\n    """The largest."""\n'


class Swayed(Backend):
    name = weights = "swayed"
    quantisation = "none"
    capabilities = Capabilities(2, 10**5, "chat", False, False)

    def __init__(self, rule, paraphrase=""):
        self.rule, self.paraphrase, self.prompts = rule, paraphrase, []

    def count_tokens(self, prompt):
        return len(prompt.text) // 4

    def stream(self, supply, monitor):
        while batch := dict(iter(supply, None)):
            yield from [(row, self._answer(row, each, monitor)) for row, each in batch.items()]

    def _answer(self, row, request, monitor):
        prompt, run = request.prompt, Run(request, 0)
        self.prompts.append(prompt)
        if prompt.text.endswith("Same meaning:"):
            text = self.paraphrase + "\n"
        elif prompt.text.endswith("Plan:\n1."):
            text = " Loop." + " Instead sort." * ("biggest" in prompt.instruction)
        else:
            text = self.rule(prompt.text)
        for step in trace(text).steps:
            monitor.checkpoint()
            if not run.stop:
                run.add(step)
                monitor.step(row, run)
        run.stop = run.stop or "end"
        return run.trace()


def when(word, other, usual=LOOP):
    def rule(prompt):
        text = other if word in prompt else usual
        return text.replace("xs", "items") if "items" in prompt and "items" not in text else text

    return Swayed(rule)


def stressed(model, source=STUB, monitor=None, count=8, fills_stub=True, **settings):
    with job_on(source, model, monitor, **settings) as job:
        return final(stress(job, stressable(job.syntax)[-1], count, fills_stub))
