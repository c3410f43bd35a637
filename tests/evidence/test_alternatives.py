from collections import Counter
from types import SimpleNamespace

import pytest

from falter import targets
from falter.errors import FalterError
from falter.evidence.alternatives import SAMPLES, plan_alternatives, versions_of
from falter.evidence.writer import writer_for
from falter.models.backend import Monitor, Prompt, Request
from falter.result import final
from falter.settings import Settings
from falter.verbs.generate import generate
from tests.jobs import job_on
from tests.scripted import WARY, body

VOWELS = 'def count_vowels(text):\n    """Count the vowels in text, using a loop."""\n'


def scripted_writer(seed):
    return SimpleNamespace(
        settings=Settings(seed=seed),
        can_branch=lambda fork: True,
        request=lambda fork, temperature=0, seed=0: Request(
            Prompt(""), 400, temperature, fork=fork
        ),
    )


def test_a_sample_leaves_the_draft_as_often_as_the_model_would():
    draft = body("«total|result» = n +« 1| 2| 3»")
    turns = Counter(
        request.fork.steps[-1].chosen.text
        for seed in range(150)
        for request in plan_alternatives(scripted_writer(seed), draft).samples
    )
    assert set(turns) == {b" 2", b" 3"}
    assert turns.total() / (150 * SAMPLES) == pytest.approx(2 / 3, abs=0.07)


def test_a_draft_without_doubt_costs_nothing_and_agrees_with_itself():
    draft = body("return n")
    assert plan_alternatives(scripted_writer(0), draft).requests == []
    assert [each.draft for each in versions_of(draft, [], [])] == [draft] * SAMPLES


def test_a_branch_takes_the_rival_and_finishes_the_function(engine):
    job = job_on(VOWELS, engine)
    writer = writer_for(job, targets.require_task(job.syntax, 0))
    (draft,) = writer.write([writer.request()], "")
    written = writer.write(plan_alternatives(writer, draft).branches, "")
    branch = next(each for each in versions_of(draft, [], written) if each.doubt)
    step = branch.doubt.step
    assert branch.draft.trace.steps[:step] == draft.trace.steps[:step]
    assert branch.draft.trace.steps[step].chosen == branch.doubt.rival
    assert branch.draft.is_whole and b"return" in branch.draft.text


def written_with(engine, monitor=None, **settings):
    job = job_on(VOWELS, engine, monitor, profile=str(WARY), **settings)
    return final(generate(job, targets.require_task(job.syntax, 0)))


def near_misses(written):
    return [each.message for each in written.assessment.findings if "nearly wrote" in each.message]


def test_by_default_only_the_lines_that_findings_quote_are_finished(engine):
    class Counting(Monitor):
        def step(self, row, run):
            runs.add(run)

    runs = set()
    traced, default = written_with(engine, evidence="trace"), written_with(engine, Counting())
    assert all("something else" in each for each in near_misses(traced))
    assert near_misses(default) and all("instead of" in each for each in near_misses(default))
    assert all(e.fixes or e.opening for e in default.assessment.findings if "instead" in e.message)
    assert (default.assessment.tier, default.edit) == ("trace", traced.edit)
    assert default.assessment.risk == traced.assessment.risk
    branches = [each for each in runs if each.request.fork]
    assert branches and all(each.request.temperature == 0 for each in branches)
    for each in branches:
        added = each.steps[len(each.request.fork.steps) : -1]
        assert not any(b"\n" in step.chosen.text for step in added)


@pytest.mark.parametrize("evidence", ["auto", "agreement"])
def test_a_failure_while_comparing_keeps_the_code(engine, monkeypatch, evidence):
    def first_answers_only(requests, monitor, real=engine.generate):
        if requests[0].fork:
            raise FalterError("The server went away.")
        return real(requests, monitor)

    monkeypatch.setattr(engine, "generate", first_answers_only)
    written = written_with(engine, evidence=evidence)
    assert b"return" in written.edit.text
    assert (written.assessment.tier, written.assessment.not_compared) == (
        "trace",
        "The server went away",
    )
