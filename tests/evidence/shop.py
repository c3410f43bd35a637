"""A small project with tests, and a model that writes by script."""

from falter import targets
from falter.evidence.job import Job
from falter.models.backend import Backend, Capabilities, Monitor
from falter.settings import Settings
from falter_anchors.syntax.recovery import parse
from falter_anchors.trace import Step, Trace
from tests.scripted import WARY, trace

CODE = '''\
class Cart:
    def __init__(self, prices):
        self._prices = prices


def fee(days: int) -> int:
    """The fee for a late return."""
    {fee}


def label(cart: Cart) -> str:
    """A line for the receipt."""
    {label}


def receipt(cart: Cart) -> str:
    return label(cart).upper()
'''
RIGHT = {
    "fee": 'if days < 0:\n        raise ValueError("days are negative")\n'
    "    return 0 if days <= 7 else 500",
    "label": 'return f"total: {sum(cart._prices)}"',
}
TESTS = """\
import pytest
from shop import Cart, fee, receipt


def test_a_week_is_free():
    assert fee(7) == 0


def test_later_costs():
    owed = fee(30)
    assert owed == 500


def test_no_negative_days():
    with pytest.raises(ValueError, match="days are negative"):
        fee(-1)


def test_receipt():
    assert receipt(Cart([1, 2])) == "TOTAL: 3"
"""


def shop(folder, tests=TESTS, **bodies):
    """Writes the project, and gives the path of its module."""
    (folder / "pyproject.toml").write_text('[project]\nname = "shop"\nversion = "1"\n')
    (folder / "test_shop.py").write_text(tests)
    (path := folder / "shop.py").write_text(CODE.format(**RIGHT | bodies))
    return path


def job_in(path, backend, **settings):
    chosen = {"evidence": "execution", "profile": str(WARY)}
    syntax = parse(path.read_bytes())
    return Job(backend, Settings(**chosen | settings), Monitor(), syntax, path)


def task_in(job, name):
    return targets.require_task(job.syntax, job.syntax.source.index(f"def {name}".encode()))


class Scripted(Backend):
    """Writes `first`, or the last answer whose cue is in the prompt. Forks take the other token."""

    name, weights, quantisation = "scripted", "", ""
    capabilities = Capabilities(5, 4000, "chat", True, False)

    def __init__(self, first, cued=None):
        self._answers, self.requests = {"": first, **(cued or {})}, []

    def count_tokens(self, prompt):
        return len(prompt.text) // 3

    def stream(self, supply, monitor):
        while numbered := supply():
            number, request = numbered
            self.requests.append(request)
            given = request.fork.steps if request.fork else ()
            yield number, Trace((*given, *self._steps(request.prompt)[len(given) :]), "end")

    def _steps(self, prompt):
        text = [e for cue, e in self._answers.items() if cue in prompt.text][-1]
        return trace(text + "\n").steps

    def score(self, prompt, text, monitor):
        steps = list(trace(text).steps)
        for number, (read, own) in enumerate(zip(steps, self._steps(prompt), strict=False)):
            if read.chosen.text != own.chosen.text:
                steps[number] = Step(read.chosen._replace(logprob=-9), own.top)
                break
        return Trace(tuple(steps), "end")
