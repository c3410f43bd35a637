"""A job on a whole file fills its to-dos, and says what it left and what it removed."""

import pytest
from rich.console import Console

from falter import Falter, Settings
from falter.evidence.writer import NothingWritten
from falter.operations import generate_file, stress_file, trace_file
from falter.report.convert import report_results
from falter.report.terminal import print_report
from tests.projects import project_with
from tests.verbs.stress.swayed import STUB, Swayed

TODO = 'def add(a, b):\n    raise NotImplementedError("TODO: return the sum of a and b")\n\n\n'
HOOK = 'class Quiet(Handler):\n    def size(self, text):\n        """Its length."""\n        pass\n'


@pytest.fixture
def project(engine):
    return project_with(engine, evidence="trace")


@pytest.mark.parametrize("writes", [False, True])
def test_a_stub_that_was_left_is_filled_by_the_command_that_is_named(project, tmp_path, writes):
    (path := tmp_path / "a.py").write_text(TODO + HOOK)
    outcome = generate_file(project, path, None, writes)
    assert outcome.source.decode().endswith(HOOK)
    assert b"    # return the sum of a and b\n    return a + b\n" in outcome.source
    with (console := Console(width=200)).capture() as shown:
        print_report(console, report_results(outcome))
    assert f"Removed:\n - | {TODO.splitlines()[1]}\n" in shown.get()
    if writes:
        outcome.save()
    line = int(
        report_results(outcome).files[0].functions[1].skipped.rpartition(f"generate {path}:")[2]
    )
    assert path.read_text().splitlines()[line - 1].startswith("    def size")
    (function,) = report_results(generate_file(project, path, line, False)).files[0].functions
    assert (function.name, function.removed) == ("size", "        pass")


def test_a_file_without_todos_needs_no_model(tmp_path):
    (path := tmp_path / "a.py").write_text(HOOK)
    with Falter(Settings(model=str(tmp_path))) as falter:
        (function,) = falter.generate(path, write=True).files[0].functions
    assert function.skipped.startswith("Left, since it owes no result") and path.read_text() == HOOK


def test_stress_and_report_leave_it_too(project, tmp_path):
    (path := tmp_path / "a.py").write_text(HOOK)
    for outcome in (stress_file(project, path, None), trace_file(project, path, None, False)[0]):
        (file,) = report_results(outcome).files
        assert file.text == HOOK and file.functions[0].skipped.startswith("Left, since")


def test_what_fails_ends_a_job_on_the_whole_file_only_as_each_verb_has_it(tmp_path):
    (path := tmp_path / "a.py").write_text(STUB)
    project = project_with(Swayed(lambda prompt: ""), evidence="trace")
    assert [each.has_failed for each in stress_file(project, path, None).results] == [True]
    with pytest.raises(NothingWritten):
        stress_file(project, path, 1)
    with pytest.raises(NothingWritten):
        trace_file(project, path, None, False)
    path.write_text(STUB + HOOK)
    traced, _ = trace_file(project, path, None, False)
    assert [each.has_failed for each in traced.results] == [True, False]
    with pytest.raises(NothingWritten):
        generate_file(project, path, None, False)


def test_a_stub_that_broken_code_has_swallowed_names_its_command(tmp_path):
    (path := tmp_path / "a.py").write_text(STUB + 'def g(x):\n    """Halve x."""\n' + "# '''\n")
    project = project_with(Swayed(lambda prompt: "    return '''\n"), evidence="trace")
    lost = generate_file(project, path, None, False).results[1]
    line = STUB.count("\n") + 1
    assert lost.skipped.endswith(f"does not parse. To fill it: falter generate {path}:{line}")
