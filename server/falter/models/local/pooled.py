"""Runs a Llama-shaped model on a GPU: every row in one pass, replayed from captured graphs.

The tokens of all rows go in as one sequence. A mask lets each see its own slots of the cache.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from falter.models.local.families import head_size
from falter.models.local.plain import block_outputs, cache_argument
from falter.models.local.runner import Feed, Floats
from falter.models.local.slots import SlotRunner, SlotTable

_SMALLEST_STEP = 8  # tokens; steps are padded to a power of two, so that few graphs are needed
_PADDING = 16  # slots; padding tokens write to the last, and attention kernels like multiples of 16
_FAMILIES = ("llama", "mistral", "qwen2", "qwen3", "smollm3", "granite")


def can_pool(config: Any) -> bool:
    """Whether one mask serves all layers, and nothing depends on the length of the text."""
    return (
        config.model_type in _FAMILIES
        and config.rope_parameters.get("rope_type") != "dynamic"
        and not getattr(config, "sliding_window", None)
        and not getattr(config, "quantization_config", None)
    )


def pool_bytes(config: Any) -> int:
    return torch.float16.itemsize * math.prod(_pool_shape(config, SlotTable().capacity + _PADDING))


def _pool_shape(config: Any, slots: int) -> tuple[int, ...]:
    return config.num_hidden_layers, 2, 1, config.num_key_value_heads, slots, head_size(config)


class _Pool:
    """Stands in for transformers' cache."""

    def __init__(self, model: Any, slots: int) -> None:
        shape = _pool_shape(model.config, slots)
        self.states = torch.zeros(shape, dtype=model.dtype, device=model.device)
        self.targets = torch.zeros(0)

    def update(
        self, keys: torch.Tensor, values: torch.Tensor, layer: int, *unused: Any, **more: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        # An overflow becomes NaN, which is reported. An infinite key could pass unseen.
        keys = keys.nan_to_num(torch.nan, torch.nan, torch.nan)
        return (
            self.states[layer, 0].index_copy_(2, self.targets, keys),
            self.states[layer, 1].index_copy_(2, self.targets, values),
        )


@dataclass
class _Step:
    """The buffers of one step size. A graph reads and writes these very tensors."""

    inputs: torch.Tensor  # [token | position | slot, token]
    visible: torch.Tensor  # [token, slot]
    hidden: torch.Tensor | None = None  # [token, each tapped block and then the model, feature]
    graph: torch.cuda.CUDAGraph | None = None


class PooledRunner(SlotRunner):
    chunk = 256
    cheap_tokens = 8

    def __init__(self, model: Any) -> None:
        self.model = model
        super().__init__()
        self._pool = _Pool(model, self._table.capacity + _PADDING)
        self._steps: dict[tuple[int, tuple[int, ...]], _Step] = {}
        self._captures = model.device.type == "cuda"
        self.precision = str(model.dtype).removeprefix("torch.")
        self.blocks = model.config.num_hidden_layers
        self.weight_bytes = sum(each.nbytes for each in model.parameters())

    @property
    def description(self) -> str:
        graphs = " with captured graphs" if self._captures else ""
        device = self.model.device
        name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
        return f"pooled cache, {self.precision}, {name}{graphs}"

    @torch.inference_mode()
    def tap(self, feeds: Sequence[Feed], layers: Sequence[int]) -> tuple[Floats, Floats]:
        with self._table.placing(feeds) as batch:
            slots = self._table.capacity + _PADDING
            if slots > self._pool.states.shape[4]:
                self._grow(slots)
            count = len(batch.tokens)
            size = max(_SMALLEST_STEP, 1 << (count - 1).bit_length())
            inputs = np.zeros((3, size), np.int64)
            inputs[2] = slots - 1
            own = batch.slots[batch.starts + batch.positions]
            inputs[:, :count] = batch.tokens, batch.positions, own
            visible = np.zeros((size, slots), bool)
            visible[count:, -1] = True
            for row, start in enumerate(batch.starts):
                visible[row, batch.slots[start : start + batch.positions[row] + 1]] = True
            hidden = self._run(torch.from_numpy(inputs), torch.from_numpy(visible), tuple(layers))
            wanted = hidden[torch.from_numpy(batch.wanted).to(hidden.device)]
            logits: Floats = self.model.lm_head(wanted[:, -1]).float().cpu().numpy()
        if not np.isfinite(logits).all():
            # The mask is added to the scores, so it would not hide such a key from later requests.
            self._pool.states.zero_()
            self._table.forget()
        divisor = getattr(self.model.config, "logits_scaling", 1)  # Granite's
        return logits / np.float32(divisor), wanted[:, :-1].float().cpu().numpy()

    def _run(
        self, inputs: torch.Tensor, visible: torch.Tensor, layers: tuple[int, ...]
    ) -> torch.Tensor:
        device, key = self.model.device, (len(visible), layers)
        step = self._steps.get(key) or _Step(inputs.to(device), visible.to(device))
        step.inputs.copy_(inputs)
        step.visible.copy_(visible)
        if step.graph and step.hidden is not None:
            step.graph.replay()
            return step.hidden
        hidden = self._hidden(step, layers)  # also the warm-up that capturing needs
        if self._captures and len(visible) <= self.chunk:
            try:
                step.graph = torch.cuda.CUDAGraph()
                # Graphs can share memory, as each one's output is copied before the next runs.
                memory = next((s.graph.pool() for s in self._steps.values() if s.graph), None)
                # A capture that fails as it ends leaves its own stream current.
                restoring = torch.cuda.stream(torch.cuda.current_stream())
                with restoring, torch.cuda.graph(step.graph, pool=memory):
                    step.hidden = self._hidden(step, layers)
                self._steps[key] = step
            except RuntimeError:  # some step of this model cannot be captured; it still runs
                self._captures = False
        return hidden

    def _hidden(self, step: _Step, layers: tuple[int, ...]) -> torch.Tensor:
        self._pool.targets = step.inputs[2]
        mask = torch.zeros_like(step.visible, dtype=self.model.dtype)
        with block_outputs(self.model, layers) as outputs:
            output = self.model.model(
                input_ids=step.inputs[:1],
                position_ids=step.inputs[1:2],
                attention_mask=mask.masked_fill_(~step.visible, -torch.inf)[None, None],
                use_cache=True,
                **{cache_argument(self.model): self._pool},
            )
        return torch.stack([*outputs, output.last_hidden_state], dim=2)[0]

    def _grow(self, slots: int) -> None:
        old, self._pool = self._pool.states, _Pool(self.model, slots)
        self._pool.states[:, :, :, :, : old.shape[4]] = old
        self._steps.clear()

    def close(self) -> None:
        self._steps.clear()
