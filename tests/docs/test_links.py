"""Every link in the manual leads to a page and a heading that exist."""

import re

import pytest

from support import REPOSITORY

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")])


def prose(page):
    return re.sub(r"(?ms)^(````?)\w+\n.*?^\1$", "", page.read_text(encoding="utf-8"))


def links(page):
    """The file and the anchor of each link within the repository."""
    text = re.sub(r"`[^`]*`", "", prose(page))
    for target in re.findall(r'(?:\]\(|src=")([^)":]+)[)"]', text):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target.name


def test_the_readme_lists_every_page():
    readme = REPOSITORY / "README.md"
    listed = {target for target, _ in links(readme)}
    assert set(PAGES) - listed == {readme}
