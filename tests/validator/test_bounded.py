"""The work on a reply grows with its size, and no faster. It is counted here; benchmarks/bounded.py times it."""

import gzip
import json
import sys
import zlib
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.hard_replies import HARD_REPLIES, arguments, chat_call, cut
from tests.support.streams import exchange
from wirelint.validator import Capture, Checker, Policy, repair
from wirelint.validator.checks import arguments as arguments_module
from wirelint.validator.dialects.chat.convert import gather
from wirelint.validator.protocol import density
from wirelint.validator.protocol.density import has_more_values
from wirelint.validator.protocol.events import Event
from wirelint.validator.protocol.request import ParsedRequest
from wirelint.validator.wire.inflate import inflate

POLICY = Policy(repairs={"stop-string-leaked": True})


def steps_of(work) -> int:
    """Python calls, and one more for each 20 characters that the JSON parser is given."""
    steps = 0

    def count(frame, event, _):
        nonlocal steps
        if event == "call":
            steps += 1 + (len(frame.f_locals["s"]) // 20 if frame.f_code.co_name == "raw_decode" else 0)

    sys.setprofile(count)
    try:
        work()
    finally:
        sys.setprofile(None)
    return steps


def growth(build, size) -> float:
    """How many times the steps four times the size takes."""
    small, large = (Capture.from_json(build(n)) for n in (size, 4 * size))
    repair(small, policy=POLICY)  # The first run loads the rules.
    return steps_of(lambda: repair(large, policy=POLICY)) / steps_of(lambda: repair(small, policy=POLICY))


@pytest.mark.parametrize("name", HARD_REPLIES)
def test_work_is_linear(name, monkeypatch):
    monkeypatch.setattr(Event, "__eq__", lambda one, other: one is other)  # So that searching a list counts.
    reply = HARD_REPLIES[name]
    size = reply.size // 10
    findings = repair(Capture.from_json(reply.build(size)), policy=POLICY)[1].findings
    assert reply.shows in [finding.rule for finding in findings]
    assert growth(reply.build, size) < 4.6


def test_short_copies_of_a_padded_value_are_not_each_compared_with_it():
    assert growth(lambda n: chat_call(['{"a":' + " " * 200 * n + "1}", *['{"a":1}'] * n]), 200) < 4.6


LONG = arguments(2000)


@pytest.mark.parametrize(
    "pieces",
    [
        cut(LONG) * 3,
        [*cut(LONG), *cut(LONG)[:-1]],
        [*cut(LONG), *cut(LONG.replace("y", "z"))],
        [*cut(LONG), *cut(LONG)[:300], '"]', *cut(LONG)],
        ["{}", *" \n" * 400, *cut(LONG)],
        [*["{}"] * 400, *cut(LONG)],
        [*['"a\\'] * 400, *cut(LONG)],
        [LONG[:end] for end in range(5, len(LONG) + 5, 5)],
    ],
    ids=["thrice", "cut", "differs", "broken", "spaces", "placeholders", "alike", "cumulative"],
)
def test_deciding_less_often_changes_nothing(pieces, monkeypatch):
    capture = Capture.from_json(chat_call(pieces))
    thrifty = repair(capture)
    monkeypatch.setattr(arguments_module, "_FREE_READING", 10**12)
    assert repair(capture) == thrifty


def test_a_stop_string_is_found_across_many_held_pieces():
    capture = Capture.from_json(HARD_REPLIES["text that may begin a stop string"].build(50))
    body = repair(capture, policy=POLICY)[0].response.body
    assert (body.count(b"\\n"), b"END" in body) == (49, False)


def test_gathered_text_is_joined_once():
    class Piece(str):
        def __add__(self, other):
            raise AssertionError("adding copies all the text so far")

    chunks = [{"choices": [{"index": 0, "delta": {"content": Piece(text)}}]} for text in "abc"]
    assert gather(chunks, "chat.completion")["choices"][0]["message"]["content"] == "abc"


def test_the_request_is_not_hashed_again_for_each_new_id(monkeypatch):
    reads = []
    monkeypatch.setattr(sys.modules[ParsedRequest.__module__], "encode", lambda _: reads.append(1) or b"{}")
    repair(Capture.from_json(HARD_REPLIES["calls without ids, after a long prompt"].build(50)))
    assert 0 < len(reads) < 50


def test_a_body_in_small_reads_is_not_parsed_for_each():
    def feed(count):
        capture = exchange({"body": {"extra": [{"a": "}"}] * count}})
        checker = Checker("chat", capture.request.body)
        checker.start(200, capture.response.headers)
        for read in capture.response.body.replace(b"{", b"{\n", 1).split(b"}")[:-1]:
            assert checker.patience is None
            checker.feed(read + b"}")
        assert checker.patience is not None

    feed(1)
    assert steps_of(lambda: feed(800)) < 4.6 * steps_of(lambda: feed(200))


def test_many_gzip_members_are_not_each_copied_with_the_rest(monkeypatch):
    given, real = [], zlib.decompressobj

    class Counting(SimpleNamespace):
        def __getattr__(self, name):
            return getattr(self.stream, name)

        def decompress(self, data, most):
            given.append(len(data))
            return self.stream.decompress(data, most)

    monkeypatch.setattr(zlib, "decompressobj", lambda bits: Counting(stream=real(bits)))
    assert inflate(gzip.compress(b"ab") * 10_000, "gzip", 10**6) == b"ab" * 10_000
    assert max(given) <= 2**14


def marks_in(value) -> int:
    inner = list(value.values()) if isinstance(value, dict) else value
    return max(len(inner), 1) + sum(map(marks_in, inner)) if isinstance(inner, list) else 0


TEXTS = st.text('\\",{[a', max_size=6)


@given(st.recursive(TEXTS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner)), st.integers(1, 9))
def test_values_are_counted_outside_strings_wherever_the_blocks_end(value, block):
    text, count = json.dumps([value]).encode(), marks_in([value])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(density, "_BLOCK", block)
        assert (has_more_values(text, count - 1), has_more_values(text, count)) == (True, False)


def test_utf_16_cannot_hide_values():
    assert has_more_values(json.dumps(["∀", *[0] * 9], ensure_ascii=False).encode("utf-16"), 5)
