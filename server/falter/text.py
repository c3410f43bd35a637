"""Makes the text of a file, a model or a server fit to show, so that no viewer obeys it."""

import json
import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# GitHub's runner takes a line that starts with `::` as a command, and `##[` anywhere in a line.
# Azure Pipelines and TeamCity do the same with `##vso[` and `##teamcity[`.
_COMMAND = re.compile(r"(?<=#)#(?=\w{0,16}\[)")
_LEADING_COLONS = re.compile(r"^([^\S\n]*:):", re.MULTILINE)
# Where Markdown and HTML start a link without being asked.
_LINK = re.compile(
    r"(?<=:)(?=//)|(?<=\bwww)(?=\.)|(?<=\w@)(?=\w)|(?<=<)(?=[a-z/!])|(?<=\])(?=\()", re.I
)
_WORD_JOINER = "\u2060"  # invisible


def printable(text: str) -> str:
    """Replaces the characters that would drive a terminal. Line feeds stay."""
    return _CONTROL.sub("\ufffd", text.replace("\f", " ")).expandtabs(4)


def whole_characters(text: str) -> str:
    """Replaces half of a surrogate pair, which an editor's buffer or a file's name can hold."""
    return _SURROGATE.sub("\ufffd", text)


def without_commands(text: str) -> str:
    """Breaks up what a CI runner would take as a command. Each character keeps its column."""
    return _LEADING_COLONS.sub("\\1\ufffd", _COMMAND.sub("\ufffd", text))


def log_line(text: str) -> str:
    """One printable line, which holds no command for a CI runner."""
    whole = text.encode("utf-8", "replace").decode()  # a file's name need not be Unicode
    return without_commands(printable(whole).replace("\n", "\ufffd"))


def unlinked(text: str) -> str:
    """A log line that reads the same, and in which no viewer finds a link."""
    return _LINK.sub(_WORD_JOINER, log_line(text))


def without_command_links(text: str) -> str:
    """Breaks up `[words](command:...)`, which editors turn into a link in a notification."""
    return text.replace("](", "] (")


def as_json(value: object) -> str:
    """JSON that holds no command for a CI runner, and parses to the same value."""
    return json.dumps(value).replace("##", "#\\u0023")


def split_lines(text: str) -> list[str]:
    """Splits only where a line of code ends, unlike `str.splitlines`."""
    return re.split(r"\r\n|\r|\n", text)


def squeezed(line: str) -> str:
    """The line without white space, so the same however it is indented or spaced."""
    return "".join(line.split())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
