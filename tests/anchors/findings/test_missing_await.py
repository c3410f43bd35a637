import pytest

from tests.anchors.findings.resolved import found_in


@pytest.mark.parametrize(
    ("code", "fixed"),
    [("load()", "await load()"), ("return load().total", "return (await load()).total")],
)
def test_the_fix_awaits_the_call(code, fixed):
    ((name, marked, message, fix),) = found_in(code, "async def")
    assert (name, marked, fix) == ("missing-await", "load()", fixed)
    assert "`load()` is a coroutine, which runs only when it is awaited." in message


def test_there_is_no_fix_where_await_cannot_stand():
    ((name, marked, _),) = found_in("return load().total")
    assert (name, marked) == ("missing-await", "load()")


def test_a_coroutine_that_is_handed_on_is_silent():
    assert found_in("import asyncio\nreturn asyncio.run(load()).total") == []
