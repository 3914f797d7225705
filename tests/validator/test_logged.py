"""A stream as a program, a log or a browser shows it has the findings of the stream itself."""

import json
import re

import pytest
from openai.types.chat import ChatCompletionChunk

from tests.support.pastes import fenced, with_head
from tests.support.streams import exchange
from wirelint.validator import Level, check
from wirelint.validator.captures.readers import read_file

SOUND = exchange("sound").response.body.decode()
UNFINISHED = exchange("hello", "usage", "done").response.body.decode().replace("chatcmpl-1", "chatcmpl-2")
STREAMS = {
    "chat": SOUND,
    "a call": exchange("call", "called").response.body.decode(),
    "no finish": UNFINISHED,
    "cut": exchange("hello").response.body.decode(),
    "a new id on each chunk": re.sub("chatcmpl-1", lambda found: f"id{found.start()}", SOUND),
    "responses": exchange("sound", dialect="responses").response.body.decode(),
    "messages": exchange("sound", dialect="messages").response.body.decode(),
}


def chunks(stream):
    return re.findall(r"(?m)^data: ?(\{.*)$", stream)


def lines(stream):
    return [line.encode() for line in stream.split("\n") if line]


def table(stream, row):
    events = re.findall(r"(?m)^(?:event: (.*)\n)?data: (.*)$", stream)
    return "".join(row.format(name or "message", data) for name, data in events)


def docker(text, longest=16384):
    pieces = (line[at : at + longest] for line in text.splitlines(True) for at in range(0, len(line), longest))
    entries = ({"log": piece, "stream": "stdout", "time": "2026-01-02T03:04:05.6Z"} for piece in pieces)
    noise = {"log": 'INFO: "POST /v1/chat/completions HTTP/1.1" 200 OK\n', "stream": "stderr"}
    return "".join(f"{json.dumps(entry)}\n{json.dumps(noise)}\n" for entry in entries)


FORMS = {
    "a chunk a line": lambda stream: "\n".join(chunks(stream)) + "\n",
    "a chunk a line, with CRLF": lambda stream: "\r\n\r\n".join(chunks(stream)),
    "a chunk a line, with commas and CR": lambda stream: ",\r".join(chunks(stream)),
    "chunks among other lines": lambda stream: "".join(f"{one}\nreceived\n" for one in chunks(stream)),
    "data without its prefix": lambda stream: "\n".join(re.findall(r"(?m)^data: ?(.*)$", stream)),
    "an array of chunks": lambda stream: f"[{', '.join(chunks(stream))}]",
    "indented chunks": lambda stream: "\n".join(json.dumps(json.loads(one), indent=2) for one in chunks(stream)),
    "logged chunks": lambda stream: "".join(f"03:04:05 DEBUG got {one}\n03:04:05 INFO ok\n" for one in chunks(stream)),
    "iter_lines": lambda stream: " \n".join(map(repr, lines(stream))),
    "iter_lines with a label": lambda stream: "\n".join(f"line: {line!r}" for line in lines(stream)),
    "a list of iter_lines": lambda stream: repr(lines(stream)),
    "docker": docker,
    "docker, with long lines broken": lambda stream: docker(stream, 50),
    "docker, in a report": lambda stream: fenced(docker(f"Starting\n{stream}Stopped\n"), "json"),
    "docker, with chunks": lambda stream: docker("".join(f"{one}\n" for one in chunks(stream))),
    "a JSON log": lambda stream: "\n".join(json.dumps({"msg": line}) for line in stream.split("\n")),
    "a tab": lambda stream: "Id\tType\tData\tTime\n" + table(stream, "\t{}\t{}\t03:04:05.678\n"),
    "a tab, with the time below": lambda stream: table(stream, "{}\t{}\t\n03:04:05.678\n"),
    "a tab, with ids and spaces": lambda stream: fenced(table(stream, "7    {}    {}    03:04:05.678\n")),
}


def found(text):
    return [[finding.rule for finding in check(capture).findings] for capture in read_file(text.encode()).captures]


@pytest.mark.parametrize("form", FORMS)
def test_the_form_changes_no_finding(form):
    assert {name: found(FORMS[form](stream)) for name, stream in STREAMS.items()} == {
        name: found(stream) for name, stream in STREAMS.items()
    }


@pytest.mark.parametrize("form", FORMS)
def test_several_replies_are_told_apart(form):
    assert found(FORMS[form](SOUND + UNFINISHED)) == [[], ["finish-reason-missing"]]


def test_chunks_are_sorted_into_their_replies_by_id():
    other = SOUND.replace("chatcmpl-1", "chatcmpl-2")
    assert found("\n".join(one for pair in zip(chunks(SOUND), chunks(other), strict=True) for one in pair)) == [[], []]
    cut_then_whole = [*chunks(STREAMS["cut"]), *chunks(other), exchange("body").response.body.decode()]
    assert found("\n".join(cut_then_whole)) == [["stream-truncated"], [], []]


def test_an_sdks_dump_of_its_chunks_gets_only_a_note_on_its_nulls():
    dumps = (ChatCompletionChunk.model_validate_json(one).model_dump_json() for one in chunks(STREAMS["a call"]))
    [capture] = read_file("\n".join(dumps).encode()).captures
    assert [(one.rule, one.level) for one in check(capture).findings] == [("tool-field-blank", Level.NOTE)]


def test_it_is_said_that_the_framing_was_not_seen():
    [notice] = read_file(FORMS["a chunk a line"](SOUND).encode()).notices
    assert "SSE framing" in notice


def test_behind_a_head_the_lack_of_framing_is_the_servers():
    [rules] = found(with_head("\n".join(chunks(SOUND))))
    assert "data-prefix-missing" in rules


def test_decoded_lines_without_blanks_get_only_a_note():
    [capture] = read_file(b"\n".join(lines(SOUND))).captures
    assert [(one.rule, one.level) for one in check(capture).findings] == [("separator-missing", Level.NOTE)]
