"""The reports of the three kinds of test, and several side by side."""

import base64
import gzip
import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import expect

from tests.gate.clients.test_clients import AGENT
from tests.gate.gateways.test_gateways import through
from tests.gate.puppet import PuppetServer
from tests.gate.server import Refusal, Server
from tests.support.cli import wirelint
from wirelint.cli.reports.gate import run_as_html

from .harness import HOSTILE, NARROW, assert_nothing_ran, command, copied, overflowing, title

RELEASED = Path(__file__).parents[2] / "released" / "files" / "report.json"
SECRET = "hunter2222"
REASON = f"No log probabilities here. {'And so on. ' * 8}{HOSTILE}"


def vet(request, body):
    if body.get("logprobs"):
        raise Refusal(f"{REASON} {request.headers['x-token']}")


def holds_back_an_angle(said, turn):
    return replace(said, text=said.text.removesuffix("<")) if turn.stream else said


def test_a_report_opens_on_its_verdict_and_shows_what_was_lost_at_which_cut(page, background, tmp_path):
    server = PuppetServer(["done-missing"], family="hermes", mangle=holds_back_an_angle, vet=vet)
    baseline, file = tmp_path / "known.yaml", tmp_path / "report.html"
    baseline.write_text("version: 2\nknown: {'*': [done-missing]}\n")
    options = ["--only=chat/script-text-angle,chat/logprobs", f"--header=X-Token: {SECRET}", "--header=X-Team: blue"]
    background.enter(server.running())
    command("test", server.url, *options, "--baseline", baseline, "--format=html", "--output", file)
    html = file.read_text(encoding="utf-8")
    packed = b"".join(gzip.decompress(base64.b64decode(part)) for part in re.findall(r'"(H4sI[^"]+)"', html))
    assert (b"x-team" in packed, SECRET in html + packed.decode()) == (True, False)
    page.goto(file.as_uri())
    expect(page.locator(".result h2")).to_have_text("FAIL")
    expect(page.locator("main")).to_be_hidden()
    expect(page.locator(".report > .known .cause h4 > code")).to_have_text(["done-missing"])
    expect(page.locator(".unjudged")).to_contain_text(re.compile(r"chat/logprobs.*And so on.*&lt; \[redacted\]"))

    expect(page.locator(".new .cause h4 > code")).to_have_text(["output-lost", "twins-differ"])
    cause = page.locator(".new .cause").first
    expect(cause.locator(".sides h5")).to_have_text(["Expected", "Got"])
    expect(cause.locator(".sides mark")).to_have_text(["<"])
    expect(cause.locator(".strip > div:has(.cut.error) code").first).to_contain_text("<")
    marked = cause.locator(".cut.error").evaluate_all("(all) => all.map((cut) => cut.title)")
    assert marked
    assert all(label.startswith("stream") for label in marked)
    assert cause.locator(".cut.sound").count() == cause.locator(".cut.error, .cut.unchecked").count()
    page.set_viewport_size(NARROW)
    assert not overflowing(page, "html, #overview")

    cause.locator(".cut.error").first.click()
    expect(page.locator(".replies h5")).to_have_text(["Stream (this exchange)", "Body"])
    expect(page.locator(".cut[aria-current]:visible")).to_have_attribute("title", marked[0])
    assert not overflowing(page, "html, #detail")
    page.click(".replies h5 a")
    expect(title(page)).to_contain_text("/body#")
    expect(page.locator(".found")).to_have_text("No findings")  # The script shows that the stream is the wrong one.
    curl = copied(page, page.locator("#detail button:text-is('curl')"))
    assert {"x-team: [redacted]", "x-token: [redacted]"} <= set(shlex.split(curl))
    page.go_back()
    page.go_back()
    expect(cause).to_be_visible()
    assert_nothing_ran(page)


def test_the_bug_report_of_twins_holds_both_and_its_command_finds_the_fault_again(page, background, tmp_path):
    server, file = Server(["tail-lost"]), tmp_path / "report.html"
    background.enter(server.running())
    command("test", server.url, "--only=chat/natural-stop", "--header=X-Team: blue", "--format=html", "--output", file)
    page.goto(file.as_uri())
    cause = page.locator(".new .cause:has(code:text-is('twins-differ'))").first
    expect(cause.locator(".sides h5")).to_have_text(["Stream", "Body"])
    report = copied(page, cause.locator("text=Bug report"))
    again = command(*shlex.split(re.search("^wirelint (test .*)", report, re.M)[1]))
    assert (again.exit_code, "twins-differ" in again.stdout) == (1, True)
    stream, body = (re.search(rf"## {mode}\n\n```text\ntext: (.*)", report)[1] for mode in ("Stream", "Body"))
    assert [json.loads(stream), json.loads(body)] == cause.locator(".sides pre").all_text_contents()
    assert len(re.findall(r"^curl .*x-team: \[redacted\]", report, re.M)) == 2
    cause.locator("text=Open the exchange").click()
    page.click(".replies h5 a")
    expect(title(page)).to_contain_text("/body#")
    expect(page.locator(".exchange[aria-selected=true]")).to_contain_text("twins-differ")
    prompt = page.text_content(".exchange[aria-selected=true] .prompt")
    expect(page.locator(".exchange.differs", has_text=prompt).first).to_contain_text("differs from its twin")
    expect(page.locator(".exchange.clean", has_text=prompt)).to_have_count(0)


def test_a_gateways_report_shows_both_of_its_sides(page, background, tmp_path):
    run = background.run(through("text", edit_bytes=lambda data: data.replace(b'"stop"', b'"length"')))
    (tmp_path / "report.html").write_text(run_as_html(run), encoding="utf-8")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".new .sides pre")).to_have_text(["stop", "length"])
    assert "--upstream-port" in copied(page, page.locator(".new button:text-is('Bug report')"))
    page.click(".new a:text-is('Open the exchange')")
    expect(page.locator(".replies h5")).to_have_text(["The upstream sent", "The client got (this exchange)"])
    expect(page.locator(".replies .k-finish pre")).to_have_text(["stop", "length"])


def test_a_run_that_could_not_start_says_why(page, tmp_path):
    command("test", "--only=no-such", "--format=html", "--output", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".result")).to_have_text(re.compile("^INCOMPLETE.*no-such"))


def test_a_clients_report_blames_the_client(page, tmp_path):
    file = tmp_path / "report.html"
    command("test-client", "--only=text-split-bytes", "--format=html", "--output", file, "--", *AGENT, "ascii")
    page.goto(file.as_uri())
    expect(page.locator(".new .blame")).to_have_text("blame: the client")
    expect(page.locator(".new .sides pre").last).to_contain_text("?")
    assert "wirelint test-client --only chat/text-split-bytes -- " in copied(
        page, page.locator(".new button:text-is('Bug report')")
    )


def test_reports_stand_side_by_side_and_a_fault_is_fixed_only_where_it_was_looked_for(page, background, tmp_path):
    server, new = Server(["role-missing"]), tmp_path / "new.json"
    background.enter(server.running())
    report = command("test", server.url, "--only=chat/stop-word", "--format=json").stdout
    new.write_text(report.replace('"model": "', f'"model": {json.dumps(HOSTILE)[:-1]}', 1), encoding="utf-16")
    assert wirelint("inspect", RELEASED, new, "--output", tmp_path / "both.html").exit_code == 0
    page.goto((tmp_path / "both.html").as_uri())
    expect(page.locator(".result a")).to_have_text([str(RELEASED), str(new)])
    for rule, cells in {
        "stop-string-leaked": ["1 scenario", "nonefixed"],
        "role-missing": ["none", "1 scenarionew"],
        "logprobs-missing": ["1 scenario", "not judged"],
    }.items():
        expect(page.locator(f".rules summary:has(code:text-is('{rule}')) > div")).to_have_text([rule, *cells])
    row = page.locator(".differing details:has(summary code:text-is('chat/logprobs'))")
    expect(row).to_contain_text("not run")
    row.click()
    expect(row.locator(".inside")).to_contain_text("logprobs-missing")
    page.set_viewport_size(NARROW)
    assert not overflowing(page, "html, #overview")
    page.click(".result a")
    expect(page.locator(".new .cause h4 > code")).to_contain_text(["stop-string-leaked"])
    assert_nothing_ran(page)
