"""Damage done by saving or pasting is not blamed on the server, and does not hide what the server did."""

import gzip
import json
import re
from dataclasses import replace

import pytest

from tests.support.pastes import ANY, COMMAND, DOUBTFUL, STREAM, as_bytes, fenced, with_head
from tests.support.shares import share_of
from tests.support.streams import by_event, exchange, raw, text
from wirelint.validator import CaptureError, Level, check, read_captures, repair, rules
from wirelint.validator.captures.examples import right_example, wrong_example
from wirelint.validator.captures.readers import read_file

WITH_EXAMPLES = [rule for rule in rules().values() if rule.example and rule.family not in ("framing", "errors")]
RIGHT = [right_example(rule) for rule in WITH_EXAMPLES]
EXAMPLES = [*RIGHT, *(wrong_example(rule) for rule in WITH_EXAMPLES if rule.id != "choices-missing")]
SOUND = exchange("sound").response.body.decode()


def is_stream(capture):
    return not capture.response.body.startswith(b"{")


def findings(data, **options):
    return [check(capture).findings for capture in read_file(as_bytes(data), **options).captures]


def found(data, **options):
    return [[finding.rule for finding in some] for some in findings(data, **options)]


@pytest.mark.parametrize("name", ANY | STREAM)
def test_what_is_found_does_not_depend_on_how_the_response_was_saved(name):
    for example in share_of(EXAMPLES if name in ANY else filter(is_stream, EXAMPLES), name, 3):
        if example.response.status == 200:
            expected = [finding.rule for finding in check(example.response.body).findings]
            assert found((ANY | STREAM)[name](example.response.body.decode())) == [expected], example.name


@pytest.mark.parametrize("name", DOUBTFUL)
def test_damage_that_a_server_could_have_done_is_no_error_and_its_message_says_so(name):
    for example in filter(is_stream, RIGHT):
        [some] = findings(DOUBTFUL[name](example.response.body.decode()))
        assert some, example.name
        assert all(finding.level is not Level.ERROR and finding.message.endswith(")") for finding in some), some


def test_another_code_page_is_downgraded_but_broken_utf8_among_good_is_not():
    def level(content):
        body = exchange("role", text("X"), "stopped").response.body.replace(b'"X"', b'"%s"' % content)
        return [(finding.rule, finding.level) for finding in findings(body)[0]]

    assert level("café au lait".encode("cp1252")) == [("utf8-invalid", Level.WARNING)]
    assert level("café".encode() + b"\xff!") == [("utf8-invalid", Level.ERROR)]


@pytest.mark.parametrize(
    ("stream", "rule"),
    [
        (SOUND.replace("\n\n", "\n", 1), "separator-missing"),
        (SOUND.replace("Hello", "Hel\nlo"), "json-invalid"),
        (SOUND.replace('"Hello"', "Hello"), "json-invalid"),
        (SOUND + SOUND, "data-after-done"),
        (SOUND[:300], "stream-truncated"),
        (exchange("role", text("Well...")).response.body.decode().partition('"}')[0], "stream-truncated"),
    ],
)
def test_a_servers_own_framing_faults_stay_errors(stream, rule):
    assert (rule, Level.ERROR) in [(finding.rule, finding.level) for finding in findings(stream)[0]]


def test_an_undamaged_stream_is_read_byte_for_byte_and_without_a_notice():
    stream = exchange(raw(": hi\n"), "role", text("Wait... \u201cwhat\u201d &amp; ```"), "stopped").response.body
    file = read_file(stream)
    assert (file.captures[0].response.body, file.notices) == (stream, [])


def test_what_was_undone_is_said():
    [notice] = read_file(fenced(COMMAND + SOUND).encode(), "bug.md").notices
    assert notice == "bug.md: read as saved or pasted text, ignoring code fences, the text around the reply"


def test_several_replies_in_one_file_are_told_apart():
    other = exchange("hello", "usage", "done").response.body.decode().replace("chatcmpl-1", "chatcmpl-2")
    body = exchange("body").response.body.decode()
    expected = [[], ["finish-reason-missing"]]
    assert found(SOUND + other) == found(fenced(SOUND) + fenced(other)) == expected
    assert found(with_head(body) + with_head(other)) == expected
    assert found(f"{body}\n{body}\n") == found(f"[{body}, {body}]") == [[], []]


@pytest.mark.parametrize("shown", ["curl localhost -d '{}'\n", "{}\n", "Request:\n```json\n{}\n```\n"])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_request_in_the_text_is_used_if_it_could_have_had_this_reply(shown, indent):
    reply = exchange("call", "called")
    stream = reply.response.body.decode()

    def paste(**fields):
        request = shown.format(json.dumps(reply.request.body | fields, indent=indent))
        return request + (fenced(stream) if "```" in shown else stream)

    assert found(paste(max_tokens=3)) == [["finish-at-limit"]]
    assert found(paste(max_tokens=3, stream=False)) == [[]]


def test_a_capture_in_a_code_block_is_read_as_a_capture():
    capture = exchange("hello", "usage", "done")
    assert read_captures((fenced(SOUND[:300]) + fenced(capture.to_line().decode(), "json")).encode()) == [capture]


def test_a_key_in_a_pasted_command_is_hidden_where_the_server_echoes_it():
    echo = json.dumps({"detail": "Bad key: sk-0123456789abcdef"})
    [capture] = read_captures(fenced(COMMAND + echo).encode())
    assert json.loads(capture.response.body) == {"detail": "Bad key: [redacted]"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("My client dies: Stream ended without finish_reason", "nothing to check"),
        ('It says "choices": [] somewhere', "nothing to check"),
        (": keep-alive\n\n", "nothing to check"),
        ("kind: ConfigMap\ndata:\n  a: b\n", "nothing to check"),
        ('{"name": "package", "version": "1.0"}', "nothing to check"),
        ("[]", "nothing to check"),
        ('data: {"candidates": []}\n\n', "nothing to check"),
        (with_head('{"object": "list", "data": []}'), "nothing to check"),
        (json.dumps(exchange("sound").request.body), "give a request with --request"),
        (fenced('{"id": "a", ..., "choices": [{"message": {...}}]}'), "shortened"),
    ],
)
def test_text_without_a_reply_is_refused(data, cause):
    with pytest.raises(CaptureError, match=cause):
        read_captures(data.encode())


def test_no_excerpt_of_a_sound_stream_has_a_finding():
    for example in {example.response.body: example for example in RIGHT if is_stream(example)}.values():
        body = example.response.body
        edges = [*range(0, len(body), len(body) // 9 or 1), len(body)]
        for start, end in ((start, end) for start in edges for end in edges if start < end):
            try:
                assert found(body[start:end], request=example.request.body, partial=True) == [[]], body[start:end]
            except CaptureError:
                assert not re.search(rb'\n\n(event: .*\n)?data: \{.*"(choices|index)".*\n\n', body[start:end])


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        (["text", "stop", "stop"], ["terminal-chunk-repeated"]),
        ([text("a", **{"choice.finish_reason": "$absent"})], ["finish-reason-key-missing"]),
        (["text", "usage", "done"], ["finish-reason-missing"]),
        (["usage", "done"], []),
        (["opener", "city", "called"], ["length-overwritten"]),
        (["city", "called"], []),
    ],
)
def test_an_excerpt_is_blamed_for_what_it_shows(items, expected):
    assert found(exchange(*items).response.body, partial=True) == [expected]


@pytest.mark.parametrize("gap", ["...\n", "[…]\n\n", "// ... 40 more\n", 'data: {"id":"c", ...}\n\n', "<snip>\n"])
def test_dots_make_an_excerpt(gap):
    role, opener, _, *rest = [event.decode() for event in by_event(exchange("call", "called"))]
    assert found("".join([role, opener, gap, *rest])) == found("".join([role, opener, gap])) == [[]]
    first, more, *ending = [event.decode() for event in by_event(exchange("hello", "usage", "done"))]
    assert found("".join([first, more, gap, *ending])) == [[]]
    assert found("".join([first, gap, more, *ending])) == [["finish-reason-missing"]]


def test_repair_adds_no_ending_to_an_excerpt():
    [capture] = read_file(exchange("text", "text").response.body, partial=True).captures
    assert repair(capture)[0] == capture


def test_the_rules_marked_as_needing_the_request_are_those_that_fall_silent_without_it():
    def needs_it(rule):
        example = wrong_example(rule)
        without = check(example.with_request(None))
        return rule.id not in [finding.rule for finding in without.findings]

    with_examples = [rule for rule in rules().values() if rule.example]
    assert [rule.id for rule in with_examples if needs_it(rule)] == [
        rule.id for rule in with_examples if "request" in rule.needs
    ]


@pytest.mark.parametrize("dialect", ["chat", "responses", "messages"])
def test_a_stream_as_the_server_sent_it_is_not_searched_for_damage(monkeypatch, dialect):
    body = exchange("sound", dialect=dialect).response.body.replace(b"Hello", b"Well... ```")
    searched = read_file(body + b"\n").captures[0]
    monkeypatch.setattr("wirelint.validator.captures.readers.saved.blocks_in", None)
    assert read_file(body).captures == [replace(searched, response=replace(searched.response, body=body))]


def test_a_gzip_file_may_have_several_members_and_padding_but_not_be_cut():
    body = b'data: {"choices":[{"index":0,"delta":{"content":"Hi"}}]}\n\ndata: [DONE]\n\n'
    packed = gzip.compress(body[:20]) + gzip.compress(body[20:])
    assert read_captures(packed + bytes(9))[0].response.body == body
    with pytest.raises(CaptureError, match="cut short"):
        read_captures(packed[:-4])
