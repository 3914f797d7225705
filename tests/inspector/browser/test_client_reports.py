"""A client's report keeps its command and its output."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from tests.gate.clients.test_clients import AGENT

from .harness import HOSTILE, NARROW, assert_nothing_ran, copied, overflowing
from .reports import Report, card, command_in, rules_on_rerun

FLAG, OWN, PRINTED = "hunter2222", "correct-horse-battery", "sk-a1B2c3D4e5F6g7H8i9"
THROWS = f"""
const request = {{ model: "m", stream: true, messages: [{{ role: "user", content: "Hi" }}] }};
const [body, headers] = [JSON.stringify(request), {{ authorization: "Bearer {OWN}" }}];
const response = await fetch(`${{process.env.OPENAI_BASE_URL}}/chat/completions`, {{ method: "POST", body, headers }});
console.log("Using", process.argv.at(-1), headers.authorization.slice(7), "{PRINTED}", {json.dumps(HOSTILE)});
for (const event of (await response.text()).split("\\n\\n"))
  process.stdout.write(JSON.parse(event.slice(5)).choices[0].delta.content ?? "");
"""


@pytest.fixture(scope="module")
def thrown(tmp_path_factory):
    if not shutil.which("node"):
        pytest.skip("no Node.js")
    (script := tmp_path_factory.mktemp("client") / "throws.mjs").write_text(THROWS)
    return Report.of(script, "test-client", "--only=keep-alives", "--", "node", script, "--api-key", FLAG)


def test_a_client_that_throws_shows_its_command_output_and_error(page, thrown):
    thrown.show(page)
    cause = card(page, "reply-rejected")
    labels = ["Command, which exited with status 1", "Standard output", "Standard error"]
    expect(cause.locator(".transcript h5")).to_have_text(labels)
    texts = ["throws.mjs --api-key '[redacted]'", f"Using {'[redacted] ' * 3}{HOSTILE}", "SyntaxError"]
    expect(cause.locator(".transcript pre")).to_contain_text(texts)
    assert "Standard error:" in copied(page, cause.locator("text=Bug report"))
    page.set_viewport_size(NARROW)
    assert not overflowing(page, "html, #overview")
    cause.locator("text=Open the exchange").click()
    expect(page.locator(".comparison .transcript pre")).to_contain_text(texts)
    assert_nothing_ran(page)
    assert ("| SyntaxError" in thrown.text, [one for one in (FLAG, OWN, PRINTED) if one in thrown.everything]) == (
        True,
        [],
    )


def test_events_lists_only_what_the_client_got(page, tmp_path):
    options = ("--only=closed-mid-text", "--", *AGENT, "trusting")
    Report.of(tmp_path / "run", "test-client", *options).show(page)
    card(page, "failure-accepted").locator("text=Open the exchange").click()
    page.click("#tab-events")
    expect(page.locator(".step .k-end")).to_be_attached()
    expect(page.locator(".step .k-error, .step .change")).to_have_count(0)


def test_a_client_that_answers_one_of_two_calls_is_told_so_and_its_command_runs_again(page, tmp_path):
    options = ("--tool=read", '--arguments={"path": "a b"}', "--only=calls-parallel", "--", *AGENT, "first-call-only")
    Report.of(tmp_path / "run", "test-client", *options).show(page)
    cause = card(page, "output-lost")
    expect(cause.locator(".sides > div")).to_have_text(["Calls in the reply2", "Results that the client sent1"])
    assert "output-lost" in rules_on_rerun(command_in(copied(page, cause.locator("text=Bug report"))))


def test_the_command_for_an_injected_fault_injects_it_again(page, tmp_path):
    options = ("--inject=finish-reason-missing", "--only=fault-*", "--fail-on=note", "--timeout=33", "--", *AGENT)
    Report.of(tmp_path / "run", "test-client", *options).show(page)
    line = card(page, "client-stopped").locator(".rerun").text_content()
    assert ("--timeout 33" in line, rules_on_rerun(line)) == (True, {"client-stopped"})
