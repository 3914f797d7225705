"""A capture holds the four views, and what `check` needs to find what the proxy found."""

import asyncio
import json
from contextlib import suppress
from dataclasses import replace

import aiohttp
import pytest

from tests.proxy.harness import CHAT, ENDING, FAULTY, REQUEST, ROLE, SOUND, TEXT
from tests.proxy.test_rescue import in_turn, refusal
from tests.support.streams import exchange
from tests.support.upstream import proxied
from wirelint.inspector import Entry
from wirelint.inspector.detail import EXPORTS, detail_of
from wirelint.validator import End, Policy, Response, check, read_captures, repair, rules
from wirelint.validator.captures import mask, wrong_example
from wirelint.validator.faults import FAULTS
from wirelint.validator.requests import DeclaredEdits, RequestRepairs

from .traffic import CALL_AS_TEXT, IN_MESSAGES, INTERRUPTED, PLAIN, asking, refusing, says, wanting_alternation

USAGE = {"request_repairs": RequestRepairs(usage=True)}
TRANSLATED = {"upstream_dialect": "chat"}
KEY = "sk-0123456789abcdef"


async def through(rig, body, path=CHAT):
    """The exchange as the proxy reports it, its capture as read from a file, and the bytes that the client got."""
    got = None
    async with aiohttp.ClientSession() as session, session.post(rig.url + path, json=body) as response:
        with suppress(aiohttp.ClientPayloadError):
            got = await response.read()
    relayed = await rig.relayed()
    return relayed, read_captures(relayed.capture.to_line())[0], got


def recording(answer, mode="rescue", **settings):
    return proxied(answer, mode, keep_captures=True, retry_pause=0, **settings)


def said(findings):
    return sorted(json.dumps(finding.to_json()) for finding in findings)


def differences(capture):
    shown = detail_of(Entry.of_saved(capture, Policy.default()), Policy.default())
    sections = (section for name in ("request", "reply") for section in shown[name]["sections"])
    return [row for section in sections for row in section["rows"] if "differences" in row]


async def slow(seen):
    await seen.head()
    await seen.send(ROLE + TEXT)
    await asyncio.sleep(0.1)
    await seen.send(b"".join(ENDING))
    await seen.end()


@pytest.mark.parametrize("mode", ["repair", "rescue"])
async def test_each_repair_is_found_again_and_each_difference_has_a_finding(mode):
    examples = (wrong_example(rule) for rule in rules().values() if rule.repair and rule.spoils_output)
    examples = [one for one in examples if one and one.response.end is End.CLEAN]
    rows = []
    async with recording(lambda seen: seen.play(example.response), mode) as rig:
        for example in examples:
            relayed, capture, _ = await through(rig, example.request.body, example.request.path)
            assert said(check(capture).findings) == said(relayed.result.findings) != [], example.name
            rows += [(example.name, row["rules"]) for row in differences(capture)]
    assert len(rows) > 8
    assert [name for name, causes in rows if name not in causes] == []


@pytest.mark.parametrize(
    ("rule", "answer", "body", "settings"),
    [
        ("usage-requested", CALL_AS_TEXT, PLAIN, USAGE),
        ("usage-requested", SOUND.response, PLAIN, USAGE | {"mode": "repair"}),
        ("request-streamed", SOUND.response, PLAIN | {"stream": False}, {"request_repairs": RequestRepairs(True)}),
        ("request-unstreamed", exchange("body").response, REQUEST, {"request_repairs": RequestRepairs(False)}),
        ("parameter-refused", refusing("stream_options"), PLAIN, USAGE),
        ("messages-rearranged", wanting_alternation, INTERRUPTED, {}),
        ("call-unanswered", refusing("store"), asking(*INTERRUPTED["messages"][:2], says("user", "?"), store=True), {}),
        ("request-retried", in_turn(refusal("Busy", 503), Response(200, {}, b"", End.CUT)), REQUEST, {}),
        ("keepalive-added", slow, REQUEST, {"keep_alive": 0.02}),
        ("fault-injected", SOUND.response, REQUEST, {"faults": (FAULTS["role-missing"],), "mode": "repair"}),
        ("tool-call-in-text", CALL_AS_TEXT, IN_MESSAGES, TRANSLATED),
        ("parameter-dropped", refusing("top_k"), IN_MESSAGES | {"top_k": 3}, TRANSLATED),
    ],
)
async def test_a_capture_has_all_four_views_and_gives_the_proxys_findings(rule, answer, body, settings):
    async with recording(answer, **settings) as rig:
        relayed, capture, got = await through(rig, body, "/v1/messages" if "upstream_dialect" in settings else CHAT)
    client, found = capture.client_side or capture, [finding.rule for finding in relayed.result.findings]
    assert (client.request.body, capture.sent.body) == (body, json.loads(rig.requests[-1].body))
    assert (client.response.body, rule in found) == (got, True)
    assert said(check(capture).findings) == said(relayed.result.findings)
    assert sorted(finding.rule for finding in check(mask(capture)).findings) == sorted(found)
    assert all(row["rules"] for row in differences(capture))


async def test_only_what_differs_is_stored():
    async with recording(FAULTY.response, "report") as rig:
        assert (await through(rig, REQUEST))[1].extra == {"version": 1}
    async with recording(SOUND.response, **USAGE) as rig:
        assert (await through(rig, REQUEST))[1].extra == {"version": 1, "mode": "rescue"}
        capture = (await through(rig, PLAIN | {"messages": [says("user", "Zebra")]}))[1]
    assert capture.to_line().count(b"Zebra") == 1
    assert check(repair(capture)[0]).findings == ()


async def test_no_view_keeps_a_credential_and_no_masked_one_any_text():
    def answer(seen):
        return seen.play(refusal(f"Unknown field 'top_k', zebra {KEY}") if b"top_k" in seen.body else CALL_AS_TEXT)

    edits = [DeclaredEdits.from_json({"drop": ["api_key"], "roles": {"user": "developer"}})]
    private = {"messages": [says("user", f"zebra {KEY}")], "api_key": KEY, "top_k": 3, "zebra": {"zebra": "zebra"}}
    for path, body, settings in ((CHAT, PLAIN, USAGE), ("/v1/messages", IN_MESSAGES, TRANSLATED)):
        async with recording(answer, edits=edits, **settings) as rig:
            relayed, capture, _ = await through(rig, body | private, path)
        entry = Entry(relayed.result, capture, capture.mode)
        exports = {name: export(entry, capture, Policy.default()) for name, export in EXPORTS.items()}
        assert (len(capture.tries) > 1, "api_key" in capture.sent.body) == (True, False)
        assert KEY not in json.dumps([exports, entry.to_row(), entry.texts(), detail_of(entry, Policy.default())])
        assert ['"top_k"' in line for line in exports["report"].splitlines() if line.startswith("curl")] == [
            True,
            False,
        ]
        assert [word in exports["capture"] for word in ("zebra", "Oslo")] == [True, True]
        assert [word in exports["masked"] + exports["report"] for word in ("zebra", "Oslo")] == [False, False]


def test_masking_keeps_nothing_that_a_file_has_put_under_the_proxys_keys():
    keys = (
        "mode",
        "request_repair",
        "keep_alives",
        "open",
        "has_ended_bare",
        "parser_works",
        "client_side",
        "translated",
        "edited",
    )
    cause = {"rule": "parameter-refused", "case": "default", "subject": 'zebra "the store"', "place": "metadata.zebra"}
    tries = [{"changes": [{"rule": "parameter-dropped", "what": "dropped zebra"}], "cause": cause, "message": "zebra"}]
    line = mask(replace(SOUND, extra=dict.fromkeys(keys, "zebra") | {"tries": tries})).to_line()
    assert (b"zebra" in line, b"the store" in line, b"dropped xxxxx" in line) == (False, False, True)


def test_a_released_capture_with_tries_holds_the_clients_request():
    tries = [
        {"changes": [], "status": 200, "delivered": True, "parameters": {"stream_options": {"include_usage": True}}}
    ]
    old = replace(exchange("hello", "stop", "done").with_request(PLAIN), extra={"version": 1, "tries": tries})
    assert (old.client_side, old.sent.body, [one.rule for one in check(old).findings]) == (
        None,
        REQUEST,
        ["usage-missing"],
    )
    assert [row["right"][0]["name"] for row in differences(old)] == ["stream_options"]
