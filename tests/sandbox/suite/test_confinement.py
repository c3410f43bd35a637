"""What a project's tests get, and what they do not. Each inner test must pass in the sandbox."""

import socket

import pytest

from falter.sandbox.suite import Suite, files, workers
from tests.sandbox.suite.shop import PLAIN, RIGHT, STUB


def passes(shop, count):
    seen = shop.run(RIGHT)
    assert {name: each.text for name, each in seen.items() if not each.meets} == {}
    assert len(seen) == count


def test_tests_get_data_folders_an_event_loop_and_processes(shop):
    shop.write({"tests/prices.txt": "5", "src/shop/cli.py": "def main(): print('hello')"})
    shop.write({"pyproject.toml": "[project.scripts]\nshop = 'shop.cli:main'"})
    shop.tests("""
        import asyncio, shutil, socket, subprocess, sys
        def test_data(tmp_path):
            assert total([5]) == int(open(shutil.copy2("tests/prices.txt", tmp_path)).read())
        def test_loop():
            assert asyncio.run(asyncio.to_thread(total, [1])) == 1
        def test_own_loopback():
            total([])
            with socket.create_server(("localhost", 0)) as server:
                socket.create_connection(server.getsockname()).close()
        def test_child_sees_this_version():
            code = "from shop.cart import total; print(total([2, 3]))"
            assert total([5]) == int(subprocess.check_output([sys.executable, "-c", code]))
        def test_command():
            assert total([1]) and subprocess.check_output(["shop"]) == b"hello\\n"
    """)
    passes(shop, 5)


@pytest.mark.parametrize("has_git", [True, False])
def test_tests_get_nothing_private(shop, tmp_path, has_git):
    outside = tmp_path / "outside.txt"
    outside.write_text("mine")
    shop.write({".gitignore": "secret.txt\n" + ".env\n" * has_git, "secret.txt": "", ".env": ""})
    (shop.folder / "link").symlink_to(outside)
    if has_git:
        shop.use_git()
    with socket.create_server(("127.0.0.1", 0)) as server:
        shop.tests(f"""
            import os, socket
            def test_files():
                total([])
                names = [".git", ".env", "secret.txt", "link", "{outside}", "{shop.path}"]
                assert not list(filter(os.path.exists, names))
            def test_variables():
                assert total([1]) and "FALTER_DATA" not in os.environ
            def test_writing_and_connecting():
                total([])
                for action in (
                    lambda: open("{outside}", "w"),
                    lambda: socket.create_connection({server.getsockname()}),
                    lambda: socket.socket(socket.AF_UNIX),
                    lambda: socket.socketpair(type=socket.SOCK_DGRAM),
                ):
                    pytest.raises(OSError, action)
        """)
        passes(shop, 3)
    assert outside.read_text() == "mine"


def test_one_version_cannot_spoil_the_next(shop):
    shop.write({"data/a.txt": "a", "data/b.txt": "b"})
    shop.tests("""
        import os
        def test_total():
            assert total([2, 3]) == 5
            assert open("data/a.txt").read() == "a"
            assert sorted(os.listdir("data")) == ["a.txt", "b.txt"]
            assert not os.path.exists(os.path.expanduser("~/left"))
    """)
    careless = """import os, pathlib
pathlib.Path("data/a.txt").write_text("z"), os.rename("data/b.txt", "data/c.txt")
pathlib.Path.home().joinpath("left").touch(), os.chmod("data", 0)"""
    assert shop.run(careless)["total"].meets is False
    passes(shop, 1)
    assert (shop.folder / "data/a.txt").read_text() == "a"


def test_processes_are_capped_and_end_with_their_run(shop):
    shop.tests("""
        import socket
        def test_total():
            assert total([2, 3]) == 5
            socket.create_server(("localhost", 8123)).close()
    """)
    lingering = """import os, socket, time
server = socket.create_server(("localhost", 8123))
for _ in range(40):
    if not os.fork(): os.setsid(), time.sleep(60), os._exit(0)
time.sleep(60)"""
    assert shop.run(lingering)["total"].text == "it starts too many processes or threads"
    passes(shop, 1)


def test_a_project_that_is_too_large_is_refused(shop, monkeypatch):
    monkeypatch.setattr(files, "MOST_FILES", 3)
    shop.tests(PLAIN)
    assert shop.reaching().reason.endswith("Have git ignore what they do not need")


def test_no_test_runs_if_the_isolation_fails_its_trial(shop, monkeypatch):
    monkeypatch.setattr(workers, "_TRIAL", "assert False")
    monkeypatch.setattr(
        "falter.sandbox.suite.suite.why_unavailable", workers.why_unavailable.__wrapped__
    )
    shop.tests(PLAIN)
    with Suite(shop.path, shop.interpreter) as suite:
        assert "failed its trial" in suite.reaching(*shop.version(STUB)).reason
