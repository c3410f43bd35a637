"""Which leads a check of files shows, with a scripted model and the real analyser."""

import pytest

from falter.operations import check_paths
from falter.profiles.file import write_profile
from tests.evidence.shop import Scripted
from tests.projects import project, project_with, write  # noqa: F401
from tests.scripted_reading import ALERT

CART = "class Cart:\n    def net(self): return 1\n    def gross(self): return 2\n"
DUE = "from cart import Cart\n\ndef due(cart: Cart):\n    return cart.net()\n"


class Listening(Scripted):
    heard = ""

    def count_tokens(self, prompt):
        self.heard += prompt.text
        return super().count_tokens(prompt)


@pytest.fixture
def leads(project, tmp_path):  # noqa: F811
    write_profile(ALERT, profile := tmp_path / "alert.json")
    write({"pyproject.toml": "", "cart.py": CART})

    def found(model, place):
        own = project_with(model, backend="llamacpp", profile=str(profile))
        results = (each for file in check_paths(own, [place]).files() for _, each in file.functions)
        return [each.message for result in results for each in result.assessment.findings]

    return found


def test_a_kept_lead_goes_once_its_fix_no_longer_resolves(leads):
    write({"due.py": DUE})
    (message,) = leads(Scripted("return cart.gross()"), "due.py")
    write({"cart.py": CART.replace("gross", "total")})
    assert "`cart.gross`" in message and not leads(Scripted("return cart.gross()"), "due.py")


@pytest.mark.parametrize(
    ("guard", "count"), [("cart.gross()", 1), ("cart.is_open()", 0), ("is_open(cart)", 0)]
)
def test_a_missing_guard_is_a_lead_only_if_it_resolves(leads, guard, count):
    write({"due.py": DUE.replace("    return", "    n = 1\n    return")})
    assert len(leads(Scripted(f"n = 1\n    if not {guard}:"), "due.py")) == count


def test_a_test_reaches_the_model_only_if_it_is_named(leads):
    write({"test_due.py": DUE})
    model = Listening("return cart.gross()")
    assert not leads(model, "test_due.py") and "cart.net" not in model.heard
    assert leads(model, "test_due.py:due")
