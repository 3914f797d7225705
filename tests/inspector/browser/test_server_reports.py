"""A server's report and the comparison of two runs name each finding as the gate and its baseline do."""

import json
import re
import shlex
import socket
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.gate.puppet import DeafServer, PuppetServer
from tests.gate.server import Refusal, Server
from tests.support.cli import wirelint
from wirelint.validator import rules

from .harness import NARROW, Background, assert_nothing_ran, cells, command, copied, overflowing, title
from .reports import Report, card, command_in, rules_on_rerun

SCRIPTS = "--only=chat/natural-stop,chat/script-reasoning,chat/logprobs,chat/stop-word"


def losing(*parts):
    def mangle(said, turn):
        is_script = not re.search(b"Puppets|wirelint", b"".join(turn.tokens))
        is_lost = is_script and said.reasoning and said.finish == "stop"
        return replace(said, **{part: getattr(said, part)[:-2] for part in parts}) if is_lost else said

    return mangle


def refusing_logprobs(request, body):
    if body.get("logprobs"):
        raise Refusal("No log probabilities.")


def cut_calls_as_text(said, turn):
    """As llama.cpp does: a stream withholds a call that is cut before its name, and a body has it as text."""
    text = b"".join(turn.tokens).decode(errors="ignore")
    is_early = said.finish == "length" and text.startswith("<tool_call>") and "get_weather" not in text
    return replace(said, text=text) if is_early and not turn.stream else said


@pytest.fixture(scope="module")
def servers(tab):
    with Background() as background:
        yield lambda server: background.enter(server.running())


@pytest.fixture(scope="module")
def runs(servers, tmp_path_factory):
    """Two releases. The second mends one fault, keeps two, loses text as well, and starts to refuse a parameter."""
    folder = tmp_path_factory.mktemp("runs")
    first = servers(PuppetServer(["done-missing", "role-missing"], mangle=losing("reasoning")))
    second = servers(PuppetServer(["done-missing"], mangle=losing("reasoning", "text"), vet=refusing_logprobs))
    baseline = f"--baseline={folder / 'known.yaml'}"
    old = Report.of(folder / "old", "test", first.url, SCRIPTS, baseline, "--update-baseline")
    return SimpleNamespace(old=old, new=Report.of(folder / "new", "test", second.url, SCRIPTS, baseline))


@pytest.fixture(scope="module")
def sweeps(servers, tmp_path_factory):
    server = servers(PuppetServer(["done-missing"], family="hermes", mangle=cut_calls_as_text))
    only = "--only=chat/script-call,chat/sweep-call,chat/cut-call"
    return Report.of(tmp_path_factory.mktemp("sweeps") / "run", "test", server.url, only, "--timeout=77")


@pytest.fixture
def compared(page, runs):
    file = runs.new.html.with_name("both.html")
    wirelint("inspect", runs.old.json, runs.new.json, "--output", file)
    page.goto(file.as_uri())


def test_a_second_fault_of_one_rule_makes_a_scenario_worse(page, compared):
    row = page.locator(".differing summary:has(code:text-is('chat/script-reasoning')) > div").last
    expect(row.locator("> .standing")).to_have_text(["worse", "better"])
    marks = set(row.locator(".fault").all_text_contents())
    assert marks == {"output-lost (text)new", "output-lost (reasoning)known", "done-missingknown", "role-missingfixed"}


def test_the_comparison_marks_counts_as_better_or_worse(page, compared):
    expect(page.locator(".result .standing")).to_have_text(["worse in 2 scenarios", "better in 3 scenarios"])
    for cause, counts in {
        "output-lost (text)": ["none", "1 scenarionew"],
        "output-lost (reasoning)": ["1 scenario", "1 scenario"],
        "role-missing": ["4 scenarios", "none in the 3 of 4 that were judgedbetter in 3"],
    }.items():
        expect(page.locator(f".rules summary:has(code:text-is('{cause}')) > div")).to_have_text([cause, *counts])


def test_inspect_says_that_it_compares_json_reports(runs):
    result = wirelint("inspect", runs.old.html, runs.new.html, "--output", runs.new.html.with_name("none.html"))
    assert (result.exit_code, "old.html is an HTML report" in result.output) == (2, True)
    assert "--format json" in result.output


def test_each_card_opens_and_reports_its_own_fault(page, runs):
    runs.new.show(page)
    page.click(".report > .known > summary")
    cards = [("new", "output-lost", "text"), ("known", "output-lost", "reasoning"), ("known", "done-missing", "")]
    for standing, rule, part in cards:
        cause = card(page, rule, standing, part)
        expect(cause.locator("h4 .standing")).to_have_text(standing)
        message, report = cause.locator(".message").text_content(), copied(page, cause.locator("text=Bug report"))
        assert (report.splitlines()[0], message in report) == (f"# {rules()[rule].summary.rstrip('.')}", True)
        cause.locator("text=Open the exchange").click()
        chosen = page.locator(".found button[aria-current]")
        expect(chosen.locator("code, .standing, .message")).to_have_text([rule, standing, message])
        expect(page.locator("[role=tabpanel]:visible .finding .message:visible").first).to_have_text(message)
        assert copied(page, page.locator("#detail button:text-is('Bug report')")) == report
        page.go_back()


def test_a_finding_shows_its_fix(page, runs):
    scenarios = json.loads(runs.new.json.read_text())["scenarios"]
    fix = next(one["fix"] for one in scenarios[0]["findings"] if one["rule"] == "done-missing").splitlines()[0]
    runs.new.show(page)
    page.click(".report > .known > summary")
    expect(cause := card(page, "done-missing", "known")).to_contain_text(fix)
    assert fix in copied(page, cause.locator("text=Bug report"))


def test_a_scenario_that_is_no_longer_judged_links_to_the_refused_request(page, runs):
    runs.new.show(page)
    for link in (card(page, "scenario-skipped").locator("text=Open the exchange"), page.locator(".unjudged a")):
        link.click()
        expect(page.locator("#detail .meta")).to_contain_text(re.compile("chat/logprobs.*400"))
        page.go_back()


def test_what_was_fixed_has_a_group_and_a_count(page, servers, runs, tmp_path):
    server, baseline = servers(PuppetServer(["done-missing"])), runs.new.html.with_name("known.yaml")
    Report.of(tmp_path / "run", "test", server.url, SCRIPTS, "--baseline", baseline).show(page)
    expect(page.locator(".result")).to_contain_text("Fixed since the baseline: 2 causes")
    expect(page.locator(".report > .fixed h4")).to_have_text(["fixedrole-missing", "fixedoutput-lostreasoning"])
    expect(page.locator(".remarks")).not_to_contain_text("stale")
    page.click(".report > .all > summary")
    (row := page.locator(".all details:has(summary code:text-is('chat/script-reasoning'))")).click()
    expect(row.locator("summary .fault", has_text="output-lost")).to_have_text("output-lost (reasoning)fixed")
    row.locator("text=Its exchanges").click()
    expect(page.locator(".found .verdict", has_text="role-missing")).to_contain_text("fixed")


def test_the_number_in_an_exchanges_name_is_the_one_in_its_link(page, runs):
    runs.new.show(page)
    card(page, "output-lost").locator("text=Open the exchange").click()
    expect(title(page)).to_have_text(name := page.url.partition("#")[2].partition("?")[0])
    assert f'"exchange": "{name}"' in runs.new.json.read_text()
    page.reload()
    expect(title(page)).to_have_text(name)


def test_every_cut_at_which_twins_differ_is_red_in_every_strip(page, sweeps):
    sweeps.show(page)
    strip = card(page, "twins-differ").locator(".cuts")
    tokens = strip.locator(".strip > div:not(.labels) code").all_text_contents()
    early = next(at for at in range(len(tokens)) if "get_weather" in "".join(tokens[: at + 1]))
    assert early > 5
    expect(strip.locator("figcaption")).to_contain_text(f"{early} of {len(tokens)} cuts of chat/")
    expect(strip.locator(".strip > div:has(.cut.error) small")).to_have_text([str(at + 1) for at in range(early)])
    page.click(".report > .all > summary")
    for scenario in ("script-call", "sweep-call"):
        (row := page.locator(f".all details:has(summary code:text-is('chat/{scenario}'))")).click()
        expect(row.locator(".cut.error[title*=twins-differ]")).to_have_count(2 * early)
        assert ("twins-differ" in row.locator("summary").text_content()) == (scenario == "sweep-call")  # It counts.
    red, green = (
        set(page.locator(f"a.cut.{tone}").evaluate_all("(all) => all.map((cut) => cut.hash.split('?')[0])"))
        for tone in ("error", "sound")
    )
    assert green
    assert red.isdisjoint(green)


def test_a_fault_that_no_limit_causes_gets_no_strip(page, sweeps):
    sweeps.show(page)
    everywhere = card(page, "done-missing")
    expect(everywhere.locator(".places code")).to_have_count(3)
    expect(everywhere.locator(".cuts")).to_have_count(0)


@pytest.mark.parametrize(
    ("name", "rule", "options"),
    [
        ("sweeps", "twins-differ", "--timeout 77.0 --only chat/"),
        ("runs", "scenario-skipped", "--only chat/logprobs --require=chat/logprobs"),
    ],
)
def test_a_reports_command_brings_the_fault_back(page, request, name, rule, options):
    report = request.getfixturevalue(name)
    getattr(report, "new", report).show(page)
    line = card(page, rule).locator(".rerun").text_content()
    assert line == command_in(copied(page, card(page, rule).locator("text=Bug report")))
    assert (options in line, rule in rules_on_rerun(line)) == (True, True)


def test_the_command_starts_the_server_and_keeps_the_runs_rules(page, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.chdir(Path(__file__).parents[3])
    (config := tmp_path / "mine.yaml").write_text("levels: {done-missing: warning}")
    launch = f"HF_TOKEN=hunter2222 P=sesame {shlex.quote(sys.executable)} -m tests.gate.server {port} done-missing"
    options = ("--launch", launch, "--config", config, "--only=chat/natural-stop", "--fail-on=warning")
    (report := Report.of(tmp_path / "run", "test", f"127.0.0.1:{port}", *options)).show(page)
    line = card(page, "done-missing").locator(".rerun").text_content()
    assert (str(config) in line, "--fail-on warning" in line, "hunter2222" in report.everything) == (True, True, False)
    assert "sesame" not in report.everything
    assert rules_on_rerun(line.replace("--launch '[redacted]'", shlex.join(["--launch", launch]))) == {"done-missing"}


def test_a_pass_without_a_puppet_says_how_many_scenarios_need_one(page, servers, tmp_path):
    server, only = servers(Server()), ("--dialect=chat", "--only=natural-stop,*-text*")
    planned = len(command("test", "--list", *only).stdout.splitlines())
    (report := Report.of(tmp_path / "run", "test", server.url, *only)).show(page)
    summary = json.loads(report.json.read_text())["summary"]
    missed = planned - summary["scenarios"]
    assert (missed > 1, len(summary["need_puppet"]), f"puppet: {missed} scenarios" in report.text) == (
        True,
        missed,
        True,
    )
    expect(page.locator(".result")).to_have_text(re.compile(f"^PASS.*Not run without a puppet: {missed} scenarios"))
    expect(page.locator(".unjudged")).to_contain_text("chat/script-text")


def test_the_expected_prompt_stands_beside_the_one_that_the_model_heard(page, servers, tmp_path):
    Report.of(tmp_path / "run", "test", servers(DeafServer()).url, "--only=chat/prompt-system").show(page)
    assert "## The model heard" in copied(page, card(page, "prompt-lost").locator("text=Bug report"))
    card(page, "prompt-lost").locator("text=Open the exchange").click()
    expect(page.locator(".comparison .heads h5")).to_have_text(["The expected prompt", "The model heard"])
    expect(cells(page, 0)).to_contain_text(["calm birch"])
    expect(page.locator(".comparison .pair .cell:nth-child(2)", has_text="birch")).to_have_count(0)
    expect(cells(page, 1, ".alike").last).to_contain_text("<|im_start|>assistant")
    expect(page.locator(".row.chosen .reason summary").first).to_have_text("prompt-lost the system prompt")
    page.set_viewport_size(NARROW)
    assert not overflowing(page, "html, #detail")
    assert_nothing_ran(page)
