"""Real streams with an event dropped, doubled, swapped or cut: through repair the SDK is never worse off."""

import os
import random
import re
from collections import Counter
from dataclasses import replace

import pytest

from tests.support.sdk_views import FAILED, views
from wirelint.validator import End, check, repair
from wirelint.validator.dialects.registry import DIALECTS

from . import captures

pytestmark = pytest.mark.shared

STREAMS_OF_EACH_FILE = int(os.environ.get("MUTATED_STREAMS", 6))
MOST_EVENTS = 60


def events_of(capture):
    return list(filter(None, re.split(rb"(?<=\n\n)|(?<=\n\r\n)", capture.response.body)))


def sample(dialect):
    """From each file, some streams with calls and some without."""
    for name in ("reference", "providers", "local-servers"):
        streams = [
            one
            for one in captures(f"recordings/{name}.jsonl.gz")
            if one.dialect == dialect and one.request.body.get("stream")
        ]
        streams = [one for one in streams if one.response.status == 200 and 2 < len(events_of(one)) <= MOST_EVENTS]
        random.Random(name).shuffle(streams)
        wanted = Counter({True: STREAMS_OF_EACH_FILE, False: STREAMS_OF_EACH_FILE // 2})
        for capture in streams:
            has_calls = any(choice.calls for choice in check(capture).reply.choices)
            if wanted[has_calls] > 0:
                wanted[has_calls] -= 1
                yield capture


def mutations(capture):
    """At the first and the last event of each shape."""
    events = events_of(capture)
    shapes = [re.sub(rb'(?<!"type":)(?<!"type": )"(?:[^"\\]|\\.)+"(?!:)|\d| ', b"", event) for event in events]
    places = {at for at, shape in enumerate(shapes) if shape not in shapes[:at] or shape not in shapes[at + 1 :]}
    for at in sorted(places):
        before, event, after = events[:at], events[at], events[at + 1 :]
        for name, mutated in {
            "dropped": [*before, *after],
            "doubled": [*before, event, event, *after],
            "swapped": [*before, *after[:1], event, *after[1:]],
            "cut": [*before, event[: len(event) // 2 * (at % 2)]],
        }.items():
            response = replace(capture.response, body=b"".join(mutated), end=End.CLEAN)
            yield f"{name} at {at}", replace(capture, response=response)


def harm(truth, unmutated, direct, repaired):
    """An error without repair counts as noticing the mutation only if the SDK can read the recording itself."""
    if repaired == truth:
        return None
    if repaired is not FAILED and any(
        count > truth.calls.count(call) > 0 for call, count in Counter(repaired.calls).items()
    ):
        return "a doubled call"
    if direct == truth:
        return "right only without repair"
    return "wrong in place of an error" if direct is FAILED and FAILED not in (repaired, unmutated) else None


def has_two_readings(mutated, result):
    """Output after the finish, and then neither usage nor an end marker, is also how a cut stream looks."""
    went_on = "content-after-finish" in [finding.rule for finding in result.findings]
    return went_on and result.reply.usage is None and b"[DONE]" not in mutated.response.body


@pytest.mark.parametrize("dialect", DIALECTS)
def test_repair_does_no_harm(dialect):
    harmed, tried = [], 0
    for capture in sample(dialect):
        truths, unmutated = views(repair(capture)[0]), views(capture)
        for name, mutated in mutations(capture):
            tried += 1
            delivered, result = repair(mutated)
            assert "internal-error" not in [finding.rule for finding in result.findings], (capture.name, name)
            repaired = views(delivered)
            direct = views(mutated) if repaired != truths and delivered != mutated else repaired
            if has_two_readings(mutated, result):
                assert repaired == dict.fromkeys(truths, FAILED)
                continue
            for view, truth in truths.items():
                if truth is not FAILED and (kind := harm(truth, unmutated[view], direct[view], repaired[view])):
                    harmed.append((kind, view, capture.name, name))
    print(f"{dialect}: {tried} mutations")
    assert tried > 50
    assert not harmed, "\n".join(map(str, harmed))
