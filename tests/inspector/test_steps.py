"""Where findings are pinned, and how delivered events are paired with the upstream's."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.streams import exchange, raw, text, timed
from wirelint.inspector.detail import detail_of
from wirelint.inspector.entry import Entry
from wirelint.inspector.steps import steps_of
from wirelint.validator import Policy, Response, repair, rules
from wirelint.validator.captures.examples import wrong_example
from wirelint.validator.findings.finding import excerpt

EXAMPLES = {rule.id: capture for rule in rules().values() if (capture := wrong_example(rule))}


def detail(capture):
    return detail_of(Entry.of_saved(capture, Policy.default()), Policy.default())


def as_bytes(wire):
    return wire.encode(errors="surrogateescape")


def both_sides(steps):
    events = steps[1:-1]
    sent = "".join(step.raw or "" for step in events)
    return as_bytes(sent), as_bytes("".join(s.raw if s.delivered is None else s.delivered for s in events))


def test_each_finding_is_pinned_to_the_bytes_that_it_quotes():
    for rule, capture in EXAMPLES.items():
        shown = detail(capture)
        for finding in shown["findings"]:
            if finding["excerpt"] and rule != "content-type-wrong":
                pinned = shown["steps"][finding["step"]]
                assert excerpt(as_bytes(pinned["raw"]), finding["field"]) == finding["excerpt"], rule


@pytest.mark.parametrize(
    ("rule", "kind"),
    [("content-type-wrong", "head"), ("comment-as-frame", "comment"), ("client-left-in-silence", "end")],
)
def test_a_finding_that_is_not_about_data_has_a_place_too(rule, kind):
    shown = detail(EXAMPLES[rule])
    assert [shown["steps"][finding["step"]]["kind"] for finding in shown["findings"]] == [kind]


def test_numbers_stay_the_validators_after_glued_events():
    one = exchange("text").response.body.decode()
    shown = detail(exchange("role", raw(one.strip() + one), text("late", id="other"), "stopped"))
    (finding,) = [finding for finding in shown["findings"] if finding["rule"] == "id-changed"]
    assert (finding["event"], shown["steps"][finding["step"]]["gist"]) == (4, "late")


def test_the_steps_hold_every_byte_of_both_sides():
    for rule, capture in EXAMPLES.items():
        delivered = repair(capture)[0].response
        assert both_sides(steps_of(capture.response, delivered)) == (capture.response.body, delivered.body), rule


@given(*[st.lists(st.sampled_from([b"data: 1\n\n", b"data: 2\n\n", b": a\n", b"\n", b"\r", b"\xff", b"{}"]))] * 2)
def test_any_two_responses_are_paired_without_loss(sent, delivered):
    sent, delivered = b"".join(sent), b"".join(delivered)
    assert both_sides(steps_of(Response(body=sent), Response(body=delivered))) == (sent, delivered)


def test_pairing_keeps_in_step_when_every_event_changes_and_one_is_added():
    keyless = [text(word, **{"choice.finish_reason": "$absent"}) for word in "abab"]
    steps = detail(exchange("role", *keyless, "usage", "done"))["steps"][2:-1]
    assert [(step["gist"], "raw" in step, "delivered" in step) for step in steps[:5]] == [
        *((word, True, True) for word in "abab"),
        ("stop", False, True),
    ]
    assert not any("becomes" in step or "delivered" in step for step in steps[5:])


@pytest.mark.parametrize("dialect", ["chat", "responses", "messages"])
def test_every_dialects_events_have_a_gist(dialect):
    said = {(step.kind, step.summary) for step in steps_of(exchange("sound", dialect=dialect).response)}
    called = {(step.kind, step.summary) for step in steps_of(exchange("call", "called", dialect=dialect).response)}
    assert ("text", "Hello") in said
    assert ("call", '"Paris"}') in called
    assert "finish" in dict(said)


def test_an_event_arrives_with_its_last_byte():
    response = timed(exchange("sound"), [1, 2, 3, 4, 5], end=9).response
    reads = response.extra["timing"]["reads"]
    reads[0][1] -= 1
    reads[1][1] += 1
    assert [step.at for step in steps_of(response)] == [0, 2, 2, 3, 4, 5, 9]
