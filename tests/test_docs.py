"""Every relative link, and every mention of a path in the docs, leads somewhere."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]
FENCED = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)


def tracked(*patterns):
    listed = subprocess.check_output(["git", "ls-files", "-z", *patterns], cwd=ROOT, text=True)
    return [ROOT / name for name in listed.split("\0") if name]


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """The names that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def exists(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def broken_links(page):
    links = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [link for link in links if "://" not in link and not exists(link, page)]


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# What `--write` does\n[a](#what---write-does) [b](a.md#gone) [`c`](gone.md) `f[0](x)`\n"
        "```sh\n# gone\n[d](code.md)\n```\n"
    )
    assert broken_links(page) == ["a.md#gone", "gone.md"]


def test_no_link_is_broken():
    pages = tracked("*.md")
    assert ROOT / "README.md" in pages
    assert [(page, link) for page in pages for link in broken_links(page)] == []


def test_every_doc_that_a_file_mentions_exists():
    mentions = [
        (file, path)
        for file in tracked("*.md", "*.py", "*.ts", "*.toml", "*.yml", "*/package.json", "scripts")
        for path in re.findall(r"\bdocs/[\w./-]+\.(?:md|png)\b", file.read_text(errors="replace"))
    ]
    assert mentions
    assert [(file, path) for file, path in mentions if not (ROOT / path).exists()] == []
