"""A recording as a JSON file."""

import json
import stat
from pathlib import Path

from pydantic import ValidationError

from falter.errors import FalterError
from falter.report.recording.records import FORMAT, VERSION, Recording

_MAKE_ONE = "`falter report FILE --save FILE.json`"


def write_recording(recording: Recording) -> bytes:
    return json.dumps(recording.model_dump(), separators=(",", ":")).encode() + b"\n"


def read_recording(path: Path) -> Recording:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise FalterError(f"{path} is not a file. Give one that {_MAKE_ONE} wrote.")
        data = json.loads(path.read_bytes(), parse_constant=_refuse)
    except OSError as error:
        raise FalterError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (ValueError, RecursionError) as error:
        raise _damaged(path, "it is cut off, or is not JSON") from error
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise FalterError(f"{path} is not a saved trace. Make one with {_MAKE_ONE}.")
    version = data.get("version")
    if type(version) is not int:
        raise _damaged(path, "it has no version")
    if version > VERSION:
        raise FalterError(
            f"{path} was saved by a newer Falter, in format {version}, and this one reads "
            f"format {VERSION}. Upgrade Falter to open it."
        )
    try:
        return Recording.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        why = first["msg"].removeprefix("Value error, ")
        where = ".".join(map(str, first["loc"]))
        raise _damaged(path, f"at {where}, {why[:1].lower()}{why[1:]}") from error


def _refuse(constant: str) -> float:
    raise ValueError(constant)


def _damaged(path: Path, why: str) -> FalterError:
    return FalterError(f"{path} is damaged: {why}. Save it again with {_MAKE_ONE}.")
