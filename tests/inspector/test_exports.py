"""The capture, the curl line and the bug report."""

import asyncio
import json
import os
import re
from dataclasses import replace

import pytest

from tests.support.streams import exchange, named, piece, raw, text, timed
from tests.support.upstream import upstream
from wirelint.inspector.detail import EXPORTS, detail_of
from wirelint.inspector.entry import Entry
from wirelint.validator import Policy, Request, Response, check, read_captures, rules
from wirelint.validator.captures.curl_command import curl_line
from wirelint.validator.captures.examples import wrong_example


def export(name, capture):
    entry = Entry.of_saved(capture, Policy.default())
    return EXPORTS[name](entry, entry.capture, Policy.default())


def capture_in(report):
    (capture,) = read_captures(re.search(r"^`{3,}json\n(.*)$", report, re.M)[1].encode())
    return capture


def places(capture):
    return [(finding.rule, finding.event) for finding in check(capture).findings]


def test_the_capture_in_a_report_shows_the_same_findings():
    for rule in rules().values():
        if capture := wrong_example(rule):
            report = export("report", capture)
            assert places(capture_in(report)) == places(capture), rule.id
            assert f"`{rule.id}`" in report


@pytest.mark.parametrize("line", ['data: "[DONE]"', "Data: [done]"])
def test_a_misspelt_end_marker_is_not_masked(line):
    capture = exchange("hello", "stop", "usage", raw(f"{line}\n\n"))
    assert places(capture_in(export("report", capture))) == places(capture) != []


def test_a_report_tells_of_a_stall():
    report = export("report", timed(exchange("sound"), [1, 2, 9, 9, 9]))
    assert report.startswith("# A reply stalls\n")
    assert "7.0 s without output, from 2.0 s on" in report


def test_a_report_holds_none_of_the_text():
    request = {"messages": [{"role": "user", "content": "Ask zebra"}], "user": "zebra"}
    capture = exchange("role", text("A zebra"), "opener", piece('{"city": "zebra'), "called", request=request)
    capture = named("/home/zebra/one.jsonl", replace(capture, response=replace(capture.response, problem="zebra.lan")))
    assert "zebra" in check(capture).findings[0].message
    assert "length-overwritten" in export("report", capture)
    assert "zebra" not in export("report", capture) + export("masked", capture)


def test_wire_text_cannot_leave_its_code_block():
    hostile = "```\n<img src=x> ````\x1b[2J\u202e"
    report = export("report", exchange("hello", text("a", model=hostile), "stopped", request={"model": "` <b> ``"}))
    outside = re.sub(r"(?ms)^(`{3,})\w+\n.*?^\1$", "", report)
    outside = re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", outside)
    assert "<img" in report
    assert re.findall(r"<\w+", outside) == ["<details", "<summary"]
    assert report.replace("\n", "").isprintable()


def test_a_long_exchange_still_fits_in_an_issue():
    capture = exchange("role", *[text("word " * 50)] * 300, request={"messages": [{"content": "word " * 20_000}]})
    report = export("report", capture)
    assert len(report) < 65_536
    assert "Attach the masked capture" in report


def test_credentials_in_a_saved_file_reach_nothing():
    key = "sk-0123456789abcdef"
    capture = exchange({"refusal": {"error": f"Bad key {key}"}}, status=401)
    request = replace(capture.request, path=f"/v1/chat/completions?key={key}", extra={"headers": {"Api-Key": key}})
    capture = replace(capture, request=request)
    entry = Entry.of_saved(capture, Policy.default())
    shown = json.dumps([entry.to_row(), detail_of(entry, Policy.default()), *(export(n, capture) for n in EXPORTS)])
    assert "Bad key" in shown
    assert key not in shown


@pytest.mark.parametrize(
    "sent",
    [
        Request("POST", "/v1/messages", {"text": "it's $(touch ran) `touch ran` \\ \n é \x1b"}),
        Request("PUT", "/a;touch${IFS}ran?x[0]=1", "@/not/json'\n\x1b[2J\\"),
        Request("POST", "/v1/chat/completions", {"long": "it's " * 40_000}),
        Request("GET", "v1/models"),
    ],
    ids=["json", "text", "long", "get"],
)
async def test_a_shell_runs_the_curl_line_to_the_same_request(sent, tmp_path):
    line = curl_line(sent, None, "API_KEY")
    async with upstream(Response()) as (url, requests):
        variables = {"PATH": os.environ["PATH"], "SERVER": url, "API_KEY": "key"}
        shell = await asyncio.create_subprocess_exec("bash", stdin=asyncio.subprocess.PIPE, cwd=tmp_path, env=variables)
        await shell.communicate(line.encode())
    (seen,) = requests
    body = json.loads(seen.body) if isinstance(sent.body, dict) else seen.body.decode() or None
    assert (seen.method, seen.target, body) == (sent.method, "/" + sent.path.lstrip("/"), sent.body)
    assert seen.headers["authorization"] == "Bearer key"
    assert line.isprintable()
    assert not list(tmp_path.iterdir())
