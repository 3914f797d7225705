"""The inspector's reading of real replies, against the validator's."""

import pytest

from wirelint.inspector import sent_reply
from wirelint.validator import Level, check

from . import captures

pytestmark = pytest.mark.shared


@pytest.mark.parametrize("name", ["reference", "local-servers"])
def test_where_nothing_is_mended_the_reply_tab_has_the_validators_text_and_calls(name):
    compared, differing = 0, []
    for capture in captures(f"recordings/{name}.jsonl.gz"):
        result, sent = check(capture), sent_reply(capture)
        if result.reaches(Level.WARNING) or not (result.reply and result.reply.choices):
            continue
        choice, parts = result.reply.choices[0], next(iter(sent.sections.values()))
        text = "".join(part.text for part in parts if part.kind == "text")
        names = {part.name for part in parts if part.kind == "call"}
        compared += 1
        if text != choice.text or not names >= {call.name for call in choice.calls}:
            differing.append(capture.name)
    assert (compared > 20, differing) == (True, [])
