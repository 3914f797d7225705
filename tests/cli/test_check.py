"""`check`, `repair` and `rules`."""

import gzip
import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from tests.support.cli import wirelint
from tests.support.streams import exchange, raw, text
from wirelint.cli import main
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
    assert found(saved(exchange("refusal").response.body)) == [["model-unknown"]]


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
        (b"\x89PNG\r\n", "input holds nothing to check"),
        (gzip.compress(lines(SOUND))[:-20], "gzip data is cut short"),
        (lines(SOUND) + b"oops\n" + lines(SOUND), "input:2: the line is not JSON"),
        (lines(SOUND)[:-40], "input:1: the last line is cut short"),
        (lines(SOUND).replace(b'"clean"', b'"torn"'), 'input:1: "end" is "torn"'),
        (lines(SOUND).replace(b"200", b'"OK"'), '"status" is "OK"'),
        (lines(replace(SOUND, extra={"version": 99})), "upgrade wirelint"),
    ],
)
def test_bad_input_is_status_2_with_its_cause(data, cause):
    result = wirelint("check", saved(data))
    assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize("arguments", [["missing"], ["input", "--request=input"], ["input", "--output=a/b"]])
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
    reference = (Path(__file__).parents[2] / "docs/reference/rules.md").read_text(encoding="utf-8")
    assert reference == wirelint("rules", "--format=markdown").stdout, "run `just docs`"


def test_a_damaged_line_is_named_and_the_rest_checked_but_never_passed():
    result = wirelint("check", saved(lines(SOUND) + b'{"name": "torn\n' + lines(SOUND)))
    assert (result.exit_code, result.stderr) == (2, "Error: input:2: the line is not JSON\n")
    assert result.stdout.endswith("2 exchanges: 2 clean\n")
    assert wirelint("check", saved(b"oops\n" + lines(NO_FINISH))).exit_code == 1


def test_repair_keeps_a_damaged_line_in_its_place():
    data = lines(SOUND) + b"oops\n" + lines(SOUND)
    result = wirelint("repair", saved(data))
    assert (result.exit_code, result.stdout_bytes) == (2, data)


def test_a_file_that_cannot_be_read_does_not_stop_the_others():
    result = wirelint("check", "missing", saved(lines(SOUND)))
    assert (result.exit_code, "cannot read missing" in result.stderr, "1 clean" in result.stdout) == (2, True, True)


def test_a_folder_is_read_in_order_and_its_other_files_skipped():
    Path("tapes/inner").mkdir(parents=True)
    saved(b"# Notes", "tapes/README.md")
    assert wirelint("check", "tapes").exit_code == 2
    saved(NO_FINISH.response.body, "tapes/inner/a.sse")
    saved(gzip.compress(lines(SOUND)), "tapes/z.jsonl.gz")
    saved(NO_FINISH.response.body, "tapes/.hidden")
    assert found("tapes") == [[], ["finish-reason-missing"]]
    assert "Skipped: tapes/README.md" in wirelint("check", "tapes").stderr


def test_input_of_which_nothing_can_be_judged_is_no_pass():
    result = wirelint("check", saved(lines(EMBEDDING, EMBEDDING)), "--fail-on=never")
    assert (result.exit_code, "not checked: test, test: not a route" in result.stdout) == (2, True)


def test_the_rules_that_lack_the_request_are_named():
    assert "finish-at-limit" in wirelint("check", saved(SOUND.response.body)).stdout
    [bare] = json.loads(wirelint("check", "input", "--format=json", "--ignore=usage").stdout)["exchanges"]
    assert ("tool-undeclared" in bare["not_applied"], "usage-missing" in bare["not_applied"]) == (True, False)
    assert "not applied" not in wirelint("check", saved(lines(SOUND))).stdout


def test_an_excerpt_is_told_of_partial():
    result = wirelint("check", saved(exchange("text", "text").response.body))
    assert (result.exit_code, "use --partial" in result.stdout) == (1, True)
    assert wirelint("check", "input", "--partial").exit_code == 0


def test_a_long_run_shows_progress(monkeypatch):
    monkeypatch.setattr("wirelint.cli.reports.progress._SECONDS_BEFORE_THE_FIRST", 0)
    assert "Checking: 0 of 2" in wirelint("check", saved(lines(SOUND, SOUND))).stderr


def test_several_formats_come_from_one_run_and_wire_text_stays_text_in_each():
    hostile = replace(exchange("role", text("a", id="]]></x>\x00```\n# <b>"), "stopped"), name="`<i>\x0b")
    data = lines(hostile, ROLE_AGAIN, EMBEDDING) + b"oops\n"
    formats = ["--format=junit", "--output=report.xml", "--format=markdown", "--output=report.md", "--format=text"]
    result = wirelint("check", saved(data), *formats)
    assert (result.exit_code, "id-changed" in result.stdout) == (1, True)
    suites = ElementTree.parse("report.xml").getroot()
    assert [suites.get(key) for key in ("tests", "failures", "skipped", "errors")] == ["4", "1", "1", "1"]
    assert "]]></x>" in suites.find(".//failure").text
    page = MarkdownIt().render(Path("report.md").read_text())
    assert ("<h2>wirelint: fail" in page, "<b>" in page, "<i>" in page, "&lt;b&gt;" in page) == (
        True,
        False,
        False,
        True,
    )


@pytest.mark.parametrize("command", ["check", "repair"])
def test_a_key_that_another_recorder_kept_reaches_no_report(command):
    echo = exchange(raw('{"detail": "Bad key sk-0123456789abcdef"}'), status=401)
    echo = replace(
        echo, request=replace(echo.request, extra={"headers": {"Authorization": ["Bearer sk-0123456789abcdef"]}})
    )
    result = wirelint(command, saved(lines(echo)))
    report = result.stdout if command == "check" else result.stderr
    assert ("Bad key [redacted]" in report, "sk-0" in report) == (True, False)


@pytest.mark.parametrize("format_", ["text", "json", "junit", "markdown", "html"])
def test_a_report_survives_a_code_page_and_only_text_is_written_in_it(format_):
    line = replace(exchange("hello", "usage", "done"), name="日本").to_line()
    result = CliRunner(charset="cp1252").invoke(main, ["check", "-", "--format", format_], line, catch_exceptions=False)
    name = {"markdown": "日本".encode(), "junit": b"&#26085;&#26412;"}.get(format_, rb"\u65e5\u672c")
    assert (result.exit_code, name in result.stdout_bytes) == (1, True)
