"""The local engine's packages, which are left out on platforms that PyTorch has no build for."""

import platform
import sys
from importlib.util import find_spec

from falter.errors import FalterError

LOCAL_PACKAGES = (
    *("accelerate", "gguf", "huggingface_hub", "llvmlite"),
    *("numba", "tokenizers", "torch", "transformers"),
)
_USE_A_SERVER = "use a model server: set backend to llamacpp, ollama or openai"


def require_local_packages() -> None:
    if missing := " ".join(name for name in LOCAL_PACKAGES if not find_spec(name)):
        raise FalterError(_explain(missing, sys.platform, platform.machine()))


def _explain(missing: str, system: str, machine: str) -> str:
    install = f"run `pip install {missing}` in Falter's environment"
    if (system, machine) == ("darwin", "x86_64"):
        return (
            "The local backend needs PyTorch, which has no build for Intel Macs, so "
            f"{_USE_A_SERVER}. On Apple silicon, install Falter with an arm64 Python."
        )
    # An x64 Python under emulation reports this machine too, and it can run PyTorch.
    if (system, machine) == ("win32", "ARM64"):
        return (
            "The local backend needs PyTorch, which is not installed on Windows on Arm, so "
            f"{_USE_A_SERVER}. Or use WSL, or, with an x64 Python, {install}."
        )
    return f"The local backend lacks packages that it needs: {install}, or {_USE_A_SERVER}."
