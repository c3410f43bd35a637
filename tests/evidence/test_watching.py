import ast

import pytest

from falter import targets
from falter.calibration.corpus.archive import pack_traces, unpack_traces
from falter.evidence.watching import write_watched
from falter.evidence.writer import NothingWritten, writer_for
from falter.models.backend import Monitor
from falter.result import final
from falter.verbs.generate import generate
from falter_anchors.evidence import Evidence
from falter_anchors.risk.estimate import measure_features
from falter_anchors.trace.doubt import find_doubts
from tests.evidence.forking import Forking
from tests.jobs import job_on

CART = '''\
def rounded(amount: float, places: int = 2) -> float:
    return round(amount, places)


class Cart:
    def __init__(self) -> None:
        self._prices: list[float] = []
        self.owner = ""

    def total(self) -> float:
        """The sum of the prices."""
'''


def lines(*code):
    return "\n        ".join(code) + "\n"


def start(answers, source=CART, **options):
    model = answers if isinstance(answers, Forking) else Forking(answers)
    job = job_on(source, model, evidence="trace", **options)
    return job, targets.require_task(job.syntax, job.syntax.source.index(b"def total"))


def written(answers, **options):
    return write_watched(writer_for(*start(answers, **options)))


def code(draft):
    return [each.strip() for each in draft.text.decode().strip().splitlines()]


def test_sound_code_takes_one_request():
    model = Forking({lines("n = sum(self._prices)", "return rounded(n)"): 1})
    draft = written(model)
    assert code(draft) == ["n = sum(self._prices)", "return rounded(n)"]
    assert (model.requests, draft.trace.taken_back, draft.is_whole) == (1, (), True)


@pytest.mark.parametrize(
    ("first", "other", "name"),
    [
        ("return sum(self.prices)", "return sum(self._prices)", "prices"),
        ("return self._add(self._prices)", "return sum(self._prices)", "_add"),
        ("return add(self._prices)", "return sum(self._prices)", "add"),
        ("return rounded(1.0, digits=1)", "return rounded(1.0, places=1)", "digits"),
        ("return rounded()", "return rounded(1.0)", "amount"),
        ("return rounded(1.0, 2, 3)", "return rounded(1.0, 2)", ""),
    ],
)
def test_what_does_not_exist_is_taken_back(first, other, name):
    draft = written({lines(first): 9, lines(other): 1})
    assert code(draft) == [other]
    assert [each.name for each in draft.trace.taken_back] == [name]
    assert draft.is_whole
    assert find_doubts(draft) == []  # the way that was left is offered no more


def test_the_setting_turns_it_off():
    answers = {lines("return sum(self.prices)"): 9, lines("return sum(self._prices)"): 1}
    assert code(written(answers, watch=False)) == ["return sum(self.prices)"]


def test_the_run_stops_at_the_head_of_a_block_even_within_try():
    rest = ["        n += each"] * 3 + ["finally:", "    print(n)", "return n"]
    first, other = (
        lines("n = 0", "try:", f"    for each in self.{name}:", *rest)
        for name in ("prices", "_prices")
    )
    model, alone = Forking({first: 9, other: 1}), Forking({other: 1})
    assert written(model).text == written(alone).text
    assert model.tokens < alone.tokens + 5


def test_a_late_turn_is_preferred_to_a_likelier_new_start():
    late = 'n = {"owner": self.owner, "kind": "cart"}'
    answers = {
        lines(late.replace('"cart"', "Kind.CART")): 60,
        lines(late): 15,
        lines("return 0"): 25,
    }
    assert code(written(answers)) == [late]


def test_a_name_is_followed_through_its_tokens():
    names = {"prices": 80, "_costs": 15, "_prices": 5}
    draft = written({lines(f"return sum(self.{name})"): each for name, each in names.items()})
    assert code(draft) == ["return sum(self._prices)"]


@pytest.mark.parametrize(
    ("other", "weight"),
    [
        ("return self.owner", 0.2),
        ("pass", 30),
        ("return None", 30),
        ("raise NotImplementedError", 30),
    ],
)
def test_a_failure_is_not_hidden_by_an_unlikely_name_or_by_giving_up(other, weight):
    draft = written({lines("return self.discount"): 70, lines(other): weight})
    assert (code(draft), draft.trace.taken_back) == (["return self.discount"], ())


def test_after_one_dead_end_the_rest_is_still_written():
    body = ["if self.owner:", "    raise CartError()", "return sum(self._prices)"]
    draft = written({lines(*body): 1})
    assert (code(draft), draft.is_whole) == ([each.strip() for each in body], True)


@pytest.mark.parametrize(
    "body",
    [
        ["def a():", "    return b()", "def b():", "    return 1.0", "return a()"],
        ["for n in (0, 1):", "    if n:", "        print(last)", "    last = n", "return 0.0"],
        ["self.seen = 1.0", "return self.seen"],
        ["return sum(", "    each", "    for each in self._prices", ")"],
    ],
)
def test_what_a_later_line_or_this_body_defines_is_left_alone(body):
    model = Forking({lines(*body): 1})
    assert (written(model).is_whole, model.requests) == (True, 1)


@pytest.mark.parametrize(
    ("use", "statement"),
    [
        ("math.fsum(self._prices)", "import math"),
        ("Decimal(1)", "from decimal import Decimal"),
        ("datetime.now()", "from datetime import datetime"),
        ("datetime.date.today()", "import datetime"),
    ],
)
def test_a_standard_name_gets_its_import(use, statement):
    draft = written({lines(f"return {use}"): 6, lines("return 0.0"): 4})
    assert (code(draft), draft.trace.taken_back) == ([statement, f"return {use}"], ())


def test_a_module_that_gets_its_import_is_still_watched():
    answers = {lines("return math.sum([1.0])"): 9, lines("return math.fsum([1.0])"): 1}
    assert code(written(answers)) == ["import math", "return math.fsum([1.0])"]


def test_a_file_with_tabs_and_other_line_ends_gets_the_same_code():
    source = "# é\n" + CART.replace("    ", "\t").replace("\n", "\r\n")
    answers = {
        f"n = math.fsum(self.{name})\n\t\treturn n\n": weight
        for name, weight in (("prices", 9), ("_prices", 1))
    }
    wanted = ["", "import math", "n = math.fsum(self._prices)", "return n"]
    assert written(answers, source=source).text.decode() == "\r\n\t\t".join(wanted)


def test_the_result_says_what_was_taken_back_and_the_stream_loses_it():
    shown = []

    class Editor(Monitor):
        def streamed(self, text):
            shown.append(text)

    answers = {lines("return sum(self.prices)"): 9, lines("return sum(self._prices)"): 1}
    result = final(generate(*start(answers, monitor=Editor())))
    assert result.grounds == (
        "The model first used `Cart.prices`, which does not exist. It went back and wrote this.",
    )
    assert any(b"self.prices" in each for each in shown)
    assert shown[-1].strip() == b"return sum(self._prices)"


def test_what_was_taken_back_is_a_feature_and_is_stored_with_the_trace():
    draft = written({lines("return sum(self.prices)"): 9, lines("return sum(self._prices)"): 1})
    assert measure_features(draft, Evidence())[0]["taken_back"] > 0
    stored = unpack_traces(pack_traces({"first": draft.trace}))["first"]
    assert stored.taken_back == draft.trace.taken_back


def test_a_model_that_is_lost_is_stopped_and_says_what_it_needed():
    body = ["n = self.discount", "if self.tax:", *["    n += 1", "    n *= 2"] * 3, "return n"]
    model = Forking({lines(*body): 1})
    job, task = start(model)
    result = final(generate(job, task))
    (cut,) = (each for each in result.assessment.findings if each.code == "cut-off")
    assert cut.message == (
        "This code is unfinished. The model was lost: it needed `Cart.discount` and `Cart.tax`, "
        "which do not exist. Define them, or say in the docstring what to use."
    )
    assert result.edit.text.strip() == b"n = self.discount"
    assert ast.parse(result.edit.apply(job.syntax.source))
    assert model.tokens < 15


def test_a_lost_model_writes_on_if_the_file_would_not_parse():
    body = ["if self.discount:", "    if self.tax:", "        return 1.0", "return 0.0"]
    assert written({lines(*body): 1}).is_whole


@pytest.mark.parametrize(
    "circle",
    [
        ["return n" + " or self.owner" * 30],
        [e for k in range(9) for e in (f"n += {k}", "if not n:", "    return 1.0")],
    ],
)
def test_a_model_that_goes_in_circles_is_stopped(circle):
    model = Forking({lines("n = 0", *circle, "return n"): 1})
    job, task = start(model)
    result = final(generate(job, task))
    assert any("kept repeating itself" in each.message for each in result.assessment.findings)
    assert ast.parse(result.edit.apply(job.syntax.source))
    assert model.tokens < 75


def test_the_stub_stays_if_the_first_statement_never_ends():
    with pytest.raises(NothingWritten, match="nothing was changed"):
        written({lines("return max(0" + ", self.owner" * 30 + ")"): 1})


def test_a_row_of_equal_values_is_no_circle():
    assert written({lines("return sum([0.0" + ", 0.0, 1.0" * 12 + "])"): 1}).is_whole


def test_going_back_does_not_raise_the_limit_of_tokens():
    answers = {
        lines(f"n = self.{name}", *(f"n = {k}" for k in range(20))): weight
        for name, weight in (("prices", 9), ("_prices", 1))
    }
    draft = written(answers, max_tokens=20)
    assert (len(draft.trace.steps), draft.ending) == (20, "out of tokens")
    assert code(draft)[0] == "n = self._prices"


def test_the_real_model_reads_the_import_that_it_is_given(engine):
    source = 'def a(x):\n    return os.getenv(x)\n\n\ndef b(y):\n    """Returns os.getenv(y)."""\n'
    job = job_on(source, engine)
    writer = writer_for(job, targets.require_task(job.syntax, source.index("def b")))
    (plain,) = writer.write([writer.request()], "")
    assert plain.undefined
    draft = write_watched(writer)
    assert draft.text == b"\n    import os" + plain.text
    assert all(each.chosen.id is not None for each in draft.trace.steps)
