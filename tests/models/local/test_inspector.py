"""The hook layer's mechanics, on each architecture and each runner."""

import numpy as np
import pytest
import torch

from falter.errors import Cancelled, FalterError
from falter.models.backend import Monitor
from falter.models.local.inspector import Inspector
from falter.models.local.inspector.hooked import find_parts, rewriting
from falter.models.local.inspector.patches import UNPATCHED, Patch, ablation
from falter.models.local.int8.processor import configure_compiler
from falter.models.local.load import load_engine
from falter.settings import Settings
from tests.random_models import byte_fallback, save_model

LAYERS = 3
PROMPT, DONOR = [1, 300, 410, 520, 333, 404], [77, 600, 290, 451, 612]
PARTS = ("block", "attention", "mlp")
RUNNERS = [("llama", False), ("qwen2", False), ("llama", True), ("qwen2", True), ("gpt2", True)]


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    folder, tokenizer, found = tmp_path_factory.mktemp("tiny"), byte_fallback(), {}
    configure_compiler()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FALTER_CACHE", str(folder / "cache"))
        for name, exact in [*RUNNERS, ("mamba", True)]:
            if not (folder / name).exists():
                depth = {"n_layer" if name == "gpt2" else "num_hidden_layers": LAYERS}
                save_model(folder / name, name, tokenizer, **depth)
            settings = Settings(model=str(folder / name), device="cpu", exact=exact, threads=2)
            found[name, exact] = load_engine(settings, Monitor())
            assert (found[name, exact].quantisation == "int8") != exact
    return found


@pytest.fixture(params=RUNNERS, ids=lambda each: f"{each[0]}-{'torch' if each[1] else 'int8'}")
def inspector(engines, request):
    return Inspector(engines[request.param], Monitor())


def capture(inspector, tokens, part):
    """That part's outputs at the last token, read off the runner: [layer, hidden]."""
    from falter.models.local.inspector import stepped  # once the compiler is configured

    runner, seen = inspector.engine.runner, []
    if model := getattr(runner, "model", None):

        def keep(inputs, output):
            seen.append(output[0, -1].numpy())
            return output

        with rewriting(dict.fromkeys(find_parts(model, part), keep)):
            model(torch.tensor([tokens]))
        return np.stack(seen)
    with inspector._patch_runner._slots(np.array(tokens), 1, 1) as slots:
        batch, state = stepped._batch(slots, len(tokens) - 1), runner.embed(np.array(tokens[-1:]))
        for layer in range(runner.blocks):
            middle = runner.sublayer(batch, state, layer, True)
            end = runner.sublayer(batch, middle, layer, False)
            seen.append({"attention": middle - state, "mlp": end - middle, "block": end}[part])
            state = end
    return np.concatenate(seen)


def always(text):
    return True


def test_patching_a_run_with_its_own_state_changes_nothing(inspector):
    (reading,) = inspector.read([PROMPT])
    patches = [
        Patch(layer, output, part=part)
        for part in PARTS
        for layer, output in enumerate(capture(inspector, PROMPT, part))
    ]
    assert len(patches) == 3 * LAYERS
    assert np.abs(inspector.patched(PROMPT, patches) - reading.logits).max() < 5e-3
    assert len(set(inspector.write(PROMPT, [UNPATCHED, *patches], 4, always))) == 1


def test_patching_the_last_layer_gives_the_donors_next_token(inspector):
    own, donor = inspector.read([PROMPT, DONOR])
    assert own.logits.argmax() != donor.logits.argmax()
    early, last = inspector.patched(PROMPT, [Patch(n, donor.states[n]) for n in (0, LAYERS - 1)])
    assert last == pytest.approx(donor.logits, abs=1e-4)
    assert last.argmax() == donor.logits.argmax() and np.abs(early - last).max() > 0.05


def test_the_logit_lens_at_the_last_layer_is_the_models_logits(inspector):
    (reading,) = inspector.read([PROMPT])
    (logits,) = np.concatenate(list(inspector.engine.read(PROMPT, 1, Monitor())))
    lens = inspector.lens(reading.states)
    assert lens[-1] == pytest.approx(logits, abs=1e-4)
    assert np.abs(lens[0] - logits).max() > 0.05


def test_a_block_adds_its_attention_and_its_mlp_to_the_stream(inspector):
    block, attention, mlp = (capture(inspector, PROMPT, part) for part in PARTS)
    assert block == pytest.approx(inspector.read([PROMPT])[0].states, abs=1e-4)
    assert np.diff(block, axis=0) == pytest.approx((attention + mlp)[1:], abs=1e-4)


def test_an_ablation_takes_just_that_output_away(inspector):
    block, mlp = capture(inspector, PROMPT, "block"), capture(inspector, PROMPT, "mlp")
    ablated = inspector.patched(PROMPT, [ablation(LAYERS - 1, "mlp")])
    assert ablated == pytest.approx(inspector.lens(block[-1:] - mlp[-1:]), abs=1e-3)


def test_a_batch_over_layers_is_each_patch_alone_and_leaves_no_trace(inspector):
    own, donor = inspector.read([PROMPT, DONOR])
    patches = [Patch(n, donor.states[n]) for n in range(LAYERS)]
    patches += [ablation(n, part) for part in PARTS[1:] for n in range(LAYERS)]

    def is_short(text):  # so that rows end at different steps
        return len(text) < 9

    together = inspector.write(PROMPT, patches, 5, is_short)
    assert together == [inspector.write(PROMPT, [each], 5, is_short)[0] for each in patches]
    assert len(set(together)) > 2
    assert inspector.read([PROMPT])[0].logits == pytest.approx(own.logits, abs=1e-4)


@pytest.mark.parametrize("name", ["llama", "qwen2"])
def test_stepping_the_int8_runner_agrees_with_torchs_hooks(engines, name):
    """Also at the token after the patch, which attends to the patched one."""
    donor = Inspector(engines[name, True], Monitor()).read([DONOR])[0].states
    patches = [UNPATCHED, Patch(1, donor[1]), Patch(0, 0.3 * donor[0], keep=0.7)]
    patches += [ablation(1, "attention"), ablation(0, "mlp"), Patch(1, donor[1], part="mlp")]

    def logits(exact):
        seen = [[] for _ in patches]
        runner = Inspector(engines[name, exact], Monitor())._patch_runner
        runner.branch(np.array(PROMPT), patches, 2, lambda row, own: seen[row].append(own) or 377)
        return np.array(seen)

    stepped, hooked = logits(False), logits(True)
    error = np.abs(stepped - hooked).mean(axis=2)
    effect = np.abs(hooked[1:] - hooked[0]).mean(axis=2)
    assert error.max() < 0.04 and (error[1:] < effect / 2).all()


def test_hooks_are_removed_when_a_run_fails(engines):
    model = engines["gpt2", True].runner.model

    def hooks():
        return sum(len(each._forward_hooks) for each in model.modules())

    before = hooks()
    with pytest.raises(RuntimeError):
        Inspector(engines["gpt2", True], Monitor()).patched(
            PROMPT, [Patch(1, np.ones(5, np.float32))]
        )
    assert hooks() == before
    assert torch.isfinite(model(torch.tensor([PROMPT])).logits).all()


def test_a_cancelled_run_leaves_the_engine_sound(inspector):
    class Impatient(Monitor):
        left = 2

        def checkpoint(self):
            self.left -= 1
            if self.left < 0:
                raise Cancelled

    (before,) = inspector.read([PROMPT])
    with pytest.raises(Cancelled):
        Inspector(inspector.engine, Impatient()).write(PROMPT, [ablation(0, "mlp")], 6, always)
    assert inspector.read([PROMPT])[0].logits == pytest.approx(before.logits, abs=1e-4)


def test_what_cannot_be_looked_into_says_so(engines):
    with pytest.raises(FalterError, match="attention of each layer of a mamba model"):
        Inspector(engines["mamba", True], Monitor())
    with pytest.raises(FalterError, match="Set the backend to local"):
        Inspector(object(), Monitor())
    with pytest.raises(IndexError):
        Inspector(engines["llama", False], Monitor()).patched(PROMPT, [Patch(LAYERS)])
