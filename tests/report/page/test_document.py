from importlib.resources import files

from falter.report.page import render_page
from falter.report.recording.file import read_recording
from tests import scripted
from tests.recorded import VERSION_1, recording_of


def test_a_page_is_small_and_carries_the_licence_of_its_plotting_library():
    page = render_page(read_recording(VERSION_1))
    assert len(page.encode()) < 200_000
    assert (files("falter.report.page") / "uplot" / "LICENSE").read_text() in page


def test_the_prompt_is_folded_and_stays_text():
    draft = scripted.draft("return 1")
    page = render_page(recording_of(draft, prompt="[user]\n<b>bold</b>"))
    assert '<details class="prompt">' in page and "[user]\n&lt;b&gt;bold&lt;/b&gt;" in page
    assert "What the model saw" not in render_page(read_recording(VERSION_1))
