from importlib.resources import files

from falter.report.page import render_page
from falter.report.recording.file import read_recording
from tests.recorded import VERSION_1


def test_a_page_is_small_and_carries_the_licence_of_its_plotting_library():
    page = render_page(read_recording(VERSION_1))
    assert len(page.encode()) < 200_000
    assert (files("falter.report.page") / "uplot" / "LICENSE").read_text() in page
