"""Jobs for tests that call a verb directly."""

from falter import targets
from falter.evidence.job import Job
from falter.models.backend import Monitor
from falter.settings import Settings
from falter_anchors.syntax.recovery import parse


def job_on(source, backend, monitor=None, name="a.py", **settings):
    """A job on a text that is in no file. Use it in `with` if it runs code."""
    syntax = parse(source.encode(), targets.language_of(name))
    return Job(backend, Settings(**settings), monitor or Monitor(), syntax)
