from pathlib import Path

import pytest

from falter.git import GitError, WorkTree, repository_of
from tests.projects import commit, git, project, write  # noqa: F401

pytestmark = pytest.mark.usefixtures("project")
FILES = {
    ".gitignore": "lib/\n.env\n",
    **dict.fromkeys(["lib/deep/a.py", "src/lib/a.py", "src/lib/b.py", "new/.env", "new/a.py"], ""),
}


def ignored(within=".", **options):
    top = Path.cwd()
    return sorted(str(e.relative_to(top)) for e in WorkTree(top, **options).ignored(top / within))


def test_a_folder_that_is_no_repository_has_its_rules_too_and_stays_none():
    write(FILES)
    assert {"lib", "new/.env", "src/lib"} <= {*ignored()} <= {"lib", "new/.env", "src", "src/lib"}
    assert repository_of(Path.cwd()) is None


def test_a_tracked_file_is_never_ignored():
    write(FILES)
    git("init")
    git("add", "-f", "src/lib/a.py")
    assert ignored() == ["lib", "new/.env", "src/lib/b.py"]
    assert ignored("src") == ["src/lib/b.py"] and ignored("lib/deep") == ["lib"]


def test_the_global_ignore_file_counts_only_when_asked_for(tmp_path, monkeypatch):
    commit({"a.py": ""})
    write({"mine.py": "", tmp_path / "config/git/ignore": "mine.py\n"})
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("HOME", str(tmp_path))
    assert ignored() == [] and ignored(personal=True) == ["mine.py"]


def test_inner_repositories_are_found():
    commit({"a.py": ""})
    git("clone", ".", "added")
    git("add", "added")
    git("clone", ".", "deep/loose")
    assert WorkTree(Path.cwd()).repositories() == [Path.cwd() / e for e in ("added", "deep/loose")]


def test_no_program_that_the_repository_names_is_run():
    commit({"a.py": "", ".gitattributes": "*.py filter=x\n"})
    for key in ("filter.x.clean", "core.fsmonitor", "core.pager"):
        git("config", key, f"touch {Path.cwd()}/ran #")
    write({"a.py": "changed"})
    tree, file = WorkTree(Path.cwd()), Path.cwd() / "a.py"
    assert tree.ignored() == set() and tree.repositories() == []
    assert tree.attributes([file], "filter") == {(file, "filter"): "x"}
    assert not Path("ran").exists()


def test_a_failure_names_its_cause(monkeypatch):
    write({".git": "nonsense"})
    with pytest.raises(GitError, match="cannot read the repository"):
        ignored()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(GitError, match="Install it"):
        ignored()
