"""Every example in the docs runs.

A YAML block with `steps:` is a scenario, and must pass. A comment on the line before it can say otherwise:
`<!-- expect: failed -->`, or `<!-- file: NAME -->` to save it for the page's later blocks.
"""

import re
import subprocess
import sys

import pytest

from support import REPOSITORY, blocks

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def has_a_scenario(page):
    return any(language == "yaml" and re.search("(?m)^steps:", text) for _, language, text in blocks(page))


@pytest.mark.linux
@pytest.mark.parametrize("page", [page for page in PAGES if has_a_scenario(page)], ids=lambda page: page.name)
def test_the_examples_do_what_the_page_says(project, page):
    ran = 0
    for notes, language, text in blocks(page):
        name = notes.get("file", "example.yaml")
        project.write(name, text.encode())
        if language == "yaml" and re.search("(?m)^steps:", text) and not name.rpartition("/")[2].startswith("_"):
            entries = project.report(name, env={"API_TOKEN": "example-token"})["scenarios"]
            assert {each["status"] for each in entries} == {notes.get("expect", "passed")}, (
                text,
                entries[0]["failure"],
            )
            ran += 1
        elif language == "python" and "import mockrun" in text:
            subprocess.run([sys.executable, "-c", text], cwd=project.path, env=project.env, check=True)
            ran += 1
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"))
    assert [link for link in re.findall(r"\]\(([^):#]+)[)#]", prose) if not (page.parent / link).exists()] == []
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text(encoding="utf-8")
