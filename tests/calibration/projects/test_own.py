import ast
import shutil
import socket
from pathlib import Path

import pytest

from falter.calibration.projects import Verdicts, judge, reference_text, tasks_in, workspace
from falter.errors import FalterError
from tests.calibration.projects.shop import FILES, PRICES, TESTS, read, write

pytestmark = pytest.mark.slow


def body(*lines):
    return "".join(f"\n    {each}" for each in lines).encode()


def test_a_task_is_documented_long_enough_and_noticed_by_two_green_tests(tasks):
    assert list(tasks) == ["Basket.label", "total"]
    total = tasks["total"]
    assert total.id == "shop/src/shop/prices.py::total"
    assert sorted([total.shown, total.hidden]) == [
        ("tests/test_prices.py::test_refund",),
        ("tests/test_prices.py::test_sum",),
    ]


def test_each_half_has_its_own_verdict_and_every_case_counts(tasks):
    total = tasks["total"]
    sum_is_shown = total.shown[0].endswith("test_sum")
    assert judge(total, reference_text(total)).passes
    assert judge(total, body("return sum(prices)")) == Verdicts(sum_is_shown, not sum_is_shown)
    # This fails only the first case of test_sum.
    assert judge(total, body("return 0")) == Verdicts(not sum_is_shown, sum_is_shown)


@pytest.mark.parametrize("line", ["return (", "import os; os._exit(0)"])
def test_a_body_that_keeps_the_tests_from_running_fails(tasks, line):
    assert judge(tasks["total"], body(line)) == Verdicts(False, False)


def test_an_endless_loop_fails_only_the_half_that_meets_it(tasks):
    verdicts = judge(tasks["total"], body("while -5 in prices: pass", "return sum(prices)"))
    assert verdicts.shown != verdicts.hidden


def test_a_body_sees_no_network_no_ignored_file_and_nothing_outside(tasks, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        text = body(
            "import os, socket",
            f"assert socket.socket().connect_ex({server.getsockname()})",
            f"assert not os.path.exists('.env') and not os.path.exists({str(tmp_path)!r})",
            "assert not os.access(os.__file__, os.W_OK)",
            "return max(sum(prices), 0)",
        )
        assert judge(tasks["total"], text).passes


def test_a_workspace_has_a_stub_and_neither_the_answer_nor_the_hidden_tests(tasks):
    for task in tasks.values():
        with workspace(task) as place:
            files = read(place.folder)
            syntax, blank = place.task()
        assert syntax.source == files[task.path]
        assert blank.function.is_stub and task.name.endswith(blank.name)
        assert blank.filled(reference_text(task)) == PRICES.encode()
        assert not any(reference_text(task).splitlines()[-1] in each for each in files.values())
        assert not any(name.endswith((".pyc", ".env")) for name in files)
        nodes = ast.walk(ast.parse(files["tests/test_prices.py"]))
        left = {each.name for each in nodes if isinstance(each, ast.FunctionDef)}
        assert len(left) == TESTS.count("def test_") - 1
        assert task.hidden[0].rpartition("::")[2] not in left


def test_a_project_keeps_its_workspace_which_forgets_the_last_task(tasks, tmp_path, monkeypatch):
    monkeypatch.setenv("FALTER_WORKSPACES", str(tmp_path))
    with workspace(tasks["total"]) as first:
        clean = read(first.folder)
        first.path.write_text("an answer")
        (first.folder / "stray.py").write_text("")
    with workspace(tasks["total"]) as second:
        assert second.folder == first.folder
        assert second.folder.parent == tmp_path
        assert read(second.folder) == clean


def test_the_users_project_is_only_read(shop, tasks):
    with workspace(tasks["total"]) as place:
        place.path.write_text("an answer")
    assert judge(tasks["total"], body("open(__file__, 'w')", "return max(sum(prices), 0)")).passes
    assert read(shop) == {name: text.encode() for name, text in FILES.items()}


def test_files_as_people_save_them_give_the_same_task(tmp_path, python):
    prices = "# coding: cp932\n# 値段\n" + PRICES
    files = {
        "src/shop/prices.py": prices.replace("\n", "\r\n").encode("cp932"),
        "tests/test_prices.py": TESTS.replace("    ", "\t").encode("utf-8-sig"),
    }
    (task,) = tasks_in(write(tmp_path / "shop", FILES | files), python, 1)
    with workspace(task) as place:
        text = place.path.read_bytes().decode()
        ast.parse((place.folder / "tests/test_prices.py").read_bytes())
    assert "値段" in text
    assert text.count("\n") == text.count("\r\n")


def test_the_projects_own_environment_is_found_and_its_editable_install_sees_the_copy(
    tmp_path, python
):
    files = {name.replace("src/", "deep/down/"): text for name, text in FILES.items()}
    shop = write(tmp_path / "shop", files)
    shutil.copytree(Path(python).parents[1], shop / "venv", symlinks=True)
    (next(shop.glob("venv/lib/*/site-packages")) / "shop.pth").write_text(f"{shop}/deep/down")
    (task,) = tasks_in(shop, "", 1)
    assert task.path == "deep/down/shop/prices.py"
    with workspace(task) as place:
        assert place.interpreter == str(shop / "venv/bin/python")
        assert not (place.folder / "venv").exists()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"shop.py": PRICES}, "No test of shop passes .*no tests ran"),
        ({"conftest.py": "import lost", "test_a.py": "def test(): pass"}, "No module named 'lost'"),
        ({"test_a.py": "def test(): pass"}, "No function in .* can be a task"),
        ({}, "not a project's folder"),
    ],
)
def test_a_project_without_tasks_is_told_why(tmp_path, python, files, message):
    with pytest.raises(FalterError, match=message):
        tasks_in(write(tmp_path / "shop", files), python, 5)
