"""The four views of a live exchange, its tries, and what is handed on from them."""

import asyncio
import json
import re
import shlex

import pytest
from playwright.sync_api import expect

from tests.inspector.traffic import CALL_AS_TEXT, IN_MESSAGES, INTERRUPTED, PLAIN, refusing, wanting_alternation
from tests.proxy.harness import ENDING, FAULTY, REQUEST, ROLE, SOUND, TEXT
from tests.support.cli import wirelint
from tests.support.streams import by_event, exchange, text

from .harness import NARROW, cells, names, overflowing, press, title

REST = TEXT + b"".join(ENDING)
BROKEN_MIDWAY = exchange("hello", text("a", id="other"), "opener", {"city": {"call.index": "$absent"}}, "stopped")

SENT = {
    "report": (BROKEN_MIDWAY.response, REQUEST, "report"),
    "strict": (BROKEN_MIDWAY.response, REQUEST, "strict"),
    "repair": (FAULTY.response, REQUEST, "repair"),
    "translated": (CALL_AS_TEXT, IN_MESSAGES, "translated", "/v1/messages"),
    "rescue": (refusing("store", then=CALL_AS_TEXT), PLAIN | {"store": False}, "rescue"),
}


def bug_report(page):
    press(page, "b")
    expect(page.locator("#export-note:visible")).to_contain_text("Copied")
    press(page, "Escape")
    return page.input_value("#export-text")


def bodies_of_curl_lines(report):
    return [json.loads(shlex.split(line)[-1]) for line in re.findall(r"^curl .*", report, re.M)]


def open_stream(stage, page, *first, setup="rescue", rest=REST):
    """Returns a function that sends the stream more bytes, and with no argument ends it."""
    queue = asyncio.Queue()

    async def answer(seen):
        await seen.head()
        await seen.send(b"".join(first))
        while data := await queue.get():
            await seen.send(data)
        await seen.send(rest)
        await seen.end()

    def go_on(data=None):
        stage.background.loop.call_soon_threadsafe(queue.put_nowait, data)
        return data or sending.result()

    address, sending = stage.start(answer, setup=setup)
    page.goto(address)
    expect(title(page)).to_have_text(address[address.index("#") :])
    expect(page.locator(".step:has(.k-head)")).to_contain_text("HTTP 200")
    return go_on


def test_a_lifted_call_stands_beside_the_text_that_it_was(page, stage):
    stage.show(page, CALL_AS_TEXT)
    expect(page.locator(".heads:visible h5")).to_have_text(["The server sent", "The client got"])
    expect(cells(page, 0)).to_have_text([re.compile("^textLet me look.<tool_call>"), "", "finishstop"])
    expect(cells(page, 1)).to_have_text(["textLet me look.", re.compile("get_weather.*cityOslo"), "finishtool_calls"])
    expect(cells(page, 0).first.locator("mark")).to_have_text(re.compile("^<tool_call>.*</tool_call>$"))
    expect(page.locator(".unlike:has(.reason[data-rule=tool-call-in-text])")).to_have_count(3)
    page.click(".findings button:has-text('tool-call-in-text')")
    expect(page.locator(".row.chosen .finding:visible")).to_contain_text("was sent as text")
    left, right = (cells(page, side).first.bounding_box() for side in (0, 1))
    assert (left["y"], left["x"] < right["x"]) == (right["y"], True)
    page.set_viewport_size(NARROW)
    left, right = (cells(page, side).first.bounding_box() for side in (0, 1))
    assert (left["x"], left["y"] < right["y"], overflowing(page, "html, #detail")) == (right["x"], True, 0)

    page.set_viewport_size({"width": 1400, "height": 900})
    press(page, "1")
    expect(page.locator(".step:has(.k-text):not(:has(.change)) .gist")).to_have_text(["Let me", " look."])
    expect(page.locator(".step.gone")).to_have_count(4)
    expect(page.locator(".step:has(.change.changed) .gist")).to_have_text("stop → tool_calls")
    expect(page.locator(".event .bytes mark")).to_have_text(["stop", "tool_calls"])


def test_two_views_that_are_the_same_are_shown_once(page, stage):
    stage.show(page, SOUND.response)
    for key, words in (("2", "The server sent = The client got"), ("3", "The client sent = The server got")):
        press(page, key)
        expect(page.locator(".heads:visible")).to_have_text(f"{words}The two are the same, so one is shown.")
        expect(cells(page, 1, "")).to_have_count(0)


def test_a_translated_exchange_has_four_views_and_both_sides_events(page, stage):
    stage.show(page, CALL_AS_TEXT, IN_MESSAGES, "translated", "/v1/messages", query="?tab=reply")
    expect(page.locator(".meta")).to_contain_text("messages → chat")
    expect(cells(page, 1).last).to_have_text("finishtool_use")
    page.click(".findings button:has-text('left-out-in-translation')")
    expect(page.locator(".row.chosen .cell.removed")).to_contain_text("web_search")
    joined = page.locator(".unlike:has(.reason[data-rule=request-translated]):has-text('Be brief.')")
    expect(joined.locator("pre")).to_have_text(["Be brief.", "Be kind.", "Be brief. Be kind."])
    press(page, "1")
    page.click(".sides-of >> text=The client got")
    expect(page.locator(".event .code")).to_contain_text("message_start")


def test_a_try_says_that_the_proxy_added_what_was_refused(page, stage):
    stage.show(page, refusing("stream_options", then=exchange("hello", "stop", "done").response), PLAIN)
    first, second = page.locator(".tries li").all()
    expect(first).to_contain_text(re.compile("400The proxy added stream_options.*include_usage"))
    expect(second).to_contain_text("200As the client sent it.")
    report = bug_report(page)
    assert "Try 1, for which the proxy added stream_options to ask for usage: HTTP 400" in report
    assert ["stream_options" in body for body in bodies_of_curl_lines(report)] == [True, False]


def test_the_request_that_the_server_got_shows_the_inserted_message(page, stage):
    stage.show(page, wanting_alternation, INTERRUPTED)
    expect(page.locator(".heads:visible").first.locator("h5")).to_have_text(["The client sent", "The server got"])
    expect(page.locator(".cell.added")).to_have_text("assistantOK.")
    page.click(".row:has(.cell.added) .reason > summary")
    expect(page.locator(".finding:visible h4 code")).to_have_text("messages-rearranged")


def test_a_bug_report_names_the_refused_parameter_and_its_try(page, stage):
    stage.show(page, refusing("store"), REQUEST | {"store": False})
    section = re.search(r"(?s)## warning: `parameter-refused`.*?```text\n(.*?)```", report := bug_report(page))[1]
    assert section.startswith('store: the server does not accept "store"')
    assert ("Try 1, with no edit: HTTP 400" in section, "HTTP 200" in section) == (True, False)
    assert "the proxy dropped store" in report
    assert ["store" in body for body in bodies_of_curl_lines(report)] == [True, False]


def test_four_tries_and_their_findings_are_not_cut(page, stage):
    keys = {"store": False, "user": "u", "metadata": {"a": "b"}}
    stage.show(page, refusing(*keys, then=CALL_AS_TEXT), PLAIN | keys)
    assert page.locator(".tries li:visible").count() >= 4
    scrolling = "(all) => all.filter((box) => box.scrollHeight > box.clientHeight + 1).length"
    assert page.locator(".found, .findings, .tries, .tries ol").evaluate_all(scrolling) == 0


def assert_the_saved_capture_gives_the_pages_findings(page, file):
    with page.expect_download() as download:
        page.click("button:text-is('Capture')")
    download.value.save_as(file)
    (checked,) = json.loads(wirelint("check", file, "--format=json").stdout)["exchanges"]
    shown = zip(
        *(page.locator(f".findings {part}").all_text_contents() for part in (".level", "code", ".message")), strict=True
    )
    assert sorted((one["level"], one["rule"], one["message"]) for one in checked["findings"]) == sorted(shown) != []


@pytest.mark.parametrize("setup", SENT)
def test_a_saved_capture_gives_the_pages_findings(page, stage, tmp_path, setup):
    stage.show(page, *SENT[setup])
    assert_the_saved_capture_gives_the_pages_findings(page, tmp_path / "saved.jsonl")


def test_a_saved_capture_shows_what_the_live_page_showed(page, stage, tmp_path):
    def views():
        press(page, "2", "3", "1")
        return page.locator(".pair .cell, .pair summary, .tries, .tabs p, .event").all_text_contents()

    stage.show(page, *SENT["rescue"])
    assert_the_saved_capture_gives_the_pages_findings(page, tmp_path / "saved.jsonl")
    live = views()
    wirelint("inspect", tmp_path / "saved.jsonl", "--output", tmp_path / "saved.html")
    page.goto((tmp_path / "saved.html").as_uri())
    page.wait_for_selector(".tabs")
    assert views() == live != []


def test_a_capture_that_is_saved_while_it_is_open_gives_the_pages_findings(page, stage, tmp_path):
    go_on = open_stream(stage, page, *by_event(BROKEN_MIDWAY)[:3])
    expect(page.locator(".findings code")).to_have_text(["id-changed"])
    assert_the_saved_capture_gives_the_pages_findings(page, tmp_path / "open.jsonl")
    go_on()


@pytest.mark.parametrize("ending", [REST, by_event(exchange("error"))[0]], ids=["text", "error"])
def test_what_rescue_mode_withholds_keeps_its_own_times(page, stage, ending):
    times = page.locator(".step:has(.k-head, .k-comment) .time")
    go_on = open_stream(stage, page, b": ping\n\n", setup="impatient", rest=ending)
    expect(times).to_have_count(2)
    early = times.all_text_contents()
    go_on()
    expect(page.locator(".step:has(.k-end)")).to_be_attached()
    expect(times).to_have_text(early)
    assert page.locator(".step:has(.k-text, .k-error) .time").first.text_content() not in early


def test_an_open_stream_stays_where_the_reader_has_scrolled(page, stage):
    go_on, steps = open_stream(stage, page, ROLE), page.locator("#steps")
    go_on(TEXT * 60)
    expect(page.locator(".tabs p")).to_contain_text("61 events")
    assert steps.evaluate("(box) => box.scrollTop") > 1000
    steps.evaluate("(box) => { box.scrollTop = 100 }")
    go_on(TEXT * 10)
    expect(page.locator(".tabs p")).to_contain_text("71 events")
    assert steps.evaluate("(box) => box.scrollTop") == 100
    go_on()


def test_a_stream_whose_usage_the_proxy_asked_for_is_clean(page, stage):
    stage.show(page, SOUND.response, PLAIN)
    name = title(page).text_content()
    expect(page.locator(".findings code")).to_have_text(["usage-requested"])
    page.select_option("#level", "clean")
    expect(names(page).last).to_have_text(name)


def test_the_filter_finds_a_phrase_and_the_id_of_a_lifted_call(page, stage):
    stage.show(page, CALL_AS_TEXT, REQUEST | {"messages": [{"role": "user", "content": "A quick\nokapi"}]})
    name, call_id = title(page).text_content(), page.text_content(".cell.added h4 small")
    for words in (call_id, '"quick okapi"'):
        page.fill("#search", '"okapi quick"')
        expect(page.locator("#detail .empty")).to_have_text("No exchange matches the filters.")
        page.fill("#search", words)
        expect(names(page)).to_have_text([name])
