"""The manual's pages, as a Markdown reader sees them."""

import re
from functools import cache

from markdown_it import MarkdownIt

from tests.support.world import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "SECURITY.md", *sorted(DOCS.rglob("*.md"))]


@cache
def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def inline(page, *types):
    return [token for block in blocks(page) for token in block.children or () if token.type in types]


def spans(page):
    return [token.content for token in inline(page, "code_inline")]


def fences(page, language):
    return [block.content for block in blocks(page) if block.type == "fence" and block.info == language]


def shell_lines(page):
    return [line for text in fences(page, "sh") for line in text.replace("\\\n", " ").splitlines() if line]


def links(page):
    targets = [token.attrs.get("href") or token.attrs["src"] for token in inline(page, "link_open", "image")]
    return [target for target in targets if "://" not in target]


def anchors(page):
    """As GitHub makes them."""
    headings = [blocks(page)[at + 1].content for at, block in enumerate(blocks(page)) if block.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
