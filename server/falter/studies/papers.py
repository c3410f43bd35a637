"""Each paper's claims beside our figures, from the rows that its study kept."""

from pathlib import Path
from typing import Annotated

import typer

from falter.calibration.rows import RowFile
from falter.calibration.tables import table
from falter.cli.measuring import INTERVALS, publish
from falter.errors import FalterError
from falter.studies.anchors import claims as anchors
from falter.studies.brewing import claims as brewing
from falter.studies.instability import claims as instability
from falter.studies.mpd import claims as mpd
from falter.studies.shared.claims import RULE
from falter.studies.strategies import claims as strategies

_PAPERS = {
    "Dynamic instability (arXiv 2602.02863)": instability,
    "Structural anchors (arXiv 2604.12214)": anchors,
    "Chain of thought against programs (known from a news summary)": strategies,
    "Perturbation diagnostics (arXiv 2604.01639)": mpd,
    "From brewing to resolution": brewing,
}
_HEADER = ["Claim", "Measure", "The paper", "Ours", "Verdict"]


def command(
    rows: Annotated[Path, typer.Option(help="The file that the papers' studies kept rows in.")],
) -> None:
    """Which of the five papers' claims reproduce. Needs no model."""
    file, sections, lacking = RowFile(rows), [], []
    for title, study in _PAPERS.items():
        if not (samples := study.claims(file)):
            lacking.append(title)
            continue
        sections.append(f"## {title}")
        for sample, claims in samples.items():
            cells = (
                [e.words, e.measure, e.paper, format(e.ours, e.form), e.verdict] for e in claims
            )
            sections += [f"{sample}:", table(_HEADER, cells)]
    if not sections:
        raise FalterError(f"{rows} holds no paper's rows. Run one's study with the same --rows.")
    if lacking:
        sections.append("## Not measured\n\n" + "\n".join(f"- {each}" for each in lacking))
    facts = f"{file.subject}. {RULE} {INTERVALS}"
    publish("What reproduces", facts, *sections, machines=file.machines)
