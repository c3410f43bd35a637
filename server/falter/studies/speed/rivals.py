"""Sets up llama.cpp at its best, and stock transformers."""

import subprocess
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from falter.atomic import replacing
from falter.cache import cache_folder
from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.models.local.int8.store import packed_folder
from falter.studies.speed.contenders import Lap, LlamaContender, ProcessProxy, TransformersContender
from falter.studies.speed.llama_server import llama_server

NAMES = {"q8_0": "llama.cpp Q8_0", "q4_k_m": "llama.cpp Q4_K_M", "transformers": "transformers"}
_TRIAL_TOKENS = 48
# It looks its guesses up in the prompt, as Falter does, and as many.
_SPECULATION = {
    "--spec-type": "ngram-simple",
    "--spec-ngram-simple-size-n": "3",
    "--spec-ngram-simple-size-m": "5",
}


def start_rivals(
    stack: ExitStack,
    wanted: Sequence[str],
    folder: Path,
    builds: Sequence[Path],
    threads: int,
    device: str,
    prompt: Sequence[int],
    monitor: Monitor,
) -> tuple[dict[str, Any], str]:
    """The rivals by name, and a note on how llama.cpp was tuned."""
    rivals: dict[str, Any] = {}
    note = ""
    if quantisations := [name for name in wanted if name != "transformers"]:
        if not builds:
            raise FalterError(
                "There is no llama-server on PATH. Install it, or give --llama-server."
            )
        monitor.status("loading", "Tuning llama.cpp")
        build, options, note = _tune(builds, _gguf(folder, "q8_0", builds), threads, prompt)
        for name in quantisations:
            server = llama_server(build, _gguf(folder, name, builds), _arguments(options))
            rivals[NAMES[name]] = LlamaContender(*stack.enter_context(server))
    if "transformers" in wanted:
        rivals["transformers"] = stack.enter_context(
            closing(ProcessProxy(TransformersContender, folder, threads, device))
        )
    return rivals, note


def _gguf(folder: Path, precision: str, builds: Sequence[Path]) -> Path:
    from falter.studies.speed.gguf_export import export_gguf

    path = cache_folder() / "studies" / f"{packed_folder(folder).name}-{precision}.gguf"
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    if precision == "q8_0":
        return export_gguf(folder, path, "q8_0")
    whole = export_gguf(folder, path.with_suffix(".f16"), "f16")
    quantiser = builds[0].with_name("llama-quantize")
    try:
        with replacing(path) as partial:
            subprocess.run([quantiser, whole, partial, "Q4_K_M"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise FalterError(
            f"{quantiser} is missing or failed. Leave q4_k_m out of --rivals."
        ) from error
    finally:
        whole.unlink()
    return path


def _arguments(options: dict[str, str]) -> list[str]:
    fixed = {"--ctx-size": "2048", "--parallel": "1", "--cache-ram": "0"}
    return [word for pair in (fixed | options).items() for word in pair]


def _tune(
    builds: Sequence[Path], gguf: Path, threads: int, prompt: Sequence[int]
) -> tuple[Path, dict[str, str], str]:
    """Tries one change at a time, and keeps each that is faster."""
    trials = []

    def trial(build: Path, options: dict[str, str], label: str) -> Lap:
        with llama_server(build, gguf, _arguments(options)) as running:
            llama = LlamaContender(*running)
            llama.lap(prompt[:4], 2)
            lap = llama.lap(prompt, _TRIAL_TOKENS)
        trials.append(f"{label} {lap.first:.1f} + {lap.total - lap.first:.1f} s")
        return lap

    options = {"--threads": str(threads), "--flash-attn": "on"}
    laps = {each: trial(each, options, f"build {n}") for n, each in enumerate(builds, 1)}
    build, best = min(laps.items(), key=lambda each: each[1].total)
    changes = [{"--flash-attn": "off"}, {"--cache-type-k": "q8_0"}]
    changes += [{"--threads": str(threads // 2)}] if threads > 2 else []
    for change in [*changes, _SPECULATION]:
        lap = trial(build, options | change, "`{} {}`".format(*next(iter(change.items()))))
        # Speculation cannot change the reading, whose noise would hide its gain.
        noise = lap.first - best.first if change is _SPECULATION else 0
        if lap.total - noise < best.total:
            best, options = lap, options | change
    chosen = f"build {builds.index(build) + 1}, `{' '.join(_arguments(options))}`"
    note = f"Trials on one prompt, as reading and writing: {'; '.join(trials)}."
    return build, options, f"llama.cpp ran as {chosen}. {note}"
