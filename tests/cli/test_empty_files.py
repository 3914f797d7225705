"""A file of the user's that has nothing in it."""

import pytest

from tests.support.cli import wirelint


@pytest.mark.parametrize("text", ["", "\ufeff\n", "# Nothing yet.\n"])
@pytest.mark.parametrize("option", ["--baseline", "--scripts", "--scenarios"])
def test_it_is_said_to_be_empty(tmp_path, option, text):
    (path := tmp_path / "mine.yaml").write_text(text, "utf-8")
    result = wirelint("test", "http://127.0.0.1:1", option, path)
    assert (result.exit_code, f"{path} is empty" in result.stderr) == (2, True)


def test_an_empty_baseline_can_be_updated(tmp_path):
    (path := tmp_path / "known.yaml").touch()
    assert "cannot reach" in wirelint("test", "http://127.0.0.1:1", "--baseline", path, "--update-baseline").stderr
