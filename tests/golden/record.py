"""Writes the expected values that are missing: `python -m tests.golden.record`.

It writes those of a new version, and those of a shipped profile that is new or was refitted.
It never changes the values of a version, or of a profile, that already has them.
"""

import hashlib
import json
from pathlib import Path

from falter.models.backend import Monitor
from falter.models.local.load import load_engine
from falter.profiles import PROMPT_VERSION, READING_VERSION, SHIPPED
from falter.profiles.file import FORMAT_VERSION
from falter.settings import Settings
from tests.golden.prompts import current_project_prompts, current_prompts, current_reading_prompts
from tests.golden.risks import Replay, current_features, current_risks, gather_evidence
from tests.servers import MODEL

EXPECTED = Path(__file__).parent / "expected"
PROMPTS = EXPECTED / f"prompts-{PROMPT_VERSION}.json"
PROJECT_PROMPTS = EXPECTED / f"project-prompts-{PROMPT_VERSION}.json"
READING_PROMPTS = EXPECTED / f"reading-prompts-{READING_VERSION}.json"
CURRENT_PROMPTS = {
    PROMPTS: current_prompts,
    PROJECT_PROMPTS: current_project_prompts,
    READING_PROMPTS: current_reading_prompts,
}
FEATURES = {
    "generating": EXPECTED / f"features-{FORMAT_VERSION}.json",
    "reading": EXPECTED / f"reading-features-{READING_VERSION}.json",
}


def digest(path):
    return hashlib.sha256(json.dumps(json.loads(path.read_bytes())).encode()).hexdigest()[:12]


def risks_file(profile):
    """A profile's contents are its version, so a refitted one gets another file."""
    return EXPECTED / f"risks-{profile.stem}-{FORMAT_VERSION}-{digest(profile)}.json"


def _write(path, values):
    def rounded(value):
        return round(value, 6) if isinstance(value, float) else value

    rows = (f"{json.dumps(k)}: {json.dumps([*map(rounded, v)])}" for k, v in values.items())
    path.write_text("{\n" + ",\n".join(rows) + "\n}\n")
    print(f"Wrote {path.name}")


def main():
    for path, current in CURRENT_PROMPTS.items():
        if not path.exists():
            _write(path, current())
    new = [activity for activity, path in FEATURES.items() if not path.exists()]
    model = Replay(load_engine(Settings(model=MODEL, threads=1), Monitor()) if new else None)
    gathered = gather_evidence(model)
    if new:
        model.save()
    for activity in new:
        _write(FEATURES[activity], current_features(gathered, activity))
    wanted = {risks_file(each): each for each in SHIPPED.glob("*.json")}
    for path, profile in wanted.items():
        if not path.exists():
            _write(path, current_risks(gathered, profile))
    for path in set(EXPECTED.iterdir()) - {*CURRENT_PROMPTS, *FEATURES.values(), *wanted}:
        path.unlink()


if __name__ == "__main__":
    main()
