"""The two values that a gate finding compares, each under a label that says whose it is."""

from ....gate import Evidence
from ....validator.protocol import Json, encode

_BY_CASE_OR_RULE = {
    "relayed": {"The upstream sent": "expected", "The client got": "got"},
    "answered": {"Calls in the reply": "calls", "Results that the client sent": "got"},
    "counted": {"Tokens that the words take": "expected", "Tokens that they add there": "got"},
    "failure-changed": {"The upstream sent": "sent", "The client got": "got"},
    "request-changed": {"The client sent": "sent", "The upstream got": "got"},
}
_OTHERWISE = (
    {"Expected": "expected", "Got": "got"},
    {"Expected": "expected", "Got": "text"},
    {"Expected": "expected", "Got": "said"},
    {"Expected": "length", "Got": "said"},
    {"Stream": "stream", "Body": "body"},
)


def sides_of(item: Evidence) -> Json | None:
    own = _BY_CASE_OR_RULE.get(item.finding.case) or _BY_CASE_OR_RULE.get(item.finding.rule)
    keys = next((pair for pair in ([own] if own else _OTHERWISE) if item.facts.keys() >= set(pair.values())), None)
    return keys and {label: _as_text(item.facts[key]) for label, key in keys.items()}


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else encode(value).decode()
