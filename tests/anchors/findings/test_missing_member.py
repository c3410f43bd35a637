from tests.anchors.findings.resolved import found_in


def test_an_invented_attribute_is_marked_once_with_the_near_name_as_its_fix():
    message = "This attribute does not exist. `Cart` has no attribute `totl`. Did you mean `total`?"
    assert found_in("return cart.totl + cart.totl") == [
        ("missing-member", "totl", message, "return cart.total + cart.totl")
    ]


def test_a_near_name_that_would_not_resolve_is_no_fix():
    message = "This attribute does not exist. `Cart` has no attribute `adds`."
    assert found_in("cart.adds()") == [("missing-member", "adds", message)]


def test_an_import_of_a_missing_member():
    message = "This cannot be imported. `json` has no member `dumpss`. Did you mean `dumps`?"
    assert found_in("from json import dumpss") == [
        ("missing-member", "dumpss", message, "from json import dumps")
    ]


def test_an_undefined_name_is_not_reported_twice():
    assert [each[:2] for each in found_in("return basket.total")] == [("undefined-name", "basket")]


def test_a_comment_silences_it():
    assert found_in("return cart.totl  # falter: ignore[missing-member]") == []
