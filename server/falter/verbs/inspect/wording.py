"""Phrases that both kinds of answer use."""

from collections.abc import Sequence
from itertools import groupby

from falter_anchors.findings.finding import quote


def quoted(code: str) -> str:
    """Puts code between backticks, on one line, with nothing that would end the quotation."""
    text = " ".join(code.replace("`", "'").split())
    return f"`{quote(text).text}`"


def layers(numbers: Sequence[int]) -> str:
    """Lists them in words, as in "layers 3, 7 to 9 and 12"."""
    parts = []
    for _, group in groupby(enumerate(numbers), key=lambda each: each[1] - each[0]):
        run = [str(number) for _, number in group]
        parts += run if len(run) < 3 else [f"{run[0]} to {run[-1]}"]
    listed = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    return f"layer{'s' * (len(numbers) > 1)} {listed}"
