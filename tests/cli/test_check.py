"""`check`, `repair` and `rules`."""

import gzip
import json
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.cli import wirelint
from tests.support.streams import exchange, raw, text
from wirelint.validator import Request, read_captures, rules

SOUND = exchange("sound")
NO_FINISH = exchange("hello", "usage", "done")
ROLE_AGAIN = exchange("role", text("a", **{"delta.role": "assistant"}), "stopped")
EMBEDDING = replace(SOUND, dialect=None, request=Request(path="/v1/embeddings"))


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(data: bytes, name="input") -> str:
    Path(name).write_bytes(data)
    return name


def lines(*captures) -> bytes:
    return b"".join(capture.to_line() for capture in captures)


def found(*arguments, stdin=None) -> list[list[str]]:
    report = json.loads(wirelint("check", "--format=json", *arguments, stdin=stdin).stdout)
    return [[finding["rule"] for finding in exchange["findings"]] for exchange in report["exchanges"]]


def test_the_json_report_lists_every_exchange_in_order():
    result = wirelint("check", saved(lines(SOUND, NO_FINISH, EMBEDDING)), "--format", "json", "--output", "report")
    report = json.loads(Path("report").read_text())
    clean, faulty, other = report["exchanges"]
    assert (result.exit_code, result.stdout, report["version"]) == (1, "", 1)
    assert (clean["dialect"], clean["findings"], clean["checked"], other["checked"]) == ("chat", [], True, False)
    expected = {"rule": "finish-reason-missing", "level": "error", "event": 4, "count": 1}
    assert expected.items() <= faulty["findings"][0].items()
    assert {"exchanges": 3, "clean": 1, "not_checked": 1, "errors": 1}.items() <= report["summary"].items()


def test_the_text_report_reads_like_a_compilers():
    output = wirelint("check", saved(lines(exchange("role", text("a", id="b"), text("c", id="d"), "stopped")))).stdout
    assert 'error: id-changed at event 2 (2 times): "id" is "b"; it began as "chatcmpl-1"' in output
    assert '| data: {"id":"b",' in output
    assert "repair: keep the first id" in output


def test_text_from_the_wire_stays_text():
    hostile = replace(exchange("hello", raw("\x1b]0;x\x07\u202e\x9b\n\n"), "stopped"), name="a\x1b[2J\nb")
    output = wirelint("check", saved(lines(hostile))).stdout
    assert "stray-line" in output
    assert output.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("capture", "options", "status"),
    [(SOUND, [], 0), (ROLE_AGAIN, [], 0), (ROLE_AGAIN, ["--fail-on=warning"], 1), (NO_FINISH, ["--fail-on=never"], 0)],
)
def test_the_exit_status_follows_fail_on(capture, options, status):
    assert wirelint("check", saved(lines(capture)), *options).exit_code == status


@pytest.mark.parametrize(
    "data",
    [
        NO_FINISH.response.body,
        NO_FINISH.response.body.strip(),
        NO_FINISH.response.body.replace(b"\n", b"\r\n"),
        NO_FINISH.response.body.decode().encode("utf-16"),
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/2 200\r\nContent-Type: text/event-stream\r\n\r\n" + NO_FINISH.response.body,
        gzip.compress(lines(NO_FINISH)),
        b"\xef\xbb\xbf\r\n" + lines(NO_FINISH).replace(b"\n", b"\r\n\r\n"),
        json.dumps(NO_FINISH.to_json(), indent=2).encode(),
        json.dumps([NO_FINISH.to_json()]).encode(),
        json.dumps({"response": {"body": NO_FINISH.response.body.decode()}}).encode(),
    ],
)
def test_files_are_read_as_people_save_them(data):
    assert found(saved(data)) == found("-", stdin=data) == [["finish-reason-missing"]]


def test_a_bare_error_body_is_not_blamed_for_a_status_that_the_file_does_not_show():
    assert found(saved(exchange("refusal").response.body)) == [[]]


def test_a_request_lets_a_bare_stream_be_judged_against_it():
    stream = saved(exchange("call", "called").response.body)
    request = saved(json.dumps(SOUND.request.body | {"max_tokens": 3}).encode(), "request")
    assert (found(stream), found(stream, "--request", request)) == ([[]], [["finish-at-limit"]])


def test_a_torn_last_line_is_said_and_the_rest_checked():
    result = wirelint("check", saved(lines(SOUND, SOUND)[:-40]))
    assert (result.exit_code, result.stdout) == (0, "1 exchange: 1 clean\n")
    assert "input:2: the last line is cut short" in result.stderr


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "input is empty"),
        (b"\x89PNG\r\n", "neither captures, an event stream nor a JSON body"),
        (gzip.compress(lines(SOUND))[:-20], "gzip data is cut short"),
        (lines(SOUND) + b"oops\n" + lines(SOUND), "input:2: the line is not JSON"),
        (lines(SOUND)[:-40], "input:1: the capture is not valid JSON"),
        (lines(SOUND).replace(b'"clean"', b'"torn"'), 'input:1: "end" is "torn"'),
        (lines(SOUND).replace(b"200", b'"OK"'), '"status" is "OK"'),
        (lines(replace(SOUND, extra={"version": 99})), "upgrade wirelint"),
    ],
)
def test_bad_input_is_status_2_with_its_cause(data, cause):
    result = wirelint("check", saved(data))
    assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize("arguments", [["missing"], ["."], ["input", "--request=input"], ["input", "--output=a/b"]])
def test_a_file_that_cannot_be_used_is_status_2(arguments):
    saved(SOUND.response.body)
    assert wirelint("check", *arguments).exit_code == 2


def test_repair_writes_a_bare_stream_as_a_bare_stream():
    result = wirelint("repair", "-", stdin=NO_FINISH.response.body)
    assert b'"finish_reason":"stop"' in result.stdout_bytes
    assert ("finish-reason-missing" in result.stderr, found("-", stdin=result.stdout_bytes)) == (True, [[]])
    assert wirelint("repair", "-", stdin=SOUND.response.body.strip()).stdout_bytes == SOUND.response.body.strip()


def test_repair_adds_to_a_file_that_lacks_its_last_blank_line():
    result = wirelint("repair", "-", stdin=exchange("hello", "stop").response.body.strip())
    assert result.stdout_bytes == exchange("hello", "stop", "done").response.body


def test_repair_writes_captures_and_keeps_their_unknown_keys():
    cut = exchange("hello")
    cut = replace(cut, extra={"mine": 1}, response=replace(cut.response, extra={"also": [2]}))
    repaired, sound, other = read_captures(wirelint("repair", saved(lines(cut, SOUND, EMBEDDING))).stdout_bytes)
    assert (sound, other) == (SOUND, EMBEDDING)
    assert (repaired.extra, repaired.response.extra, repaired.response.end) == ({"mine": 1}, {"also": [2]}, "cut")


def test_rules_lists_the_catalogue():
    assert [rule["id"] for rule in json.loads(wirelint("rules", "--format=json").stdout)["rules"]] == list(rules())
    assert all(rule in wirelint("rules").stdout for rule in rules())


def test_the_rule_reference_is_up_to_date():
    reference = (Path(__file__).parents[2] / "docs/rules.md").read_text(encoding="utf-8")
    assert reference == wirelint("rules", "--format=markdown").stdout, "run `just docs`"
