"""Labels a body by running all of its task's tests."""

import hashlib
from dataclasses import dataclass

from falter.calibration.projects.running import run_tests
from falter.calibration.projects.snapshots import projects_folder
from falter.calibration.projects.tasks import ProjectTask
from falter.calibration.store import ItemStore, json_codec

_VERSION = 1  # raise it with any change in how tests are run


@dataclass(frozen=True)
class Verdicts:
    shown: bool  # whether all the shown tests pass
    hidden: bool

    @property
    def passes(self) -> bool:
        return self.shown and self.hidden


def judge(task: ProjectTask, text: bytes) -> Verdicts:
    """Whether the tests pass with `text`, a `Draft.text`, as the body. The answer is kept."""
    folder = projects_folder() / f"verdicts-{_VERSION}" / task.origin.key
    store = ItemStore(folder, json_codec(Verdicts))
    name = hashlib.sha256(repr((task.id, task.shown, task.hidden, text)).encode()).hexdigest()
    if name not in store:
        halves = (task.shown, task.hidden)
        run = run_tests(task.origin.snapshot(), halves, {task.path: task.original.filled(text)})
        verdicts = Verdicts(*(run.passed.keys() >= set(half) for half in halves))
        store.put(name, store.codec.pack(verdicts))
    return store[name]
