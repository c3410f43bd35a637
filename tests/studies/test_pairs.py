import json
import re

import pytest

from falter.errors import FalterError
from falter.studies.shared.calculations import read_calculations
from falter.studies.shared.pairs import load_pairs, make_pair, read_symbolic
from falter.studies.shared.variants import _MEN, _WOMEN, reword_numbers
from tests.calibration.conftest import write_set

PENS = {
    "question": "Tom has 14 boxes of 6 pens. He shares them among 4 friends. How many each?",
    "answer": "He has <<14*6=84>>84.\nEach gets <<84/4=21>>21.\n#### 21",
}


def test_names_change_everywhere_and_keep_their_pronouns():
    row = {"question": "Mary gave James' pen to Tommy. Is Mary's hers?", "answer": "#### 1"}
    for seed in range(20):
        pair = make_pair(row, "names", seed)
        she, he, other = re.fullmatch(
            r"(\w+) gave (\w+)'s pen to (\w+)\. Is \1's hers\?", pair.variant.text
        ).groups()
        assert she in _WOMEN.split() and {he, other} <= set(_MEN.split())
        assert len({she, he, other, "Mary", "James", "Tommy"}) == 6 and pair.variant.answer == "1"


@pytest.mark.parametrize("text", ["How many letters has Mary?", "A farmer has 3 cows."])
def test_names_stay_where_there_are_none_or_they_matter(text):
    assert make_pair({"question": text, "answer": "#### 4"}, "names") is None


@pytest.mark.parametrize(
    ("text", "reworded"),
    [
        ("3 cost $5, or $1.50.", "Three cost 5 dollars, or 1.50 dollars."),
        ("Pay a $20 bill and $1 for 42.", "Pay a 20 dollar bill and 1 dollar for forty-two."),
        ("Take 10% of $8 dollars", "Take 10 percent of 8 dollars"),
        ("At 3:30 or 4 pm, 1 1/2 of 2.5 in the 3rd 12-pack of 1,200 at $4/kg, $2 million", None),
    ],
)
def test_rewording_keeps_every_value(text, reworded):
    assert reword_numbers(text) == reworded


def test_changed_numbers_get_the_answer_that_follows():
    variants = {make_pair(PENS, "numbers", seed).variant for seed in range(30)}
    for each in variants:
        boxes, pens, friends = map(int, re.findall(r"\d+", each.text))
        assert int(each.answer) * friends == boxes * pens and each.answer != "21"
    assert len(variants) > 10


@pytest.mark.parametrize(
    ("question", "solution"),
    [
        ("He runs 3 laps 3 times.", "<<3*3=9>>\n#### 9"),  # which 3 is which?
        ("Take 2 and half as much.", "<<2/2=1>> <<2+1=3>>\n#### 3"),
        ("Of 8 pens, 3 are red and 5 blue.", "<<3*5=15>>\n#### 15"),  # 8 ties them together
        ("Buy 4 bags of 5 and 6 more.", "20, and <<20+6=26>>\n#### 26"),  # done in the head
        ("Share 12 among 4, add a year.", "<<12/4=3>> and one more\n#### 4"),
        ("Is 3 by 4 or 5 by 7 more?", "<<3*4=12>> <<5*7=35>>\n#### 35"),  # compared
    ],
)
def test_numbers_stay_where_the_calculations_do_not_tell_all(question, solution):
    assert make_pair({"question": question, "answer": solution}, "numbers") is None


@pytest.mark.parametrize("note", ["len('a')=1", "9**9**9=1", "1/0=1", "10/3=3.33", "1+=2", "x"])
def test_only_exact_arithmetic_is_read(note):
    assert read_calculations(f"<<{note}>>") is None


def test_subsets_are_fixed_nested_balanced_and_can_be_short(tmp_path):
    rows = [PENS | {"question": f"{'So. ' * n}{PENS['question']}"} for n in range(8)]
    rows.append(PENS | {"question": "Tom again.", "answer": "a\nb\nc\n#### 1"})
    write_set(tmp_path, "gsm8k-test", rows)
    pairs = load_pairs(("names", "numbers"), tmp_path, most_steps=2)
    assert [each.change for each in pairs] == ["names", "numbers"] * 4
    assert load_pairs(("names", "numbers"), tmp_path, 3, 2) == pairs[:3]
    assert len(load_pairs(("names",), tmp_path)) == 9


def test_gsm_symbolic_gives_every_template_before_any_twice(tmp_path):
    rows = [
        {"id": n, "instance": k, "question": f"Q{n} {k}", "answer": f"So\n#### {k},000"}
        | {"original_id": n, "original_question": f"Q{n}", "original_answer": "So\n#### 5"}
        for n in range(3)
        for k in range(1, 5)
    ]
    (path := tmp_path / "own.jsonl").write_text("\n".join(map(json.dumps, rows)))
    pairs = read_symbolic(path, 6)
    assert {e.original.text for e in pairs[:3]} == {e.original.text for e in pairs[3:]}
    assert len({e.original.text for e in pairs}) == 3
    assert all(e.variant.answer == f"{e.variant.text[-1]}000" for e in pairs)


@pytest.mark.parametrize("text", [None, "{", json.dumps(PENS), "[1]"])
def test_a_file_that_is_not_gsm_symbolic_is_refused(tmp_path, text):
    if text:
        (tmp_path / "own").write_text(text)
    with pytest.raises(FalterError, match="as GSM-Symbolic"):
        read_symbolic(tmp_path / "own")
