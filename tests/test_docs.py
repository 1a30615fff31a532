"""The Python in the README and the docs runs, and their links lead somewhere."""

import re
from pathlib import Path

import pytest

import tdkit as td

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.DOTALL | re.MULTILINE)
LINK = re.compile(r"\]\((?!\w+:)([^)#]+)[^)]*\)")


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in text_of(page)], ids=lambda page: page.name
)
def test_a_page_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = text_of(page), {"__name__": __name__}
    blocks = list(BLOCK.finditer(text))
    assert len(blocks) == text.count("```python"), "a block is indented or left open"
    for block in blocks:
        padding = "\n" * text.count("\n", 0, block.start(1))  # tracebacks name the page's line
        exec(compile(padding + block[1], page, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = LINK.findall(BLOCK.sub("", text_of(page)))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_headings(page):
    for link, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#([^)]+)\)", text_of(page)):
        prose = BLOCK.sub("", text_of(page.parent / link if link else page))
        headings = re.findall(r"^#+ (.*)$", prose.lower(), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", words).replace(" ", "-") for words in headings]


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", text_of(PAGES[0]), re.MULTILINE)
    assert sorted(listed) == [page.name for page in PAGES[1:]]


def test_the_api_page_lists_every_public_name():
    listed = re.findall(r"^\| \[`td\.(.*?)`\]", text_of(ROOT / "docs" / "api.md"), re.MULTILINE)
    public = [*td.__all__, *(f"targets.{name}" for name in td.targets.__all__)]
    assert sorted(listed) == sorted(public)
