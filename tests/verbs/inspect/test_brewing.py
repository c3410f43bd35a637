"""The measures, and the words for them, on made-up layers."""

from dataclasses import replace

import numpy as np
import pytest

from falter.verbs.inspect.asking import guess_question
from falter.verbs.inspect.brewing import Brewing
from falter.verbs.inspect.probes import Accuracy, DigitProbes, ProbeRecord
from falter.verbs.inspect.value import answer_in_words, what_layers_show
from falter.verbs.inspect.verdict import DOUBTS, Judge, doubts_about
from falter_anchors.risk.profile import Formula, Term
from falter_anchors.syntax.recovery import parse

GOOD = Accuracy(count=100, share=0.8, low=0.7, guessing=0.15)
POOR = Accuracy(count=100, share=0.18, low=0.1, guessing=0.15)


def layers(text):
    """A digit is a sure reading, and ? leans to 9 by a hair."""
    unsure = np.full(10, 0.099) + np.eye(10)[9] * 0.01
    return np.array([unsure if each == "?" else np.eye(10)[int(each)] for each in text])


def words(probed, decoded, said, truth=7, by_layer=(GOOD,) * 8, transfer=GOOD):
    question = guess_question(parse(b"x = 7"), 0, 0)
    record = ProbeRecord(
        model="", weights="", by_layer=by_layer, plain=transfer, derived=None, index_auroc=None
    )
    brewing = Brewing(layers(probed), layers(decoded))
    return what_layers_show(
        replace(question, truth=truth), brewing, DigitProbes(None, record), said
    )


@pytest.mark.parametrize(
    ("probed", "decoded", "said", "outcome", "story"),
    [
        ("??777777", "????7777", "7", "resolved", "It had the value at layer 4."),
        ("??777733", "???77733", "3", "overprocessed", "at layer 3, and lost it by layer 6."),
        ("??773333", "????3333", "3", "misresolved", "the late layers settle on 3."),
        ("??77????", "????????", "3", "unresolved", "not in a form that the model uses."),
        ("????????", "????7777", "7", "no brewing", "that may be luck."),
    ],
)
def test_each_outcome_has_its_words(probed, decoded, said, outcome, story):
    assert Brewing(layers(probed), layers(decoded)).outcome(7, said) == outcome
    assert words(probed, decoded, said).endswith(story)


def test_the_index_needs_both_readers_sure_and_alike():
    def index(probed, decoded):
        return Brewing(layers(probed), layers(decoded)).resolution_index

    assert index("??????33", "??????33") == pytest.approx(1)
    assert index("??????33", "??????34") == pytest.approx(0.25)
    assert index("33333333", "44444444") == 0 and index("????????", "????????") < 0.01


def test_a_probe_that_is_no_better_than_guessing_is_not_quoted():
    late = (POOR,) * 5 + (GOOD,) * 3
    assert "at layer 5." in words("77777777", "77777777", "7", by_layer=late)
    assert "cannot say where" in words("77777777", "77777777", "7", by_layer=(POOR,) * 8)
    assert "only a hint" in words("77777777", "77777777", "7", transfer=POOR)
    fair = Accuracy(count=10, share=0.3, low=0.11, guessing=0.1)
    assert "only a hint" in words("77777777", "77777777", "7", transfer=fair)


def test_without_the_truth_nothing_is_called_right():
    assert words("????3333", "?????333", "3", truth=None) == (
        "Both readers see 3 from layer 5 on, and its resolution index is 1.00 of 1."
    )
    starts = [answer_in_words(truth, "3").partition(". ")[0] for truth in (None, 3, 4)]
    assert starts == ["Cannot tell", "Yes", "No"]


def test_a_chance_gives_a_likely_answer_unless_it_is_near_one_half():
    starts = [answer_in_words(None, "12", each).partition(". ")[0] for each in (0.99, 0.6, 0.2)]
    assert starts == ["Probably yes", "Cannot tell", "Probably no"]
    assert "answers 12, and such answers are right about 9 in 10" in answer_in_words(None, "12", 1)


def test_every_doubt_is_least_for_a_short_program_whose_answer_all_readers_share():
    agreeing = Brewing(layers("???11111"), layers("????1111"))
    torn = Brewing(layers("????????"), layers("??????34"))
    sure = doubts_about("x = 1 < 2", "truth value", "1", np.full(4, 0.99), agreeing)
    unsure = doubts_about("for x in 'abc': pass", "length", "c", np.full(4, 0.2), torn)
    assert all(sure[name] < unsure[name] for name in DOUBTS)
    with pytest.raises(ValueError, match="no feature 'luck'"):
        Judge(formula=Formula(0, {"luck": Term(1, 0)}), count=1, accuracy=1)
