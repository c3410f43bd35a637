import numpy as np
import pytest

from falter.calibration.cluster import Worker
from falter.calibration.corpus.archive import TRACES, pack_traces, unpack_traces
from falter.calibration.corpus.behaviours import without_examples
from falter.calibration.corpus.building import Corpus
from falter.calibration.corpus.labels import Solved, label
from falter.calibration.data import Problem, load_problems
from falter.errors import FalterError
from falter.evidence.job import Job
from falter.models.backend import Monitor
from falter.profiles import choose_profile
from falter.result import final
from falter.sandbox.box import Sandbox
from falter.studies.quality import answer_of, describe
from falter.verbs.generate import generate
from falter_anchors.risk.estimate import estimate_risk
from tests.scripted import body, trace

STUB = 'def f(xs):\n    """Doc."""\n'
RIGHT = "total = 0\nfor x in xs:\n    if x > 0:\n        total += x\nreturn total"


def labels_of(**versions):
    solution = body(RIGHT.replace("total", "s"), STUB, "").source.decode()
    problem = Problem("p", STUB, solution, "assert f([1, -5, 2]) == 3", "assert f([2]) == 2")
    texts = {name: body(code, STUB, "").text for name, code in versions.items()}
    with Sandbox() as sandbox:
        return label(Worker(None, None, None, sandbox), Solved(problem, texts)).labels


@pytest.mark.parametrize(
    ("old", "new", "source", "rows"),
    [
        ("total = 0", "total = 1", "edit", [2]),
        ("x > 0", "abs(x) > 0", "reference", [4]),
        ("\nreturn total", "", "reference", [5]),  # a missing line is blamed on its neighbour
    ],
)
def test_a_line_is_wrong_if_the_nearest_passing_program_changes_it(old, new, source, rows):
    found = labels_of(greedy=RIGHT.replace(old, new))["greedy"]
    assert (found.passes, found.repair.source, found.repair.rows) == (False, source, rows)


def test_a_passing_sample_is_a_repair_and_a_large_repair_is_none():
    found = labels_of(
        greedy="ys = filter(None, xs)\nreturn sum(ys)",
        sample="zs = [x for x in xs if x > 0]\nreturn sum(zs)",
        other="while xs:\n    xs = list(xs)\nreturn xs",
    )
    assert found["sample"].passes and found["greedy"].passes_quick
    assert (found["greedy"].repair.source, found["greedy"].repair.rows) == ("sample", [2])
    assert not found["other"].passes and found["other"].repair is None


def test_withholding_hides_the_examples_arguments_too():
    draft = body("return xs", 'def f(xs):\n    """Sort it.\n    >>> f(["zebra"])\n    1\n    """\n')
    assert without_examples(draft).startswith(b'def f(xs):\n    """Sort it.\n     """\n')


def test_traces_without_ids_or_states_survive_the_archive():
    own = trace("return« é| x»")
    (back,) = unpack_traces(pack_traces({"a": own})).values()
    assert (back.text, back.stop, back.steps[-1].states) == (own.text, own.stop, None)
    assert back.steps[-1].top[1].logprob == pytest.approx(own.steps[-1].top[1].logprob)


def test_the_corpus_resumes_and_matches_what_a_user_gets(workers, data, engine):
    problems = load_problems("humanevalplus", data)
    Corpus(workers, "humanevalplus", problems[:2]).build()
    store = workers.store(TRACES, "corpus", "humanevalplus", "traces-1")
    made = (store.folder / problems[0].id).stat().st_mtime_ns
    corpus = Corpus(workers, "humanevalplus", problems).build(plants=True)
    assert (store.folder / problems[0].id).stat().st_mtime_ns == made
    answers = [answer_of(corpus, each) for each in corpus.problems]
    assert "| pass@1, by the stricter tests too | 3/6 = 50.0%" in describe(answers)

    cases = list(corpus.cases())
    (planted,) = [each for each in cases if each.kind == "planted"]
    assert planted.draft.text != cases[0].draft.text and planted.label.repair.rows == [2]
    settings = workers.settings.model_copy(update={"evidence": "execution"})
    syntax, task = problems[0].task()
    with Job(engine, settings, Monitor(), syntax) as job:
        written = final(generate(job, task))
    profile = choose_profile(workers.subject, settings).profile
    risk = estimate_risk(cases[0].draft, cases[0].execution["shown"], profile, "balanced")
    assert written.assessment.tier == "execution" and written.edit.text == cases[0].draft.text
    assert np.isclose(written.assessment.risk, risk.function, atol=0.002)


def test_a_damaged_item_is_named(workers, data):
    (problem,) = load_problems("humaneval", data, 1)
    workers.store(TRACES, "corpus", "humaneval", "traces-1").put(problem.id, b"PK half a file")
    with pytest.raises(FalterError, match=f"{problem.id} is damaged"):
        Corpus(workers, "humaneval", [problem]).build()
