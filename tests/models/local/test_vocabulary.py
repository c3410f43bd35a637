"""Which prompts a model gets, from its chat template."""

import pytest
from tokenizers import Tokenizer

from falter.models.local.pretrained import read_vocabulary
from falter.models.local.vocabulary import Vocabulary
from tests.random_models import byte_fallback, save_model
from tests.servers import model_folder


def template(user, assistant, opening=""):
    return (
        "{% for m in messages %}{% if m.role == 'user' %}"
        + user.replace("WORDS", "{{ m.content }}")
        + "{% elif m.role == 'assistant' %}"
        + assistant.replace("WORDS", "{{ m.content }}")
        + "{% else %}{{ raise_exception('no such role') }}{% endif %}{% endfor %}"
        + f"{{% if add_generation_prompt %}}{opening}{{% endif %}}"
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("model"), "llama", byte_fallback())


@pytest.mark.parametrize(
    ("text", "style", "after"),
    [
        (template("[INST] WORDS [/INST]", "WORDS</s>"), "chat", " [/INST]"),
        (template("### Task: WORDS ", "WORDS</s>", "### Response:"), "chat", " ### Response:"),
        (template("User: WORDS", "WORDS</s>", "<think>"), "chat", "<think></think>\n\n"),
        (template("</s>WORDS", "Me: WORDS", "Me: "), "chat", "Me: "),
        (template("{{ strftime_now('%d %B %Y') }} WORDS!", "WORDS</s>"), "chat", "!"),
        # A base model's template closes turns with a token that does not end its output.
        (template("user WORDS<|im_end|>", "WORDS<|im_end|>"), "base", "<|im_end|>"),
    ],
)
def test_a_chat_model_is_one_that_ends_its_own_turn(folder, text, style, after):
    (folder / "chat_template.jinja").write_text(text)
    spec = read_vocabulary(folder)
    assert (Vocabulary(spec).style, spec.chat_frame[1]) == (style, after)


def test_the_frame_that_the_shipped_profiles_were_fitted_on_is_kept():
    assert read_vocabulary(model_folder()).chat_frame == (
        "<|im_start|>system\nYou are a helpful AI assistant named SmolLM, trained by Hugging Face"
        "<|im_end|>\n<|im_start|>user\n",
        "<|im_end|>\n<|im_start|>assistant\n",
    )


def test_text_is_cut_as_the_models_own_tokenizer_file_cuts_it():
    text = "sizes = [\n    1,\n    25,\n]\n"
    trained = Tokenizer.from_file(str(model_folder() / "tokenizer.json"))
    found = Vocabulary(read_vocabulary(model_folder())).encode_plain(text)
    assert found == trained.encode(text, add_special_tokens=False).ids
