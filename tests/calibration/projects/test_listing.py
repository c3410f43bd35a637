import io
import tarfile
from dataclasses import replace

from falter.calibration.projects import ProjectTask, load_tasks
from falter.calibration.projects.listing import load_releases, save_tasks
from falter.calibration.projects.releases import unpack
from tests.calibration.projects.shop import read


def test_the_shipped_corpus_is_recent_pinned_and_large_enough():
    fit, report = load_tasks("fit"), load_tasks("report")
    assert len(fit) >= 150
    assert len(report) >= 100
    assert len({each.project for each in report}) >= 5
    assert len({each.id for each in fit + report}) == len(fit + report)
    for task in fit + report:
        assert task.shown and task.hidden and set(task.shown).isdisjoint(task.hidden)
    for release in load_releases():
        assert release.first_release >= "2024"
        assert all("==" in each for each in release.requirements)


def test_tasks_are_read_as_they_were_saved(tmp_path):
    release = replace(load_releases()[0], split="fit")
    tasks = [
        ProjectTask(release, "a.py", "f", ("t.py::A::test_b", "t.py::test_z"), ("t.py::test_a",)),
        ProjectTask(release, "a.py", "C.g", ("t.py::test_a",), ("u.py::test_a",)),
    ]
    save_tasks(release, tasks, tmp_path)
    assert load_tasks("fit", tmp_path) == tasks
    assert load_tasks("report", tmp_path) == []


def test_a_release_is_unpacked_without_copies_links_or_files_outside(tmp_path):
    package = io.BytesIO()
    with tarfile.open(fileobj=package, mode="w:gz") as archive:
        for name in ("a/b.py", "build/lib/b.py", "a.egg-info/PKG-INFO", "a/b.pyc", "../out.py"):
            archive.addfile(tarfile.TarInfo(f"a-1.0/{name}"))
        link = tarfile.TarInfo("a-1.0/link.py")
        link.type, link.linkname = tarfile.SYMTYPE, "a/b.py"
        archive.addfile(link)
    unpack(package.getvalue(), tmp_path / "source")
    assert list(read(tmp_path)) == ["source/a/b.py"]
