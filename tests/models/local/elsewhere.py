"""Checks the kernels of an instruction set that this processor may lack, in another process.

For x86: python -m tests.models.local.elsewhere AVX-VNNI. For Arm: scripts/test-arm.
"""

import pickle
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from falter.models.backend import Monitor
from falter.models.files import fingerprint
from falter.models.local.int8 import processor, store
from falter.models.local.pretrained import read_model
from falter.models.local.runner import Feed
from tests.models.local.agreement import disagreement, tolerance
from tests.random_models import byte_fallback, save_model

# Wide heads, a sliding window, norms of queries and keys, and both activations.
_MODELS = {"qwen2": {}, "gemma3_text": {"head_dim": 256}}
_SCRIPT = Path(__file__).with_name("guest.py")
_LENGTHS = (1, 2, 3, 4, 5, 6, 7, 13, 24, 89)


class _Guest:
    def __init__(self, process, chosen, emulator):
        self._process, self.chosen, self._is_compiled = process, chosen, not emulator

    def _ask(self, *request):
        pickle.dump(request, self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)

    def load(self, path, threads=2, is_coarse=False):
        listed = {fingerprint(path)} if is_coarse else set()
        with (
            patch.object(processor, "instruction_set", lambda: self.chosen),
            patch.object(store, "PASS_WHEN_COARSE", listed),
        ):
            self.product = store.load_packed(path.name, path, Monitor()).product
        if not self._is_compiled:
            subprocess.run([sys.executable, _SCRIPT, self.chosen.name, path], check=True)
            self._is_compiled = True
        self.description = self._ask((str(path), threads, listed), None)
        return self

    def forward(self, feeds):
        return self._ask(None, feeds)


@contextmanager
def kernels(name, emulator=()):
    """`emulator` starts a Python for Arm. Without it, the instruction set is imitated."""
    chosen = next(each for each in processor.INSTRUCTION_SETS if each.name == name)
    command = [*(emulator or [sys.executable]), _SCRIPT, name, "native" if emulator else "imitated"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield _Guest(process, chosen, emulator)


def check(guest, folder, tokenizer):
    for threads, (family, changes) in enumerate(_MODELS.items(), 1):
        path = save_model(folder / family, family, tokenizer, **changes)
        for is_coarse in (False, True) if guest.chosen.coarse else (False,):
            guest.load(path, threads, is_coarse)
            error = disagreement(guest, read_model(path, torch.float32), _LENGTHS)
            print(f"{family} ({guest.description}): relative error {error:.4f}", flush=True)
            assert error < tolerance(guest.product)

            tokens = np.arange(3, 28)
            guest.forward([Feed(0, tokens[:2], 0)])
            together = guest.forward([Feed(0, tokens, len(tokens))])
            alone = [guest.forward([Feed(0, tokens[: n + 1], 1)])[0] for n in range(len(tokens))]
            np.testing.assert_array_equal(together, alone)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, kernels(sys.argv[1], sys.argv[2:]) as guest:
        check(guest, Path(scratch), byte_fallback())
