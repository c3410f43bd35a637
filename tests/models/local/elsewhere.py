"""Checks the kernels of an instruction set that this processor may lack, in another process.

For x86: python -m tests.models.local.elsewhere AVX-VNNI python. For Arm: scripts/test-arm.
"""

import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from falter.models.backend import Monitor
from falter.models.local.int8 import processor
from falter.models.local.int8.store import load_packed
from falter.models.local.pretrained import read_model
from falter.models.local.runner import Feed
from tests.models.local import tiny
from tests.models.local.agreement import TOLERANCES, disagreement

# Wide heads, a sliding window, norms of queries and keys, and both activations.
_MODELS = {"qwen2": {}, "gemma3_text": {"head_dim": 256}}
_LENGTHS = (1, 2, 3, 4, 5, 6, 7, 13, 24, 89)


class _Guest:
    def __init__(self, process):
        self._process = process

    def ask(self, *request):
        pickle.dump(request, self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)

    def forward(self, feeds):
        return self.ask(None, None, feeds)


def check(name, python, folder, tokenizer):
    """`python` is the command that starts the other interpreter."""
    chosen = next(each for each in processor.INSTRUCTION_SETS if each.name == name)
    script = [Path(__file__).with_name("guest.py"), name]
    with subprocess.Popen(
        [*python, *script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        guest = _Guest(process)
        for threads, (family, changes) in enumerate(_MODELS.items(), 1):
            path = tiny.save_model(folder / family, family, tokenizer, **changes)
            with patch.object(processor, "instruction_set", lambda: chosen):
                load_packed(family, path, Monitor())
            if "neon" in chosen.features and threads == 1:
                subprocess.run([sys.executable, *script, path], check=True)
            description = guest.ask(str(path), threads, None)
            error = disagreement(guest, read_model(path, torch.float32), _LENGTHS)
            print(f"{family} ({description}): relative error {error:.4f}", flush=True)
            assert error < TOLERANCES[chosen.bits]

            tokens = np.arange(3, 28)
            guest.forward([Feed(0, tokens[:2], 0)])
            together = guest.forward([Feed(0, tokens, len(tokens))])
            alone = [guest.forward([Feed(0, tokens[: n + 1], 1)])[0] for n in range(len(tokens))]
            np.testing.assert_array_equal(together, alone)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(sys.argv[1], sys.argv[2:], Path(scratch), tiny.byte_fallback())
