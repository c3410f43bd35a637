"""The programs that race. Each has a process of its own, so that its memory is its own."""

import json
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import httpx
import psutil

from falter.errors import FalterError
from falter.models.backend import TOP_K

Tops = list[tuple[int, dict[int, float]]]  # for each token: its id, and log-probabilities by id


@dataclass(frozen=True)
class Lap:
    first: float  # seconds to the first token
    total: float
    tokens: int


def peak_memory(pid: int) -> int:
    """Resident bytes at their highest, mapped weights included. Off Linux: as they are now."""
    status = Path(f"/proc/{pid}/status")
    if not status.exists():
        return int(psutil.Process(pid).memory_info().rss)
    return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024


_resident: Any = None


def _settle(factory: Callable[..., Any], arguments: tuple[Any, ...]) -> int:
    global _resident
    _resident = factory(*arguments)
    return psutil.Process().pid


def _call(method: str, arguments: tuple[Any, ...]) -> Any:
    return getattr(_resident, method)(*arguments)


class ProcessProxy:
    """An object that lives in a fresh process."""

    def __init__(self, factory: Callable[..., Any], *arguments: Any) -> None:
        self._pool = ProcessPoolExecutor(1, get_context("spawn"))
        self.pid = self._pool.submit(_settle, factory, arguments).result()

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return lambda *arguments: self._pool.submit(_call, method, arguments).result()

    def close(self) -> None:
        self._pool.shutdown()


class TransformersContender:
    """transformers' own `generate`, at its default precision."""

    def __init__(self, folder: Path, threads: int, device: str) -> None:
        import torch

        from falter.models.local.pretrained import read_model

        torch.set_num_threads(threads)
        self._model = read_model(folder, "auto").to(device)

    def _generate(self, prompt: Sequence[int], count: int, **options: Any) -> Any:
        import torch

        ids = torch.tensor([prompt], device=self._model.device)
        mask = torch.ones_like(ids)
        limits = {"min_new_tokens": count, "max_new_tokens": count}
        return self._model.generate(ids, attention_mask=mask, do_sample=False, **limits, **options)

    def lap(self, prompt: Sequence[int], count: int) -> Lap:
        times: list[float] = []

        class Clock:
            def put(self, tokens: object) -> None:
                times.append(time.perf_counter())

            def end(self) -> None:
                pass

        start = time.perf_counter()
        self._generate(prompt, count, streamer=Clock())
        # The first thing that a streamer is given is the prompt.
        return Lap(times[1] - start, time.perf_counter() - start, len(times) - 1)

    def tops(self, prompt: Sequence[int], count: int) -> Tops:
        output = self._generate(prompt, count, output_logits=True, return_dict_in_generate=True)
        bests = [logits[0].float().log_softmax(-1).topk(TOP_K) for logits in output.logits]
        tops = [dict(zip(b.indices.tolist(), b.values.tolist(), strict=True)) for b in bests]
        return list(zip(output.sequences[0, len(prompt) :].tolist(), tops, strict=True))


class LlamaContender:
    """A llama-server, asked for the code alone: no probabilities."""

    def __init__(self, url: str, pid: int) -> None:
        self._url, self.pid = f"{url}/completion", pid
        # llama-server may close a kept connection just as it is used again.
        self._client = httpx.Client(trust_env=False, timeout=600, headers={"Connection": "close"})

    def _question(self, prompt: Sequence[int], count: int, **options: Any) -> dict[str, Any]:
        greedy = {"temperature": 0, "top_k": 1, "ignore_eos": True, "cache_prompt": True}
        return {"prompt": list(prompt), "n_predict": count, **greedy, **options}

    def lap(self, prompt: Sequence[int], count: int) -> Lap:
        question = self._question(prompt, count, stream=True)
        start = time.perf_counter()
        with self._client.stream("POST", self._url, json=question) as answer:
            lines = (line for line in answer.iter_lines() if line.startswith("data:"))
            events = [(time.perf_counter() - start, line) for line in lines]
        written = json.loads(events[-1][1][5:]).get("tokens_predicted") if events else None
        if written != count:
            raise FalterError(
                f"llama-server wrote {written} tokens, not {count}. Try another build."
            )
        return Lap(events[0][0], events[-1][0], count)

    def tops(self, prompt: Sequence[int], count: int) -> Tops:
        question = self._question(prompt, count, n_probs=TOP_K)
        steps = self._client.post(self._url, json=question).json()["completion_probabilities"]
        return [
            (s["id"], {each["id"]: each["logprob"] for each in s["top_logprobs"]}) for s in steps
        ]
