"""Every fault case gives its `expect` to the real SDK through the live proxy."""

import asyncio

import aiohttp
import pytest

from tests.support.sdk import READERS
from tests.support.shown import deliveries
from tests.support.upstream import proxied
from tests.validator.rescue.replies import Got
from wirelint.validator import Level, check, repair

from . import captures

pytestmark = pytest.mark.shared

CASES_WITH_EXPECT = {"chat": 113, "responses": 27, "messages": 14, "harm": 8}


async def misses(case, read_size, mode="repair") -> list:
    async with proxied(lambda seen: seen.play(case.response, read_size), mode=mode) as rig:
        try:
            got = await READERS[case.dialect](rig.url, case.request.body)
        except Exception as error:
            got = {"raised": repr(error)}
    expect = dict(case.extra["expect"])
    if expect.pop("or_error", False) and "error" in got:
        return []
    is_right = "error" in got and expect["error"] in got["error"] if "error" in expect else got == expect
    return [] if is_right else [(case.name, got)]


@pytest.mark.parametrize("read_size", [None, 7])
@pytest.mark.parametrize("name", CASES_WITH_EXPECT)
async def test_repair_mode_gives_what_is_expected(name, read_size):
    cases = [case for case in captures(f"faults/{name}.jsonl") if case.extra.get("expect")]
    assert len(cases) >= CASES_WITH_EXPECT[name]
    missed = []
    for start in range(0, len(cases), 4):
        for found in await asyncio.gather(*(misses(case, read_size) for case in cases[start : start + 4])):
            missed += found
    assert missed == []


@pytest.mark.parametrize("read_size", [None, 7])
async def test_cases_from_the_field_get_a_finding_and_rescue_mode_gives_what_is_expected(read_size):
    cases = captures("faults/field.jsonl")
    assert len(cases) >= 18
    assert [case.name for case in cases if not check(case).reaches(Level.WARNING)] == []
    found = await asyncio.gather(*(misses(case, read_size, "rescue") for case in cases if case.extra.get("expect")))
    assert [miss for missed in found for miss in missed] == []


async def test_legal_replies_pass():
    cases = captures("faults/legal.jsonl")
    assert len(cases) >= 16
    for case in cases:
        delivered, result = repair(case)
        is_quiet = case.extra.get("quiet") or case.dialect is None
        assert not result.reaches(Level.WARNING if is_quiet else Level.ERROR), case.name
        assert delivered == case or not is_quiet, case.name
        assert repair(case, mode="rescue")[0] == delivered, case.name
        assert result.unchecked or check(delivered).reply == result.reply, case.name
        async with proxied(lambda seen, case=case: seen.play(case.response, 7)) as rig, aiohttp.ClientSession() as http:
            async with http.post(rig.url + case.request.path, json=case.request.body) as response:
                assert (response.status, await response.read()) == (200, delivered.response.body), case.name


async def test_a_call_that_is_only_shown_is_not_run_and_values_stay_what_they_were():
    cases = [case for case in captures("faults/shown.jsonl") if "error" not in case.extra["expect"]]
    assert len(cases) >= 32
    missed = []
    for case in cases:
        (said,), expect = check(case).reply.choices, case.extra["expect"]
        right = Got(expect["text"], [(call["name"], call["arguments"]) for call in expect["tool_calls"]])
        calls = [(call.name, call.arguments) for call in said.calls]
        forms = await deliveries(case.request.body, said.text, calls, parser_works=case.extra.get("ambiguous", False))
        missed += [(case.name, form, got) for form, came, got in forms if got not in (right, came)]
    assert missed == []


@pytest.mark.parametrize("mode", ["repair", "rescue"])
async def test_the_failures_among_them_stay_failures(mode):
    cases = [case for case in captures("faults/shown.jsonl") if "error" in case.extra["expect"]]
    assert len(cases) >= 2
    assert [miss for case in cases for miss in await misses(case, None, mode)] == []
