"""Reading exchanges: the list, its filters and addresses, and the tabs."""

import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.cli import saved, wirelint
from tests.support.streams import by_event, exchange, named, piece, raw, text, timed
from wirelint.validator import Request, check, read_captures, rules
from wirelint.validator.captures.examples import wrong_example

from .harness import HOSTILE, NARROW, assert_nothing_ran, inspecting, names, overflowing, press, title

SOUND = named("sound", exchange("sound"))
CUT_CALL = named("cut-call", exchange("role", "opener", piece('{"city": "Pa'), "called"))
STALLED = named(
    "stalled",
    timed(
        exchange("role", *[text("a")] * 3, raw(": ping\n\n"), *[text("a")] * 2, "stopped"),
        [3, 3, 3.1, 3.2, 6, 9.2, 9.3, 9.4, 9.4, 9.4],
    ),
)
HISTORY = [{"role": "system", "content": "word " * 100 + "Zebra"}, {"role": "user", "content": "Hi"}]
LONG = named("long", exchange("role", text("ok"), text("api"), "stopped", request={"messages": HISTORY}))
WARNED = named("warned", exchange("hello", "stop", "usage", "usage", "done"))


def test_it_opens_on_the_first_error_pinned_to_its_field_beside_the_repair(page, show):
    show(SOUND, CUT_CALL)
    expect(title(page)).to_have_text("cut-call")
    expect(page.locator(".line.pinned.removed")).to_have_text('"finish_reason": "tool_calls"')
    expect(page.locator(".line.added:has(+ .finding)")).to_have_text('"finish_reason": "length"')
    expect(page.locator(".bytes mark")).to_have_text(["tool_calls", "length"])
    (finding,) = check(CUT_CALL).findings
    assert finding.clients
    for words in (finding.message, *(reaction.client for reaction in finding.clients)):
        expect(page.locator(".finding")).to_contain_text(words)
    expect(page.locator(".finding .blame")).to_have_text("blame: the server")
    expect(page.locator(".finding summary")).to_contain_text("own example of this fault. None was run on this exchange")


def test_an_example_of_each_family_of_rules_is_drawn_in_every_tab(page, show):
    examples = list({rule.family: one for rule in rules().values() if (one := wrong_example(rule))}.values())
    show(*examples)
    seen = page.evaluate(
        """async (names) => {
          const press = (key, on = document.body) =>
            on.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
          const textOf = (selector) => document.querySelector(selector)?.textContent;
          const pause = () => new Promise((resolve) => setTimeout(resolve, 30));
          const seen = [];
          press("Home", document.getElementById("exchanges"));
          for (const name of names) {
            while (textOf("#detail h2") !== name || textOf("#detail > .empty")) await pause();
            seen.push(textOf("[role=tabpanel]:not([hidden]) .finding code"));
            for (const key of "231j") press(key);
          }
          return seen;
        }""",
        [capture.name for capture in examples],
    )
    assert seen == [capture.name for capture in examples]


def test_the_list_filters_by_level_rule_and_text(page, show):
    show(SOUND, CUT_CALL, WARNED, LONG)
    for level, wanted in {"error": ["cut-call"], "warning": ["cut-call", "warned"], "clean": ["sound", "long"]}.items():
        page.select_option("#level", level)
        expect(names(page)).to_have_text(wanted)
    page.select_option("#level", "")
    page.select_option("#rule", "usage-repeated")
    expect(names(page)).to_have_text(["warned"])
    page.fill("#search", "CUT chat")
    expect(page.locator("#count")).to_have_text("0 of 4 exchanges")
    page.select_option("#rule", "")
    expect(names(page)).to_have_text(["cut-call"])
    for words in ("zebra", "okapi", "zebra okapi"):
        page.fill("#search", words)
        expect(names(page)).to_have_text(["long"])
        expect(title(page)).to_have_text("long")
        page.fill("#search", "nowhere")
        expect(page.locator("#detail .empty")).to_have_text("No exchange matches the filters.")


def test_the_address_leads_to_an_exchange_and_keeps_the_filters_the_tab_and_the_theme(page, show):
    def is_dark():
        return int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]) < 128

    show(SOUND, CUT_CALL, WARNED)
    page.click(".exchange:has-text('sound')")
    page.evaluate("location.hash = 3")
    expect(title(page)).to_have_text("warned")
    page.go_back()
    expect(title(page)).to_have_text("sound")
    page.evaluate("location.hash = 9")
    expect(page.locator("#detail .empty")).to_contain_text("There is no exchange #9")
    page.evaluate("location.hash = '1?level=error'")
    expect(title(page)).to_have_text("sound")
    expect(page.locator("#level")).to_have_value("")

    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.emulate_media(color_scheme="light")
    assert not is_dark()
    page.select_option("#level", "warning")
    page.fill("#search", "warned")
    expect(title(page)).to_have_text("warned")
    press(page, "Enter", "3", "t")
    page.set_viewport_size(NARROW)
    page.reload()
    expect(title(page)).to_be_visible()
    expect(page.locator("[role=tab][aria-selected=true]")).to_have_text("request")
    assert is_dark()
    page.click("button.back")
    expect(page.locator(".exchange b:visible")).to_have_text(["warned"])
    expect(page.locator("#level")).to_have_value("warning")
    page.evaluate("location.hash = 2")
    expect(page.locator("#detail h2:visible")).to_have_text("cut-call")
    page.go_back()
    expect(page.locator("#side")).to_be_visible()


def test_the_reply_tab_shows_what_the_server_sent(page, show):
    details = {"usage.prompt_tokens_details": {"cached_tokens": 3}}
    calls = ["opener", piece('{"a"'), piece('{"a": 1}')]
    ending = [{"stop": {"choice.finish_reason": "eos_token"}}, {"usage": details}, "done"]
    show(exchange("role", text("one"), raw("data: {oops\n\n"), text(" two"), *calls, *ending))
    press(page, "2")
    expect(page.locator(".turn:not(.k-other) pre")).to_have_text(["one two", '{"a"{"a": 1}', "eos_token"])
    expect(page.locator(".reading")).to_contain_text("Left out: 1 of the events")
    expect(page.locator(".facts")).to_contain_text("cached_tokens3")


@pytest.mark.parametrize("command", [["check", "--format=html"], ["inspect"]])
def test_it_says_what_could_not_be_checked_or_read(page, tmp_path, command):
    file = saved(tmp_path / "in.jsonl", replace(SOUND, request=Request(path=SOUND.request.path)))
    file.write_bytes(file.read_bytes() + b"{oops\n" + SOUND.to_line())
    wirelint(*command, file, "--output", tmp_path / "out.html")
    page.goto((tmp_path / "out.html").as_uri())
    expect(page.locator("#notes")).to_contain_text(re.compile(r"not applied: \d+ rules.*in\.jsonl(:|, line )2"))
    expect(page.locator(".found")).to_contain_text(re.compile("were not applied: .*usage-over-limit"))


def test_a_stall_is_marked_in_the_list_and_on_the_timeline_across_a_keep_alive(page, show):
    show(STALLED)
    expect(page.locator(".exchange .stall")).to_have_text("stalled 6.00 s")
    expect(page.locator(".stretch")).to_have_text(["first output after 3.00 s", "stall of 6.00 s"])
    stall, track = page.locator(".stretch.stall").bounding_box(), page.locator(".track").bounding_box()
    assert stall["width"] / track["width"] == pytest.approx(6 / 9.4, abs=0.01)
    page.mouse.click(stall["x"] + stall["width"] - 5, stall["y"] + 5)
    expect(page.locator(".event h3")).to_contain_text("Event 5at 9.20 safter 6.00 s without output")


def test_it_works_by_keyboard_alone(page, show):
    show(SOUND, CUT_CALL, STALLED)
    press(page, "j")
    expect(title(page)).to_have_text("stalled")
    press(page, "Enter")
    expect(page.locator("#steps")).to_be_focused()
    for key, heading in [("Home", "Response head"), ("p", "Event 5"), ("ArrowDown", "Event 6"), ("End", "End of")]:
        press(page, key)
        expect(page.locator(".event h3")).to_contain_text(heading)
    press(page, "2")
    expect(page.locator(".turn.k-text pre:visible")).to_have_text("aaaaa")
    press(page, "ArrowRight")
    expect(page.locator(".turn:visible")).to_have_text("userHi")
    press(page, "/", "c", "u", "t", "Enter")
    expect(title(page)).to_have_text("cut-call")
    press(page, "?")
    expect(page.locator("#keys")).to_be_visible()
    press(page, "Escape")
    expect(page.locator("#exchanges")).to_be_focused()


def test_one_click_gives_a_capture_a_curl_line_or_a_report(page, show):
    show(CUT_CALL)
    with page.expect_download() as download:
        page.click("button:text-is('Capture')")
    assert Path(download.value.path()).read_bytes() == CUT_CALL.to_line()
    for button, start in [("curl", 'curl -sN "$SERVER"/v1/chat/completions'), ("Bug report", "# ")]:
        press(page, "Escape")
        page.click(f"button:text-is('{button}')")
        expect(page.locator("#export-note:visible")).to_contain_text("Copied")
        assert page.evaluate("navigator.clipboard.readText()").startswith(start)
    with page.expect_download() as download:
        page.click("text=Save masked capture")
    (masked,) = read_captures(Path(download.value.path()).read_bytes())
    assert [finding.rule for finding in check(masked).findings] == ["length-overwritten"]
    assert b"Pa" not in masked.response.body


def hostile_capture():
    items = ["role", text(HOSTILE + "\u202e\x1b", id=HOSTILE), {"opener": {"function.name": HOSTILE}}, piece(HOSTILE)]
    items += [raw(f": {HOSTILE}\nevent: {HOSTILE}\ndata: {HOSTILE}\n\n"), text("$xff")]
    request = {
        "model": HOSTILE,
        "<img src=x>": {"toString": 1},
        "messages": [None, {"role": HOSTILE, "content": HOSTILE}],
    }
    capture = named(HOSTILE, exchange(*items, request=request, content_type=HOSTILE))
    return replace(capture, request=replace(capture.request, method=HOSTILE, path=HOSTILE))


def assert_hostile_text_is_text(page):
    expect(title(page)).to_have_text(HOSTILE)
    page.focus("#steps")
    press(page, "Home", *["ArrowDown"] * 9)
    expect(page.locator("#steps")).to_contain_text(HOSTILE + "\\u202e\\u001b")
    press(page, "2")
    expect(page.locator(".turn.k-text pre")).to_contain_text(HOSTILE)
    press(page, "3")
    expect(page.locator(".turn:visible").last).to_have_text(HOSTILE * 2)
    press(page, "b")
    expect(page.locator("#export")).to_be_visible()
    assert_nothing_ran(page)


def test_hostile_text_is_text_in_a_report_and_the_policy_stops_markup_from_any_script(page, show, tab):
    show(hostile_capture())
    assert_hostile_text_is_text(page)
    markup = "() => { try { document.body.innerHTML = '<b>' } catch (e) { return e.name } }"
    with page.expect_console_message():
        assert page.evaluate(markup) == "TypeError"
    assert "TrustedHTML" in tab[1].pop()


def test_a_served_page_asks_for_its_token_and_keeps_hostile_text_as_text(page, background):
    page.goto(background.enter(inspecting(hostile_capture(), LONG, token="sesame")))
    page.fill("#token", "wrong")
    press(page, "Enter")
    expect(page.locator("#unlock-note:visible")).to_contain_text("That token is wrong")
    page.fill("#token", "sesame")
    press(page, "Enter")
    page.wait_for_selector(".event h3")
    assert_hostile_text_is_text(page)
    press(page, "Escape")
    page.fill("#search", "long zebra okapi")
    expect(names(page)).to_have_text(["long"])


def test_a_long_stream_draws_only_what_is_in_view(page, background):
    role, word, *_ = by_event(SOUND)
    page.goto(background.enter(inspecting(replace(SOUND, response=replace(SOUND.response, body=role + word * 4999)))))
    expect(page.locator(".event h3")).to_contain_text("Event 5,000")
    expect(page.locator("#steps [aria-selected=true]")).to_be_attached()
    assert page.locator("*").count() < 2000


def test_nothing_overflows_the_window(page, show):
    show(named("long" * 80, exchange("role", text("word" * 500), request={"model": "m" * 300})))
    for width in (320, 900, 1400):
        page.set_viewport_size({"width": width, "height": 700})
        page.click(".exchange")
        expect(page.locator("#side")).to_be_visible(visible=width > 800)
        for tab in "123":
            press(page, tab)
            assert not overflowing(page, "html, #detail, [role=tabpanel]:visible, .event:visible"), (width, tab)
        press(page, "Escape")
        expect(page.locator("#side")).to_be_visible()


def test_a_silence_after_a_calls_name_is_a_stall_and_one_after_the_end_is_not(page, show):
    call = exchange("role", "opener", raw(": ping\n\n"), "city", "paris", "called")
    lingering = timed(exchange("sound"), [1] * 5, end=13)
    show(named("call", timed(call, [1, 1, 7, *[13] * 5])), named("lingering", lingering))
    expect(page.locator(".stretch.stall")).to_have_text("stall of 12.0 s")
    page.select_option("#level", "stalled")
    expect(names(page)).to_have_text(["call"])


def test_under_a_rule_filter_an_exchange_opens_on_that_finding(page, show):
    both = exchange("hello", text("a", id="other"), "stop", "usage", "usage", "done")
    show(named("first", both), named("second", both))
    expect(page.locator(".event .finding code")).to_have_text("id-changed")
    page.select_option("#rule", "usage-repeated")
    expect(page.locator(".event .finding code")).to_have_text("usage-repeated")
    page.click(".exchange:has-text('second')")
    expect(title(page)).to_have_text("second")
    expect(page.locator(".event .finding code")).to_have_text("usage-repeated")


def test_the_focus_stays_in_the_event_when_n_leaves_the_clients_line(page, show):
    show(CUT_CALL)
    page.focus(".finding summary")
    press(page, "n")
    expect(page.locator(".event")).to_be_focused()


def test_a_fix_comes_before_any_offer_of_a_repair(page, show):
    show(capture := exchange("hello", "usage", "done"))
    words = page.inner_text("#detail")
    assert words.index(check(capture).findings[0].fix.split("\n")[0]) < re.search("(?i)repair", words).start()


def test_a_token_is_called_wrong_only_when_it_has_just_been_typed(page, background):
    with ExitStack() as first:
        url = background.enter(inspecting(LONG, token="old"), first)
        page.goto(url)
        for token in ("wrong", "old"):
            page.fill("#token", token)
            press(page, "Enter")
        expect(title(page)).to_have_text("long")
        expect(page.locator("#unlock-note")).to_be_empty()
    background.enter(inspecting(LONG, token="new", port=int(url.rpartition(":")[2])))
    expect(page.locator("#unlock-note:visible")).to_have_text(re.compile("^It is in the variable"))
