"""The page in real Chromium. Any script error, policy violation or request to elsewhere fails a test."""

import json
import os
import re
import shutil
import urllib.request
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.cli import saved, serving, wirelint
from tests.support.streams import by_event, exchange, named, piece, raw, text, timed
from wirelint.validator import check, read_captures, rules
from wirelint.validator.captures.examples import wrong_example

SOUND = named("sound", exchange("sound"))
CUT_CALL = named("cut-call", exchange("role", "opener", piece('{"city": "Pa'), "called"))
STALLED = named(
    "stalled", timed(exchange("role", *[text("a")] * 5, "stopped"), [3, 3, 3.1, 3.2, 9.2, 9.3, 9.4, 9.4, 9.4])
)
WARNED = named("warned", exchange("hello", "stop", "usage", "usage", "done"))
HOSTILE = "</script><!--<script>window.ran=1</script><img src=x onerror='window.ran=1'>{{script}}\"'&lt;"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        names = ("chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path)
        if not (path := next(filter(None, map(shutil.which, names)), None)):
            pytest.skip("no Chromium: install the chromium package, or run `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1400, "height": 860})
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    context.set_default_timeout(60_000)
    page, trouble = context.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error.stack))
    page.on("console", lambda line: "Failed to load resource" in line.text or trouble.append(line.text))
    page.on("request", lambda sent: re.search(r"\.html|:\d+/(api/|$)|^blob:", sent.url) or trouble.append(sent.url))
    yield page
    context.close()
    assert trouble == []


@pytest.fixture
def show(page, tmp_path):
    def open_report(*captures):
        wirelint("check", saved(tmp_path / "in.jsonl", *captures), "--format=html", "--output", tmp_path / "out.html")
        page.goto((tmp_path / "out.html").as_uri())
        page.wait_for_selector(".event h3", state="attached")

    return open_report


def names(page):
    return page.locator(".exchange b")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_it_opens_on_the_first_error_pinned_to_its_field_beside_the_repair(page, show):
    show(SOUND, CUT_CALL)
    expect(page.locator("#detail h2")).to_have_text("cut-call")
    expect(page.locator(".line.pinned.removed")).to_have_text('"finish_reason": "tool_calls"')
    expect(page.locator(".line.added:has(+ .finding)")).to_have_text('"finish_reason": "length"')
    expect(page.locator(".bytes mark")).to_have_text(["tool_calls", "length"])
    (finding,) = check(CUT_CALL).findings
    assert finding.clients
    for words in (finding.message, *(reaction.client for reaction in finding.clients)):
        expect(page.locator(".finding")).to_contain_text(words)


def test_every_rules_example_is_drawn_in_every_tab(page, show):
    examples = [capture for rule in rules().values() if (capture := wrong_example(rule))]
    show(*examples)
    seen = page.evaluate(
        """async (names) => {
          const press = (key, on = document.body) =>
            on.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
          const textOf = (selector) => document.querySelector(selector)?.textContent;
          const seen = [];
          press("Home", document.getElementById("exchanges"));
          for (const name of names) {
            while (textOf("#detail h2") !== name || textOf("#detail > .empty")) await new Promise(setTimeout);
            seen.push(textOf(".event .finding code"));
            for (const key of "231j") press(key);
          }
          return seen;
        }""",
        [capture.name for capture in examples],
    )
    assert seen == [capture.name for capture in examples]


def test_the_list_filters_by_level_rule_and_text(page, show):
    show(SOUND, CUT_CALL, WARNED)
    for level, wanted in {"error": ["cut-call"], "warning": ["cut-call", "warned"], "clean": ["sound"]}.items():
        page.select_option("#level", level)
        expect(names(page)).to_have_text(wanted)
    page.select_option("#level", "")
    page.select_option("#rule", "usage-repeated")
    expect(names(page)).to_have_text(["warned"])
    page.fill("#search", "CUT chat")
    expect(page.locator("#count")).to_have_text("0 of 3 exchanges")
    page.select_option("#rule", "")
    expect(names(page)).to_have_text(["cut-call"])


def test_the_timeline_shows_a_stall_and_does_not_take_the_first_wait_for_one(page, show):
    show(STALLED)
    expect(page.locator(".stretch")).to_have_text(["first output after 3.00 s", "stall of 6.00 s"])
    stall, track = page.locator(".stretch.stall").bounding_box(), page.locator(".track").bounding_box()
    assert stall["width"] / track["width"] == pytest.approx(6 / 9.4, abs=0.01)
    page.mouse.click(stall["x"] + stall["width"] - 5, stall["y"] + 5)
    expect(page.locator(".event h3")).to_contain_text("Event 5at 9.20 safter 6.00 s of silence")


def test_it_works_by_keyboard_alone(page, show):
    show(SOUND, CUT_CALL, STALLED)
    press(page, "j")
    expect(page.locator("#detail h2")).to_have_text("stalled")
    press(page, "Enter")
    expect(page.locator("#steps")).to_be_focused()
    for key, heading in [("n", "Event 5"), ("ArrowUp", "Event 4"), ("End", "End of"), ("Home", "Response head")]:
        press(page, key)
        expect(page.locator(".event h3")).to_contain_text(heading)
    press(page, "2")
    expect(page.locator(".turn.k-text pre:visible")).to_have_text("aaaaa")
    press(page, "ArrowRight")
    expect(page.locator(".turn:visible")).to_have_text("userHi")
    press(page, "/", "c", "u", "t", "Enter")
    expect(page.locator("#detail h2")).to_have_text("cut-call")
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
    expect(page.locator("#detail h2")).to_have_text(HOSTILE)
    page.focus("#steps")
    press(page, "Home", *["ArrowDown"] * 9)
    expect(page.locator("#steps")).to_contain_text(HOSTILE + "\\u202e\\u001b")
    press(page, "2")
    expect(page.locator(".turn.k-text pre")).to_contain_text(HOSTILE)
    press(page, "3")
    expect(page.locator(".turn:visible").last).to_have_text(HOSTILE * 2)
    press(page, "b")
    expect(page.locator("#export")).to_be_visible()
    assert page.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 2]


def test_hostile_text_is_text_in_a_report(page, show):
    show(hostile_capture())
    assert_hostile_text_is_text(page)


def test_hostile_text_is_text_when_served(page, tmp_path):
    with serving("inspect", saved(tmp_path / "<b>.jsonl", hostile_capture()), until="is at") as server:
        page.goto(server.url)
        page.wait_for_selector(".event h3")
        assert_hostile_text_is_text(page)


def test_the_policy_stops_markup_even_from_the_pages_own_script(browser, tmp_path):
    wirelint("check", saved(tmp_path / "in.jsonl", SOUND), "--format=html", "--output", tmp_path / "out.html")
    with browser.new_page() as page:
        page.goto((tmp_path / "out.html").as_uri())
        assert (
            page.evaluate("() => { try { document.body.innerHTML = '<b>' } catch (e) { return e.name } }")
            == "TypeError"
        )


def test_a_live_list_grows_and_drops_the_oldest(page, tmp_path):
    def send(proxy, name):
        body = json.dumps(SOUND.request.body | {"model": name}).encode()
        urllib.request.urlopen(proxy.url + SOUND.request.path, body).read()

    with serving("replay", saved(tmp_path / "in.jsonl", SOUND, CUT_CALL)) as upstream:
        with serving(
            "proxy", "--upstream", upstream.url, "--mode=repair", "--inspect", "--inspect-memory=25k"
        ) as proxy:
            page.goto(re.search(r"http://[\d.:]+", proxy.process.stdout.readline())[0])
            expect(page.locator("#state")).to_have_text("live")
            send(proxy, "cut-call")
            expect(page.locator(".finding")).to_contain_text("Repaired")
            expect(page.locator(".event h5").last).to_have_text("Delivered bytes")
            send(proxy, "sound")
            send(proxy, "sound")
            expect(names(page)).to_have_text(["#2", "#3"])
            press(page, "c")
            expect(page.locator("#export-note")).to_have_text("This exchange is no longer kept.")
        expect(page.locator("#state")).to_have_text("not connected")


def test_it_asks_for_its_token(page, tmp_path):
    file, variables = saved(tmp_path / "in.jsonl", SOUND), os.environ | {"TOKEN": "sesame"}
    with serving("inspect", file, "--token-env=TOKEN", until="is at", env=variables) as server:
        page.goto(server.url)
        page.fill("#token", "wrong")
        press(page, "Enter")
        expect(page.locator("#unlock-note:visible")).to_contain_text("That token is wrong")
        page.fill("#token", "sesame")
        press(page, "Enter")
        expect(names(page)).to_have_text(["sound"])


def test_a_long_stream_draws_only_what_is_in_view(page, tmp_path):
    role, word, *_ = by_event(SOUND)
    long = replace(SOUND, response=replace(SOUND.response, body=role + word * 49_999))
    with serving("inspect", saved(tmp_path / "in.jsonl", long), until="is at") as server:
        page.goto(server.url)
        expect(page.locator(".event h3")).to_contain_text("Event 50,000")
        expect(page.locator("#steps [aria-selected=true]")).to_be_in_viewport()
        assert page.locator("*").count() < 2000


@pytest.mark.parametrize("width", [320, 900, 1400])
def test_nothing_overflows_the_window(page, show, width):
    page.set_viewport_size({"width": width, "height": 700})
    show(named("long" * 80, exchange("role", text("word" * 500), request={"model": "m" * 300})))
    page.click(".exchange")
    expect(page.locator("#side")).to_be_visible(visible=width > 800)
    for tab in "123":
        press(page, tab)
        boxes = page.locator("html, #detail, [role=tabpanel]:visible, .event:visible")
        assert boxes.evaluate_all("(all) => all.filter((box) => box.scrollWidth > box.clientWidth).length") == 0, tab
    press(page, "Escape")
    expect(page.locator("#side")).to_be_visible()


def test_it_follows_the_systems_theme_until_told_otherwise(page, show):
    def is_dark():
        return int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]) < 128

    show(SOUND)
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    press(page, "t")
    assert not is_dark()
