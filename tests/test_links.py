"""Every link of the manual leads somewhere, and every page can be found from the README."""

import re
from collections import Counter
from urllib.parse import unquote, urlsplit

from manual import REPOSITORY, links_in, sections_of, without_blocks

DOCS = sorted(REPOSITORY.glob("docs/**/*.md"))
OTHERS = ("README.md", "CONTRIBUTING.md", "examples/README.md", "web/README.md")


def anchors_in(text):
    """As GitHub makes them of headings."""
    seen, anchors = Counter(), set()
    for heading in re.findall(r"^#+ (.*)", without_blocks(text), re.MULTILINE):
        words = re.sub(r"\]\([^)]*\)", "", heading).strip().lower()
        anchor = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
        anchors.add(f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
        seen[anchor] += 1
    return anchors


def broken_links_of(page):
    for link in links_in(page.read_text()):
        parts = urlsplit(link)
        target = page.parent / unquote(parts.path) if parts.path else page
        if parts.scheme:
            continue
        if not target.exists() or (
            parts.fragment and parts.fragment not in anchors_in(target.read_text())
        ):
            yield link


def test_every_link_and_anchor_resolves():
    pages = [*DOCS, *(REPOSITORY / name for name in OTHERS)]

    broken = [
        f"{page.relative_to(REPOSITORY)}: {link}"
        for page in pages
        for link in broken_links_of(page)
    ]

    assert not broken, "\n".join(broken)


def test_a_missing_page_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# Run:ai's `flags`\n# Twice\n# Twice\n```\n# Comment\n[no link](code.md)\n```\n"
        "[a](#runais-flags) [`b`](page.md#twice-1) [c](https://example.org/x#y)\n"
        "[d](#comment) [e](page.md#twice-2) ![f](gone.png)\n"
    )

    assert list(broken_links_of(page)) == ["#comment", "page.md#twice-2", "gone.png"]


def test_every_page_is_in_the_table_of_the_readme():
    listed = {REPOSITORY / link for link in links_in(sections_of("README.md")["Manual"])}

    assert [page.name for page in DOCS if page not in listed] == []
