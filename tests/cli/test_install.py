"""A wheel, and an install from a git URL, work outside the checkout."""

import json
import os
import site
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import MODEL, model_folder

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_falter_generates(tmp_path, source):
    model_folder()
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
        (requirement,) = tmp_path.glob("*.whl")
    home = tmp_path / "env"
    run(sys.executable, "-m", "venv", "--without-pip", home)
    run(sys.executable, "-m", "pip", "--python", home, "install", "--no-deps", requirement)
    # The dependencies are borrowed. The checkout is not: a folder named here has its .pth unread.
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    where = "import falter_anchors as a; print(a.__path__[0])"
    assert Path(run(home / "bin/python", "-c", where, cwd=tmp_path, env=env)).is_relative_to(home)
    tracked = run("git", "ls-tree", "-r", "--name-only", "HEAD", "server", "anchors", cwd=ROOT)
    names = [name.partition("/")[2] for name in tracked.splitlines()]
    lost = [name for name in names if not (packages / name).exists()]
    assert lost == ["falter/sandbox/guest/ruff.toml"]  # only the linter reads it

    (tmp_path / "a.py").write_text('def double(n):\n    """Twice n."""\n')
    words = ("generate", "a.py", "--model", MODEL, "--format", "json", "--evidence", "execution")
    report = json.loads(run(home / "bin/falter", *words, cwd=tmp_path, env=env))
    (file,) = report["files"]
    assert "return" in file["text"]
    assert report["calibrated"] and file["functions"][0]["evidence"] == "execution"
