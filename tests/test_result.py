"""A result is plain data: it survives JSON, and moves with its function."""

from dataclasses import replace

import pytest
from pydantic import ConfigDict, TypeAdapter

from falter import targets
from falter.result import Result, final, map_spans
from falter.verbs.regenerate import regenerate
from tests.jobs import job_on
from tests.verbs.stress.swayed import LOOP, STUB, stressed, when

ABOVE = "ABOVE = 'é'\n\n\n"
LAST = "return xs[-1]"
JSON = TypeAdapter(
    tuple[Result], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
)


def stress_result(above=""):
    result = stressed(when("biggest", LAST), above + STUB, evidence="execution", mode="reasoning")
    question, finding = result.assessment.findings
    assert (
        question.fixes
        and finding.related
        and finding.fixes
        and finding.rewording
        and result.stress.question
    )
    return result


def without_prompts(result):
    return replace(result, prompt="", candidates=tuple(map(without_prompts, result.candidates)))


def regeneration(above=""):
    source = above + STUB.replace(".", ". f([2, 1]) => 2") + f"    {LAST}\n"
    with job_on(source, when("", LOOP), evidence="execution") as job:
        result = final(regenerate(job, targets.require_rest(job.syntax, source.index(LAST))))
    assert result.candidates and result.grounds
    return result


@pytest.mark.parametrize("make", [stress_result, regeneration])
def test_it_survives_json(make):
    result = make()
    assert JSON.validate_json(JSON.dump_json((result,))) == (result,)


@pytest.mark.parametrize("make", [stress_result, regeneration])
def test_once_moved_it_is_the_result_of_the_function_in_its_new_place(make):
    result, distance = make(), len(ABOVE.encode())
    moved = map_spans(result, lambda span: span.shifted(distance))
    assert without_prompts(moved) == without_prompts(make(ABOVE)) != without_prompts(result)
