"""One fault must not hide another, and a scenario that has shown nothing must not pass."""

import random
import re
from dataclasses import replace

import pytest

from wirelint.validator import Level
from wirelint.validator.faults import Wire

from .harness import broken, gate, verdicts
from .model import Job, Said, generate, write
from .server import Server
from .test_broken_servers import loses_the_last_reasoning_token, streams_calls_as_text
from .test_sound_servers import varying, withholds_cut_calls


def signatures(run) -> set[str]:
    return {str(item.signature) for outcome in run.outcomes for item in outcome.failures(Level.ERROR)}


def without_finish(*modes: bool):
    def edit(wire: Wire) -> None:
        for _, part in wire.parts if wire.is_stream in modes else ():
            part["finish_reason"] = None

    return edit


@pytest.mark.parametrize("modes", [[True], [False], [True, False]])
@pytest.mark.parametrize(("fault", "scenario"), [("tail-lost", "natural-stop"), ("half-marker-dropped", "sweep-call")])
async def test_twins_are_compared_without_a_finish(fault, scenario, modes):
    run = await gate(Server([fault], edit=without_finish(*modes)), f"chat/{scenario}")
    assert "finish-reason-missing" in broken(run)
    assert {name for name in signatures(run) if "twins" in name} == {"twins-differ (stream, text, lost)"}


@pytest.mark.parametrize("modes", [[True], [True, False]])
async def test_a_missing_finish_does_not_make_a_withheld_call_a_loss(modes):
    run = await gate(Server(["cut-call-differs"], edit=without_finish(*modes)), "chat/cut-call")
    assert ("cut-call-differs" in broken(run), "twins-differ" in broken(run)) == (True, False)


async def test_a_server_that_varies_and_omits_its_finish_is_still_compared():
    def edit(wire: Wire) -> None:
        streams_calls_as_text(wire)
        without_finish(True)(wire)

    run = await gate(Server(edit=edit, speak=varying(0, 1)), "chat/tool-auto")
    assert (run.deterministic, "twins-differ (body, call, lost)" in signatures(run)) == (False, True)


async def test_a_scenario_keeps_each_kind_of_difference():
    def edit(wire: Wire) -> None:
        loses_the_last_reasoning_token(wire)
        if wire.is_stream:
            wire.edit_text(lambda text: text + "!" if text.endswith(".") else text[:-1])

    assert signatures(await gate(Server(edit=edit), "chat/reasoning", "chat/sweep-reasoning")) == {
        "twins-differ (stream, reasoning, lost)",
        "twins-differ (stream, text, lost)",
        "twins-differ (stream, text, added)",
    }


async def test_an_error_does_not_stop_the_fallbacks():
    def calls_only_when_forced(job: Job) -> Said:
        return generate(job, "No." if job.choice == "auto" else write(job))

    run = await gate(Server(["done-missing", "length-overwritten"], speak=calls_only_when_forced), "chat/cut-call")
    assert {"done-missing", "length-overwritten"} <= broken(run)
    assert run.outcomes[0].reason is None


@pytest.mark.parametrize("text", ["", "three", "three <b>"])
async def test_half_a_marker_that_never_came_is_no_pass(text):
    run = await gate(Server(speak=lambda job: generate(job, text)), "tool-lookalike", "sweep-lookalike")
    assert verdicts(run) == {
        "chat/tool-lookalike": "inconclusive",
        "chat/sweep-lookalike": "pass" if "<" in text else "inconclusive",
    }


async def test_a_lookalike_that_both_modes_lose_is_found_beside_the_uncut_reply():
    run = await gate(Server(["held-text-lost"]), "*-lookalike")
    assert verdicts(run) == {"chat/tool-lookalike": "inconclusive", "chat/sweep-lookalike": "fail"}
    assert signatures(run) == {"held-text-lost (stream)", "held-text-lost (body)"}


@pytest.mark.parametrize("text", ["cat   <tool> dog", "cat\n\n[1] dog", "cat<tool>"])
async def test_white_space_that_is_trimmed_before_a_lookalike_is_no_loss(text):
    def trims(job: Job) -> Said:
        said = generate(job, text)
        return replace(said, text=said.text.strip())

    assert verdicts(await gate(Server(speak=trims), "sweep-lookalike")) == {"chat/sweep-lookalike": "pass"}


async def test_the_marker_of_a_withheld_call_is_no_loss():
    assert broken(await gate(Server(speak=withholds_cut_calls), "chat/sweep-call"), Level.WARNING) == set()


async def test_a_cut_call_may_not_be_completed_in_either_mode():
    run = await gate(Server(["cut-call-completed"]), "responses/cut-call")
    assert signatures(run) == {"cut-call-completed (stream)", "cut-call-completed (body)"}


async def test_a_cut_call_may_not_be_completed_in_its_own_event_alone():
    def edit(wire: Wire) -> None:
        for event in wire.chunks:
            if event["type"] == "response.output_item.done":
                event["item"]["status"] = "completed"

    assert "cut-call-completed (stream)" in signatures(await gate(Server(edit=edit), "responses/cut-call"))


@pytest.mark.parametrize("leaks", [False, True])
async def test_a_stop_sequence_may_not_end_as_end_turn_even_if_it_leaks(leaks):
    def speak(job: Job) -> Said:
        said = generate(job, write(job))
        return replace(said, text=said.text + (said.stop or "") * leaks)

    run = await gate(Server(["stop-sequence-as-end-turn"], speak=speak), "messages/stop-word")
    assert {f"stop-string-mishandled ({mode}, finish)" for mode in ("stream", "body")} <= signatures(run)


async def test_thinking_without_a_temperature_may_vary_and_the_server_still_counts_as_deterministic():
    rng = random.Random(0)

    def samples_its_thoughts(job: Job) -> Said:
        return generate(job, re.sub("see", rng.choice(["see", "look", "see it"]), write(job)))

    run = await gate(Server(speak=samples_its_thoughts), "messages/reasoning", "messages/sweep-reasoning")
    assert (broken(run, Level.WARNING), run.deterministic) == (set(), True)


async def test_a_loss_is_found_in_thinking_without_a_temperature():
    assert "twins-differ (stream, text, lost)" in signatures(await gate(Server(["tail-lost"]), "messages/reasoning"))
