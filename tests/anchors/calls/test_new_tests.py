from dataclasses import replace

import pytest

from falter_anchors.behaviour import Call
from falter_anchors.calls.new_tests import NewTest, add_test
from falter_anchors.positions import apply_edits

TEST = NewTest(
    "", "test_a", "fee", Call("fee('x')"), "None", False, (("fee", "from shop import fee"),)
)
PYTEST = 'import os\nimport shop\n\n\ndef test_a() -> None:\n\tassert os.sep == "/"\n\n\nLAST = 1\n'
UNITTEST = """\
import unittest
from shop import fee


class Fees(unittest.TestCase):
    def test_a(self):
        self.assertEqual(fee('a'), 1)


if __name__ == '__main__':
    unittest.main()
"""


def added(source, **changes):
    return apply_edits(
        source.encode(), add_test(source.encode(), replace(TEST, **changes))
    ).decode()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_it_takes_the_files_quotes_indentation_annotations_and_line_ends(newline):
    new = '\n\ndef test_fee_x() -> None:\n\tassert fee("x") is None\n'
    expected = PYTEST.replace("shop\n", "shop\nfrom shop import fee\n").replace(
        '/"\n', '/"\n' + new
    )
    assert added(PYTEST.replace("\n", newline)) == expected.replace("\n", newline)


def test_an_exception_brings_its_import():
    text = added(PYTEST, expected="ValueError", raises=True)
    assert "import pytest\n" in text and '\twith pytest.raises(ValueError):\n\t\tfee("x")\n' in text


def test_in_unittest_it_is_a_method():
    new = "\n    def test_fee_x(self):\n        self.assertEqual(fee('x'), 2)\n"
    assert added(UNITTEST, beside="Fees.test_a", expected="2") == UNITTEST.replace(
        "1)\n", "1)\n" + new
    )


def test_it_takes_no_name_that_the_file_uses():
    text = added(PYTEST + "fee = test_fee_x = 2\n")
    assert "def test_fee_x_2() -> None:\n\tfrom shop import fee\n" in text


@pytest.mark.parametrize("source", [b"def test_b(): ...\n", b"def test_a(:\n"])
def test_a_file_without_its_place_is_refused(source):
    assert add_test(source, TEST) is None


@pytest.mark.parametrize(
    ("own", "new"),
    [
        ("from src import shop", "\nfrom src.shop import fee\n"),
        ("import src.shop as s", "\nfrom src.shop import fee\n"),
        ("import other", "\tfrom shop import fee\n"),
        ("from bank import fee", "\tfrom shop import fee\n"),
        ("from shop import old_fee as fee", "\tfrom shop import fee\n"),
    ],
)
def test_it_imports_the_function_as_the_file_would_and_breaks_no_other_test(own, new):
    assert new in added(PYTEST.replace("import shop", own))


@pytest.mark.parametrize(
    ("source", "beside"),
    [
        (UNITTEST.replace("class", "@patch('shop.log')\nclass"), "Fees.test_a"),
        (UNITTEST, "Fees.test_inherited"),
    ],
)
def test_it_stays_out_of_a_class_that_is_decorated_or_inherits_the_other_test(source, beside):
    new = "\n\n\nclass TestFeeX(unittest.TestCase):\n    def test_fee_x(self):\n"
    assert new in added(source, beside=beside)
    plain = source.replace("self.assertEqual(fee('a'), 1)", "assert fee('a')")
    assert "\n\n\ndef test_fee_x():\n    assert" in added(plain, beside=beside)
