"""Every `python` block of the docs runs, and every link leads somewhere."""

import re
from pathlib import Path

import pytest

from tests.support.examples import check_example, examples_in

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@pytest.mark.parametrize(("code", "printed"), examples_in(PAGES))
def test_example_runs(code, printed, provider, tmp_path):
    check_example(code, printed, provider, tmp_path)


def prose(page):
    return re.sub(r"^(`{3,}).*?^\1$", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)", re.sub(r"`[^`\n]*`", "", prose(page)))
    assert [link for link in links if not resolves(link, page)] == []


def test_the_pages_that_code_and_messages_name_exist():
    named = {
        page
        for folder in ("webui", "static", "apps", "tests")
        for file in (ROOT / folder).rglob("*")
        if file.suffix in {".py", ".json", ".html", ".js", ".md", ".yaml", ".example"}
        for page in re.findall(r"\bdocs/[\w-]+\.md", file.read_text(encoding="utf-8"))
    }
    assert "docs/models.md" in named
    assert [page for page in named if not (ROOT / page).exists()] == []


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_the_readme_lists_every_page(readme):
    text = (ROOT / readme).read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in text] == []
