"""An agent's job, read as a conversation."""

import re

from playwright.sync_api import expect

from tests.inspector.traffic import PIXEL, asking, calls, result, says
from tests.support.streams import exchange, named

from .harness import NARROW, names, overflowing, press, title

FILE = "".join(f'line {number} says "hello"\n' for number in range(1, 201))


def turn(name, task, number, tokens=(100, 0), run="a", **more):
    """The exchange in which a job asks for the model's turn `number`."""
    ids = [f"{run}{at}" for at in range(1, number)]
    history = [entry for key in ids for entry in (calls(**{key: {"city": key}}), result(key, f"Rain in {key}"))]
    usage = {
        "prompt_tokens": tokens[0],
        "total_tokens": tokens[0] + 3,
        "prompt_tokens_details": {"cached_tokens": tokens[1]},
    }
    capture = exchange("hello", "stop", {"usage": {f"usage.{key}": value for key, value in usage.items()}}, "done")
    return named(name, capture.with_request(asking(says("user", task), *history, **more)))


def test_a_jobs_exchanges_are_grouped_and_numbered_and_it_opens_at_the_newest(page, show):
    show(
        turn("one-1", "Mend it", 1),
        turn("two-1", "Mend it", 1, tools=[]),
        turn("one-2", "Mend it", 2),
        turn("two-2", "Mend it", 2, run="b", tools=[]),
        turn("one-3", "Mend it", 3),
        turn("alone", "Hi", 1),
    )
    expect(names(page)).to_have_text(["one-1", "one-2", "one-3", "two-1", "two-2", "alone"])
    expect(page.locator(".job")).to_have_text(["Mend itm · chat · 2 tools3 turns", "Mend itm · chat2 turns"])
    expect(page.locator(".exchange .form")).to_have_text(["turn 1", "turn 2", "turn 3", "turn 1", "turn 2"])
    expect(title(page)).to_have_text("one-3")
    page.locator(".job").last.click()
    expect(title(page)).to_have_text("two-2")
    for key, name in (("k", "two-1"), ("k", "one-3"), ("j", "two-1"), ("Home", "one-1"), ("k", "one-1")):
        press(page, key)
        expect(title(page)).to_have_text(name)


def test_the_prompts_tokens_show_a_cold_cache_and_a_cut(page, show):
    counts = [(1000, 0), (2000, 1000), (4000, 0), (1000, 500)]
    show(*(turn(f"t{at}", "Mend it", at, tokens) for at, tokens in enumerate(counts, 1)))
    expect(page.locator(".prompts")).to_contain_text("1,000 tokens, 500 cached. That is 3,000 fewer than in turn 3")
    heights = [bar.bounding_box()["height"] for bar in page.locator(".prompts .bar i").all()]
    assert [round(4 * height / max(heights)) for height in heights] == [1, 2, 4, 1]
    page.click(".prompts .bar[title^='Turn 3']")
    expect(page.locator(".prompts")).to_contain_text("Turn 3's prompt: 4,000 tokens, 0 cached")


def test_a_long_conversation_reads_as_one(page, show):
    capture = turn("long", "Mend it", 30)
    urls = (f"data:image/png;base64,{PIXEL}", "data:image/svg+xml;base64,AAAA", "https://example.test/cat.png")
    messages = [
        *capture.request.body["messages"],
        says("user", [{"type": "image_url", "image_url": {"url": url}} for url in urls]),
        calls(x={"path": "a.txt"}, y={"content": 'one\n"two"'}) | {"reasoning_content": "Both at once."},
        result("y", "Written"),
        result("x", FILE),
    ]
    show(capture.with_request(asking(*messages)))
    newest = page.locator(".turns-of").last
    expect(newest.locator("summary b")).to_have_text("Turn 30")
    expect(newest.locator(".k-reasoning")).to_be_in_viewport()
    expect(page.locator(".answer h3")).to_contain_text("Turn 31")
    assert page.locator(".turns-of[open]").count() < 6
    expect(newest.locator(":is(.k-call, .k-result) h4 small")).to_have_text(["x", "x", "y", "y"])
    assert newest.locator(".k-call dd").last.inner_text() == 'one\n"two"'
    assert newest.locator("img").evaluate_all("(all) => all.map((image) => image.naturalWidth)") == [1]
    expect(newest).to_contain_text(re.compile("image/svg.*example.test/cat.png"))
    expect(newest).not_to_contain_text(re.compile(f"{PIXEL[:20]}|line 200"))
    newest.get_by_text("Show all 201 lines").click()
    expect(newest).to_contain_text('line 200 says "hello"')
    page.set_viewport_size(NARROW)
    assert not overflowing(page, "html, #detail")


def test_a_finding_opens_its_place_in_the_request(page, show):
    capture = turn("long", "Mend it", 30)
    messages = capture.request.body["messages"]
    show(capture.with_request(asking(*messages[:16], says("user", "Wait"), *messages[17:])))
    press(page, "1")
    page.click(".findings button:has-text('messages[15]')")
    expect(page.locator(".row.chosen .turn")).to_have_text(re.compile("a8has no result"))
    expect(page.locator(".row.chosen .turn")).to_be_in_viewport()
    expect(page.locator(".row.chosen .finding h4 code")).to_have_text("call-unanswered")
    press(page, "1", "n")
    expect(page.locator(".row.chosen")).to_be_visible()
