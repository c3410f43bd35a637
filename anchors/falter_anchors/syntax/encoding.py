"""The encoding of a stored source file."""

import codecs
import io
import tokenize

from falter_anchors.positions import LINE_END
from falter_anchors.syntax.language import Language

_ASCII = bytes(range(128)) + b"?" * 128


def encoding_of(stored: bytes, language: Language) -> str:
    """Raises `SyntaxError` if the file declares one that does not exist."""
    if not language.has_coding_line:
        return "utf-8-sig" if stored.startswith(codecs.BOM_UTF8) else "utf-8"
    # Only a coding line matters here, and the rest of its line need not be UTF-8.
    opening = stored[:3] + LINE_END.sub(b"\n", stored[3:4096]).translate(_ASCII)
    return tokenize.detect_encoding(io.BytesIO(opening).readline)[0]
