"""The fast path gives the same findings and bytes as the full one, on long runs of events that are nearly alike."""

import copy
import json
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.mutations import ODD_VALUES, places
from tests.support.streams import by_event, cut_at, exchange, piece, run
from wirelint.validator import Checker, Limits, Mode, Policy, rules
from wirelint.validator.checks.schema import protocol_schema
from wirelint.validator.dialects.chat.dialect import _READ
from wirelint.validator.faults import FAULTS, Wire
from wirelint.validator.wire.sse import Parser

USAGE = {"usage": {"prompt_tokens": 5, "completion_tokens": 1, "total_tokens": 6}}
LOGPROBS = {"choice.logprobs": {"content": [{"token": "a", "logprob": -1e-7, "top_logprobs": [], "bytes": [97]}]}}
TWO_KEYS = {"delta.content": "", "delta.reasoning": "Hello", "delta.reasoning_content": "Hello"}
DETAILS = {"delta.content": "", "delta.reasoning": "Hello", "delta.reasoning_details": [{"text": "Hello", "index": 0}]}
RUNNING = {"stream_options.continuous_usage_stats": True}
SECOND = {"choice.index": 1}
STREAMS = [
    ("chat", ["role", "text", "stopped"], "content"),
    ("chat", ["role", {"text": {"delta.content": "$absent", "delta.reasoning": "Hello"}}, "stopped"], "reasoning"),
    ("chat", ["role", {"text": {"delta.channel": "final"}}, "stopped"], "content"),
    ("chat", ["call", "called"], "arguments"),
    ("chat", ["role", "opener", {"second": {"function.arguments": ""}}, "city", "paris", "called"], "arguments"),
    ("chat", ["role", {"text": TWO_KEYS}, "text", "stopped"], "reasoning_content"),
    ("chat", ["role", {"text": DETAILS}, "text", "stopped"], "reasoning"),
    ("chat", ["role", {"text": LOGPROBS}, "stopped"], "content"),
    ("chat", ["role", {"text": USAGE}, "stop", "done"], "content"),
    ("chat", ["role", {"text": USAGE | LOGPROBS}, "stop", "done"], "content", RUNNING | {"max_tokens": 20}),
    ("chat", ["role", {"role": SECOND}, "text", "stop", {"stop": SECOND}, "usage", "done"], "content", {"n": 2}),
    ("completions", ["sound"], "text"),
    ("responses", ["sound"], "delta"),
    ("responses", ["call", "called"], "delta"),
    ("messages", ["sound"], "text"),
    ("messages", ["call", "called"], "partial_json"),
]
TEXTS = ["a", " word", "é☃😀", "\n", '"', "\\", "{", "}", "{}", '{"city":', "", " ", "\ud83d", "</think>", '","id":"x']
POLICIES = [
    Policy(),
    Policy(repairs={"*": False}),
    Policy(repairs={"reasoning-field-single": True}),
    Policy(ignore=["envelope"]),
    Policy(limits=Limits(nesting=8)),
]


def long_stream(chance: random.Random, dialect, pieces, key, request=None, *, is_odd=True) -> tuple[Wire, list[bytes]]:
    """The first event that has text under `key` becomes a run of them."""
    wire = Wire.of(exchange(*pieces, dialect=dialect, request=request or {}))
    model = next(e for e in wire.objects if any(k == key and isinstance(h[k], str) and h[k] for h, k in places(e)))
    run, is_padded = [copy.deepcopy(model) for _ in range(30)], chance.random() < 0.3
    own = chance.choice([None, None, lambda n: {"n": n, "content": "a"}, lambda n: n / 8, lambda n: f'",{n}'])
    own = own if is_odd or dialect in ("chat", "completions") else None
    for number, event in enumerate(run):
        first = next(holder for holder, name in places(event) if name == key)[key]
        text = chance.choice(TEXTS if is_odd and chance.random() < 0.3 else TEXTS[:3])
        for holder, name in list(places(event)):
            if holder[name] == first or name == "token":
                holder[name] = text
            elif name in ("completion_tokens", "total_tokens"):
                holder[name] += number
        if "n" in wire.request:
            event["choices"][0]["index"] = number % 2
        if own:
            event["timings"] = own(number)
            for choice in event.get("choices", ()):
                choice["token_ids"] = [number]
        if is_padded:
            event["obfuscation"] = "x" * chance.randint(0, 5)
    wire.events[wire.position(model) + 1 : wire.position(model) + 1] = run
    for number, event in enumerate(wire.objects):
        if "sequence_number" in event:
            event["sequence_number"] = number
    if is_odd:
        faults = [fault for fault in FAULTS.values() if dialect in (fault.dialects or [dialect])]
        for fault in faults:
            if chance.random() < (0.15 if rules()[fault.rule].fast_path == "repeat" else 1 / len(faults)):
                fault.inject(wire)
        for event in chance.sample(run, chance.randint(0, 3)):
            holder, name = chance.choice(list(places(event)))
            holder[name] = copy.deepcopy(chance.choice([*ODD_VALUES, "chatcmpl-1", 1700000000]))
    return wire, respelt(chance, wire.frames(), is_odd)


def respelt(chance: random.Random, frames: list[bytes], is_odd: bool) -> list[bytes]:
    if chance.random() < 0.3:
        frames = [re.sub(rb"\}\n\n$", b" " * chance.randint(0, 9) + b"}\n\n", frame) for frame in frames]
    if chance.random() < 0.3:
        frames = [frame.replace("é".encode(), rb"\u00e9") for frame in frames]
    if chance.random() < 0.2:
        frames = [frame.replace(b"\n", b"\r\n") for frame in frames]
    for _ in range(chance.randint(0, 2) if is_odd and frames else 0):
        frame = frames[at := chance.randrange(len(frames))]
        cut = chance.randint(0, len(frame))
        damaged = frame[:cut] + chance.choice([b"", b" ", b"\n", b"\r", b"\xff", b'"', b"\\", b"0"]) + frame[cut + 1 :]
        frames[at] = chance.choice([damaged, damaged, b": ping\n" + frame, frame + b"\n", frame * 2, b""])
    return frames


def read(wire: Wire, reads: list[bytes], mode: str, policy: Policy | None, *, shortcut: bool):
    """All that a caller can see after each read and at the end, and how many reads were skimmed."""
    checker = Checker(wire.dialect, wire.request, mode=Mode(mode), policy=policy, shortcut=shortcut)
    checker.start(200, {"content-type": "text/event-stream"})
    seen, skimmed = [], 0
    for data in reads:
        output = checker.skim(data)
        skimmed += output is not None
        output = checker.feed(data) if output is None else output
        seen.append((output, checker.head, checker.end, checker.events, checker.patience))
    return (seen, checker.close(wire.end), checker.end, checker.findings, checker.reply), skimmed


@pytest.mark.parametrize("stream", STREAMS, ids=lambda stream: f"{stream[0]}-{stream[2]}")
@given(st.integers(), st.sampled_from(["repair", "repair", "rescue", "strict", "report"]), st.sampled_from(POLICIES))
def test_the_fast_path_changes_nothing(stream, seed, mode, policy):
    chance = random.Random(seed)
    wire, frames = long_stream(chance, *stream)
    full, none = read(wire, frames, mode, policy, shortcut=False)
    assert (read(wire, frames, mode, policy, shortcut=True)[0], none) == (full, 0)
    reads = cut_at(b"".join(frames), chance.sample(range(10**5), 4))
    assert read(wire, reads, mode, policy, shortcut=True)[0] == read(wire, reads, mode, policy, shortcut=False)[0]


@pytest.mark.parametrize("is_one_read", [True, False])
@pytest.mark.parametrize("choices", [1, 2])
def test_a_choice_that_is_left_without_a_finish_has_its_findings_on_its_last_event(choices, is_one_read):
    indexes = [{"choice.index": index} for index in range(choices)]
    words = [{"text": index | {"delta.content": "$absent", "delta.reasoning": "Hm "}} for index in indexes] * 10
    capture = exchange(*({"role": index} for index in indexes), *words, "usage", "done")
    capture = capture.with_request(capture.request.body | {"n": choices})
    result = run(capture, reads=None if is_one_read else by_event(capture), repairs={"*": False})
    assert {finding.rule: finding.event for finding in result.findings}["reply-empty"] == 10 * choices + 1


@pytest.mark.parametrize("stream", STREAMS, ids=lambda stream: f"{stream[0]}-{stream[2]}")
def test_most_events_of_an_ordinary_stream_take_it(stream):
    for seed in range(10):
        wire, frames = long_stream(random.Random(seed), *stream, is_odd=False)
        assert read(wire, frames, "repair", None, shortcut=True)[1] >= 25, seed


@pytest.mark.parametrize("fault", ["finish-reason-key-missing", "id-changed", "tool-calls-empty-list", "role-repeated"])
def test_so_do_events_that_all_have_the_same_fault(fault):
    wire, _ = long_stream(random.Random(0), *STREAMS[0], is_odd=False)
    assert FAULTS[fault].inject(wire)
    (*_, findings, _), skimmed = read(wire, wire.frames(), "repair", None, shortcut=True)
    assert ([finding.rule for finding in findings], findings[0].count >= 30, skimmed >= 25) == ([fault], True, True)


def test_a_long_event_is_not_scanned_again_for_each_read():
    parser, scans = Parser(), []
    parser.receive(b"data: 1\n\ndata: " + json.dumps("x" * 2**15).encode())
    while parser.next_frame():
        pass
    parser.skip(lambda _, start: scans.append(start) or (start, []))
    assert scans == []


def test_pieces_that_are_routed_by_their_text_do_not_take_it():
    """The opener has no index, so a piece continues its call only for as long as the arguments are unfinished."""
    pieces = [piece(text) for text in ('{"city":', '"Pa', 'ris"', "}", "1", "2")]
    wire = Wire.of(exchange("role", {"opener": {"call.index": "$absent"}}, *pieces, "called"))
    fast, full = (read(wire, wire.frames(), "repair", None, shortcut=shortcut) for shortcut in (True, False))
    assert fast == full


def test_a_role_beside_the_first_text_does_not_hide_its_repeats():
    wire = Wire.of(exchange(*[{"text": {"delta.role": "assistant"}}] * 9, "stopped"))
    (reads, *_, findings, _), skimmed = read(wire, wire.frames(), "repair", None, shortcut=True)
    assert [(finding.rule, finding.count) for finding in findings] == [("role-repeated", 8)]
    assert (b"".join(output for output, *_ in reads).count(b'"role"'), skimmed) == (1, 7)


@pytest.mark.parametrize("dialect", ["chat", "completions"])
def test_no_field_that_the_schema_checks_is_taken_for_the_servers_own(dialect):
    definitions = protocol_schema(f"{dialect}#chunk")["$defs"]

    def keys(schema):
        inner = [definitions[schema["$ref"].rpartition("/")[2]]] if "$ref" in schema else schema.get("allOf", [])
        return {*schema.get("properties", ()), *(key for one in inner for key in keys(one))}

    chunk = definitions["chunk"]
    choice = chunk["properties"]["choices"]["items"]
    assert {"id", "index", "finish_reason"} <= keys(chunk) | keys(choice) <= _READ
