"""The reply as the server sent it, in each dialect."""

import json

import pytest

from tests.support.streams import by_event, exchange, raw
from wirelint.inspector import sent_reply
from wirelint.validator import check


def said(capture, section=""):
    return [(part.kind, part.text) for part in sent_reply(capture).sections[section]]


def edited(dialect, edit):
    return exchange(
        *(raw(event.decode()) for event in edit(by_event(exchange("sound", dialect=dialect)))), dialect=dialect
    )


@pytest.mark.parametrize("dialect", ["chat", "completions", "responses", "messages"])
@pytest.mark.parametrize("form", ["sound", "body"])
def test_a_sound_reply_reads_as_the_validator_reads_it(dialect, form):
    capture = exchange(form, dialect=dialect)
    reply = check(capture).reply
    assert said(capture)[:-1] == [("text", reply.choices[0].text)]
    assert str(reply.usage.output) in sent_reply(capture).usage.values()


@pytest.mark.parametrize("dialect", ["chat", "responses", "messages"])
def test_a_call_has_its_name_its_id_and_its_arguments(dialect):
    capture = exchange("call", "called", dialect=dialect)
    (call,), (part, _) = check(capture).reply.choices[0].calls, sent_reply(capture).sections[""]
    assert (part.name, part.id, json.loads(part.text)) == (call.name, call.id, json.loads(call.arguments))


def test_text_outside_a_block_is_shown():
    capture = edited("messages", lambda events: [event for event in events if b"content_block_start" not in event])
    assert said(capture) == [("text", "Hello"), ("finish", "end_turn")]


def test_a_responses_stream_shows_its_deltas_whatever_its_last_event_says():
    assert said(edited("responses", lambda events: events[:-1])) == [("text", "Hello"), ("finish", "in_progress")]
    capture = edited("responses", lambda events: [*events[:-1], events[-1].replace(b"Hello", b"Bye")])
    assert (said(capture)[0], said(capture, "The last event says otherwise")) == (("text", "Hello"), [("text", "Bye")])


def test_an_error_is_shown_after_the_output_that_came_before_it():
    capture = exchange("hello", raw('data: {"error": {"message": "Out of memory"}}\n\n'))
    assert said(capture) == [("text", "Hello"), ("finish", ""), ("error", "Out of memory")]
