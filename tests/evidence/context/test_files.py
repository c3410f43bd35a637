"""Which files a prompt may draw on."""

import codecs
import subprocess

import pytest

from falter.evidence.context import files
from falter_anchors.syntax.python.language import PYTHON

TOTAL = ("shop/cart.py", "gross_total")


@pytest.mark.parametrize("is_repository", [False, True])
def test_nothing_that_git_ignores_is_shown(shop, is_repository):
    if is_repository:
        subprocess.run(["git", "init", "-q", shop.root], check=True)
    signs = ("sku", "nothing to pay")
    assert all(each in shop.seen(*TOTAL) for each in signs)
    shop.write({".gitignore": "items.py\ntests/\n"})
    assert not any(each in shop.seen(*TOTAL) for each in signs)


def test_where_git_cannot_tell_no_other_file_is_shown(shop):
    shop.write({".git": "not a repository"})
    seen = shop.seen(*TOTAL)
    assert "sku" not in seen and "def net_total" in seen
    (warning,) = shop.warnings
    assert warning.endswith("Until then, the model sees no other file of the project.")


@pytest.mark.parametrize("name", ["shop/items.py", "tests", "shop/cart.py"])
def test_a_link_out_of_the_project_is_not_followed(shop, tmp_path, name):
    moved = (shop.root / name).rename(tmp_path / "elsewhere")
    (shop.root / name).symlink_to(moved)
    assert ("nothing to pay" if name == "tests" else "sku") not in shop.seen(*TOTAL)


def test_no_stored_copy_of_the_function_is_shown(shop):
    buffer = (shop.root / TOTAL[0]).read_bytes()
    old = buffer.replace(b"raise NotImplementedError", b"return the_old_way()")
    shop.write({"shop/cart_backup.py": old, TOTAL[0]: old.replace(b"rounded", b"as it was")})
    assert "the_old_way" not in shop.seen(*TOTAL, source=buffer)


def test_a_changed_file_is_read_again(shop):
    assert "sku" in shop.seen(*TOTAL)
    shop.write({"shop/items.py": "class Item:\n    ean: str\n"})
    assert "ean: str" in shop.seen(*TOTAL)


@pytest.mark.parametrize(
    "stored",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: f"# coding: cp932\n{text}".encode("cp932"),
        lambda text: f"{text}\ndef broken(:\n".encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(shop, stored):
    text = 'class Item:\n    """品物\n\n    More.\n    """\n    # A note.\n    sku: str = "番号"\n'
    clean = shop.write({"shop/items.py": text}).seen(*TOTAL)
    assert 'class Item  # 品物\n    sku: str = "番号"' in clean
    assert shop.write({"shop/items.py": stored(text)}).seen(*TOTAL) == clean


@pytest.mark.parametrize("rest", [b"\0", b"# \xff\n", b"x = 1\n" * 50_000, b"x = " + b"(" * 900])
def test_an_unfit_file_is_skipped(shop, rest):
    seen = shop.write({"shop/items.py": b"class Item:\n    sku: str\n" + rest}).seen(*TOTAL)
    assert "sku" not in seen and "round_cents(amount)" in seen


def test_the_home_folder_is_no_project(shop, monkeypatch):
    monkeypatch.setenv("HOME", str(shop.root))
    assert "nothing to pay" not in shop.seen(*TOTAL)


def test_in_a_monorepo_the_nearest_files_are_listed(shop, monkeypatch):
    monkeypatch.setattr(files, "_MOST_FILES", 9)
    shop.write({f"apps/{n}/main.py": "" for n in range(20)})
    paths = files.ProjectFiles(shop.root / TOTAL[0], PYTHON).paths
    assert len(paths) == 9 and {"items.py", "test_cart.py"} <= {each.name for each in paths}
