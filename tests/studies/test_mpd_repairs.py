"""Each repair moves the model towards the original's answer, and leaves its weights alone."""

from copy import deepcopy

import pytest
import torch
import transformers

from falter.models.local.inspector.hooked import find_parts
from falter.studies.mpd.training import RepairExample, RepairTrainer, no_repair
from tests.random_models import ARCHITECTURES


@pytest.fixture(params=["llama", "gpt2"])
def model(request):
    torch.manual_seed(0)
    options = ARCHITECTURES[request.param] | {"bos_token_id": 0, "eos_token_id": 0}
    config = transformers.AutoConfig.for_model(request.param, vocab_size=64, **options)
    return transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)


@pytest.mark.parametrize("kind", ["steering", "adapter", "rank_one"])
def test_a_repair_restores_the_answer_and_changes_no_weight(model, kind):
    original, variant = [1, 5, 9, 20, 33], [1, 7, 11, 40, 35]
    example = RepairExample(
        original, variant, [int(model(torch.tensor([original])).logits[0, -1].argmax())]
    )
    trainer = RepairTrainer(model, lambda: None, 0)
    weights = {name: each.clone() for name, each in model.state_dict().items()}
    assert not trainer.agrees(example, no_repair)

    repair = getattr(trainer, kind)([example] * 6, [0, 1] if kind == "adapter" else 1)
    assert trainer.agrees(example, repair)
    assert not trainer.agrees(example, no_repair)
    assert all(torch.equal(each, weights[name]) for name, each in model.state_dict().items())


def test_the_blocks_below_the_repairs_read_a_prompt_once_and_change_no_result(model):
    examples = [RepairExample([1, 5, n], [1, 7, n, 40], [n]) for n in range(20, 40)]

    def repaired(lowest):
        own, calls = deepcopy(model), []
        find_parts(own, "mlp")[0].register_forward_hook(lambda *_: calls.append(1))
        trainer = RepairTrainer(own, lambda: None, lowest)
        repair = trainer.adapter(examples, [1])
        return [trainer.agrees(each, repair) for each in examples], len(calls)

    (expected, passes), (found, fewer) = repaired(0), repaired(1)
    assert found == expected
    assert len(set(expected)) == 2
    assert fewer == len(examples) < passes
