"""Each study runs for real, on problems of its own and the 135M model."""

import gzip
import json
import re
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from falter.calibration.data import load_problems
from falter.models.backend import Monitor
from falter.settings import Settings
from falter.studies.fidelity import measure_fidelity
from falter.studies.latency import measure_latency
from falter.studies.length import measure_file_length
from falter.studies.speed.command import SpeedOptions, measure_speed
from tests.models.remote.stand_in import StandIn
from tests.servers import MODEL, program

SETTINGS = Settings(model=MODEL, device="cpu", max_tokens=24)


@pytest.fixture
def problems(tmp_path):
    rows = [
        {
            "task_id": name,
            "prompt": f'def {name}(a, b):\n    """Return the sum of a and b."""\n',
            "canonical_solution": "    return a + b\n",
            "entry_point": name,
            "test": f"def check(f):\n    assert f(1, 2) == {answer}",
        }
        for name, answer in (("add", 3), ("plus", 4), ("total", 3))
    ]
    (tmp_path / "humaneval.jsonl.gz").write_bytes(
        gzip.compress("\n".join(map(json.dumps, rows)).encode())
    )
    return load_problems("humaneval", tmp_path)


class Coarse:
    """An engine whose logits are rounded to whole numbers."""

    def __init__(self, engine):
        self._engine = engine

    def read(self, *arguments):
        return (np.round(each) for each in self._engine.read(*arguments))


def test_the_gate_passes_int8_and_fails_a_coarse_path(engine, exact_engine):
    code = Path(json.decoder.__file__).read_text()
    assert measure_fidelity(engine, exact_engine, code, 1024, Monitor()).passes
    assert not measure_fidelity(Coarse(engine), exact_engine, code, 256, Monitor()).passes


def test_the_race_gives_every_engine_a_row(problems):
    rivals, builds = ["q8_0", "transformers"], [Path(program("llama-server"))]
    settings = SETTINGS.model_copy(update={"context_tokens": 0})
    plan = SpeedOptions(settings, problems, 2, builds, ["race"], rivals, prompt_tokens=range(150))
    _, body = measure_speed(plan, Monitor())
    divergences = dict(re.findall(r"^\| (.+?) \|(?:.*\|){4} (0\.\d+) ", body, re.MULTILINE))
    assert list(divergences) == ["Falter", "llama.cpp Q8_0", "transformers"]
    assert all(float(each) < 0.05 for each in divergences.values())


def test_latency_hovers_while_the_model_writes(problems):
    _, body = measure_latency(SETTINGS, problems[:2], Monitor(), launches=1)
    assert int(re.search(r"95th percentile of (\d+)", body)[1]) > 0


def test_the_length_of_a_file_is_timed_with_marks_present():
    with closing(StandIn("vllm")) as model:
        model.window = 8192
        settings = Settings(backend="openai", url=model.url)
        facts, body = measure_file_length(settings, Monitor(), 2, lengths=(130, 400))
    short, long = map(int, re.search(r"had (\d+) and (\d+) checked", facts).groups())
    assert 2 <= short < long
    assert len(re.findall(r"\| \d+\.\d\d \(.* \|$", body, re.MULTILINE)) == 3
