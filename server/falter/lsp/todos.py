"""The stubs that wait to be written, each judged from the few parts that bear on it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from falter.jobs import targets
from falter.lsp.parts import Part, Parts
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.language import Language

_MOST_USERS = 3  # one that extends its class, or passes it around, is enough


def find_todos(parts: Parts) -> Iterator[int]:
    """The starts of their heads."""
    for index, part in enumerate(parts.parts):
        if part.has_stubs:
            own, start = _with_opening(parts.parts, index)
            for stub in _todos(own, part.language):
                if stub.head.start >= start and all(
                    stub.head in (e.head for e in _todos(own + b"\n" + user.excerpt, part.language))
                    for user in islice(_users(parts.parts, part, stub), _MOST_USERS)
                ):
                    yield stub.head.start - start + parts.starts[index]


def _with_opening(parts: Sequence[Part], index: int) -> tuple[bytes, int]:
    """After the part that opens and describes its class. The number is where its text starts."""
    part, first = parts[index], index - 1
    while part.heads and parts[first].heads[: len(part.heads)] == part.heads:
        first -= 1
    if not part.heads or parts[first].heads_after != part.heads:
        return part.excerpt, part.start
    before = b"".join(parts[first].heads) + parts[first].text
    return before + part.excerpt[part.start :], len(before)


def _users(parts: Sequence[Part], own: Part, stub: Definition) -> Iterator[Part]:
    name = (stub.parents[-1] if stub.parents else stub).name.encode()
    if stub.parents:
        return (each for each in parts if name in each.class_words and each is not own)
    uncalled = re.compile(rb"\b%b\b(?!\s*\()" % re.escape(name))
    return (e for e in parts if name in e.words and e is not own and uncalled.search(e.text))


@lru_cache(maxsize=1024)
def _todos(code: bytes, language: Language) -> list[Definition]:
    return targets.find_todos(targets.read(code, language))
