from falter.calibration.corpus.building import Corpus
from falter.calibration.data import Problem
from falter.studies.repair import measure_repair
from tests.verbs.repair.test_repairing import MISLEADING

ADD = 'def add(a, b):\n    """Return the sum of a and b."""\n'


def test_the_study_counts_what_healing_gains_and_breaks(workers):
    problems = [
        Problem(
            "combine", MISLEADING, MISLEADING + "    return a - b", "assert combine(6, 7) == -1"
        ),
        Problem("add", ADD, ADD + "    return a + b", "assert add(6, 7) == 13"),
    ]
    page = measure_repair(workers, Corpus(workers, "mbpp", problems).build(observes=False), 2)
    assert "| pass@1 of the first answer | 1/2 = " in page
    assert "| pass@1 after the search | 2/2 = " in page
    assert "| Correct functions broken | 0/1 = " in page
