"""Mends the use of a standard module, or of a well-known name in one, that is not imported."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from falter.evidence.writer import Writer
from falter_anchors.positions import Span, readable
from falter_anchors.syntax.task import Task
from falter_anchors.trace import Choice, Step, Trace
from falter_anchors.trace.draft import certain, make_draft

# Not `code`, `token`, `queue` and the like, which are more often a variable that is missing.
_MODULES = {
    *("argparse", "ast", "asyncio", "base64", "bisect", "cmath", "codecs", "collections"),
    *("contextlib", "copy", "csv", "dataclasses", "decimal", "difflib", "fnmatch", "fractions"),
    *("functools", "glob", "gzip", "hashlib", "heapq", "hmac", "importlib", "inspect", "io"),
    *("ipaddress", "itertools", "json", "logging", "math", "mimetypes", "operator", "os"),
    *("pathlib", "platform", "random", "re", "secrets", "shlex", "shutil", "statistics"),
    *("string", "struct", "subprocess", "sys", "tempfile", "textwrap", "threading", "time"),
    *("traceback", "types", "typing", "unicodedata", "uuid", "warnings", "zlib"),
}
_MEMBERS = {
    "collections": ("Counter", "OrderedDict", "defaultdict", "deque", "namedtuple"),
    "collections.abc": ("Callable", "Iterable", "Iterator", "Mapping", "Sequence"),
    "copy": ("deepcopy",),
    "dataclasses": ("asdict", "is_dataclass"),
    "datetime": ("datetime", "timedelta", "timezone"),
    "decimal": ("Decimal",),
    "fractions": ("Fraction",),
    "functools": ("partial", "reduce", "wraps"),
    "io": ("BytesIO", "StringIO"),
    "itertools": ("combinations", "groupby", "islice", "permutations", "zip_longest"),
    "pathlib": ("Path",),
    "typing": ("Any", "Dict", "List", "Optional", "Tuple", "Union", "get_args", "get_origin"),
    "urllib.parse": ("parse_qs", "urlencode", "urljoin", "urlparse", "urlsplit"),
}
_HOMES = {name: module for module, names in _MEMBERS.items() for name in names}
_AS_MODULE = re.compile(rb"\.(datetime|date|time|timedelta|timezone|UTC)\b")


def takes_imports(task: Task) -> bool:
    """Whether the new code starts a line of its own block, where an import changes nothing else."""
    return task.lead == b"\n" + task.indent and not task.kept


def import_for(source: bytes, undefined: Span) -> bytes | None:
    """The statement that imports an undefined name, if there is no doubt where it comes from."""
    name = readable(undefined.of(source))
    is_module = name in _MODULES and source.startswith(b".", undefined.end)
    if is_module or (name == "datetime" and _AS_MODULE.match(source, undefined.end)):
        return f"import {name}".encode()
    return f"from {_HOMES[name]} import {name}".encode() if name in _HOMES else None


def import_lines(task: Task, imports: Sequence[bytes]) -> bytes:
    return b"".join(task.newline + task.indent + each for each in imports)


def with_import_steps(writer: Writer, trace: Trace, imports: Sequence[bytes]) -> Trace:
    """The run as if it had begun with the imports, so that its branches have them too."""
    if not imports:
        return trace
    task = writer.task
    lines = b"".join(each + task.lead for each in imports)
    texts = accumulate(step.chosen.text for step in trace.steps)
    last, opening = next((n, e) for n, e in enumerate(texts) if e[trace.overlap :].strip())
    given, word = opening[: trace.overlap], opening[trace.overlap :]
    if writer.backend.capabilities.scores_text:
        read = writer.backend.score(writer.prompt, readable(lines + word), writer.monitor)
        steps, overlap = (*map(certain, read.steps[:-1]), read.steps[-1]), read.overlap
    else:
        text = given + lines
        choice = Choice(text[: len(text) - len(given)], 0.0)
        steps, overlap = (Step(choice, (choice,)), *trace.steps[: last + 1]), trace.overlap
    mended = replace(trace, steps=(*steps, *trace.steps[last + 1 :]), overlap=overlap)
    # An answer that opens with a fence or its own indentation cannot take them.
    wanted = import_lines(task, imports) + make_draft(task, trace).text
    return mended if make_draft(task, mended).text == wanted else trace
