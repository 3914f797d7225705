"""The inspector's page on a long stream, against a short one, in Chromium.

Every event of both lacks its finish_reason key, so each has an upstream and a delivered side. Times are processor
time, which a busy machine disturbs less.
"""

import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import Page, sync_playwright
from processes import WIRELINT

from wirelint.inspector.detail import detail_of
from wirelint.inspector.entry import Entry
from wirelint.validator import Policy, read_captures
from wirelint.validator.captures.examples import build_example
from wirelint.validator.protocol.jsontext import encode

SIZES = (500, 50_000)
PRESSES = 20


def stream(events: int) -> bytes:
    words = [{"text": {"delta.content": f" word{n}", "choice.finish_reason": "$absent"}} for n in range(events - 4)]
    capture = build_example(f"{events} events", {}, ["role", *words, "stopped"])
    sizes = [len(event) + 2 for event in capture.response.body.split(b"\n\n")[:-1]]
    timing = {"head": 0, "reads": [[n / 50, size] for n, size in enumerate(sizes)], "end": events / 50}
    return replace(capture, response=replace(capture.response, extra={"timing": timing})).to_line()


def in_the_server(file: Path) -> float:
    entry = Entry.of_saved(read_captures(file.read_bytes())[0], Policy.default())
    began = time.process_time()
    encode(detail_of(entry, Policy.default()))
    return time.process_time() - began


def in_the_page(page: Page, file: Path) -> tuple[float, float]:
    """To open the exchange, and then to move one event down."""
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def spent() -> float:
        return next(m["value"] for m in tools.send("Performance.getMetrics")["metrics"] if m["name"] == "TaskDuration")

    line = [*WIRELINT, "inspect", str(file), "--port=0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.goto(re.findall(r"http://\S+", server.stdout.readline())[0])
            page.wait_for_selector(".event h3", timeout=300_000)
            opening = spent()
            for _ in range(PRESSES):
                page.press("#steps", "ArrowDown")
                page.evaluate("new Promise(requestAnimationFrame)")
            return opening, (spent() - opening) / PRESSES
        finally:
            server.kill()


def main() -> None:
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        presses = []
        for events in SIZES:
            file = Path(folder, f"{events}.jsonl")
            file.write_bytes(stream(events))
            server, (opening, press) = in_the_server(file), in_the_page(browser.new_page(), file)
            presses.append(press)
            print(f"{events:>6,} events: server {server:.2f} s, page {opening:.2f} s, a key {press * 1000:.0f} ms")
        print(f"a key, long against short: {presses[1] / presses[0]:.2f}")


if __name__ == "__main__":
    main()
