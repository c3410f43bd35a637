import pytest

from falter import targets
from falter.evidence import ladder
from falter.verbs.generate import generate
from tests.jobs import job_on
from tests.verbs.stress.swayed import LOOP, STUB, when


@pytest.mark.parametrize(
    ("evidence", "tiers"),
    [
        ("trace", ["trace"]),
        ("auto", ["trace"]),
        ("agreement", ["trace", "agreement"]),
        ("execution", ["trace", "agreement", "execution"]),
    ],
)
def test_each_tier_is_assessed_once_and_only_the_last_is_final(monkeypatch, evidence, tiers):
    def assess(draft, known, *rest, real=ladder.assess):
        assessed.append(known.tier)
        return real(draft, known, *rest)

    assessed = []
    monkeypatch.setattr(ladder, "assess", assess)
    with job_on(STUB, when("", LOOP), evidence=evidence) as job:
        results = list(generate(job, targets.require_task(job.syntax, 0)))
    assert [each.assessment.tier for each in results] == assessed == tiers
    assert [each.is_final for each in results] == [False] * (len(tiers) - 1) + [True]
