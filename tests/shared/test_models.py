"""The readers and writers against every recorded request and reply."""

import pytest

from tests.support.models import check_reply, check_request
from wirelint.validator.dialects import DIALECTS
from wirelint.validator.wire import is_stream, objects_of

from . import SHARED, captures

pytestmark = [
    pytest.mark.shared,
    pytest.mark.parametrize(
        "name",
        [
            str(file.relative_to(SHARED))
            for kind in ("recordings", "faults")
            for file in sorted(SHARED.glob(f"{kind}/*.jsonl*"))
        ],
    ),
]


def failures(check, cases):
    assert cases
    failed = []
    for capture, body in cases:
        try:
            check(DIALECTS[capture.dialect], body)
        except AssertionError:
            failed.append(capture.name)
    return failed


def test_each_request_is_written_back_unchanged(name):
    requests = [(one, one.request.body) for one in captures(name) if isinstance(one.request.body, dict) and one.dialect]
    assert failures(check_request, requests) == []


def test_each_replys_parts_are_written_back_unchanged(name):
    replies = []
    for one in (one for one in captures(name) if one.dialect and one.response.status == 200):
        if events := objects_of(one.response.body):
            replies.append((one, DIALECTS[one.dialect].gather(events) if is_stream(one.response.body) else events[0]))
    assert failures(check_reply, replies) == []
