"""Prompts to token ids, and token ids to bytes."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from falter.errors import FalterError
from falter.models.backend import Prompt, Style
from falter.models.chat import INFILL_TOKENS
from falter.models.spelling import align_pieces

if TYPE_CHECKING:
    from tokenizers import Tokenizer

# Code Llama's have SentencePiece's space in their names.
_INFILL_TOKENS = (*INFILL_TOKENS, ("\u2581<PRE>", "\u2581<SUF>", "\u2581<MID>"))
_BYTE_TOKEN = re.compile(r"<0x([0-9A-Fa-f]{2})>")


@dataclass(frozen=True)
class VocabularySpec:
    """All that is needed of a model's tokenizer, so that a cached model loads without torch."""

    tokenizer: str  # in the format of tokenizer.json
    chat_frame: tuple[str, str] | None  # the template's text before and after the user's words
    end_tokens: tuple[int, ...]
    # Base models often carry a template that they were never taught to end a turn in.
    ends_answers: bool = True  # the template closes the assistant's turn with an end token


@dataclass(frozen=True)
class Encoded:
    tokens: list[int]
    pending: bytes  # the end of the prompt, which was backed up, and must be written again


class Vocabulary:
    def __init__(self, spec: VocabularySpec) -> None:
        from tokenizers import Tokenizer  # an install for model servers alone lacks it

        self._tokenizer = Tokenizer.from_str(spec.tokenizer)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._frame = spec.chat_frame
        ids = self._tokenizer.get_vocab()
        known = (names for names in _INFILL_TOKENS if all(name in ids for name in names))
        self._infill = [ids[name] for name in next(known, ())]
        added = self._tokenizer.get_added_tokens_decoder()
        control = {*spec.end_tokens, *self._infill, *(i for i in added if added[i].special)}
        self._control_texts = [added[token].content for token in control if token in added]

        spell = _byte_level if is_byte_level(self._tokenizer) else _sentence_piece
        self._texts = {
            token: name.encode()
            if token in added and not _BYTE_TOKEN.fullmatch(name)
            else spell(name)
            for name, token in ids.items()
            if token not in control or _BYTE_TOKEN.fullmatch(name)
        }
        marked = self._tokenizer.encode("a")
        self._start = marked.ids[: marked.special_tokens_mask.index(0)]
        is_chat = self._frame and spec.ends_answers
        self.style: Style = "chat" if is_chat else "infill" if self._infill else "base"

    def text(self, token: int) -> bytes:
        """The token's bytes. A control token, which ends a run, has none."""
        return self._texts.get(token, b"")

    def spells_like(self, other: "Vocabulary") -> bool:
        return self._texts == other._texts

    def encode_plain(self, text: str) -> list[int]:
        """Encodes a user's text, in which a control token that is spelled out stays text."""
        self._tokenizer.encode_special_tokens = True
        try:
            return self._encode(text)
        finally:
            self._tokenizer.encode_special_tokens = False

    def encode(self, prompt: Prompt) -> Encoded:
        """Encodes a prompt to continue, backed up to a natural token boundary (token healing).

        A prompt that ends off one causes a false spike.
        """
        # A word after the prompt shows where the tokenizer would really cut.
        tokens, after = self._lay_out(prompt, "x")
        cut = self._cut(tokens, 2 if prompt.text[-1:].strip() else 1)
        tail = b"".join(map(self.text, tokens[cut:]))
        if not _end_alike(tail, f"{prompt.text}x".encode()):
            return Encoded(self.encode_whole(prompt), b"")  # no tokens would write that end again
        return Encoded(tokens[:cut] + after, tail.removesuffix(b"x"))

    def encode_whole(self, prompt: Prompt) -> list[int]:
        tokens, after = self._lay_out(prompt, "")
        return tokens + after

    def encode_with(self, prompt: Prompt, text: str) -> tuple[list[int], list[tuple[int, bytes]]]:
        """The tokens of the prompt, and those of `text` after it, each with its bytes.

        These spell `text` exactly, and the first may overlap the prompt.
        """
        tokens, after = self._lay_out(prompt, text)
        source, length = (prompt.text + text).encode(), len(text.encode())
        pieces = list(map(self.text, tokens[self._cut(tokens, length) :]))
        if not _end_alike(b"".join(pieces), source):
            pieces, earlier = [], align_pieces(list(map(self.text, tokens[1:])), source)
            while length > 0 and (piece := next(earlier, None)) is not None:
                pieces.append(piece)
                length -= len(piece)
            pieces.reverse()
        cut = len(tokens) - len(pieces)
        return tokens[:cut] + after, list(zip(tokens[cut:], pieces, strict=True))

    def _lay_out(self, prompt: Prompt, text: str) -> tuple[list[int], list[int]]:
        """The tokens up to the end of `text`, and those that an infill prompt has after it."""
        after: list[int] = []
        if prompt.instruction is not None:
            tokens = self._chat(prompt.instruction, prompt.text + text)
        elif prompt.suffix is not None:
            if not self._infill:
                raise _lacks("fill-in-the-middle tokens")
            opening, hole, middle = self._infill
            tokens = [*self._start, opening, *self.encode_plain(prompt.text + text)]
            after = [hole, *self.encode_plain(prompt.suffix), middle]
        else:
            tokens = self._start + self.encode_plain(prompt.text + text)
        return tokens, after

    def _cut(self, tokens: list[int], length: int) -> int:
        """Where the tokens that spell the last `length` bytes begin. The first is never one."""
        cut = len(tokens)
        while length > 0 and cut > 1:
            cut -= 1
            length -= len(self.text(tokens[cut]))
        return cut

    def _chat(self, instruction: str, answer: str) -> list[int]:
        if self._frame is None:
            raise _lacks("chat template")
        opening, turn = self._frame
        if not any(control in instruction + answer for control in self._control_texts):
            return self._encode(opening + instruction + turn + answer)
        user, assistant = self.encode_plain(instruction), self.encode_plain(answer)
        return self._encode(opening) + user + self._encode(turn) + assistant

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)


def _end_alike(first: bytes, second: bytes) -> bool:
    return first.endswith(second) or second.endswith(first)


def is_byte_level(tokenizer: "Tokenizer") -> bool:
    decoder = tokenizer.decoder
    return decoder is not None and b"ByteLevel" in decoder.__getstate__()


def _lacks(what: str) -> FalterError:
    return FalterError(f"This model has no {what}. Set prompt_style to auto.")


def _byte_alphabet() -> dict[str, int]:
    """Byte-level tokenizers spell the bytes that do not print with letters from U+0100 on."""
    printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    others = [byte for byte in range(256) if byte not in printable]
    return {chr(byte): byte for byte in printable} | {
        chr(256 + index): byte for index, byte in enumerate(others)
    }


_ALPHABET = _byte_alphabet()


def _byte_level(name: str) -> bytes:
    return bytes(_ALPHABET.get(letter, ord("?")) for letter in name)


def _sentence_piece(name: str) -> bytes:
    byte = _BYTE_TOKEN.fullmatch(name)
    return bytes.fromhex(byte[1]) if byte else name.replace("\u2581", " ").encode()
