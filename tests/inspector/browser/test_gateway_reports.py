"""A gateway's report shows both of its sides, each under its own label."""

import socket

import pytest
from playwright.sync_api import expect

from tests.gate.gateways.gateway import Gateway

from .harness import NARROW, Background, cells, overflowing
from .reports import Report, card, rules_on_rerun

SECRET = "hunter2222"


def without_system(body):
    body["messages"] = [message for message in body["messages"] if message["role"] != "system"]


@pytest.fixture(scope="module")
def report(tab, tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    faults = {"status": {429: 500}, "edit_bytes": lambda data: data.replace(b'"stop"', b'"length"')}
    with Background() as background:
        url = background.enter(Gateway(f"http://127.0.0.1:{port}", without_system, **faults).running())
        options = (f"--upstream-port={port}", "--dialect=chat", f'--extra-body={{"my_pass": "{SECRET}"}}')
        yield Report.of(
            tmp_path_factory.mktemp("gateway") / "run", "test", url, *options, "--only=text,status-429,request-messages"
        )


def test_a_changed_status_is_labelled_the_right_way_round(page, report):
    report.show(page)
    page.click(".report > .minor > summary")
    cause = card(page, "failure-changed", "minor")
    expect(cause.locator(".sides > div")).to_have_text(["The upstream sent429", "The client got500"])
    assert "failure-changed" in rules_on_rerun(cause.locator(".rerun").text_content())
    cause.locator("text=Open the exchange").click()
    expect(page.locator(".replies .row.chosen .cell code")).to_have_text(["HTTP 429", "HTTP 500"])


def test_both_requests_and_both_replies_are_side_by_side_and_linked_to_their_findings(page, report):
    report.show(page)
    card(page, "request-changed").locator("text=Open the exchange").click()
    expect(page.locator(".requests .heads h5")).to_have_text(["The client sent", "The upstream got (this exchange)"])
    expect(cells(page, 0, ".chosen").locator("[data-role=system]")).to_be_visible()
    expect(cells(page, 1, ".chosen")).to_be_empty()
    expect(page.locator(".row.chosen .reason > summary")).to_have_text("request-changed system")
    page.click(".requests .heads a")
    expect(page.locator(".requests .heads h5")).to_have_text(["The client sent (this exchange)", "The upstream got"])
    expect(page.locator(".found button[aria-current] code")).to_have_text("request-changed")
    page.set_viewport_size(NARROW)
    assert not overflowing(page, "html, #detail")

    report.show(page)
    card(page, "output-changed").locator("text=Open the exchange").click()
    expect(page.locator(".replies .row.chosen .cell pre")).to_have_text(["stop", "length"])
    expect(page.locator(".row.chosen .reason > summary")).to_have_text("output-changed finish")


def test_a_credential_that_the_gateway_passes_on_is_redacted(report):
    assert ("my_pass" in report.everything, SECRET in report.everything) == (True, False)
