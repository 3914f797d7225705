"""Arguments that lack only their closing brackets, and a finish that the rest of the stream disproves."""

from dataclasses import replace

import pytest

from tests.support.streams import exchange, run
from wirelint.validator import End, check
from wirelint.validator.dialects import DIALECTS

from .rescue.replies import DIALECTS as NAMES
from .rescue.replies import sent

TOOLS = {"save": {"type": "object", "required": ["path", "lines"]}}
WHOLE = '{"path": "a]}", "lines": [1, {"b": 2}]}'


def ending_with(arguments, dialect, limit):
    """Where there is usage, it counts three tokens."""
    capture = sent("", dialect, calls=[("save", WHOLE)], tools=TOOLS, **{DIALECTS[dialect].limit_key: limit})
    old, new = (text.replace('"', '\\"').encode() for text in (WHOLE, arguments))
    return replace(capture, response=replace(capture.response, body=capture.response.body.replace(old, new)))


@pytest.mark.parametrize("dialect", NAMES)
@pytest.mark.parametrize("limit", [None, 4000])
@pytest.mark.parametrize("lost", [1, 2, 3])
def test_with_no_sign_of_a_limit_they_pass_with_a_finding(dialect, limit, lost):
    capture = ending_with(WHOLE[:-lost], dialect, limit)
    result = run(capture)
    assert (result.body, result.rules) == (capture.response.body, ["tool-arguments-invalid"])


@pytest.mark.parametrize("dialect", NAMES)
def test_at_the_limit_they_are_cut(dialect):
    assert check(run(ending_with(WHOLE[:-1], dialect, 3)).delivered).reply.choices[0].finish == "length"


@pytest.mark.parametrize("dialect", NAMES)
@pytest.mark.parametrize("arguments", ['{"path": "a]}', '{"path": "a"', '{"path": "a", "lines": [1,', "{"])
def test_arguments_that_lack_more_are_cut(dialect, arguments):
    assert "length-overwritten" in run(ending_with(arguments, dialect, None)).rules


@pytest.mark.parametrize(("end", "fails"), [(End.CUT, True), (End.CLEAN, False)])
def test_a_connection_that_breaks_after_a_late_chunk_is_an_error(end, fails):
    finish = {"stop": {"usage": {"prompt_tokens": 5, "completion_tokens": 9, "total_tokens": 14}}}
    capture = exchange("hello", finish, "text")
    result = run(replace(capture, response=replace(capture.response, end=end)))
    assert ("stream-truncated" in result.rules) == fails
