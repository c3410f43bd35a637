"""Tokens keep their places in a text whose bytes a tokenizer has changed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from falter.models.spelling import align_pieces


@pytest.mark.parametrize(
    ("pieces", "spans"),
    [
        ("x| =| 1| +| 2", "x| =| 1\x04| +| 2"),
        ("a|\n  |b|c|\n|d", "a\x04|\n  |b\x06|c|\n|d"),
        ("s| '|caf|é|'| +| é", "s| '|caf|e\u0301|'| +| é"),
        ("s| '| a|'", "s| '|\u2581a|'"),
        ("s| '||'| +", "s| '|<fim_prefix>|'| +"),
    ],
    ids=["dropped", "on several lines", "composed", "replaced", "read as a control token"],
)
def test_each_piece_gets_its_own_bytes(pieces, spans):
    own = spans.encode().split(b"|")
    assert list(align_pieces(pieces.encode().split(b"|"), b"".join(own)))[::-1] == own


@given(st.lists(st.binary(max_size=4)), st.binary(max_size=30))
def test_whatever_the_pieces_they_spell_an_end_of_the_source(pieces, source):
    assert source.endswith(b"".join(reversed(list(align_pieces(pieces, source)))))
