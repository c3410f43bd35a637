"""Rewordings keep the meaning, and leave everything but prose alone."""

import ast
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from falter_anchors.rewording import lexicon
from falter_anchors.rewording.changes import FAMILIES, Perturbation, WordChange
from falter_anchors.rewording.operators import ORDER, Perturber
from falter_anchors.rewording.renaming import with_old_names
from falter_anchors.syntax.definitions import find_definitions
from falter_anchors.syntax.recovery import parse
from tests.scripted import draft

RICH = '''import heapq
def f(scores, limit: int = 3):
    """Return the two largest elements of `scores` that contain 'some words', using heapq.

    See https://example.org/some/words and [first, second] or {"some": "words"}, where
    total + extra is len(whole thing). It gives None or True.\\nNever else.

    Args:
        limit (int): how many to check
    :rtype: list of things

    Like this::

        while waiting longer

    >>> f([1, 2, 3], 2)
    words shown here

    f([5]) => five things

    ```
    fenced block here
    ```

    Examples:
        given nothing, nothing happens
    """
'''
PROSE = "Return the two largest elements of that contain using See and or where is It gives or else"


def perturber(source, seed=0):
    syntax = parse(source.encode())
    return Perturber(syntax, find_definitions(syntax)[-1], seed)


def stub(words, head="xs"):
    return f'def f({head}):\n    """{words}"""\n'


def everything(words, operator, head="xs"):
    """All that the operator can do to the docstring."""
    own = perturber(stub(words, head))
    found = (own.perturb(operator, attempt) for attempt in range(80))
    return {(change.old, change.new) for each in found if each for change in each.changes}


def test_only_prose_can_be_changed():
    words = [each.text for each in perturber(RICH).docstring.words]
    assert words == f"{PROSE} how many to check Like this".split()


@settings(max_examples=6)
@given(st.integers(0, 10**6), st.sampled_from(["\n", "\r\n"]))
def test_a_change_says_truly_what_it_replaces_and_the_file_still_parses(seed, newline):
    source = ("# é\U0001f600\n" + RICH).replace("\n", newline)
    found = perturber(source, seed).some(8)
    assert {each.operator for each in found} == set(ORDER) - {"paraphrase"}
    for each in found:
        ast.parse(each.apply(source.encode()))
        for change in each.changes:
            assert {span.of(source.encode()) for span, _ in change.replacements} == {
                change.old.encode()
            }


def test_the_seed_decides_and_the_place_in_the_file_does_not():
    def words(source, seed):
        return [(c.old, c.new) for each in perturber(source, seed).some(8) for c in each.changes]

    assert words(RICH, 1) == words("\n\n" + RICH, 1) != words(RICH, 2)


def test_a_tenth_of_the_words_change():
    assert len(perturber(stub("Sort things. " * 15)).perturb("swap").changes) == 3


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("The largest.", {("largest", "biggest")}),
        ("Subtracts it.", {("Subtracts", "Deducts")}),
        ("The sum.", {("sum", "total")}),
        ("A specific thing.", {("specific", "particular")}),
        ("An entire thing.", set()),  # "an whole"
        ("Return the mean of even prime numbers in a string, or an empty set.", set()),
        ("It is not found.", set()),
    ],
)
def test_synonyms_keep_form_and_spare_technical_terms(words, wanted):
    assert everything(words, "synonym") == wanted


def test_an_inserted_synonym_stands_beside_its_word():
    assert everything("The largest.", "insert") == {("largest", "largest (biggest)")}


def test_only_verbs_are_inflected():
    found = everything("Sort the keys of a file, even if the list is long.", "inflection")
    assert found == {("Sort", "Sorts"), ("Sort", "Sorting")}


def test_a_slip_never_makes_another_word():
    assert everything("from", "swap") == {("from", "frmo")}  # and not "form"
    assert ("sort", "sory") in everything("sort", "key") >= {("sort", "sirt")}
    assert ("sort", "soft") not in everything("sort", "key")
    assert {new.lower() for _, new in everything("sort", "case")} == {"sort"}


def test_numbers_are_respelled_unless_they_are_results():
    words = "Keep 3 of the two rows, the one that has twenty five, or 2.5. Return 0, or else -1."
    assert everything(words, "number") == {("3", "three"), ("two", "2")}


@pytest.mark.parametrize(
    ("words", "applies"),
    [
        ("Gibt die zweitgrößte Zahl der Liste zurück.", {"case", "swap", "key", "rename"}),
        ("Возвращает наибольшее число списка.", {"case", "swap", "rename"}),
        ("返回列表中最大的数字", {"rename"}),
        ("Sort.", {"case", "swap", "key", "rename"}),
        ("\n    >>> f([1])\n    1\n    ", {"rename"}),
    ],
)
def test_what_does_not_suit_a_docstring_is_skipped_with_a_reason(words, applies):
    own = perturber(stub(words))
    assert {each for each in ORDER if not own.why_not(each)} == applies
    assert {each.operator for each in own.some(20)} == applies


def test_the_reasons():
    assert perturber("def f(xs): ...").why_not("swap") == "there is no docstring"
    assert perturber(stub(">>> f(1)")).why_not("swap") == "the docstring has no prose"
    assert "English" in perturber(stub("Devuelve el número mayor.")).why_not("synonym")
    assert set(ORDER) == {each for family in FAMILIES.values() for each in family}


def test_a_renaming_reaches_every_mention():
    source = stub("Sum `arr`.\n\n    arr: of arr\n    ", "arr") + "    return sum(arr) + o.arr\n"
    renamed = perturber(source).perturb("rename").apply(source.encode()).decode()
    assert renamed == source.replace("arr", "array").replace("o.array", "o.arr")


@pytest.mark.parametrize(
    "source",
    [
        stub("f(n=2) => 4", "n"),
        stub("Gives 2*n + 1, as (n + n + 1).", "n"),
        stub("Add a to the total.", "a, total"),
        stub("Sort it.", "list"),
        "xs = []\n" + stub("Sort it."),
        stub("Sort it.") + "    # xs may be empty\n    pass\n",
        'class A:\n    def f(self):\n        """Sort it."""\n',
    ],
)
def test_a_name_that_cannot_be_followed_everywhere_stays(source):
    assert perturber(source).perturb("rename") is None


def test_the_old_name_comes_back_without_meeting_a_variable_that_took_it():
    code = "n = num - 1\n    return o.num + f(num=n) + g(num=num) + f'{num}'"
    written = draft(code, stub("Doc.", "num"))
    text = with_old_names(written, Perturbation("rename", (WordChange("n", "num", ()),)))
    assert text.strip() == b"num = n - 1\n    return o.num + f(n=num) + g(num=n) + f'{n}'"


SENTENCE = "Convert the 2 largest degrees of xs to radians, but not `zero`"


@pytest.mark.parametrize(
    ("written", "is_kept"),
    [
        ("Transforms the two biggest degrees in xs to radians, but not `zero`.", True),
        (SENTENCE, False),
        (SENTENCE.replace("2", "3"), False),
        (SENTENCE.replace("xs", "the list"), False),
        (SENTENCE.replace("not", "also"), False),
        (SENTENCE.replace("largest", "smallest"), False),
        (SENTENCE.replace("degrees", "odd degrees"), False),
        (SENTENCE.replace("`zero`", "zero"), False),
        ("Convert the 2 largest radians of xs to degrees, but not `zero`", False),
        ('Convert """ the 2 largest degrees of xs to radians, but not `zero`', False),
        ("", False),
    ],
)
def test_a_paraphrase_that_may_mean_something_else_is_dropped(written, is_kept):
    source = stub(SENTENCE.replace(" to ", "\n    to ") + ". More.\n\n    >>> f([])\n    ")
    description = perturber(source).description
    assert description.text == SENTENCE
    found = description.paraphrased(written)
    assert bool(found) == is_kept
    if found:
        assert f"{written} More. >>> f([])" in " ".join(
            found.apply(source.encode()).decode().split()
        )
        assert [each.old for each in found.changes] == ["Convert", "2 largest", "of"]


def test_a_paraphrase_can_add_and_drop_words_at_either_end():
    source = stub("Find the sum of the given numbers in it.")
    for written in ("Return the sum of the numbers", "The sum of the given numbers in it is given"):
        found = perturber(source).description.paraphrased(written)
        assert found.apply(source.encode()).decode() == stub(f"{written}.")


def test_an_unknown_word_loads_no_pickled_model(monkeypatch):
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("unpickled"))
    assert perturber(stub("Frobnicates the zorbs of a glarp.")).some(8)
    assert not lexicon.is_word("zorbs")
