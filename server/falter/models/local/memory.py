"""Running out of memory, said before it happens where that is possible."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from falter.models.files import weight_files

_CGROUPS, _OWN_CGROUP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# For each version of cgroups: its folder, the limit, the use, and how its statistics are named.
_CGROUP_FILES = (
    ("", "memory.max", "memory.current", ""),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)


def available_memory() -> int:
    """What is free, or what a container still allows."""
    return min([psutil.virtual_memory().available, *_cgroup_allowances()])


def _cgroup_allowances() -> Iterator[int]:
    """The bytes left under the limit of this process's group, and of each one above it."""
    groups = {Path()}
    with suppress(OSError):
        for line in _OWN_CGROUP.read_text().splitlines():
            own = Path(line.split(":", 2)[2].lstrip("/"))
            groups |= {own, *own.parents}
    for root, limit, use, prefix in _CGROUP_FILES:
        for folder in (_CGROUPS / root / group for group in groups):
            with suppress(OSError, ValueError, KeyError):  # no such group, or no limit
                left = int((folder / limit).read_text()) - int((folder / use).read_text())
                counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                # Cached files count as used, but give way.
                cached = sum(int(counts[f"{prefix}{k}_file"]) for k in ("active", "inactive"))
                yield max(left + cached, 0)


def count_weights(path: Path) -> int:
    """Counts by the files' headers, since a quantised file's size says little."""
    if path.is_file():
        from falter.models.local.gguf_file import GgufFile

        return sum(math.prod(each.shape) for each in GgufFile(path).tensors.values())
    from safetensors import safe_open

    count = 0
    for file in weight_files(path):
        with safe_open(file, "numpy") as tensors:
            names = tensors.keys()
            count += sum(math.prod(tensors.get_slice(name).get_shape()) for name in names)
    return count
