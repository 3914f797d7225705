"""The inspector's page on a long stream, against a short one, in Chromium.

Every event of both lacks its finish_reason key, so each has an upstream and a delivered side.
"""

import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from wirelint.validator.examples import build_example

SIZES = (500, 50_000)
STEP = """() => {
  const list = document.getElementById("steps"), began = performance.now();
  list.dispatchEvent(new KeyboardEvent("keydown", {key: "PageDown"}));
  list.getBoundingClientRect();
  return performance.now() - began;
}"""


def stream(events: int) -> bytes:
    words = [{"text": {"delta.content": f" word{n}", "choice.finish_reason": "$absent"}} for n in range(events - 4)]
    capture = build_example(f"{events} events", {}, ["role", *words, "stopped"])
    sizes = [len(event) + 2 for event in capture.response.body.split(b"\n\n")[:-1]]
    timing = {"head": 0, "reads": [[n / 50, size] for n, size in enumerate(sizes)], "end": events / 50}
    return replace(capture, response=replace(capture.response, extra={"timing": timing})).to_line()


def measure(page: Page, file: Path) -> tuple[float, float]:
    """Seconds to open the exchange, and the median milliseconds to move a page down in it."""
    line = [sys.executable, "-P", "-m", "wirelint.cli", "inspect", str(file), "--port=0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.findall(r"http://\S+", server.stdout.readline())[0]
            began = time.perf_counter()
            page.goto(url)
            page.wait_for_selector(".event h3", timeout=300_000)
            return time.perf_counter() - began, statistics.median(page.evaluate(STEP) for _ in range(21))
        finally:
            server.kill()


def main() -> None:
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        steps = []
        for events in SIZES:
            file = Path(folder, f"{events}.jsonl")
            file.write_bytes(stream(events))
            opening, step = measure(page, file)
            steps.append(step)
            print(f"{events:>6,} events: opens in {opening:.1f} s, and a page down takes {step:.1f} ms")
        print(f"a page down, long against short: {steps[1] / steps[0]:.2f}")


if __name__ == "__main__":
    main()
