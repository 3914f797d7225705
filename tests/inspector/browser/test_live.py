"""The page of a running proxy."""

import asyncio
import json
import re
from contextlib import ExitStack

from playwright.sync_api import expect

from tests.proxy.harness import ENDING, FAULTY, REQUEST, ROLE, SOUND, TEXT, pausing
from tests.proxy.test_rescue import PICKY, picky
from tests.support.upstream import upstream

from .harness import NARROW, inspected_proxy, names, overflowing, press, send, title


def seconds_in(locator):
    return float(re.search(r"([\d.]+) s", locator.text_content())[1])


def test_a_stall_shows_while_it_lasts_and_stays_marked(page, background):
    go_on = asyncio.Event()

    async def stalling(seen):
        await seen.head()
        await seen.send(ROLE + TEXT)
        while not go_on.is_set():
            await seen.send(b": ping\n\n")
            await asyncio.sleep(0.3)
        await seen.send(TEXT + b"".join(ENDING))
        await seen.end()

    proxy, admin = background.enter(inspected_proxy(background.enter(upstream(stalling))[0]))
    page.goto(admin)
    expect(page.locator("#detail .empty")).to_contain_text("base URL")
    sending = background.start(send(proxy))

    mark, banner = page.locator(".exchange .now"), page.locator("p.now")
    expect(mark).to_contain_text("no output for")
    expect(banner).to_contain_text(re.compile("The last was text, in event 2: Hello.*such as keep-alives"))
    expect(page.locator(".step:has(.k-text) .gist")).to_have_text("Hello")
    expect(page.locator(".stretch.stall")).to_have_count(1)
    before = seconds_in(banner)
    press(page, "2")
    expect(page.locator(".turn pre")).to_have_text(["Hello"])
    page.wait_for_function(
        "(before) => parseFloat(document.querySelector('p.now').textContent.slice(19)) > before", arg=before
    )

    background.loop.call_soon_threadsafe(go_on.set)
    sending.result()
    expect(page.locator(".turn pre")).to_have_text(["HelloHello", "stop"])
    expect(banner).to_be_hidden()
    expect(names(page)).to_have_text(["#1"])
    assert seconds_in(page.locator(".exchange .stall")) > before
    expect(page.locator(".tabs p")).to_contain_text("1 stall")


def test_it_shows_each_try_and_what_was_changed_for_it(page, background):
    proxy, admin = background.enter(inspected_proxy(background.enter(upstream(picky))[0], "rescue"))
    background.run(send(proxy, PICKY))
    page.set_viewport_size(NARROW)
    page.goto(f"{admin}/#1")
    tries = page.locator(".tries li")
    expect(tries.locator(".level")).to_have_text(["400", "400", "200"])
    expect(tries.nth(0)).to_contain_text(re.compile("As the client sent it.*Unknown field 'store'"))
    expect(tries.nth(2)).to_contain_text(re.compile("store.*developer.*The client got this response"))
    expect(tries.nth(2).locator("p.mono")).to_have_text("store: false")
    expect(page.locator(".exchange .aside")).to_contain_text("3 tries")
    assert not overflowing(page, "html, #detail")


def test_clicks_survive_traffic_and_the_oldest_exchanges_go(page, background):
    async def answer(seen):
        await seen.play((FAULTY if json.loads(seen.body).get("user") else SOUND).response)

    proxy, admin = background.enter(inspected_proxy(background.enter(upstream(answer))[0], memory=50_000))
    background.run(send(proxy, REQUEST | {"user": "faulty"}))
    background.run(send(proxy))
    page.goto(admin)
    expect(page.locator(".finding")).to_contain_text("Repaired")
    expect(page.locator("#state")).to_have_text("live")
    page.hover(".exchange:has(b:text-is('#2'))")
    page.mouse.down()
    background.run(send(proxy))
    expect(names(page)).to_have_count(3)
    page.mouse.up()
    expect(title(page)).to_have_text("#2")
    background.run(send(proxy, times=6))
    expect(names(page).last).to_have_text("#9")
    expect(page.locator("#count")).to_contain_text("(the latest)")
    press(page, "c")
    expect(page.locator("#export-note")).to_have_text("This exchange is no longer kept.")


def test_after_a_restart_a_narrow_window_is_back_at_its_list(page, background):
    url = background.enter(upstream(FAULTY.response))[0]
    page.set_viewport_size(NARROW)
    with ExitStack() as first:
        proxy, admin = background.enter(inspected_proxy(url), first)
        background.run(send(proxy))
        page.goto(admin)
        page.select_option("#level", "error")
        page.click(".exchange")
        expect(page.locator("#side")).to_be_hidden()
    expect(page.locator("#state")).to_have_text("not connected")
    background.enter(inspected_proxy(url, admin_port=int(admin.rpartition(":")[2])))
    expect(page.locator("#level")).to_be_visible()
    expect(page.locator("#level")).to_have_value("error")
    expect(names(page)).to_have_count(0)


def test_the_empty_page_gives_the_base_url_for_both_kinds_of_client(page, background):
    proxy, admin = background.enter(inspected_proxy(background.enter(upstream(SOUND.response))[0]))
    page.goto(admin)
    expect(page.locator("#detail .empty")).to_contain_text(f"OpenAI client the base URL {proxy}/v1")
    expect(page.locator("#detail .empty")).to_contain_text(f"Anthropic one {proxy}.")


def test_an_exchange_is_no_longer_open_once_the_proxy_has_stopped(page, background):
    url = background.enter(upstream(pausing()))[0]
    with ExitStack() as running:
        proxy, admin = background.enter(inspected_proxy(url), running)
        sending = background.start(send(proxy))
        page.goto(admin)
        expect(page.locator("p.now")).to_contain_text("Open:")
    sending.result()
    expect(page.locator("p.now")).to_have_text("It was open when the proxy was last seen, so its end is not known.")
    expect(page.locator(".exchange .now")).to_have_count(0)
