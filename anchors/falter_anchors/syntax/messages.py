"""What a stub's placeholder says, as in `raise NotImplementedError("sort, then merge")`."""

import re

from falter_anchors.syntax.definitions import Definition, nodes_in
from falter_anchors.syntax.tree import Syntax

_QUOTED = re.compile(rb"""[A-Za-z]*#*("{3}|'{3}|["'`])(.*)\1#*""", re.DOTALL)
_LINE_BREAK = re.compile(rb"\r\n?|\n|(?<!\\)\\n|\xe2\x80[\xa8\xa9]")
_MARKER = re.compile(rb"^(?:todo|fixme|not (?:yet )?implemented(?: yet)?)\b[\s:.,-]*", re.I)
# A message of these words and the function's name only says that the code is missing.
_ROUTINE = re.compile(
    rb"todo|fixme|(?:un)?implement\w*|(?:un)?supported|subclass\w*|overrid\w*|abstract|stub"
    rb"|method|function|operation|not|yet|later|me|this|it|is|in|by|be|to|an?|the|must|should",
    re.IGNORECASE,
)


def message_of(syntax: Syntax, stub: Definition) -> bytes:
    """Without its quotes. Each string starts a line."""
    texts, end = [], 0
    for statement in stub.statements:
        for node in nodes_in(syntax, "string", statement):
            if node.start_byte >= end and (quoted := _QUOTED.fullmatch(syntax.text(node))):
                texts.append(quoted[2])
                end = node.end_byte
    return _LINE_BREAK.sub(b"\n", b"\n".join(texts))


def plan_comments(syntax: Syntax, function: Definition) -> list[bytes]:
    """The message as comments, which the model reads and the file keeps, if it says anything."""
    message = message_of(syntax, function) if function.is_stub else b""
    words = set(re.findall(rb"[\w\x80-\xff]+", message))
    words -= {each.name.encode() for each in (*function.parents, function)}
    if all(map(_ROUTINE.fullmatch, words)):
        return []
    lines = map(bytes.strip, _MARKER.sub(b"", message.strip()).split(b"\n"))
    return [syntax.language.comment + b" " + line for line in lines if line]
