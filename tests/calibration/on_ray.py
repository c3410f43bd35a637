"""Solves a set on a local Ray cluster, one of whose workers dies, and then checks a folder.

test_ray.py runs this.
"""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from ray.cluster_utils import Cluster

from falter.calibration.corpus.archive import TRACES
from falter.calibration.corpus.solving import solve
from falter.calibration.data import load_problems
from falter.calibration.rounds import in_rounds
from falter.calibration.store import ItemStore
from falter.calibration.workers import Workers
from falter.models.backend import Monitor
from falter.settings import Settings

settings, data, out = Settings.model_validate_json(sys.argv[1]), *map(Path, sys.argv[2:])
problems, stored = load_problems("humanevalplus", data), []


class Watched(ItemStore):
    def put(self, name, content):
        stored.append(name)
        super().put(name, content)


def solve_and_die_once(worker, items):
    for name, content in in_rounds(solve)(worker, items):
        yield name, content
        if name == problems[1].id and not (out / "died").exists():
            (out / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)


head = {"num_cpus": 2, "node_ip_address": "127.0.0.1", "include_dashboard": False}
cluster = Cluster(initialize_head=True, head_node_args=head | {"object_store_memory": 10**8})
workers = Workers(settings, Monitor(), cluster.address)
workers.run("Solving", solve_and_die_once, problems, Watched(out / "traces", TRACES))
(out / "report").write_text(json.dumps({"stored": stored, "weights": workers.subject.weights}))
workers.close()

flags = ["--model", settings.model, "--device", "cpu", "--threads", "2", "--format", "json"]
with (out / "checked").open("w") as checked:
    command = [sys.executable, "-m", "falter", "check", "code", "--ray", cluster.address, *flags]
    subprocess.run([*command, "--fail-on", "never"], cwd=out, stdout=checked, check=True)
