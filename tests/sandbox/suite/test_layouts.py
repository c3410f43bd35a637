from pathlib import Path

import pytest

from falter.sandbox.suite import Suite
from tests.sandbox.running import write
from tests.sandbox.suite.shop import CART, PLAIN, RIGHT, STUB, WRONG, Shop

UNITTEST = """
    import unittest
    from shop.cart import total
    class TestTotal(unittest.TestCase):
        def test_total(self):
            with self.subTest():
                self.assertEqual(total([2, 3]), 5)
"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FALTER_CACHE", str(tmp_path / "cache"))


def test_no_tests_give_an_empty_list(shop):
    assert shop.reaching() == [] and Suite(None).reaching(*shop.version(STUB)) == []


def test_options_that_get_in_the_way_are_dropped_and_others_kept(shop):
    shop.write({"pyproject.toml": """
        [tool.pytest.ini_options]
        addopts = "--cov=shop -x -n auto --strict-config -m 'not slow' --ignore=tests/old"
        required_plugins = ["pytest-cov"]
        filterwarnings = ["error"]
        python_files = ["check_*.py"]
        unknown = 1
    """})  # fmt: skip
    more = "def test_more(): total([1]) + 'a'\n@pytest.mark.slow\ndef test_slow(): total([])"
    shop.tests(PLAIN + more, "tests/check_cart.py")
    shop.tests(PLAIN, "tests/old/check_old.py")
    assert [each.meets for each in shop.run(WRONG).values()] == [False, False]


def test_a_broken_conftest_is_told_and_mending_it_is_noticed(shop):
    shop.tests(PLAIN)
    shop.write({"tests/conftest.py": "1 / 0"})
    assert shop.reaching().reason == (
        "tests/conftest.py cannot be imported: ZeroDivisionError: division by zero. "
        "Mend that, and the tests there will count"
    )
    shop.write({"tests/conftest.py": ""})
    assert shop.names() == ["test_total"]


def test_a_file_that_cannot_be_imported_leaves_the_others(shop):
    shop.tests(PLAIN)
    shop.tests("import absent_package\n" + PLAIN, "tests/test_more.py")
    shop.write({"tests/test_exits.py": "import os; os._exit(0)"})
    assert shop.names() == ["test_total"]
    assert "`absent_package`, which is not installed. Install it" in shop.suite.left_out


def test_a_version_module_that_git_ignores_is_stood_in_for(shop):
    shop.write({".gitignore": "_version.py", "src/shop/_version.py": "__version__ = '1'"})
    shop.write({"src/shop/__init__.py": "from ._version import __version__"})
    shop.tests(PLAIN)
    assert shop.run(RIGHT)["total"].meets


@pytest.mark.parametrize("start", ["\ufeff", "# coding: cp932\n"])
def test_a_file_as_people_save_it(shop, start):
    shop.tests("def test_total(): assert total([]) == '円'")
    source = (start + CART.replace(STUB, "return '円'")).replace("\n", "\r\n").encode()
    at = source.index(b"def total")
    (outcome,) = shop.suite.run(source, at, shop.suite.reaching(source, at))
    assert outcome.meets and outcome.visited == {2 + start.count("\n")}


def test_without_pytest_in_a_monorepo_with_an_older_copy_installed(tmp_path, bare):
    shop = Shop(tmp_path / "repository/shop", bare)
    write(tmp_path / "repository", {"money/money.py": "ZERO = 0", ".gitignore": ""})
    shop.empty()
    Shop(tmp_path / "repository", bare).use_git()
    (packages,) = Path(bare).glob("lib/*/site-packages")
    write(packages, {"shop/__init__.py": "", "shop/cart.py": CART.replace(STUB, RIGHT)})
    write(packages, {"money.pth": str(tmp_path / "repository/money")})
    shop.write({"src/shop/__init__.py": "import money", "tests/test_cart.py": UNITTEST})
    with shop.suite:
        assert shop.suite.root == shop.folder and shop.names() == ["TestTotal::test_total"]
        assert shop.run(RIGHT)["total"].meets
        failed = shop.run(WRONG)["total"].assertion
        assert (failed.line, failed.actual, failed.expected) == (6, "2", "5")
        shop.write({"tests/test_cart.py": "from shop.cart import total\n" + PLAIN})
        assert "needs pytest, which is not installed" in shop.reaching().reason


def test_a_folder_that_is_no_project_gives_only_its_modules(tmp_path, with_pytest):
    test = "import os, cart\ndef test_it(): assert cart.total([1]) and not os.path.exists('notes')"
    write(tmp_path / "loose", {"cart.py": CART, "test_cart.py": test, "notes": ""})
    source = CART.replace(STUB, RIGHT).encode()
    with Suite(tmp_path / "loose/cart.py", with_pytest) as suite:
        (outcome,) = suite.run(source, 0, suite.reaching(source, 0))
    assert outcome.meets


def test_in_a_monorepo_the_tests_start_where_their_settings_are(tmp_path, with_pytest):
    shop = Shop(tmp_path / "shop", with_pytest)
    shop.empty()
    Shop(tmp_path, with_pytest).use_git()
    fixture = "import pytest\n@pytest.fixture\ndef prices(): return [2, 3]\n"
    write(tmp_path, {"pytest.ini": "[pytest]\ntestpaths = shop\n", "conftest.py": fixture})
    shop.tests("def test_total(prices): assert total(prices) == 5")
    with shop.suite:
        assert shop.run(RIGHT)["total"].meets
