"""Masking and redaction against real exchanges: the findings stay, and what is private does not."""

import json
import random
import re
from dataclasses import replace
from itertools import count

import pytest

from wirelint.validator import check
from wirelint.validator.captures.sharing import mask, redact, redactor_for

from . import SHARED, captures

pytestmark = pytest.mark.shared

FILES = [
    f"{path.parent.name}/{path.name}" for top in ("faults", "recordings") for path in SHARED.glob(f"{top}/*.jsonl*")
]
# What docs/reference/privacy.md says that masking keeps, by the end of its path.
KEPT = re.compile(
    r"\.(id|item_id|call_id|tool_call_id|tool_use_id|model|system_fingerprint|type|object|role|status|mode|execution"
    r"|tool_choice|function_call|service_tier|include|media_type|(reasoning_)?effort|(native_)?finish_reason"
    r"|stop_reason|stop|stop_sequences|incomplete_details\.reason|index|(output|content|summary)_index"
    r"|sequence_number|created(_at)?|\w+_tokens|n|best_of|(top_)?logprobs|temperature|top_p|status_code)$"
    r"|^(\.error|\.response\.error|\.detail|\.choices\.error)?\.(code|param)$"
    r"|\.(function|functions|function_call|custom|tools|tool_choice|item|output|content|content_block|json_schema"
    r"|format)\.name(space)?$"
    r"|\.(parameters|input_schema|schema)\b.*\.(enum|const|required|format|pattern|\$\w+|m(in|ax)\w+|exclusive\w+)$"
)


def sample(name, size):
    return random.Random(0).sample(captures(name), min(size, len(captures(name))))


def findings_of(capture):
    return [(finding.rule, finding.level, finding.event, finding.count) for finding in check(capture).findings]


@pytest.mark.parametrize("name", sorted(FILES))
def test_a_masked_or_redacted_capture_has_the_same_findings(name):
    for capture in sample(name, 250):
        expected = findings_of(capture)
        assert findings_of(mask(capture)) == expected, capture.name
        assert findings_of(redact(capture, redactor_for(capture))) == expected, capture.name


class Canaries:
    """Puts a mark in place of every string and number, and an unknown field in every object."""

    def __init__(self):
        self.paths = {}
        self._numbers = count(970_000_000)

    def mark(self, path):
        self.paths[number := next(self._numbers)] = path
        return number

    def plant(self, value, path=""):
        if isinstance(value, list):
            return [self.plant(item, path) for item in value[:5]]
        if isinstance(value, dict):
            planted = {key: self.plant(item, f"{path}.{key}") for key, item in value.items()}
            if re.search(r"\.(properties|\$defs|definitions|enum|const)$", path):  # These name a schema's parts.
                return planted
            inside = {"id": f"c{self.mark(f'{path}.?')}", "index": self.mark(f"{path}.?")}
            return planted | {f"k{self.mark(f'{path}.?')}": inside}
        if isinstance(value, bool) or value is None:
            return value
        return f"c{self.mark(path)}" if isinstance(value, str) else self.mark(path)

    def plant_in_text(self, text):
        try:
            return json.dumps(self.plant(json.loads(text))).encode()
        except ValueError:
            return text


@pytest.mark.parametrize("name", [name for name in sorted(FILES) if name.startswith("recordings")])
def test_only_the_protocols_own_values_survive(name):
    survivors = set()
    for capture in sample(name, 200):
        canaries, body = Canaries(), capture.response.body
        events = re.findall(rb"(?m)^data: ?(.*)", body)
        stream = b"".join(b"data: %b\n\n" % canaries.plant_in_text(data) for data in events[:10] + events[-10:])
        response = replace(capture.response, body=stream or canaries.plant_in_text(body))
        masked = mask(replace(capture.with_request(canaries.plant(capture.request.body)), response=response))
        numbers = map(int, re.findall(r"97\d{7}", repr([masked.request.body, masked.response.body])))
        survivors |= {canaries.paths[number] for number in numbers if number in canaries.paths}
    assert ".model" in survivors
    assert sorted(path for path in survivors if not KEPT.search(path) or ".logprobs." in path) == []
