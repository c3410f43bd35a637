import json
import os
import subprocess
import sys
from pathlib import Path

from falter.calibration.corpus.archive import TRACES
from falter.calibration.corpus.building import Corpus
from falter.calibration.data import load_problems
from falter.calibration.store import ItemStore
from falter.operations import check_paths
from falter.report.convert import report_check, report_checked
from falter.settings import Settings
from tests.projects import project_with
from tests.servers import program

# Ray's head asks cloud metadata addresses where it runs, so it gets a network with loopback only.
ALONE = ["--dev-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc"]


def test_a_cluster_gives_the_same_results_once_each_though_a_worker_dies(
    workers, data, tmp_path, monkeypatch
):
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "a.py").write_text("def f(x):\n    return y\n\ndef g(x):\n    return x\n")
    (tmp_path / "code" / "b.py").write_text("\n\ndef f(x):\n    return y\n")
    settings = workers.settings.model_copy(update={"threads": 1}).model_dump_json()
    script = Path(__file__).with_name("on_ray.py")
    done = subprocess.run(
        [
            program("bwrap"),
            *ALONE,
            "--die-with-parent",
            sys.executable,
            script,
            settings,
            data,
            tmp_path,
        ],
        env=os.environ | {"RAY_USAGE_STATS_ENABLED": "0", "HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    problems, report = (
        load_problems("humanevalplus", data),
        json.loads((tmp_path / "report").read_text()),
    )
    assert (tmp_path / "died").exists() and report["weights"] == workers.subject.weights
    assert sorted(report["stored"]) == sorted(each.id for each in problems)

    Corpus(workers, "humanevalplus", problems).build(observes=False)
    here = workers.store(TRACES, "corpus", "humanevalplus", "traces-1")
    there = ItemStore(tmp_path / "traces", TRACES)
    for each in problems:
        assert there[each.id] == here[each.id]

    checked = json.loads((tmp_path / "checked").read_text())
    assert [
        (file["path"], each["name"], [found["line"] for found in each["findings"]])
        for file in checked["files"]
        for each in file["functions"]
        if each["name"] == "f"
    ] == [("code/a.py", "f", [2]), ("code/b.py", "f", [4])]
    # What the workers read is in the cache here, so this needs no backend.
    monkeypatch.chdir(tmp_path)
    settings = Settings(model=workers.settings.model, device="cpu")
    run = check_paths(project_with(None, **settings.model_dump(exclude_unset=True)), ["code"])
    again = report_check(run.summary, [*map(report_checked, run.files())], settings)
    assert again.model_dump() == checked
