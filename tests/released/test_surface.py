"""Nothing that the last release offered is gone. Additions are allowed."""

import json
from pathlib import Path

import pytest

from .surface import SECTIONS

RELEASED = json.loads(Path(__file__).with_name("surface.json").read_text())


@pytest.mark.parametrize("section", SECTIONS)
def test_nothing_is_removed(section):
    assert RELEASED[section]
    assert sorted(set(RELEASED[section]) - set(SECTIONS[section]())) == []
