"""Tells numba which processor to compile for, and where to keep the result."""

import os
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import xxhash

from falter.cache import cache_folder


@dataclass(frozen=True)
class Product:
    """A way to multiply weights by activations."""

    bits: int  # that an activation takes up
    intrinsic: str = ""  # multiplies small integers, and adds them within a lane

    @property
    def group(self) -> int:
        """Activations in one lane."""
        return 32 // self.bits

    @property
    def offset(self) -> int:
        """What is added to each weight, since x86 wants one of two bytes unsigned."""
        return 128 if self.bits == 8 and self.intrinsic.startswith("x86") else 0

    @property
    def has_short_sums(self) -> bool:
        """Whether a lane holds two sums of 16 bits, and not one of 32."""
        return self.bits == 8 and "pmadd" in self.intrinsic

    @property
    def spans(self) -> int:
        """Parts of a block, each with running sums of its own."""
        return 2 if self.has_short_sums else 1


@dataclass(frozen=True)
class InstructionSet:
    name: str
    features: tuple[str, ...]  # as LLVM spells them
    register: int  # lanes of 32 bits
    fine: Product
    coarse: Product | None = None  # faster. The kernels tell the two apart by their bits.

    def __str__(self) -> str:
        return self.name


_X86 = ("avx2", "fma", "f16c")
_WIDE = (*_X86, "avx512f", "avx512bw")
# The best first.
INSTRUCTION_SETS = (
    InstructionSet(
        "AVX-512 VNNI", (*_WIDE, "avx512vnni"), 16, Product(8, "x86.avx512.vpdpbusd.512")
    ),
    InstructionSet(
        "AVX-512",
        _WIDE,
        16,
        Product(16, "x86.avx512.pmaddw.d.512"),
        Product(8, "x86.avx512.pmaddubs.w.512"),
    ),
    InstructionSet("AVX-VNNI", (*_X86, "avxvnni"), 8, Product(8, "x86.avx512.vpdpbusd.256")),
    InstructionSet(
        "AVX2", _X86, 8, Product(16, "x86.avx2.pmadd.wd"), Product(8, "x86.avx2.pmadd.ub.sw")
    ),
    InstructionSet(
        "NEON dot product", ("neon", "dotprod"), 4, Product(8, "aarch64.neon.sdot.v4i32.v16i8")
    ),
    InstructionSet("NEON", ("neon",), 4, Product(16)),
)


def _is_forced_to_avx2() -> bool:
    return os.environ.get("ATEN_CPU_CAPABILITY", "").lower() == "avx2"


def _host_features() -> set[str]:
    from llvmlite import binding

    # Not `platform.machine()`, which on Windows says Arm to an emulated x86 program.
    if binding.get_process_triple().startswith(("arm64", "aarch64")):
        # LLVM does not report Arm's extensions on every system. Nor does numpy, but every Mac
        # has this one.
        extensions = np.show_config(mode="dicts")["SIMD Extensions"]
        found = [*extensions["baseline"], *extensions.get("found", ())]
        return {"neon", "dotprod"} if sys.platform == "darwin" or "ASIMDDP" in found else {"neon"}
    features = {name for name, has in binding.get_host_cpu_features().items() if has}
    return features & set(_X86) if _is_forced_to_avx2() else features


@cache
def instruction_set() -> InstructionSet | None:
    """None for a processor too old for the kernels. PyTorch's override is honoured."""
    features = _host_features()
    return next((each for each in INSTRUCTION_SETS if features.issuperset(each.features)), None)


def target() -> InstructionSet:
    """For code that runs only once `configure_compiler` has succeeded."""
    chosen = instruction_set()
    assert chosen
    return chosen


def kernel_folder() -> Path:
    # numba notices a change only in the file of the function that it caches.
    sources = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    name = target().name.replace(" ", "-")
    return cache_folder() / "kernels" / f"{name}-{xxhash.xxh3_64_hexdigest(sources)}"


@cache
def configure_compiler() -> bool:
    """Call before the kernels are imported. False if they cannot run here."""
    from llvmlite import binding
    from numba.core import config

    if (chosen := instruction_set()) is None:
        return False
    os.environ["NUMBA_CACHE_DIR"] = str(kernel_folder())
    is_arm = "neon" in chosen.features
    if is_arm or _is_forced_to_avx2():
        # An Arm core's own name would bring in SVE, even where the system has turned it off.
        os.environ["NUMBA_CPU_NAME"] = "generic" if is_arm else "haswell"
        features = ",".join(f"+{each}" for each in chosen.features)
    else:
        features = binding.get_host_cpu_features().flatten()
    # Left to itself, numba drops AVX on some virtual machines, and LLVM then ends the process.
    os.environ["NUMBA_CPU_FEATURES"] = features
    config.reload_config()
    return True
