"""Text that a CI log or a viewer shows, and never obeys.

GitHub's runner takes a line that starts with `::` as a command, and `##[` anywhere in a line.
Azure Pipelines and TeamCity do the same with `##vso[` and `##teamcity[`.
"""

import json
import re

from falter.report.terminal import safe

_COMMAND = re.compile(r"(?<=#)#(?=\w{0,16}\[)")
_LEADING_COLONS = re.compile(r"^([^\S\n]*:):", re.MULTILINE)
# Where Markdown and HTML start a link without being asked.
_LINK = re.compile(
    r"(?<=:)(?=//)|(?<=\bwww)(?=\.)|(?<=\w@)(?=\w)|(?<=<)(?=[a-z/!])|(?<=\])(?=\()", re.I
)
_WORD_JOINER = "\u2060"  # invisible


def without_commands(text: str) -> str:
    """Each character keeps its column."""
    return _LEADING_COLONS.sub("\\1\ufffd", _COMMAND.sub("\ufffd", text))


def inert(text: str) -> str:
    """One printable line."""
    whole = text.encode("utf-8", "replace").decode()  # a file's name need not be Unicode
    return without_commands(safe(whole).replace("\n", "\ufffd"))


def unlinked(text: str) -> str:
    """One line that reads the same, and in which no viewer finds a link."""
    return _LINK.sub(_WORD_JOINER, inert(text))


def as_json(value: object) -> str:
    """It parses to the same value."""
    return json.dumps(value).replace("##", "#\\u0023")
