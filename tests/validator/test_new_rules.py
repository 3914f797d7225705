"""A rule that someone adds holds in every dialect and on both paths, without their doing anything about either."""

import pytest

from tests.support.streams import by_event, exchange
from wirelint import specs
from wirelint.validator import Checker, Policy, rules
from wirelint.validator.checks import sink
from wirelint.validator.dialects.chat import Message
from wirelint.validator.dialects.registry import DIALECTS
from wirelint.validator.wire import fast_path

ENTRY = {"level": "note", "basis": "heuristic", "summary": "It shouts.", "message": "it shouts {piece!r}", "why": "-"}
OPENING = {
    "chat": ["role"],
    "completions": [],
    "responses": ["created", "opened"],
    "messages": ["start", "block_start"],
}
TEXT_AT = {"chat": "delta.content", "completions": "choice.text", "responses": "delta", "messages": "delta.text"}


@pytest.fixture(autouse=True)
def catalogue_with_a_new_entry(monkeypatch):
    def forget():
        for cached in (rules, Policy.default, fast_path._undeclared):
            cached.cache_clear()

    load, checks = specs.load, list(sink.PIECE_CHECKS)
    monkeypatch.setattr(specs, "load", lambda name: load(name) | ({"shouting": ENTRY} if "content" in name else {}))
    forget()
    yield
    sink.PIECE_CHECKS[:] = checks
    forget()


def read_until_the_shout(dialect, shortcut):
    """The findings while the stream is still open, and how many events took the fast path."""
    pieces = [{"text": {TEXT_AT[dialect]: text}} for text in ["so "] * 9 + ["HEY"]]
    capture = exchange(*OPENING[dialect], *pieces, dialect=dialect)
    checker, skimmed = Checker(dialect, capture.request.body, shortcut=shortcut), 0
    checker.start(200, capture.response.headers)
    for event in by_event(capture):
        if checker.skim(event) is None:
            checker.feed(event)
        else:
            skimmed += 1
    return [(finding.message, finding.event == checker.events) for finding in checker.findings], skimmed


@pytest.mark.parametrize("shortcut", [True, False])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_rule_on_text_is_one_function(dialect, shortcut):
    @sink.piece_check("shouting")
    def shouting(text, piece):
        if piece.isupper():
            text.flag("shouting", piece=piece)

    assert read_until_the_shout(dialect, shortcut) == ([('it shouts "HEY"', True)], 7 if shortcut else 0)


def test_any_other_rule_turns_the_fast_path_off_until_it_says_what_may_be_done(monkeypatch):
    def read(message, event, part):
        if (piece := part["delta"]["content"]).isupper():
            message._flag("shouting", event, piece=piece)
        return original(message, event, part)

    original = Message.read
    monkeypatch.setattr(Message, "read", read)
    assert read_until_the_shout("chat", True) == ([('it shouts "HEY"', True)], 0)
