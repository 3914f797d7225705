"""Real streams, shown as logs and browsers show them, get no error that the stream itself does not have."""

import re

import pytest

from tests.validator.test_logged import FORMS
from wirelint.validator import Level, check, read_captures
from wirelint.validator.wire import dialect_of_bytes

from . import captures

pytestmark = pytest.mark.shared


def errors(capture):
    return {finding.rule for finding in check(capture).findings if finding.level is Level.ERROR}


@pytest.mark.parametrize("name", ["reference", "providers"])
def test_the_form_adds_no_error_and_splits_no_reply(name):
    bodies = (capture.response.body for capture in captures(f"recordings/{name}.jsonl.gz"))
    streams = [body for body in bodies if re.match(rb"(data|event): ", body) and body.count(b"data:") > 2]
    streams = list(filter(dialect_of_bytes, streams))
    forms, wrong = list(FORMS), []
    for number, body in enumerate(streams[::3]):
        form = forms[number % len(forms)]
        shown = read_captures(FORMS[form](body.decode().replace("\r\n", "\n")).encode())
        if len(shown) != 1 or not errors(shown[0]) <= errors(body):
            wrong.append((form, [errors(capture) for capture in shown], body[:200]))
    assert len(streams) > 300
    assert not wrong, "\n".join(map(str, wrong))
