import gzip
import json

import pytest

from falter.calibration.workers import Workers
from falter.models.backend import Monitor
from falter.settings import Settings
from tests.projects import empty_cache
from tests.servers import MODEL

SMALL = Settings(model=MODEL, device="cpu", max_tokens=20, repair_tokens=40)
# The model gets the first three right. The rest ask for something that it cannot guess.
TASKS = [
    ("add", "Return the sum of a and b.", "a + b"),
    ("multiply", "Return the product of a and b.", "a * b"),
    ("subtract", "Subtract b from a.", "a - b"),
    ("plus", "Return the sum of a and b.", "a - b"),
    ("times", "Return the product of a and b.", "a * b + 1"),
    ("minus", "Return a minus b.", "len(str(a * b * 1000))"),
]


def write_set(folder, name, rows):
    (folder / f"{name}.jsonl.gz").write_bytes(
        gzip.compress("\n".join(map(json.dumps, rows)).encode())
    )


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder, mbpp, humaneval = tmp_path_factory.mktemp("sets"), [], []
    for number, (name, words, result) in enumerate(TASKS):
        solution, solve = f"    return {result}\n", eval(f"lambda a, b: {result}")
        first, second = (f"assert {name}({a}, {b}) == {solve(a, b)}" for a, b in ((7, 3), (9, 4)))
        mbpp.append(
            {"task_id": 4 * number, "prompt": words, "code": f"def {name}(a, b):\n{solution}"}
            | {"test_imports": [], "test_list": [first], "test": second}
        )
        humaneval.append(
            {"task_id": name, "prompt": f'def {name}(a: int, b: int):\n    """{words}"""\n'}
            | {"canonical_solution": solution, "entry_point": name}
            | {"test": f"def check(f):\n    {first}"}
        )
    write_set(folder, "mbppplus", mbpp)
    write_set(folder, "humaneval", humaneval)
    write_set(folder, "humanevalplus", humaneval)
    return folder


@pytest.fixture(scope="session")
def study_cache(tmp_path_factory, engine):
    return empty_cache(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def workers(study_cache, monkeypatch):
    monkeypatch.setenv("FALTER_CACHE", str(study_cache))
    workers = Workers(SMALL, Monitor())
    yield workers
    workers.close()
