"""The study of signals, on a project's real tests and a scripted model."""

from falter.calibration.workers import Workers
from falter.models.backend import Monitor
from falter.models.connect import BackendHolder
from falter.settings import Settings
from falter.studies.signals.rows import OPINIONS, measured
from tests.verbs.stress.swayed import Swayed


def test_a_right_answer_that_rewordings_and_a_plan_spoil(tasks, monkeypatch):
    def rule(prompt):
        if prompt.endswith("Reasoning:"):
            return " So.\nAnswer: -77\n"
        is_plain = "Adds the prices, less the refunds." in prompt and "Plan:" not in prompt
        return "return max(sum(prices), 0)" if is_plain else "return min(sum(prices), 0)"

    model = Swayed(rule)
    monkeypatch.setattr(BackendHolder, "get", lambda *_: model)
    ((_, row),) = measured(Workers(Settings(), Monitor()).local, [tasks["total"]])
    assert not (row.is_wrong or row.reasoned_passes)
    assert (row.read, row.run) == (("unknown",) * 8, ("differs",) * 8)
    assert row.added["Deformations"]["other code"] == 1
    assert row.added["Reasoning mode"]["other code after a plan"] == 1
    assert row.added[OPINIONS] == {"disputed": 1}
