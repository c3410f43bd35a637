"""Fills the templates. Everything that they print is escaped, and made visible."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from falter.report.gaps import gaps
from falter.report.page import views
from falter.report.page.bundle import bundle
from falter.report.page.listing import DOUBT_BELOW, listing
from falter.report.recording.records import Recording
from falter.report.stress import VERDICTS, answer_words, change_words


def render_page(recording: Recording, in_editor: bool = False) -> str:
    """In an editor's webview, the page takes the editor's theme, and tells it of clicks."""
    page = _environment().get_template("page.html")
    return page.render(recording=recording, in_editor=in_editor, bundle=bundle())


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printed,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        views=views,
        listing=listing,
        gaps=gaps,
        answer_words=answer_words,
        change_words=change_words,
        VERDICTS=VERDICTS,
        DOUBT_BELOW=DOUBT_BELOW,
    )
    return environment


def _printed(value: object) -> object:
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return views.visible(str(value)) if is_text else value
