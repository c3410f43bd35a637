"""Reading refuses with a reason, and writing changes nothing but the edit."""

import os
import resource
import struct
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from falter.errors import FalterError, Unreadable
from falter.project.source_file import SourceFile

STUB = b"def f():\n    pass\n"
ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"
# Linux's form of: user::rw- user:77:rw- group::r-- mask::rw- other::---
ENTRIES = [(1, 6, -1), (2, 6, 77), (4, 4, -1), (16, 6, -1), (32, 0, -1)]
ACL = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in ENTRIES)
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as two users")


@pytest.fixture
def in_project():
    """These tests have `tmp_path` to themselves."""


def fill(path, code=b"return 1"):
    file = SourceFile.read(path)
    file.require_writable()
    file.write(file.source.replace(b"pass", code))


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.py", b"x\0", "binary"),
        ("a.py", "x = 1".encode("utf-16"), "UTF-16 or UTF-32; save it as UTF-8"),
        ("a.go", b"// caf\xe9", "not UTF-8 text"),
        ("a.py", b"x = 1\n" * 200_000, "larger than 1 MB"),
        ("a.py", None, "cannot be read: No such file or directory"),
        ("", None, "not a regular file"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_an_unreadable_file_has_a_short_reason(tmp_path, name, content, reason):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(Unreadable, match=str(tmp_path)) as caught:
        SourceFile.read(tmp_path / name)
    assert caught.value.reason == reason


@pytest.mark.parametrize(
    ("encoding", "rare"),
    [
        ("cp932", b"\x87\x90\x81\xe0\xfa\x5c"),
        ("big5", b"\xa2\xcc\xa4\x51"),
        ("euc_jp", b"\x8f\xa2\xb7~"),
        ("iso2022_jp", b"\x1b$@0!\x1b(B"),
    ],
)
def test_characters_with_two_spellings_keep_theirs(tmp_path, encoding, rare):
    assert rare.decode(encoding).encode(encoding) != rare
    lines = [b'x = "%s"', b'def f(a="%s"): pass', b'def g(a="%s"): pass # %s.', b'y = "%s"']
    content = b"\r\n".join([b"# coding: " + encoding.encode(), *lines]).replace(b"%s", rare)
    (path := tmp_path / "a.py").write_bytes(content)
    fill(path)
    assert path.read_bytes() == content.replace(b"pass", b"return 1")


def test_a_character_is_not_swapped_for_a_look_alike(tmp_path):
    (path := tmp_path / "a.py").write_bytes(content := b"# coding: shift_jis\n" + STUB)
    with pytest.raises(FalterError, match="holds '¥'"):
        fill(path, "return '¥n'".encode())  # its byte is the backslash's
    assert path.read_bytes() == content


@pytest.mark.parametrize("on_folder", [False, True])
def test_an_access_list_is_neither_lost_nor_gained(tmp_path, on_folder):
    (path := tmp_path / "a.py").write_bytes(STUB)
    try:
        os.setxattr(*((tmp_path, DEFAULT) if on_folder else (path, ACCESS)), ACL)
    except (OSError, AttributeError):
        pytest.skip("no access lists here")
    mode = path.stat().st_mode
    fill(path)
    lists = [os.getxattr(path, name) for name in os.listxattr(path) if name == ACCESS]
    assert lists == ([] if on_folder else [ACL]) and path.stat().st_mode == mode
    assert b"return 1" in path.read_bytes() and list(tmp_path.iterdir()) == [path]


@contextmanager
def a_colleagues_file():
    """Acts as a member of the file's group, who is not its owner."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        (path := Path(folder, "a.py")).write_bytes(STUB)
        os.chown(path, 1234, 2345)
        path.chmod(0o660)
        groups, own = os.getgroups(), os.getegid()
        os.setgroups([2345])
        os.setegid(5555)
        os.seteuid(5555)
        try:
            yield path
        finally:
            os.seteuid(0)
            os.setegid(own)
            os.setgroups(groups)


@as_root
def test_a_colleagues_file_stays_theirs():
    with a_colleagues_file() as path:
        fill(path)
        facts = path.stat()
        assert (facts.st_uid, facts.st_gid, facts.st_mode & 0o777) == (1234, 2345, 0o660)
        assert b"return 1" in path.read_bytes() and list(path.parent.iterdir()) == [path]


def test_a_write_in_place_that_fails_is_undone(tmp_path, monkeypatch):
    (path := tmp_path / "a.py").write_bytes(STUB)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_the_disk(*unused):
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(STUB) + 2, limits[1]))
        raise PermissionError

    monkeypatch.setattr(os, "chown", fill_the_disk)
    try:
        with pytest.raises(FalterError, match="The file is unchanged"):
            fill(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == STUB and list(tmp_path.iterdir()) == [path]
