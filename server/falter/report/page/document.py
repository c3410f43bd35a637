"""Fills the page's templates, and puts its scripts and styles inside it."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from falter.report.gaps import gaps
from falter.report.page import views
from falter.report.page.listing import DOUBT_BELOW, listing
from falter.report.recording.records import Recording
from falter.report.stress import VERDICTS, answer_words, change_words, conclusion, deformation_words
from falter.report.verdict import verdict

_SCRIPTS = ("plots.js", "curve.js", "layers.js", "traces.js", "page.js")
_STYLES = ("theme.css", "layout.css", "code.css")


def render_page(recording: Recording, in_editor: bool = False) -> str:
    """The page's HTML. In an editor, it takes the editor's theme and tells it of clicks."""
    page = _environment().get_template("page.html")
    return page.render(recording=recording, in_editor=in_editor, bundle=_bundle())


@cache
def _bundle() -> dict[str, str]:
    """The scripts and styles, and the policy that lets nothing else run or load."""

    def read(folder: str, *names: str) -> str:
        return "\n".join((files(__package__) / folder / each).read_text("utf-8") for each in names)

    uplot = f"/* uPlot\n{read('uplot', 'LICENSE')} */\n{read('uplot', 'uPlot.iife.min.js')}"
    script = read("assets", *_SCRIPTS)
    style = f"{read('uplot', 'uPlot.min.css')}\n{read('assets', *_STYLES)}"
    policy = (
        f"default-src 'none'; script-src {_hash(uplot)} {_hash(script)}; "
        f"style-src {_hash(style)}; base-uri 'none'; form-action 'none'"
    )
    return {"uplot": uplot, "script": script, "style": style, "policy": policy}


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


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
        conclusion=conclusion,
        deformation_words=deformation_words,
        verdict=verdict,
        VERDICTS=VERDICTS,
        DOUBT_BELOW=DOUBT_BELOW,
    )
    return environment


def _printed(value: object) -> object:
    """Makes visible every text that a template prints. Jinja then escapes it."""
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return views.visible(str(value)) if is_text else value
