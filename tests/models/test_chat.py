"""Chat frames, from templates that behave as those of the named models do."""

from datetime import date

import pytest
from jinja2 import Template

from falter.models.chat import chat_frame, open_answer

TURNS = (
    "{% for m in messages if m.role == 'user' %}<|im_start|>user\n{{ m.content }}<|im_end|>\n"
    "{% endfor %}<|im_start|>assistant\n"
)
SYSTEM = "{% set system = messages[0].content if messages[0].role == 'system' else '' %}"
SMOLLM3 = (
    SYSTEM + "<|im_start|>system\n{% if '/system_override' in system %}"
    "{{ system.replace('/no_think', '').replace('/system_override', '').rstrip() }}<|im_end|>\n"
    "{% else %}## Metadata\n\nKnowledge Cutoff Date: June 2025\nToday Date: {{ now('%d %B %Y') }}\n"
    "Reasoning Mode: /no_think\n\n## Custom Instructions\n\n{{ system or 'Be SmolLM.' }}\n\n"
    "{% endif %}" + TURNS
)
LLAMA3 = (
    SYSTEM + "Knowledge: December 2023\nToday Date: {{ now('%d %b %Y') }}\n\n{{ system }}" + TURNS
)
GPT_OSS = SYSTEM + "Cutoff: 2024-06\nCurrent date: {{ now('%Y-%m-%d') }}\n{{ system }}" + TURNS
GRANITE = (
    SYSTEM + "{{ system or 'Today: ' + now('%B %d, %Y') + '. You are Granite, by IBM.' }}" + TURNS
)
NO_SYSTEM_TURN = SYSTEM + "{% if not system %}It is {{ now('%B %d, %Y') }}." + TURNS + "{% endif %}"


def frame(template, day=date(2026, 3, 9)):
    compiled = Template(template, keep_trailing_newline=True)
    return chat_frame(lambda messages: compiled.render(messages=messages, now=day.strftime))


@pytest.mark.parametrize(
    ("template", "opening"),
    [
        (
            SMOLLM3,
            "<|im_start|>system\n"
            "You are a helpful AI assistant named SmolLM, trained by Hugging Face.<|im_end|>\n",
        ),
        (LLAMA3, "Knowledge: December 2023\nToday Date: 26 Jul 2024\n\n"),
        (GPT_OSS, "Cutoff: 2024-06\nCurrent date: 2024-07-26\n"),
        (GRANITE, "You are a helpful AI assistant."),
        (NO_SYSTEM_TURN, "It is July 26, 2024."),
    ],
    ids=["smollm3", "llama3", "gpt-oss", "granite", "no system turn"],
)
def test_a_dated_opening_is_short_and_the_same_every_day(template, opening):
    expected = (opening + "<|im_start|>user\n", "<|im_end|>\n<|im_start|>assistant\n")
    assert frame(template) == frame(template, date(2031, 12, 25)) == expected


def test_an_opening_without_a_date_is_kept_whole():
    text = "A long default system text, last revised in June 2025, that the model was taught."
    before, _ = frame(SYSTEM + "{{ system or '" + text + "' }}" + TURNS)
    assert before == text + "<|im_start|>user\n"


@pytest.mark.parametrize("template", ["", "{{ messages[0].content }}\n", TURNS + TURNS])
def test_a_template_that_frames_nothing(template):
    assert frame(template) is None


@pytest.mark.parametrize(
    ("after", "added"),
    [
        ("<|im_end|>\n<|im_start|>assistant\n", ""),
        ("<|im_start|>assistant\n<think>\n\n</think>\n", ""),
        ("<|im_start|>assistant\n<think>\n", "</think>\n\n"),
        ("[|assistant|]<thought>\n", "</thought>\n\n"),
        ("<|end|><|start|>assistant", "<|channel|>final<|message|>"),
    ],
)
def test_the_answer_opens_outside_any_reasoning(after, added):
    assert open_answer(after) == after + added == open_answer(after + added)
    assert frame("User: {{ messages[0].content }}" + after)[1] == after + added
