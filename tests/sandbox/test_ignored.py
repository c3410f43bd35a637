"""What git ignores stays out of the sandbox."""

import py_compile
import subprocess
import venv
from pathlib import Path

import pytest

from falter.evidence.runner import Calls
from falter.sandbox import isolation
from falter.sandbox.box import Sandbox
from falter_anchors.behaviour import CouldNotRun
from tests.sandbox.running import one, run, write

SECRET = "KEY = 'STANDIN-444'\n"
READS = "def f():\n    from app.private import KEY\n    return KEY"


def git(folder, *words):
    subprocess.run(["git", "-C", folder, *words], check=True, capture_output=True)


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "GIT_CONFIG_GLOBAL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    write(tmp_path / "project", {"app/__init__.py": "", "app/private.py": SECRET})
    git(tmp_path / "project", "init")
    return tmp_path / "project"


def tried(file, source):
    """The result's text, and all the bytes that the sandbox was given."""
    with Sandbox(file) as box:
        result = run(box, source, "f()")
        given = b"".join(e.read_bytes() for e in box._folder.path.rglob("*") if e.is_file())
    return result.reason if isinstance(result, CouldNotRun) else result[0].text, given


def assert_kept_out(file, source=READS):
    text, given = tried(file, source)
    assert "which git ignores" in text and b"STANDIN" not in given


@pytest.mark.parametrize(
    "rules",
    [
        {".gitignore": "private.py"},
        {".gitignore": "/app/"},
        {".gitignore": "*"},
        {"app/.gitignore": "/private.*"},
        {".git/info/exclude": "private.py"},
        {"../config/git/ignore": "private.py"},
    ],
)
def test_every_place_for_rules_counts(project, rules):
    write(project, rules)
    py_compile.compile(project / "app/private.py")
    py_compile.compile(project / "app/private.py", project / "app/private.pyc")
    assert_kept_out(project / "main.py")


@pytest.mark.parametrize(
    "source",
    [
        "from app.private import KEY\ndef f(): return KEY",
        "KEY = 1\ntry: from app.private import *\nexcept ImportError: pass\ndef f(): return KEY",
        "def f():\n    try: import app.private\n    except Exception: return 0",
    ],
)
def test_code_that_gets_by_without_the_module_is_no_evidence(project, source):
    write(project, {".gitignore": "private.py"})
    assert_kept_out(project / "main.py", source)


def test_a_tracked_file_is_not_ignored(project):
    write(project, {".gitignore": "*.py"})
    git(project, "add", "-f", "app")
    assert tried(project / "main.py", READS)[0] == "'STANDIN-444'"


def test_a_named_file_runs_in_an_ignored_folder_but_its_siblings_stay_out(project):
    write(project, {".gitignore": "app/", "app/main.py": "def f(): return 1"})
    assert tried(project / "app/main.py", "def f(): return 1")[0] == "1"
    assert_kept_out(project / "app/main.py")


def test_a_repository_in_an_ignored_folder_has_its_own_rules(project):
    git(project.parent, "init")
    write(project.parent, {".gitignore": "*"})
    assert tried(project / "main.py", READS)[0] == "'STANDIN-444'"


@pytest.mark.parametrize("rules", [{"app/.gitignore": "private.py"}, {".gitignore": "app"}])
def test_an_inner_repository_obeys_its_own_rules_and_the_projects(project, rules):
    git(project / "app", "init")
    if "app/.gitignore" in rules:
        git(project, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},app")
    write(project, rules)
    assert_kept_out(project / "main.py")


def test_the_rules_count_before_git_init(tmp_path):
    write(tmp_path, {".gitignore": "private.py", "app/private.py": SECRET})
    assert_kept_out(tmp_path / "main.py")


def test_nothing_is_copied_where_git_cannot_tell(project):
    (project / ".git/index").write_text("damaged")
    text, given = tried(project / "main.py", READS)
    assert "git cannot read the repository" in text and b"STANDIN" not in given
    assert tried(project / "main.py", "def f(): return 1")[0] == "1"


def test_links_data_and_stale_bytecode_bring_nothing_in(project):
    files = {"app/.env": SECRET, "app/old.py": SECRET, "app/gone.py": SECRET}
    write(project, {".gitignore": "private.py", "app/fresh.py": "X = 1", **files})
    caches = [py_compile.compile(project / f"app/{e}.py") for e in ("old", "gone", "fresh")]
    write(project, {"app/old.py": "KEY = None"})
    (project / "app/gone.py").unlink()
    (project / "app/link.py").symlink_to("private.py")
    text, given = tried(project / "main.py", "import app.old\ndef f(): return app.old.KEY")
    assert text == "None" and b"STANDIN" not in given
    assert Path(caches[-1]).read_bytes() in given


def test_an_ignored_package_takes_one_stand_in(project):
    many = {f"app/made/m{n}.py": SECRET for n in range(1000)}
    write(project, {".gitignore": "made/\nprivate.py", "app/made/__init__.py": SECRET, **many})
    text, given = tried(project / "main.py", "import app.made.m7\ndef f(): return app")
    assert "`app.made`, which git ignores" in text and len(given) < 1000


def test_the_environment_in_the_project_is_used(project):
    venv.create(project / ".venv", symlinks=True)
    write(project, {".gitignore": ".venv"})
    write(next(project.glob(".venv/lib/*/site-packages")), {"theirs.py": "X = 7"})
    assert tried(project / "main.py", "import theirs\ndef f(): return theirs.X")[0] == "7"


def test_a_generated_version_blocks_only_the_code_that_uses_it(project):
    files = {"app/__init__.py": "from ._version import __version__", "app/_version.py": SECRET}
    write(project, {".gitignore": "_version.py\nprivate.py", **files})
    assert tried(project / "app/main.py", "def f(): return 1")[0] == "1"
    for use in ("V", "V.split()", "f'{V}'", "V == '1'"):
        source = f"from app import __version__ as V\ndef f(): return {use}"
        assert_kept_out(project / "app/main.py", source)


def test_no_input_is_made_from_an_ignored_file(project):
    write(project, {"keys.py": "from typing import Literal\nKey = Literal['STANDIN-444']"})
    source = b"from keys import Key\ndef f(key: Key): return 1 / 0"
    assert "STANDIN" in repr(Calls.of(source, len(source), 0, project / "main.py"))
    write(project, {".gitignore": "keys.py"})
    assert "STANDIN" not in repr(Calls.of(source, len(source), 0, project / "main.py"))


def test_a_project_among_the_systems_libraries_is_hidden(project, monkeypatch):
    write(project, {".env": SECRET, "../library": "shared"})
    libraries = (*isolation._LINUX_LIBRARIES, str(project.parent))
    monkeypatch.setattr(isolation, "_LINUX_LIBRARIES", libraries)
    source = "def f(name): return open(name).read()"
    with Sandbox(project / "main.py") as box:
        assert one(box, source, f"f('{project.parent}/library')").text == "'shared'"
        assert one(box, source, f"f('{project}/.env')").kind == "blocked"


def test_the_profile_for_macos_never_opens_the_project():
    scratch, packages = Path("/scratch"), Path("/usr/share/app/.venv/lib/site-packages")
    assert "/Users" not in isolation.seatbelt_profile([packages], scratch, Path("/Users/me/app"))
    profile = isolation.seatbelt_profile([packages], scratch, Path("/usr/share/app"))
    opened, hidden, reopened = profile.split("\n")[5:8]
    assert '"/usr/share"' in opened and str(packages) in reopened
    assert hidden == '(deny file-read-data file-map-executable (subpath "/usr/share/app"))'


@pytest.mark.parametrize(
    ("name", "is_tracked", "is_given"),
    [
        ("app/data/rates.json", True, True),
        ("app/data/rates.json", False, False),
        ("app/.env", True, False),
        ("rates.json", True, False),
    ],
)
def test_a_call_gets_only_the_data_that_git_tracks_in_a_package(
    project, name, is_tracked, is_given
):
    write(project, {name: "PUBLIC-555", "app/private.py": ""})
    git(project, "add", name if is_tracked else "app/private.py")
    source = f"def f():\n    return open(__file__[:-len('app/a.py')] + {name!r}).read()"
    text, given = tried(project / "app/a.py", source)
    assert (text == "'PUBLIC-555'", b"PUBLIC" in given) == (is_given, is_given)
