"""Regenerating and healing, with the real model and the real sandbox."""

import pytest
from rich.console import Console

from falter import targets
from falter.errors import Cancelled, FalterError
from falter.evidence.ladder import Ladder
from falter.evidence.runner import VersionRunner
from falter.evidence.writer import writer_for
from falter.models.backend import Monitor
from falter.operations import generate_file, regenerate_file
from falter.report.convert import report_results
from falter.report.terminal import print_report
from falter.verbs.repair.proposing import Interventions
from falter.verbs.repair.search import RepairVersion
from falter_anchors.syntax.recovery import parse
from falter_anchors.trace.draft import make_draft
from tests.jobs import job_on
from tests.projects import project_with

HEAD = '''def largest(xs):
    """Return the largest number in xs.

    >>> largest([1, 5, 2])
    5
    >>> largest([3, -1])
    3
    """
'''
LOOP = f"""{HEAD}\
    best = xs[0]
    for x in xs:
        if x {{}} best:
            best = x
    return best
"""
# The model's first answer is a sum.
MISLEADING = '''def combine(a, b):
    """Combine two numbers.

    >>> combine(7, 3)
    4
    >>> combine(9, 4)
    5
    """
'''


@pytest.fixture
def on_file(engine, tmp_path):
    def make(source, monitor=None, **chosen):
        (path := tmp_path / "a.py").write_text(source)
        settings = {"evidence": "execution", "repair_tokens": 120, **chosen}
        return project_with(engine, monitor, **settings), path

    return make


def run(source, name, *arguments):
    exec(source, names := {})
    return names[name](*arguments)


def test_a_failing_function_gets_a_better_candidate_with_its_diff_and_evidence(on_file):
    project, path = on_file(LOOP.format("<"))
    outcome = regenerate_file(project, path, 1, will_write=False)
    assert run(outcome.source, "largest", [2, 9, 4]) == 9
    first = report_results(outcome).files[0].functions[0].candidates[0]
    assert first.is_better and "It passes 2 of 2 examples (now: 0)." in first.grounds
    assert "\n-" in first.diff and "\n+" in first.diff


def test_sound_code_is_left_as_it_is(on_file):
    project, path = on_file(LOOP.format(">"))
    outcome = regenerate_file(project, path, 11, will_write=True)
    (function,) = report_results(outcome).files[0].functions
    assert not outcome.save() and function.skipped
    assert not any(each.is_better for each in function.candidates)
    with pytest.raises(FalterError, match="There is no candidate 4"):
        regenerate_file(project, path, 11, will_write=False, choice=4)


def test_a_hint_makes_no_candidate_better(on_file):
    project, path = on_file(LOOP.format(">"), evidence="trace")
    report = report_results(regenerate_file(project, path, 11, will_write=False, hint="banana"))
    candidates = report.files[0].functions[0].candidates
    assert candidates[0].follows_hint and not any(each.is_better for each in candidates)
    with (console := Console()).capture() as shown:
        print_report(console, report)
    assert "Candidate 1  follows the hint; not shown to be better" in shown.get()


def test_healing_replaces_a_first_answer_that_fails_its_examples(on_file):
    project, path = on_file(MISLEADING)
    assert run(generate_file(project, path, None, False).source, "combine", 6, 7) != -1
    project, path = on_file(MISLEADING, heal=True)
    outcome = generate_file(project, path, None, False)
    assert run(outcome.source, "combine", 6, 7) == -1
    assert (
        report_results(outcome)
        .files[0]
        .functions[0]
        .grounds[0]
        .startswith("Healed: in the first version")
    )


def test_cancelling_while_healing_leaves_the_file_alone(on_file):
    class Impatient(Monitor):
        def status(self, stage, message, fraction=None):
            if message.startswith("Healing"):
                raise Cancelled

    project, path = on_file(
        source := MISLEADING.replace("    4", "    'no'"), Impatient(), heal=True
    )
    with pytest.raises(Cancelled):
        generate_file(project, path, None, will_write=True)
    assert path.read_text() == source


def test_the_repair_prompt_keeps_the_cached_prefix_and_stays_out_of_the_code(engine):
    job = job_on(MISLEADING, engine, evidence="execution")
    writer = writer_for(job, targets.require_task(job.syntax, 0))
    wrong = make_draft(writer.task, engine.score(writer.prompt, "return a * b\n", Monitor()))
    with job:
        runner = VersionRunner.of(job, wrong)
        moves = Interventions(writer, runner, Ladder(writer).risk)(
            [RepairVersion("original", wrong)]
        )
        told = next(each.request for each in moves if each.method == "told")
    assert told.prompt.text.startswith(writer.prompt.text)
    assert "`combine(7, 3)` must give `4`. An earlier version gives `21`" in told.prompt.text
    (answer,) = writer.write([told], "")
    assert answer.is_whole and b"Mind that" not in answer.source


@pytest.mark.parametrize("marker", ["\n\n", "# done"])
def test_a_blank_line_or_a_last_comment_rewinds_to_a_statement(marker):
    source = "def f(x):\n    y = x\n\n    return y\n    # done\n"
    task = targets.require_rest(parse(source.encode()), source.index(marker) + 1)
    assert task.lead == b"\n    " and task.span.of(task.source).strip() == b"return y"


def test_code_that_only_lacks_an_import_gets_it_and_stays(on_file):
    code = "    return functools.reduce(lambda a, b: b if b > a else a, xs)\n"
    project, path = on_file(HEAD + code, evidence="trace")
    source = regenerate_file(project, path, 1, will_write=False).source
    assert code.encode() in source and run(source, "largest", [2, 9, 4]) == 9
