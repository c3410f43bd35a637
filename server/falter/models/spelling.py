"""Matches tokens to the text that they came from, where a tokenizer has not kept its bytes.

SmolLM2's drops some control characters, Qwen's composes accents, and SentencePiece reads U+2581
as a space. A trace must still spell the text, or every later span would shift.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice

_AFTER_NEWLINE = re.compile(rb"(?<=\n)")
_NO_TEXT = b"\xff"  # stands for a token that spells nothing, and is in no UTF-8 text


def align_pieces(pieces: Sequence[bytes], source: bytes) -> Iterator[bytes]:
    """The bytes of `source` that each piece stands for, from the last piece back.

    The pieces end where `source` ends, and may begin before it. Bytes that got no token go to
    the piece before them.
    """
    pieces = [piece or _NO_TEXT for piece in pieces]
    origins, end = _origins(b"".join(pieces), source), len(source)
    for piece in reversed(pieces):
        start = next(islice(origins, len(piece) - 1, None), 0)
        yield source[start:end]
        end = start


def _origins(spelled: bytes, source: bytes) -> Iterator[int]:
    """Where each byte of `spelled` lies in `source`, from the last byte back."""
    start = len(source)
    lines = (reversed(_AFTER_NEWLINE.split(each)) for each in (spelled, source))
    for own, given in zip(*lines, strict=False):
        start -= len(given)
        if own == given:
            yield from reversed(range(start, start + len(given)))
            continue
        changes = SequenceMatcher(None, own, given, autojunk=False).get_opcodes()
        for _, first, last, at, end in reversed(changes):
            for index in reversed(range(last - first)):
                yield start + at + index * (end - at) // (last - first)
