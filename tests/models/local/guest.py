"""Serves the int8 runner over standard input and output, to `elsewhere.py`. It needs no PyTorch."""

import os
import pickle
import sys
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np
from llvmlite import binding, ir

from falter.models.backend import Monitor
from falter.models.local.int8 import processor

_GUARD = 256  # floats after each buffer


def imitate(chosen):
    """An instruction set, on any processor: only its products' instructions are spelled out."""
    from numba.core import config

    processor.configure_compiler()
    # Under another name, so that no real run finds these kernels in the cache.
    processor.instruction_set = lambda: replace(chosen, name=f"{chosen} imitated")
    os.environ["NUMBA_CACHE_DIR"] = str(processor.kernel_folder())
    config.reload_config()
    from falter.models.local.int8 import lanes, vectors

    products = {f"llvm.{each.intrinsic}": each for each in (chosen.fine, chosen.coarse) if each}

    def call(builder, name, result, *arguments):
        if (product := products.get(name)) is None:
            return vectors.call(builder, name, result, *arguments)
        # vpdpbusd adds four products to its sums, and vpmaddubsw and vpmaddwd add up two.
        *sums, first, second = arguments
        group = result.element.width // product.bits
        count = result.count * group
        narrow = ir.VectorType(ir.IntType(product.bits), count)
        wide = ir.VectorType(result.element, count)
        first = (builder.zext if product.offset else builder.sext)(
            builder.bitcast(first, narrow), wide
        )
        each = builder.mul(first, builder.sext(builder.bitcast(second, narrow), wide))
        terms = [vectors.pick(builder, each, each, range(n, count, group)) for n in range(group)]
        if product.has_short_sums:
            return vectors.call(builder, f"llvm.sadd.sat.v{result.count}i16", result, *terms)
        return reduce(builder.add, terms + sums)

    lanes.call = call


def compile_for_arm(chosen, model):
    """Fills the cache of kernels from x86, since compiling under qemu takes many minutes."""
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    binding.get_process_triple = binding.get_default_triple = lambda: "aarch64-unknown-linux-gnu"
    processor.instruction_set = lambda: chosen
    processor.configure_compiler()
    from numba import typeof

    from falter.models.local.int8 import runner
    from falter.models.local.int8.store import load_packed

    def only_compile(*arguments, forward=runner.forward):
        forward.compile(tuple(map(typeof, arguments)))
        os._exit(0)  # before anything can call Arm code

    runner.forward = only_compile
    runner.Int8Runner(load_packed("", model, Monitor()), 1, Monitor())


def serve():
    from falter.models.local.int8 import store
    from falter.models.local.int8.runner import Int8Runner

    class Guarded(Int8Runner):
        """Buffers start as NaN, and have more of it after them, which must stay."""

        def _buffers(self, sizes):
            self.padded = [np.full(size + _GUARD, np.nan, np.float32) for size in sizes]
            return [each[:-_GUARD] for each in self.padded]

    runner = None
    while sys.stdin.buffer.peek(1):
        model, feeds = pickle.load(sys.stdin.buffer)
        if feeds is None:
            folder, threads, store.PASS_WHEN_COARSE = model
            runner = Guarded(store.load_packed("", Path(folder), Monitor()), threads, Monitor())
        reply = runner.description if feeds is None else runner.forward(feeds)
        assert all(np.isnan(each[-_GUARD:]).all() for each in getattr(runner, "padded", ()))
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    wanted = next(each for each in processor.INSTRUCTION_SETS if each.name == sys.argv[1])
    if sys.argv[2] == "imitated":
        imitate(wanted)
    elif sys.argv[2] == "native":
        assert processor.instruction_set() == wanted, f"{processor.target()} was detected"
        processor.configure_compiler()
    else:
        compile_for_arm(wanted, Path(sys.argv[2]))
    serve()
