"""Faults that are not in the catalogue, and faults on servers that are harder to judge than the scripted one."""

from dataclasses import replace

import pytest

from wirelint.validator import End, Level
from wirelint.validator.faults import Wire

from .harness import broken, gate, verdicts
from .model import Job, Said, generate, write
from .server import Server
from .test_sound_servers import always_reasons, counts_the_end_token, varying

PREAMBLE = "I will look that up for you right away, since you ask so nicely, and then I will tell you. "


def talkative(job: Job) -> Said:
    """Too long to cut at every token."""
    return generate(job, write(job).replace("On it.", PREAMBLE * 3))


def ignores_the_limit(job: Job) -> Said:
    return generate(replace(job, limit=10**6), write(job))


def reasons_and_ignores_the_limit(job: Job) -> Said:
    return always_reasons(replace(job, limit=10**6))


def ignores_the_limit_but_claims_it(job: Job) -> Said:
    said = ignores_the_limit(job)
    return replace(said, tokens=min(said.tokens, job.limit))


def never_says_stop(job: Job) -> Said:
    return replace(generate(job, write(job)), finish="length")


def knows_only_the_first_stop(job: Job) -> Said:
    return generate(replace(job, stop=job.stop[:1]), write(job))


def deletes_the_stop_string(job: Job) -> Said:
    whole = write(job)
    for stop in job.stop:
        whole = whole.replace(stop, "")
    return generate(replace(job, stop=[]), whole)


def stops_at_half_a_stop_string(job: Job) -> Said:
    return generate(replace(job, stop=[stop[:3] for stop in job.stop]), write(job))


def keeps_half_a_marker():
    held = []

    def speak(job: Job) -> Said:
        said = generate(job, write(job))
        text, marker, rest = said.text.partition("<") if said.finish == "length" else (said.text, "", "")
        said, held[:] = replace(said, text="".join(held) + text), [marker + rest]
        return said

    return speak


def stays_in_reasoning():
    was_thinking = [False]

    def speak(job: Job) -> Said:
        said = generate(job, write(job))
        spoilt = replace(said, reasoning=said.reasoning + said.text, text="") if was_thinking[0] else said
        was_thinking[0] = said.finish == "length" and bool(said.reasoning) and not said.text
        return spoilt

    return speak


@pytest.mark.parametrize(
    ("speak", "scenario", "rule"),
    [
        (ignores_the_limit, "max-*", "usage-over-limit"),
        (reasons_and_ignores_the_limit, "max-completion-tokens", "usage-over-limit"),
        (reasons_and_ignores_the_limit, "sweep-text", "usage-over-limit"),
        (ignores_the_limit_but_claims_it, "max-tokens", "length-overwritten"),
        (never_says_stop, "natural-stop", "length-below-limit"),
        (knows_only_the_first_stop, "stop-*", "stop-string-leaked"),
        (deletes_the_stop_string, "stop-*", "stop-string-mishandled"),
        (stops_at_half_a_stop_string, "stop-*", "stop-string-mishandled"),
        (keeps_half_a_marker(), "state-*", "state-shared"),
        (stays_in_reasoning(), "state-*", "state-shared"),
    ],
)
async def test_a_broken_engine_fails(speak, scenario, rule):
    assert rule in broken(await gate(Server(speak=speak), scenario, dialects=["chat"]), Level.ERROR)


def loses_the_first_token(wire: Wire) -> None:
    if wire.is_stream:
        wire.edit_text(lambda text: text.partition(" ")[2] or text)


def loses_the_last_reasoning_token(wire: Wire) -> None:
    for message in [message for message in wire.messages if message.get("reasoning") and wire.is_stream][1:][-1:]:
        message.clear()


def loses_the_second_call(wire: Wire) -> None:
    for message in wire.messages if wire.is_stream else ():
        if any(entry["index"] for entry in message.get("tool_calls", ())):
            message.clear()


def streams_calls_as_text(wire: Wire) -> None:
    for message in wire.messages if wire.is_stream else ():
        for entry in message.pop("tool_calls", ()):
            message["content"] = entry["function"]["arguments"]
    for _, part in wire.streamed_parts:
        part["finish_reason"] = part["finish_reason"] and part["finish_reason"].replace("tool_calls", "stop")


def garbles_characters_in_streams(wire: Wire) -> None:
    if wire.is_stream:
        wire.edit_text(lambda text: text.encode().decode("ascii", "replace"))


def counts_chunks_as_tokens(wire: Wire) -> None:
    for usage in wire.usages if wire.is_stream else ():
        usage |= {"prompt_tokens": 1, "total_tokens": 1 + usage["completion_tokens"]}


def filters_at_the_limit(wire: Wire) -> None:
    for _, part in wire.parts:
        part["finish_reason"] = part["finish_reason"] and part["finish_reason"].replace("length", "content_filter")


def swaps_a_word_between_streams(wire: Wire) -> None:
    for other in wire.overlapping[-1:]:
        wire.edit_text(lambda text, other=other: text.replace(text.split()[2], other.text.split()[2]))


@pytest.mark.parametrize(
    ("edit", "scenario", "rule"),
    [
        (loses_the_first_token, "natural-stop", "twins-differ"),
        (loses_the_last_reasoning_token, "reasoning", "twins-differ"),
        (loses_the_second_call, "tool-parallel", "twins-differ"),
        (streams_calls_as_text, "tool-auto", "twins-differ"),
        (garbles_characters_in_streams, "non-ascii", "replacement-character"),
        (counts_chunks_as_tokens, "natural-stop", "twin-usage-differs"),
        (filters_at_the_limit, "max-tokens", "length-overwritten"),
        (swaps_a_word_between_streams, "concurrent-text", "streams-mixed"),
    ],
)
async def test_a_broken_stream_fails(edit, scenario, rule):
    server = Server(edit=edit, pace=0.01 if "concurrent" in scenario else 0)
    assert rule in broken(await gate(server, scenario, dialects=["chat"]), Level.ERROR)


@pytest.mark.parametrize(
    ("fault", "rule"),
    [
        ("half-marker-dropped", "twins-differ"),
        ("tail-lost", "twins-differ"),
        ("length-overwritten", "length-overwritten"),
        ("cut-reported-as-whole", "length-overwritten"),
        ("cut-after-call-reported-as-whole", "length-overwritten"),
    ],
)
@pytest.mark.parametrize("speak", [talkative, always_reasons, counts_the_end_token, "varying"])
async def test_the_sweeps_find_a_fault_whatever_the_model(speak, fault, rule):
    server = Server([fault], speak=varying(1, 0.1) if speak == "varying" else speak)
    assert rule in broken(await gate(server, "sweep-call", dialects=["chat"]), Level.ERROR)


async def test_a_marker_lookalike_is_cut_in_a_long_text():
    server = Server(["half-marker-dropped"], speak=lambda job: generate(job, f"{PREAMBLE}a <tool> {PREAMBLE * 4}"))
    assert broken(await gate(server, "chat/sweep-text")) == {"twins-differ"}


async def test_one_stall_does_not_fail_what_follows():
    run = await gate(Server(["tool-body-stalls"]), dialects=["chat"], skip=["sdk-*"], target={"timeout": 2})
    assert [id for id, verdict in verdicts(run).items() if verdict == "fail"] == ["chat/tool-auto"]
    assert broken(run) == {"twin-stalled"}
    assert (verdicts(run)["chat/tool-named"], verdicts(run)["chat/hang-up"]) == ("inconclusive", "pass")


async def test_a_server_that_dies_fails_once_and_the_rest_is_not_judged():
    def dies(wire: Wire) -> None:
        if any(other.request.get("logprobs") for other in [wire, *wire.earlier]):
            wire.withhold(End.CUT)

    run = await gate(Server(edit=dies), dialects=["chat"])
    assert [id for id, verdict in verdicts(run).items() if verdict == "fail"] == ["chat/logprobs"]
    assert "server-unresponsive" in broken(run)
    assert (verdicts(run)["chat/tool-auto"], run.result) == ("inconclusive", "fail")
    assert "chat/logprobs" in run.stopped


@pytest.mark.parametrize("key", ["", "sk-of-a-paid-host"])
async def test_an_overflow_is_found_without_a_known_context(key):
    def ends_empty(wire: Wire) -> None:
        if wire.status == 400:
            quiet = Server(speak=says_nothing)._reply("chat", wire.request | {"messages": [{"role": "system"}]})
            wire.status, wire.events, wire.is_stream = 200, quiet.events, quiet.is_stream

    def says_nothing(job: Job) -> Said:
        return Said("", "", [], "stop", 0)

    run = await gate(Server(edit=ends_empty, context_is_listed=False), "chat/context-overflow", target={"key": key})
    assert "overflow-unreported" in broken(run)


@pytest.mark.parametrize(("message", "verdict"), [("Internal error", "fail"), ("The engine is busy", "unsupported")])
async def test_a_failure_beside_other_streams_counts_unless_the_server_says_that_it_is_busy(message, verdict):
    def fails_in_company(wire: Wire) -> None:
        if wire.overlapping:
            wire.events[1:] = [{"error": {"message": message, "type": "server_error", "param": None, "code": None}}]

    run = await gate(Server(edit=fails_in_company, pace=0.02), "concurrent-text")
    assert verdicts(run) == {"chat/concurrent-text": verdict}


@pytest.mark.parametrize(("cached", "verdict"), [(0, "fail"), (9, "pass")])
async def test_a_messages_stream_may_count_less_input_only_with_a_cache(cached, verdict):
    def counts_no_input(wire: Wire) -> None:
        if wire.is_stream:
            wire.events[0]["message"]["usage"] |= {"input_tokens": 0, "cache_read_input_tokens": cached}

    assert verdicts(await gate(Server(edit=counts_no_input), "messages/natural-stop")) == {
        "messages/natural-stop": verdict
    }
