"""`--diff` while git is in the middle of something, and in its other kinds of working tree."""

import os
from contextlib import suppress
from pathlib import Path
from subprocess import CalledProcessError

import pytest

from falter.project.revision import export
from tests.project.test_choosing import choose
from tests.projects import commit, function, git, write

THEIRS, OURS, NEW = function("theirs"), function("ours"), function("new")


def text(rate, *functions):
    return f"RATE = {rate}\n\n\n{function('same')}{''.join(functions)}"


def branches():
    commit({"a.py": text(1)})
    git("branch", "topic")
    commit({"a.py": text(2, THEIRS), "b.py": THEIRS, "broken.py": "def (\n"})
    git("switch", "topic")
    commit({"a.py": text(3, OURS)})


def conflict(*words):
    with suppress(CalledProcessError):
        git(*words)
    assert "<<<<<<<" in Path("a.py").read_text()


@pytest.mark.parametrize("verb", ["merge", "cherry-pick", "rebase"])
@pytest.mark.parametrize("is_linked", [False, True])
def test_what_git_brought_in_is_no_change_but_what_the_user_wrote_is(verb, is_linked):
    branches()
    if is_linked:
        git("worktree", "add", "-b", "other", "../linked")
        os.chdir("../linked")
    conflict(verb, "main")
    write({"a.py": text(3, THEIRS, OURS, NEW)})
    assert choose(diff="HEAD") == (["a.py:new"], {})
    if verb != "cherry-pick":  # which copies the code into this branch
        assert choose(diff="main")[0] == ["a.py:ours", "a.py:new"]


def test_what_a_revert_brings_back_is_no_change():
    for each in (text(1, THEIRS), text(2), text(3)):
        commit({"a.py": each})
    conflict("revert", "HEAD~1")
    write({"a.py": text(3, THEIRS, NEW)})
    assert choose(diff="HEAD")[0] == ["a.py:new"]


def test_the_hook_before_a_merge_commit_knows_the_other_side(monkeypatch):
    branches()
    write({"b.py": THEIRS})
    assert choose(diff="HEAD")[0] == ["b.py:theirs"]
    monkeypatch.setenv(f"GITHEAD_{git('rev-parse', 'main').strip()}", "main")
    assert choose(diff="HEAD")[0] == []


def test_a_linked_tree_shares_the_excludes_and_a_submodule_has_its_own_history(project):
    commit({"a.py": text(1)})
    write({".git/info/exclude": "mine.py\n"})
    git("worktree", "add", "../linked")
    os.chdir("../linked")
    git("-c", "protocol.file.allow=always", "submodule", "add", str(project), "sub")
    write({"mine.py": NEW, "sub/a.py": text(1, NEW)})
    assert choose(diff="HEAD") == ([], {"sub": "another repository"})
    assert choose("sub", diff="HEAD") == (["sub/a.py:new"], {})


@pytest.mark.parametrize("name", ["../out.py", ".git/config", "a/.GIT/b", ".g\u200cit/b"])
def test_an_export_leaves_out_the_names_of_a_hostile_tree(project, tmp_path, name):
    commit({"a.py": "MARK = 1\n"})
    blob = git("rev-parse", "HEAD:a.py").strip()
    (folder := tmp_path / "export/inner").mkdir(parents=True)
    export(project, {name: blob, "b/c.py": blob}, folder)
    written = (e for e in folder.parent.rglob("*") if e.is_file() and b"MARK" in e.read_bytes())
    assert [*written] == [folder / "b/c.py"]
