"""Valid code that a grammar rejects, put in words that it knows. Offsets stay as they are."""

import re
from collections.abc import Callable


def respelling(*rules: tuple[bytes, bytes]) -> Callable[[bytes], bytes]:
    """Each rule is a pattern, and what takes the place of its first group, padded with spaces."""

    def respell(code: bytes) -> bytes:
        text = bytearray(code)
        for pattern, word in rules:
            for match in re.finditer(pattern, code, re.MULTILINE):
                text[match.start(1) : match.end(1)] = word.ljust(len(match[1]))
        return bytes(text)

    return respell
