"""Whether a module that shows no such member is certain to have none."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from falter.facts.certainty.classes import binds
from falter.facts.certainty.surroundings import Surroundings, is_declared
from falter.facts.files import read
from falter_anchors.facts import Flaw

_FILLS_ITSELF = re.compile(
    r"globals\(\)|locals\(\)|vars\(\)|sys\.modules|__path__|import \*|__getattr__|\bexec\("
)
_FINDS_ITS_OWN_MODULES = re.compile(r"__path__|sys\.(modules|meta_path)")
_GENERATED = re.compile(r"_.*|.*version.*|.*_pb2.*")  # modules that a build writes


def lacks_member(flaw: Flaw, near: Surroundings) -> bool:
    name, module = flaw.name, flaw.owner
    if name.startswith("__") or near.is_set_from_outside(name, [module.rpartition(".")[2]]):
        return False
    if module.partition(".")[0] in sys.stdlib_module_names:
        return not name.startswith("_")  # which stubs leave out
    files = list(_files_of(module, near))
    sources = [read(each) for each in files if each.suffix == ".py"]
    is_package = any(each.stem == "__init__" for each in files)
    if not files or (is_package and not lacks_module(flaw, near)):
        return False
    if all(map(is_declared, files)) and not name.startswith("_"):
        return not any(binds(each, name) or "globals()" in each for each in sources)
    imported = re.compile(rf"import[^\n(]*(\([^)]*)?\b{name}\b")
    return bool(sources) and not any(
        binds(each, name) or imported.search(each) or _FILLS_ITSELF.search(each) for each in sources
    )


def lacks_module(flaw: Flaw, near: Surroundings) -> bool:
    """Whether the owner is a package that is there, and has no module of that name."""
    files = [each for each in _files_of(flaw.owner, near) if each.name == "__init__.py"]
    if not files or _GENERATED.fullmatch(flaw.name):
        return False
    return not any(
        _FINDS_ITS_OWN_MODULES.search(read(each))
        or (each.parent / flaw.name).exists()
        or any(each.parent.glob(f"{flaw.name}.*"))  # it may be compiled
        for each in files
    )


def _files_of(module: str, near: Surroundings) -> Iterator[Path]:
    workspace, parts = near.analyser.workspace, module.lstrip(".").split(".")
    folders = [*workspace.roots, *workspace.packages]
    if levels := len(module) - len(module.lstrip(".")):
        folders = [*near.path.parents[levels - 1 : levels]] if near.path else []
    for place in (each.joinpath(*parts) for each in folders):
        for file in (f"{place}/__init__.py", f"{place}.py"):
            yield from (each for each in (Path(file), Path(f"{file}i")) if each.is_file())
