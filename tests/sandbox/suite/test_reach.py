import pytest

from falter.sandbox.suite import Suite, reach
from falter.sandbox.suite.workers import Workers
from tests.sandbox.suite.shop import CART, PLAIN, RIGHT, STUB


@pytest.fixture
def learned(monkeypatch):
    """The files that are run to learn what they reach."""
    files, run = [], Workers.run

    def noting(self, version, asked, checkpoint):
        files.extend(asked["files"] if asked["is_learning"] else ())
        return run(self, version, asked, checkpoint)

    monkeypatch.setattr(Workers, "run", noting)
    return files


def test_direct_tests_come_first_and_fixtures_and_threads_count(shop):
    shop.tests("""
        import threading
        @pytest.fixture(scope="module")
        def five(): return total([2, 3])
        def test_first_user(five): assert five == 5
        def test_second_user(five): assert five
        def test_receipt(): assert receipt([1]) == "Total: 1"
        def test_thread():
            thread = threading.Thread(target=total, args=([1],))
            thread.start(), thread.join()
        def test_unrelated(): pass
        @pytest.mark.skip
        def test_skipped(): total([])
        @pytest.mark.xfail
        def test_expected_to_fail(): total([])
    """)
    assert shop.names() == ["test_thread", "test_receipt", "test_first_user", "test_second_user"]
    assert shop.reaching()[0].test.line == 9
    assert all(each.meets and each.visited == {2} for each in shop.run(RIGHT).values())


def test_the_cases_of_one_test_do_not_crowd_out_the_others(shop):
    shop.tests("@pytest.mark.parametrize('n', range(70))\ndef test_many(n): total([n])\n" + PLAIN)
    names = shop.names()
    assert len(names) == 60 and names[:2] == ["test_many[0]", "test_total"]


def test_only_what_has_changed_is_learned_again(shop, learned):
    shop.tests(PLAIN)
    shop.write({"tests/test_other.py": "def test_other(): pass"})

    def names(body):
        learned.clear()
        with Suite(shop.path, shop.interpreter) as suite:
            return [each.test.name for each in suite.reaching(*shop.version(body))]

    assert names(STUB) == ["test_total"] and len(learned) == 2
    assert names(RIGHT) == ["test_total"] and learned == []
    shop.tests(PLAIN + "def test_new(): total([])")
    assert names(STUB) == ["test_total", "test_new"] and learned == ["tests/test_cart.py"]


def test_a_function_behind_a_stub_is_reached_once_that_is_written(shop):
    shop.tests("def test_both(): tax(total([1]))")
    assert shop.names(STUB, "tax") == []
    assert shop.names(RIGHT, "tax") == ["test_both"]


def test_a_new_function_is_found_by_the_test_that_could_not_import_it(shop):
    shop.write({"tests/test_new.py": "from shop.cart import fee\ndef test_fee(): assert fee()"})
    assert "cannot import name 'fee'" in shop.reaching().reason
    source = f"{CART}\ndef fee():\n    {STUB}\n".encode()
    (test,) = shop.suite.reaching(source, source.index(b"def fee"))
    assert test.code == "tests/test_new.py::test_fee"


def test_a_damaged_record_is_learned_again(shop, tmp_path):
    shop.tests(PLAIN)
    with Suite(shop.path, shop.interpreter) as first:
        tests = first.reaching(*shop.version(STUB))
    (record,) = tmp_path.glob("cache/reach/*.json")
    record.write_text('{"tests/test_cart.py": 1}')
    with Suite(shop.path, shop.interpreter) as second:
        assert second.reaching(*shop.version(STUB)) == tests != []


def test_a_slow_suite_starts_with_the_likeliest_file_and_says_what_is_left(shop, monkeypatch):
    monkeypatch.setattr(reach, "LEARNING_SECONDS", 0.1)
    monkeypatch.setattr(reach, "_SLOWDOWN", 10_000)
    slow = "import time\n" + "".join(f"def test_{n}(): time.sleep(0.3)\n" for n in range(20))
    shop.write({"tests/test_a.py": slow, "tests/test_b.py": slow})
    shop.tests(PLAIN, "tests/test_z.py")
    with Suite(shop.path, shop.interpreter) as suite:
        assert len(suite.reaching(*shop.version(STUB))) == 1
        assert suite.left_out.startswith("the tests are slow, so 2 of 3 files")


def test_the_arguments_are_written_for_the_functions_module(shop):
    shop.write({"src/shop/cart.py": CART + """
from dataclasses import dataclass
from decimal import Decimal
@dataclass
class Cart:
    prices: list
    def add(self, price, *, times=1): pass
"""})  # fmt: skip
    shop.tests("""
        def test_values(): total([1.5, float("inf")]), total({"a": (None,)}), total([Decimal(2)])
        def test_unwritable(tmp_path): total(lambda: 1), total(str(tmp_path))
        def test_method(): Cart([1]).add(2, times=3)
    """)
    codes = [each.code for each in shop.suite.arguments(*shop.version("pass"))]
    assert codes == ["total([1.5, float('inf')])", "total({'a': (None,)})", "total([Decimal('2')])"]
    (call,) = shop.suite.arguments(*shop.version("pass", "add"))
    assert call.code == "Cart(prices=[1]).add(2, times=3)"


def test_a_file_that_was_cut_off_goes_on_at_the_next_request(shop, monkeypatch):
    monkeypatch.setattr(reach, "LEARNING_SECONDS", 0.25)
    monkeypatch.setattr(reach, "_SLOWDOWN", 10_000)
    slow = "".join(f"def test_{n}(): time.sleep(0.3)\n" for n in range(2))
    shop.tests(f"import time\n{slow}{PLAIN}")
    found = []
    for _ in range(3):
        with Suite(shop.path, shop.interpreter) as suite:
            found.append(suite.reaching(*shop.version(STUB)))
    assert "Ask again" in found[0].reason and [e.test.name for e in found[2]] == ["test_total"]


def test_a_test_that_learning_had_to_stop_comes_last_and_gets_its_time(shop, monkeypatch):
    monkeypatch.setattr(reach, "TEST_SECONDS", 1.1)
    shop.tests("""
        import time
        def test_big():
            total([])
            start = time.process_time()
            while time.process_time() - start < 1.7: sum(range(10_000))
        def test_small(): total([])
    """)
    tests = shop.reaching(RIGHT)
    assert [each.test.name for each in tests] == ["test_small", "test_big"]
    assert [each.meets for each in shop.suite.run(*shop.version(RIGHT), tests)] == [True, True]
