"""Servers that keep to the protocol in other ways than the scripted one does. None may fail, or earn a warning."""

import json
import random
from dataclasses import replace
from itertools import product

import pytest

from tests.support.shares import share_of
from wirelint.validator import Level
from wirelint.validator.faults import Wire

from .dialects import DIALECTS
from .harness import broken, gate, verdicts
from .model import STORY, Job, Said, generate, tokens_of, write
from .server import Refusal, Server

WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord"]


def counts_the_end_token(job: Job) -> Said:
    said = generate(job, write(job))
    return said if said.finish == "length" or said.stop else replace(said, tokens=said.tokens + 1)


def looks_past_the_limit(job: Job) -> Said:
    """A reply that lacks only its end token is whole."""
    roomy = generate(replace(job, limit=job.limit + 1), write(job))
    return generate(job, write(job)) if roomy.finish == "length" else roomy


def looks_past_the_limit_and_counts(job: Job) -> Said:
    said = looks_past_the_limit(job)
    return said if said.finish == "length" or said.stop else replace(said, tokens=min(job.limit, said.tokens + 1))


def always_reasons(job: Job) -> Said:
    return generate(job, f"<think>{'Hmm, let me see. ' * 22}</think>{write(replace(job, thinks=False))}")


def hides_its_reasoning(job: Job) -> Said:
    return replace(always_reasons(job), reasoning="")


def withholds_cut_calls(job: Job) -> Said:
    said = generate(job, write(job))
    return replace(said, calls=[]) if said.finish == "length" else said


def ignores_the_prompt(job: Job) -> Said:
    return generate(job, write(job) if job.json or job.choice != "auto" else "The same words come every time.")


def never_ends(job: Job) -> Said:
    return generate(replace(job, limit=min(job.limit, 600)), write(job) if job.json else STORY * 2)


def says_nothing(job: Job) -> Said:
    return generate(job, write(job) if job.json or job.choice != "auto" else "")


def varying(seed: int, chance: float):
    """With that chance, a reply has other words, or more, or fewer, or a call has none before it."""
    rng = random.Random(seed)

    def speak(job: Job) -> Said:
        whole = write(job)
        if job.json or rng.random() >= chance:
            return generate(job, whole)
        if "<tool_call>" in whole:
            return generate(job, whole.replace("On it.", rng.choice(["", "On it now.", "Sure."])))
        return generate(job, rng.choice([whole.removesuffix("."), f"{whole} {rng.choice(WORDS)}", f"{whole} Yes."]))

    return speak


def differs_when_cold():
    """As llama.cpp does: a prompt that is not in the cache gets another reply."""
    cache = []

    def speak(job: Job) -> Said:
        is_warm, whole = cache == [job.ask], write(job)
        cache[:] = [job.ask]
        return generate(job, whole if is_warm or job.json else whole.replace("On it", "On").removesuffix("."))

    return speak


def alternates():
    turns = iter(range(10**6))
    return lambda job: generate(job, write(job) + ("" if job.json or job.tools or next(turns) % 2 else " Yes."))


def merges_chunks(wire: Wire) -> None:
    """As with speculative decoding: all the text is in one delta."""
    pieces = [(event, part["delta"]) for event, part in wire.streamed_parts if part["delta"].get("content")]
    if len(pieces) > 1 and wire.request.get("n", 1) == 1 and not wire.request.get("logprobs"):
        pieces[0][1]["content"] = wire.text
        for event, _ in pieces[1:]:
            del wire.events[wire.position(event)]


def respells_arguments(wire: Wire) -> None:
    """A body's arguments are written anew, and a stream's are the model's."""
    for message in wire.messages if not wire.is_stream and wire.finishes == ["tool_calls"] else ():
        for function in (call["function"] for call in message["tool_calls"]):
            function["arguments"] = json.dumps(json.loads(function["arguments"]), separators=(",", ":"))


def stops_after_a_named_call(wire: Wire) -> None:
    for _, part in wire.parts if isinstance(wire.request.get("tool_choice"), dict) else ():
        part["finish_reason"] = part["finish_reason"] and part["finish_reason"].replace("tool_calls", "stop")


def adds_fields_and_crlf(wire: Wire) -> None:
    wire.reframe = lambda frame: frame.replace(b"\n", b"\r\n")
    for event in wire.objects:
        event |= {"obfuscation": "x", "timings": {"ms": 1}}


def drifts_in_a_batch(wire: Wire) -> None:
    if wire.overlapping:
        wire.edit_text(lambda text: f"Here is the sentence: {' '.join(tokens_of(text)[:2])}")


SPEAKERS = [
    counts_the_end_token,
    looks_past_the_limit_and_counts,
    always_reasons,
    hides_its_reasoning,
    withholds_cut_calls,
    ignores_the_prompt,
    says_nothing,
]


def assert_no_alarm(run, level=Level.WARNING):
    assert [(o.id, item.finding.message) for o in run.outcomes for item in o.failures(level)] == []
    assert run.result == "pass"


@pytest.mark.parametrize("speak", SPEAKERS)
async def test_another_model_or_way_of_counting_is_no_fault(speak):
    others = [] if speak is always_reasons else list(DIALECTS)[1:]  # Its streams are long.
    dialects = ["chat", *share_of(others, speak.__name__, 2)]
    assert_no_alarm(await gate(Server(speak=speak), dialects=dialects, skip=["sdk-*"]))


async def test_a_reply_that_ends_on_its_last_allowed_token_is_at_worst_a_warning():
    assert_no_alarm(await gate(Server(speak=looks_past_the_limit), skip=["sdk-*"]), Level.ERROR)


@pytest.mark.parametrize("edit", [merges_chunks, respells_arguments, stops_after_a_named_call, adds_fields_and_crlf])
async def test_another_spelling_is_no_fault(edit):
    run = await gate(Server(edit=edit), dialects=["chat"])
    assert_no_alarm(run)
    assert set(verdicts(run).values()) == {"pass"}


@pytest.mark.parametrize(("chance", "seed"), share_of(product([0.03, 0.15, 0.5, 1], range(2)), "varies", 2))
async def test_a_server_that_varies_does_not_fail(seed, chance):
    run = await gate(Server(speak=varying(seed, chance)), dialects=["chat"], skip=["sdk-*"])
    assert_no_alarm(run)
    assert chance < 0.5 or run.deterministic is False


@pytest.mark.parametrize("speaker", [differs_when_cold, alternates])
async def test_variation_with_a_pattern_is_no_fault(speaker):
    assert_no_alarm(await gate(Server(speak=speaker()), dialects=["chat"], skip=["sdk-*"]))


async def test_a_batch_may_change_a_reply():
    server = Server(edit=drifts_in_a_batch, pace=0.005)
    assert_no_alarm(await gate(server, "concurrent-text"))
    assert any(wire.overlapping for wire in server.sent)


async def test_a_model_that_will_not_cooperate_is_inconclusive():
    run = await gate(Server(speak=never_ends), dialects=["chat"])
    assert broken(run, Level.ERROR) == set()
    assert {verdicts(run)[f"chat/{name}"] for name in ("natural-stop", "tool-auto", "sweep-call")} == {"inconclusive"}
    assert verdicts(run)["chat/sweep-text"] == "pass"


@pytest.mark.parametrize(
    ("parameter", "scenario"),
    [("tools", "tool-auto"), ("n", "choices"), ("logprobs", "logprobs"), ("response_format", "json-object")],
)
async def test_a_clean_refusal_is_unsupported(parameter, scenario):
    def vet(request, body):
        if parameter in body:
            raise Refusal(f"{parameter} is not supported.")

    run = await gate(Server(vet=vet), dialects=["chat"], skip=["sdk-*"])
    assert_no_alarm(run)
    assert verdicts(run)[f"chat/{scenario}"] == "unsupported"
