"""The page's scripts and styles, and the policy that lets nothing else run or load."""

import base64
import hashlib
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_SCRIPTS = ("plots.js", "traces.js", "page.js")
_STYLES = ("theme.css", "layout.css", "code.css")
_MAP_STYLE = re.compile(r'\.id="([0-9a-f]{64})"')


@dataclass(frozen=True)
class Bundle:
    plotly: str
    script: str
    style: str
    # Plotly adds a style sheet for maps, which the policy would refuse, unless it finds this id.
    unwanted_styles: tuple[str, ...]
    policy: str


@cache
def bundle() -> Bundle:
    own = files(__package__) / "assets"
    plotly = (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")
    script, style = (
        "\n".join((own / name).read_text("utf-8") for name in names)
        for names in (_SCRIPTS, _STYLES)
    )
    policy = (
        f"default-src 'none'; script-src {_hash(plotly)} {_hash(script)}; "
        # The empty sheet is Plotly's, which it fills rule by rule.
        f"style-src {_hash(style)} {_hash('')}; base-uri 'none'; form-action 'none'"
    )
    return Bundle(plotly, script, style, tuple(_MAP_STYLE.findall(plotly)), policy)


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
