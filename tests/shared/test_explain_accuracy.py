"""`wirelint explain` on errors from outside its own measurement."""

import re
from collections import defaultdict

import pytest

from wirelint.cli.explain.suspects import suspects
from wirelint.validator import check

from . import SHARED, captures

pytestmark = pytest.mark.shared

# The rows of field-faults.md whose symptom gives a client's error, and their rules. Model-labelled.
FIELD_RULES = {
    1: "tool-index-missing",
    26: "finish-reason-missing",
    33: "done-missing",
    35: "finish-reason-alias",
    37: "finish-reason-failure",
    43: "created-missing",
    51: "message-usage-missing",
    52: "keepalive-as-data",
    53: "json-invalid",
    54: "comment-as-frame",
    55: "event-without-data",
    57: "error-malformed",
    58: "error-malformed",
    62: "error-malformed",
    64: "body-empty",
    65: "opening-event-missing",
    66: "item-id-changed",
    67: "index-wrong",
    69: "index-wrong",
    71: "index-wrong",
    72: "delta-type-wrong",
    73: "opening-event-missing",
    83: "content-not-a-string",
    88: "client-left-in-silence",
}


def field_errors() -> list[tuple[str, set[str]]]:
    rows = [line.split(" | ") for line in (SHARED / "field-faults.md").read_text().splitlines()]
    symptoms = {int(row[0][2:]): row[5] for row in rows if re.fullmatch(r"\| \d+", row[0])}
    return [(symptoms[number], {rule_id}) for number, rule_id in FIELD_RULES.items()]


def first_measurements_errors() -> list[tuple[str, set[str]]]:
    """Each distinct error, with the rules of the cases that provoked it. BOOM is the server's own message."""
    causes = defaultdict(set)
    for case in (case for name in ("chat", "responses", "messages") for case in captures(f"faults/{name}.jsonl")):
        fired = {finding.rule for finding in check(case).findings}
        for outcome, _, words in (said.partition(": ") for said in case.extra.get("clients", {}).values()):
            if fired and words and outcome in ("raises", "flagged") and "BOOM" not in words:
                causes[words] |= fired
    return list(causes.items())


def hits(errors, within=None) -> int:
    return sum(any(suspect.rule in causes for suspect in suspects(words)[:within]) for words, causes in errors)


@pytest.mark.parametrize(
    ("errors", "first", "in_three", "offered"), [(first_measurements_errors, 52, 58, 68), (field_errors, 18, 22, 22)]
)
def test_the_cause_is_offered(errors, first, in_three, offered):
    found = [hits(errors(), within) for within in (1, 3, None)]
    assert all(got >= least for got, least in zip(found, (first, in_three, offered), strict=True)), found
