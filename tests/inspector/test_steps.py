"""Where findings are pinned, and how delivered events are paired with the upstream's."""

from dataclasses import replace

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.streams import exchange, raw, text, timed
from wirelint.inspector.detail import detail_of
from wirelint.inspector.entry import Entry
from wirelint.inspector.steps import beside, steps_of
from wirelint.validator import Policy, Response, repair, rules
from wirelint.validator.captures.examples import wrong_example
from wirelint.validator.findings.finding import excerpt
from wirelint.validator.wire import payloads_of

EXAMPLES = {rule.id: capture for rule in rules().values() if (capture := wrong_example(rule))}


def detail(capture):
    return detail_of(Entry.of_saved(capture, Policy.default()), Policy.default())


def as_bytes(wire):
    return wire.encode(errors="surrogateescape")


def both_sides(steps):
    events = steps[1:-1]
    sent = "".join(step.get("raw", "") for step in events)
    return as_bytes(sent), as_bytes("".join(step.get("delivered", step.get("raw")) for step in events))


def test_each_finding_is_pinned_to_the_bytes_that_it_quotes():
    for rule, capture in EXAMPLES.items():
        shown = detail(capture)
        for finding in shown["findings"]:
            if finding["excerpt"] and "step" in finding and rule != "content-type-wrong":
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
        assert both_sides(detail(capture)["steps"]) == (capture.response.body, delivered.body), rule


FRAMES = st.lists(st.sampled_from([b"data: 1\n\n", b"data: 2\n\n", b": a\n", b"\n", b"\r", b"\xff", b"{}"]))


@given(FRAMES, FRAMES, st.data())
def test_any_two_responses_are_paired_without_loss_whatever_the_origins(sent, delivered, data):
    sent, delivered = Response(body=b"".join(sent)), Response(body=b"".join(delivered))
    origins = [(b"data: 1\n\n", data.draw(st.none() | st.integers(1, 9))) for _ in payloads_of(delivered.body)]
    if steps := beside(steps_of(sent), sent, delivered, origins):
        assert both_sides(msgspec.to_builtins(steps)) == (sent.body, delivered.body)


def test_events_that_the_checker_cannot_account_for_are_listed_apart_and_not_guessed_at():
    capture, other = exchange("sound"), exchange("role", text("a"), text("b"), "stopped")
    shown = detail(replace(capture, extra={"mode": "repair"}).with_side(other))
    assert not any("delivered" in step for step in shown["steps"])
    assert [step["gist"] for step in shown["clientSteps"] if step["kind"] == "text"] == ["a", "b"]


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
