"""Three ways to make a model answer a variant as it answers the original.

A repair is a set of hooks. No weight is changed, in memory or on disk.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from falter.errors import FalterError
from falter.models.local.inspector.hooked import Rewrite, find_parts, rewriting

_OUTPUT_MATRICES = ("down_proj", "c_proj", "fc2", "dense_4h_to_h", "fc_out")
_RANK, _EPOCHS = 4, 3
_ADAPTER_RATE = 0.02  # of the size of the MLP's own output, in each step
_VALUE_RATE = 0.2  # likewise
_RIDGE = 0.1  # of the mean variance of the keys

# From the position of the prompt's last token to the hooks.
RepairHooks = Callable[[int], Mapping[Module, Rewrite]]


@dataclass(frozen=True)
class RepairExample:
    original: list[int]
    variant: list[int]
    answer: list[int]  # what the model wrote for the original


def no_repair(last: int) -> Mapping[Module, Rewrite]:
    return {}


class RepairTrainer:
    """Takes over `model`. No repair may lie below `lowest`, so those blocks read a prompt once."""

    def __init__(self, model: Any, checkpoint: Callable[[], None], lowest: int) -> None:
        self._model, self._checkpoint = model, checkpoint
        self._tokens: tuple[int, ...] = ()  # of the pass that is running
        self._known: dict[tuple[int, ...], object] = {}
        for layer, block in enumerate(find_parts(model, "block")[:lowest], 1):
            block.forward = partial(self._once, block.forward, layer == lowest)

    def _once(self, forward: Callable[..., object], is_last: bool, *args: Any, **kw: Any) -> object:
        """For a known prompt, each lower block passes on what the last of them gave."""
        if self._tokens in self._known:
            return self._known[self._tokens]
        output = forward(*args, **kw)
        if is_last:
            self._known[self._tokens] = output
        return output

    @torch.no_grad()
    def agrees(self, example: RepairExample, repair: RepairHooks) -> bool:
        """Whether greedy decoding of the variant gives the original's answer."""
        return bool(self._logits(example, repair).argmax(dim=1).tolist() == example.answer)

    def steering(self, examples: Sequence[RepairExample], layer: int) -> RepairHooks:
        """Adds the mean of the original's state less the variant's."""
        block = find_parts(self._model, "block")[layer]
        states = [
            self._seen(block, each.original)[1][-1] - self._seen(block, each.variant)[1][-1]
            for each in examples
        ]
        return _adding(block, torch.stack(states).mean(dim=0))

    def adapter(self, examples: Sequence[RepairExample], layers: Sequence[int]) -> RepairHooks:
        """Fine-tunes a low-rank update of each layer's MLP output matrix."""
        random, hooks, parameters = torch.Generator().manual_seed(0), {}, []
        for matrix in map(self._output_matrix, layers):
            keys, values = self._seen(matrix, examples[0].variant)
            down = torch.randn(keys.shape[1], _RANK, generator=random).to(keys)
            up = values.new_zeros(_RANK, values.shape[1])
            parameters += [down.requires_grad_(), up.requires_grad_()]
            # Models differ widely in the size of their states, so both factors are scaled.
            hooks[matrix] = partial(_low_rank, down, up, _size(values) / keys[-1].norm())
        self._train(examples, lambda last: hooks, parameters, _ADAPTER_RATE)
        return lambda last: hooks

    def rank_one(self, examples: Sequence[RepairExample], layer: int) -> RepairHooks:
        """ROME: maps the variants' mean key to a fitted value, and moves other keys little."""
        matrix = self._output_matrix(layer)
        seen = [self._seen(matrix, each.variant) for each in examples]
        key = torch.stack([keys[-1] for keys, _ in seen]).mean(dim=0)
        size = _size(seen[0][1])
        change = torch.zeros_like(seen[0][1][-1], requires_grad=True)
        self._train(
            examples, lambda last: _adding(matrix, size * change)(last), [change], _VALUE_RATE
        )

        # The inverse covariance times the key, up to a factor, by Woodbury's identity.
        # A first token's huge state would swamp the rest.
        others = torch.cat([keys[1:-1] for keys, _ in seen])
        ridge = _RIDGE * len(others) * others.square().mean()
        gram = others @ others.T + ridge * torch.eye(len(others)).to(others)
        direction = key - others.T @ torch.linalg.solve(gram, others @ key)
        update = partial(
            _low_rank, direction[:, None], change.detach()[None], size / (direction @ key)
        )
        return lambda last: {matrix: update}

    def _output_matrix(self, layer: int) -> Module:
        mlp = find_parts(self._model, "mlp")[layer]
        for name in _OUTPUT_MATRICES:
            if isinstance(matrix := getattr(mlp, name, None), Module):
                return matrix
        raise FalterError(
            "Falter cannot find the output matrix of this model's MLPs. Set --held-out to 0, "
            "which leaves the repairs out."
        )

    @torch.no_grad()
    def _seen(self, module: Module, tokens: list[int]) -> tuple[Tensor, Tensor]:
        """The module's input and output: [position, feature]."""
        seen = []

        def keep(inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
            seen.append((inputs[0][0], output[0]))
            return output

        with rewriting({module: keep}):
            self._run(tokens, 1)
        return seen[0]

    def _run(self, tokens: list[int], wanted: int) -> Tensor:
        self._checkpoint()
        self._tokens = tuple(tokens)
        ids = torch.tensor([tokens], device=self._model.device)
        logits: Tensor = self._model(ids, use_cache=False, logits_to_keep=wanted).logits
        return logits[0, -wanted:]

    def _logits(self, example: RepairExample, repair: RepairHooks) -> Tensor:
        with rewriting(repair(len(example.variant) - 1)):
            return self._run(example.variant + example.answer[:-1], len(example.answer))

    def _train(
        self,
        examples: Sequence[RepairExample],
        repair: RepairHooks,
        parameters: list[Tensor],
        rate: float,
    ) -> None:
        optimiser = torch.optim.Adam(parameters, rate)
        for example in list(examples) * _EPOCHS:
            optimiser.zero_grad()
            logits = self._logits(example, repair)
            wanted = torch.tensor(example.answer, device=logits.device)
            torch.nn.functional.cross_entropy(logits, wanted).backward()
            optimiser.step()


def _size(values: Tensor) -> Tensor:
    """The root mean square of the last token's features."""
    return values[-1].square().mean().sqrt()


def _adding(module: Module, vector: Tensor) -> RepairHooks:
    def add(last: int, inputs: object, output: Tensor) -> Tensor:
        return torch.cat([output[:, :last], output[:, last:] + vector], dim=1)

    return lambda last: {module: partial(add, last)}


def _low_rank(
    down: Tensor, up: Tensor, scale: Tensor, inputs: tuple[Tensor, ...], output: Tensor
) -> Tensor:
    return output + scale * (inputs[0] @ down @ up)
