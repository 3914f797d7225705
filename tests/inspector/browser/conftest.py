"""One real Chromium for all of these tests. Any script error, policy violation or request to elsewhere fails a test."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.cli import saved, wirelint

from .harness import WIDE, Background, Stage

# The page waits 600 ms between two looks at its server, which would be most of these tests' time.
HURRY = "const wait = setTimeout; setTimeout = (run, time, ...rest) => wait(run, time === 600 ? 80 : time, ...rest)"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        names = ("chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path)
        if not (path := next(filter(None, map(shutil.which, names)), None)):
            pytest.skip("no Chromium: install the chromium package, or run `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture(scope="package")
def tab(browser):
    """A new tab costs more than most of these tests do."""
    context = browser.new_context()
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    context.set_default_timeout(60_000)
    context.add_init_script(HURRY)
    page, trouble = context.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error.stack))
    page.on("console", lambda line: "Failed to load resource" in line.text or trouble.append(line.text))
    page.on(
        "request", lambda sent: re.search(r"\.html|:\d+/(api/|$)|^(blob|data):", sent.url) or trouble.append(sent.url)
    )
    return page, trouble


@pytest.fixture
def page(tab):
    page, trouble = tab
    page.set_viewport_size(WIDE)
    page.mouse.move(WIDE["width"] - 1, 0)
    trouble.clear()
    yield page
    assert trouble == []


@pytest.fixture
def background(page):
    with Background() as background:
        yield background
        page.goto("about:blank")  # Or else it would go on asking a server that has gone.


@pytest.fixture(scope="package")
def shared_stage(tab):
    with Background() as background:
        yield Stage(background)
        tab[0].goto("about:blank")


@pytest.fixture
def stage(shared_stage, page):
    return shared_stage


@pytest.fixture
def show(page, tmp_path):
    def open_report(*captures):
        wirelint("check", saved(tmp_path / "in.jsonl", *captures), "--format=html", "--output", tmp_path / "out.html")
        page.goto((tmp_path / "out.html").as_uri())
        page.wait_for_selector(".event h3", state="attached")

    return open_report
