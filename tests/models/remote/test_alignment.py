import pytest

from falter.errors import FalterError
from falter.models.remote.alignment import Aligner
from falter.models.remote.logprobs import SampledToken

X = "\ufffd"


def align(*chunks):
    aligner = Aligner()
    return [
        (group.text, len(group.entries))
        for text, tokens in chunks
        for group in aligner.feed(text, [SampledToken(token=token) for token in tokens])
    ]


def test_replacement_characters_in_one_chunk():
    assert align(("a 🦩b", ["a", f" {X}{X}", X, X, "b"])) == [("a", 1), (" 🦩", 3), ("b", 1)]


def test_replacement_characters_over_several_chunks():
    assert align(("", [X]), ("é", [X]), ("!", ["!"])) == [("é", 2), ("!", 1)]


def test_empty_tokens_and_then_the_whole_character():
    assert align(("", [""]), ("", [""]), ("🦩é", ["🦩", "é"])) == [("🦩", 3), ("é", 1)]


def test_a_real_replacement_character():
    assert align((f"{X}a", [X, "a"])) == [(X, 1), ("a", 1)]


def test_text_that_lags_behind_its_tokens():
    assert align(("re", ["return"]), ("turn x", [" x"])) == [("return", 1), (" x", 1)]


def test_sentencepiece_tokens_get_their_spaces_back():
    assert align((" return 1", ["return", "", "1"])) == [(" return", 1), (" ", 1), ("1", 1)]


def test_a_character_that_never_ends_is_left_out():
    assert align(("a", ["a", X])) == [("a", 1)]


@pytest.mark.parametrize("chunk", [("abc", ["x"]), ("abc", ["a"]), ("éb", [X, "c"])])
def test_tokens_that_are_not_those_of_the_text(chunk):
    with pytest.raises(FalterError, match="log-probabilities"):
        align(chunk)
