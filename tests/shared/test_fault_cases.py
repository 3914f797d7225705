"""Every fault case gives its `expect` to the real SDK through the live proxy."""

import asyncio

import pytest

from tests.support.sdk import READERS
from tests.support.upstream import proxied

from . import captures

pytestmark = pytest.mark.shared

CASES_WITH_EXPECT = {"chat": 113, "responses": 27, "messages": 14}


async def misses(case, read_size) -> list:
    async with proxied(lambda seen: seen.play(case.response, read_size)) as rig:
        try:
            got = await READERS[case.dialect](rig.url, case.request.body)
        except Exception as error:
            got = {"raised": repr(error)}
    expect = case.extra["expect"]
    is_right = "error" in got and expect["error"] in got["error"] if "error" in expect else got == expect
    return [] if is_right else [(case.name, got)]


@pytest.mark.parametrize("read_size", [None, 7])
@pytest.mark.parametrize("dialect", READERS)
async def test_repair_mode_gives_what_is_expected(dialect, read_size):
    cases = [case for case in captures(f"faults/{dialect}.jsonl") if case.extra.get("expect")]
    assert len(cases) >= CASES_WITH_EXPECT[dialect]
    missed = []
    for start in range(0, len(cases), 4):
        for found in await asyncio.gather(*(misses(case, read_size) for case in cases[start : start + 4])):
            missed += found
    assert missed == []
