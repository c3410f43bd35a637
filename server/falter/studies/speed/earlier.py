"""Times how another checkout of Falter reads the same prompts."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from falter.errors import FalterError

_PROGRAM = """\
import json, sys, time
import numpy as np
from falter.models.backend import Monitor
from falter.models.local.load import load_engine
from falter.settings import Settings

model, threads, prompts = json.load(sys.stdin)
settings = Settings(model=model, threads=threads, device="cpu", draft_model="none")
engine, times = load_engine(settings, Monitor()), []
assert engine.quantisation == "int8", "its kernels do not know this model"
for prompt in [prompts[0][:50], *prompts]:
    start = time.perf_counter()
    list(engine.read(prompt, 1, Monitor()))
    times.append(time.perf_counter() - start)
print(json.dumps(times[1:]))
"""


def reading_times(
    checkout: Path, folder: Path, threads: int, prompts: Sequence[Sequence[int]]
) -> list[float]:
    """The model is passed off as a Llama, which older kernels know and which costs the same."""
    paths = [checkout.absolute() / each for each in ("server", "anchors")]
    if not all(each.is_dir() for each in paths):
        raise FalterError(f"{checkout} is no checkout of Falter. Make one with `git worktree add`.")
    with tempfile.TemporaryDirectory() as scratch:
        (model := Path(scratch, "model")).mkdir()
        for file in folder.iterdir():
            if file.name != "config.json":
                (model / file.name).symlink_to(file.resolve())
        config = json.loads((folder / "config.json").read_bytes())
        (model / "config.json").write_text(json.dumps(config | {"model_type": "llama"}))
        own = {"PYTHONPATH": os.pathsep.join(map(str, paths)), "FALTER_CACHE": scratch}
        done = subprocess.run(
            [sys.executable, "-P", "-c", _PROGRAM],
            input=json.dumps([str(model), threads, prompts]),
            env=os.environ | own,
            capture_output=True,
            text=True,
        )
    if done.returncode:
        reason = (done.stderr.strip().splitlines() or ["it was killed"])[-1]
        raise FalterError(f"{checkout} cannot read the prompts: {reason}. Leave out --earlier.")
    return list(json.loads(done.stdout))
