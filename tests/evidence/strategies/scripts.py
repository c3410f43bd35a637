"""A model whose turns are written by hand."""

from falter.models.backend import Backend, Capabilities, Run
from tests.scripted import trace


class Scripted(Backend):
    """Gives each question its next turn, as far as the request's stop rule lets it."""

    name = "the script"

    def __init__(self, turns, style="chat", window=4000):
        self.turns = {question: list(each) for question, each in turns.items()}
        self.capabilities = Capabilities(5, window, style, False, False)
        self.batches = []

    def count_tokens(self, prompt):
        return len(prompt.text) // 3

    def stream(self, supply, monitor):
        while batch := dict(iter(supply, None)):
            self.batches.append([each.prompt for each in batch.values()])
            yield from [(number, self._answer(each)) for number, each in batch.items()]

    def _answer(self, request):
        asked = request.prompt.text.rpartition("Question:")[2]
        turns = next(each for question, each in self.turns.items() if question in asked)
        run = Run(request, 0)
        for step in trace(turns.pop(0)).steps:
            if not run.stop:
                run.add(step)
        run.stop = run.stop or "end"
        return run.trace()
