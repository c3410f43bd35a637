"""Real work: documented functions of real projects, blanked, and judged by the projects' tests."""

from falter.calibration.projects.judging import Verdicts, judge
from falter.calibration.projects.listing import load_tasks
from falter.calibration.projects.own import tasks_in
from falter.calibration.projects.releases import Split
from falter.calibration.projects.tasks import ProjectTask, reference_text
from falter.calibration.projects.workspaces import Place, workspace

__all__ = [
    "Place",
    "ProjectTask",
    "Split",
    "Verdicts",
    "judge",
    "load_tasks",
    "reference_text",
    "tasks_in",
    "workspace",
]
