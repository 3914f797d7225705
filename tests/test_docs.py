import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_librarys_examples_run():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/reference/library.md").read_text(), re.S)
    assert blocks
    exec("\n".join(blocks), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", re.sub(r"(?s)```.*?```", "", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []
