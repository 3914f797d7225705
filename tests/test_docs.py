"""The docs' links lead somewhere, and their commands and examples are ones that wirelint has."""

import re
from functools import cache
from pathlib import Path

import click
import pytest

from wirelint.cli import COMMANDS, main

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


@cache
def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```$", "", page.read_text("utf-8"))


@cache
def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def test_the_librarys_examples_run():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/reference/library.md").read_text(), re.S)
    assert blocks
    exec("\n".join(blocks), {})


@every_page
def test_links_lead_to_a_file_and_a_heading(page):
    broken = [(to, anchor) for to, anchor in links(page) if not to.exists() or (anchor and anchor not in anchors(to))]
    assert broken == []


def test_the_readme_links_to_every_page():
    linked = {to for to, _ in links(ROOT / "README.md")}
    assert set((ROOT / "docs").rglob("*.md")) - linked == set()


@every_page
def test_commands_have_the_options_that_they_are_shown_with(page):
    text = page.read_text("utf-8").replace("\\\n", " ")
    context = click.Context(main)
    for name, line in re.findall(rf"(?<![\w-])wirelint ({'|'.join(COMMANDS)}) ([^`\n]*)", text):
        own = re.sub(r'"[^"]*"|(^| )-- .*', "", line)  # Without another program's command.
        known = {option for one in main.get_command(context, name).get_params(context) for option in one.opts}
        assert set(re.findall(r"--[\w-]+", own)) <= known, f"wirelint {name} {line}"
