import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.client import sse_events
from tests.support.streams import cut_at
from wirelint.validator.wire.sse import Flaw, Parser


def frames(reads, close=True):
    parser, found = Parser(), []
    for data in reads:
        parser.receive(data)
        found += iter(parser.next_frame, None)
    if close:
        parser.close()
        found += iter(parser.next_frame, None)
    return found


def events(data: bytes):
    """Parse `data` whole and byte by byte."""
    whole = frames([data])
    assert frames(data[at : at + 1] for at in range(len(data))) == whole
    assert b"".join(frame.raw for frame in whole) == data
    return [(frame.name, frame.data, frame.flaw) for frame in whole if frame.data is not None]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_the_whatwg_rules(newline):
    stream = "\ufeffdata: é\n\n: note\nevent: e\ndata:a\ndata\n: inside\ndata:  b\nid: 1\nwhat\n\n\n".encode()
    assert events(stream.replace(b"\n", newline)) == [(None, "é".encode(), None), ("e", b"a\n\n b", None)]


@pytest.mark.parametrize("stream", [b"data: a\n\n", b"data: a\r\n\r\n", b"data: a\r\r", b": ping\n"])
def test_a_frame_is_not_kept_waiting_for_the_next(stream):
    assert [frame.raw for frame in frames([stream], close=False)] == [stream]


def test_json_over_several_data_lines_is_one_event():
    assert events(b'data: {"a":\ndata: {"b": 1}\ndata: }\n\n') == [(None, b'{"a":\n{"b": 1}\n}', None)]


@pytest.mark.parametrize(
    ("stream", "flaw"),
    [(b"data: {}\ndata: [DONE]\n", Flaw.UNSEPARATED), (b"{}\n[DONE]\n", Flaw.UNPREFIXED)],
)
def test_payloads_that_the_rules_would_lose_are_kept(stream, flaw):
    assert events(stream) == [(None, b"{}", flaw), (None, b"[DONE]", flaw)]


def test_input_that_ends_inside_a_frame():
    assert events(b'data: {"a') == [(None, b'{"a', Flaw.UNFINISHED)]


def streams_of(*tokens):
    return st.lists(st.sampled_from(tokens), max_size=25).map(b"".join)


@given(streams_of(b"data", b"event", b":", b" ", b"x", b"\r", b"\n", "é".encode()))
def test_it_agrees_with_a_plain_reading_of_the_standard(stream):
    found = [(name and name.strip(), data.decode()) for name, data, flaw in events(stream) if flaw is None]
    assert found == sse_events(stream)


@given(
    streams_of(b"data:", b"event:", b"error:", b":", b"{", b"}", b"[DONE]", b"\r", b"\n", b" ", b"\xef\xbb\xbf"),
    st.lists(st.integers(0, 200)),
)
def test_no_byte_is_lost_and_splits_do_not_matter(stream, points):
    whole = frames([stream])
    assert b"".join(frame.raw for frame in whole) == stream
    assert frames(cut_at(stream, points)) == whole
