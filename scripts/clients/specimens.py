"""The faulty exchanges that clients are given, each with what a client ought to make of it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wirelint import specs
from wirelint.validator import Capture, End, Level, Policy, Rule, check, repair, rules
from wirelint.validator.captures.examples import build_example, right_example, wrong_example
from wirelint.validator.dialects.registry import DIALECTS
from wirelint.validator.faults import FAULTS, Effect, Wire
from wirelint.validator.findings.clients import Setting
from wirelint.validator.protocol.jsontext import is_object
from wirelint.validator.protocol.reply import Choice

from .roster import CannotMeasure

_MORE_EXAMPLES = Path(__file__).with_suffix(".yaml")
_TRUE_AS_SENT = ("usage-over-limit", "length-below-limit")
"""These have no repair because the reply is what it claims to be."""


@dataclass(frozen=True)
class Truth:
    """With `error`, the reply failed, and a client ought to raise with those words among its own.

    `calls` is None where the last call was cut, so that only the finish matters. `is_lost` says that the bytes no
    longer hold the reply, so that a clear error is right too.
    """

    text: str = ""
    calls: tuple[tuple[str, Any], ...] | None = ()
    finish: str | None = None
    usage: tuple[int, int] | None = None
    error: str | None = None
    is_lost: bool = False


@dataclass(frozen=True)
class Specimen:
    """One without a rule and a setting is a control, or comes from a file."""

    capture: Capture
    truth: Truth
    rule: str | None = None
    setting: Setting | None = None


def controls() -> list[Specimen]:
    """Sound replies. A client that gets one wrong has a broken driver."""
    return [Specimen(capture, _truth_of(capture)) for dialect in DIALECTS for capture in _sound_replies(dialect)]


def of_rules() -> list[Specimen]:
    """Each rule's example, then further forms of its fault. One that breaks two rules says nothing of either."""
    found: dict[tuple[object, ...], Specimen] = {}
    for rule_id, capture, truth in (*_examples(), *_injected()):
        findings = check(capture).findings
        own = [finding for finding in findings if finding.rule == rule_id]
        unavoidable = (rule_id, *(rules()[rule_id].example or {}).get("also", ()))
        if own and all(finding.level is Level.NOTE for finding in findings if finding.rule not in unavoidable):
            key = (rule_id, own[0].setting, capture.response.body, capture.response.end)
            found.setdefault(key, Specimen(capture, truth, rule_id, own[0].setting))
    return list(found.values())


def of_case(capture: Capture) -> Specimen:
    """A capture's `expect` says what is right. Without one, the reply as it is repaired is right."""
    dialect, expect = check(capture).dialect, capture.extra.get("expect")
    if dialect not in DIALECTS or not is_object(capture.request.body) or capture.response.status is None:
        raise CannotMeasure(f"{capture.name} cannot be replayed: it needs a request, and a reply in a known dialect.")
    capture = replace(capture, dialect=dialect)
    if not expect:
        return Specimen(capture, replace(_truth_of(repair(capture)[0]), usage=None))
    calls = tuple((call["name"], call["arguments"]) for call in expect.get("tool_calls", ()))
    is_cut = "cut_arguments" in expect
    truth = Truth(expect.get("text", ""), None if is_cut else calls, expect.get("finish"), error=expect.get("error"))
    return Specimen(capture, truth)


def _examples() -> Iterator[tuple[str, Capture, Truth]]:
    more = specs.parse(_MORE_EXAMPLES.read_text(encoding="utf-8"))
    for rule in (rule for rule in rules().values() if rule.family != "requests"):  # Any client raises on a refusal.
        for example in filter(None, [rule.example, *more.get(rule.id, ())]):
            own = example.get("dialect", "chat")
            yield rule.id, *_example(replace(rule, example=example))
            for dialect in (dialect for dialect in rule.dialects or DIALECTS if dialect != own):
                # The dialects' pieces share their names, so many examples can be told in another.
                with suppress(KeyError, TypeError, ValueError):
                    yield rule.id, *_example(replace(rule, example=example | {"dialect": dialect}))


def _example(rule: Rule) -> tuple[Capture, Truth]:
    wrong, right = wrong_example(rule), right_example(rule)
    assert wrong and right
    if wrong.response.end is End.CLIENT_LEFT:
        return wrong, Truth(error="")
    if rule.repair is None:
        return wrong, _truth_of(wrong if rule.id in _TRUE_AS_SENT else right)
    return wrong, _truth_of(repair(wrong, policy=Policy(repairs={rule.id: True}))[0])


def _injected() -> Iterator[tuple[str, Capture, Truth]]:
    sound = controls()
    for fault in FAULTS.values():
        for control in sound:
            wire = Wire.of(control.capture)
            if fault.inject(wire):
                capture = replace(control.capture, name=fault.name, response=wire.to_response())
                if fault.effect is Effect.FAILED:
                    yield fault.rule, capture, Truth(error=check(capture).reply.error or "")
                elif fault.effect is Effect.TRUNCATED:
                    yield fault.rule, capture, replace(control.truth, calls=None, finish="length")
                else:
                    yield fault.rule, capture, replace(control.truth, is_lost=fault.effect is Effect.DAMAGED)


def _sound_replies(dialect: str) -> Iterator[Capture]:
    replies = {"text": ["sound"], "body": ["body"]}
    if dialect != "completions":
        replies["call"] = ["call", "called"]
    if dialect == "chat":
        function = {"name": "get_weather", "arguments": '{"city":"Paris"}'}
        call = {"id": "call_a", "type": "function", "function": function}
        patch = {"message.content": None, "message.tool_calls": [call], "choice.finish_reason": "tool_calls"}
        replies |= {
            "text": ["hello", {"text": {"delta.content": ", café"}}, "stopped"],
            "two calls": ["call", "second", "called"],
            "call in a body": [{"body": patch}],
        }
    for name, items in replies.items():
        yield build_example(f"sound {dialect} {name}", {"dialect": dialect}, items)


def _truth_of(capture: Capture) -> Truth:
    reply = check(capture).reply
    assert reply
    if reply.error is not None:
        return Truth(error="" if reply.error.startswith("wirelint:") else reply.error)
    choice, usage = (reply.choices or [Choice()])[0], reply.usage
    try:
        calls = tuple((call.name, json.loads(call.arguments)) for call in choice.calls)
    except ValueError:
        calls = None
    counts = (usage.input, usage.output) if usage and usage.input and usage.output else None
    return Truth(choice.text, calls, choice.finish, counts)
