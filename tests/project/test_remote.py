"""A check through Ray's reader, with the cluster's work done in this process."""

from copy import deepcopy
from types import SimpleNamespace

from falter.cache import cache_folder
from falter.calibration import ray_reader
from falter.models.backend import Monitor
from falter.operations import check_paths
from falter.report.convert import report_checked
from falter.settings import Settings
from tests.project.test_run import F, G, Ran
from tests.projects import project_with, write
from tests.servers import MODEL


def test_results_that_arrive_out_of_order_or_were_lost_are_those_of_a_local_check(
    engine, monkeypatch
):
    holder = SimpleNamespace(get=lambda *unused: engine)
    worker = SimpleNamespace(settings=Settings(), monitor=Monitor(), holder=holder)
    cluster = SimpleNamespace(
        call=lambda function, *arguments: function(worker, *arguments),
        run=lambda work, items: work(worker, deepcopy(items[::-1])),
    )
    monkeypatch.setattr(ray_reader, "Cluster", lambda *unused: cluster)

    def remote():
        run = check_paths(project_with(None, model=MODEL), ["."])
        run.remote = ray_reader.RayReader("here", Settings())
        return [*map(report_checked, run.files())]

    write({"a.py": F + G, "b.py": "\n\n" + F})
    files = remote()
    assert (local := Ran(None)).files == files and local.found == [("f", 2), ("g", 4), ("f", 4)]
    for path in (cache_folder() / "checks").glob("*/*/*"):
        path.write_bytes(b"damaged")
    assert remote() == files
