"""What hosted APIs do: keys, rate limits, and models that refuse common parameters."""

from email.utils import formatdate

import pytest

from wirelint.gate.scenarios.errors import GateError
from wirelint.validator import End, Level

from .harness import broken, gate, verdicts
from .server import MODEL, Refusal, Server
from .test_sound_servers import hides_its_reasoning

KEY = "sk-test-0123456789abcdef"


def limiting(numbers, headers):
    seen = iter(range(10**6))

    def vet(request, body):
        if next(seen) in numbers:
            raise Refusal("Slow down.", 429, "rate_limit_exceeded", headers)

    return vet


@pytest.mark.parametrize(
    ("headers", "expected"),
    [({"retry-after": "7"}, [7, 7]), ({"retry-after-ms": "250"}, [0.25, 0.25]), ({"retry-after": "soon"}, [0.5, 1])],
)
async def test_a_rate_limit_is_waited_out(waits, headers, expected):
    run = await gate(Server(vet=limiting({2, 3}, headers)), "chat/max-tokens")
    assert (waits, verdicts(run), broken(run)) == (expected, {"chat/max-tokens": "pass"}, set())


async def test_retry_after_may_be_a_date(waits, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1_800_000_000.0)
    await gate(Server(vet=limiting({2}, {"retry-after": formatdate(1_800_000_030, usegmt=True)})), "chat/max-tokens")
    assert waits == [30]


@pytest.mark.parametrize("seconds", ["1", "86400"])
async def test_a_limit_that_never_lifts_leaves_the_run_incomplete_and_not_failed(waits, seconds):
    run = await gate(Server(vet=limiting(range(2, 999), {"retry-after": seconds})), dialects=["chat"])
    assert (run.result, broken(run, Level.ERROR)) == ("incomplete", set())
    assert "limiting the rate" in run.stopped
    assert sum(waits) < 10


async def test_a_reasoning_model_that_refuses_temperature_and_max_tokens_is_adapted_to():
    def vet(request, body):
        if "max_tokens" in body:
            raise Refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if body.get("temperature", 1) != 1:
            raise Refusal("Unsupported value: 'temperature' does not support 0 with this model.")
        if isinstance(limit := body.get("max_output_tokens"), int) and limit < 16:
            raise Refusal("Invalid 'max_output_tokens': integer below minimum value.")

    run = await gate(Server(dialects=["chat", "responses"], vet=vet, speak=hides_its_reasoning), skip=["sdk-*"])
    assert (run.result, broken(run), run.adapted) == ("pass", set(), ["max_tokens", "temperature"])
    skipped = {id: verdict for id, verdict in verdicts(run).items() if verdict != "pass" and "reasoning" not in id}
    assert skipped == {"chat/max-tokens": "unsupported"}


async def test_a_least_limit_is_met_with_a_longer_reply():
    def vet(request, body):
        if body["max_output_tokens"] < 16:
            raise Refusal("The limit is below its minimum of 16.")

    for faults, verdict in (([], "pass"), (["cut-reported-as-whole"], "fail")):
        assert verdicts(await gate(Server(faults, vet=vet), "responses/token-limit")) == {
            "responses/token-limit": verdict
        }


async def test_the_key_headers_and_body_fields_go_with_every_request():
    seen = []

    def vet(request, body):
        seen.append((request.headers["authorization"], request.headers["x-team"], body["seed"]))
        assert request.path != "/v1/messages" or request.headers["x-api-key"] == KEY

    target = {"key": KEY, "headers": {"X-Team": "blue"}, "extra_body": {"seed": 7}}
    run = await gate(Server(vet=vet), "natural-stop", "sdk-text", target=target)
    assert set(verdicts(run).values()) == {"pass"}
    assert set(seen) == {(f"Bearer {KEY}", "blue", 7)}


@pytest.mark.parametrize(("key", "advice"), [("", "put the key in"), (KEY, "check the key in")])
async def test_a_refused_key_is_named_and_not_shown(key, advice):
    def vet(request, body):
        raise Refusal(f"Incorrect API key: {key}", 401)

    with pytest.raises(GateError, match=rf"{advice} \$OPENAI_API_KEY") as raised:
        await gate(Server(vet=vet), target={"key": key})
    assert KEY not in str(raised.value)


async def test_a_host_that_needs_a_key_is_not_sent_a_huge_prompt():
    def reads_anything(request, body):
        sizes.append(len(body["messages"][-1]["content"].split()))
        body["messages"][-1]["content"] = "Hi"

    sizes = []
    server = Server(vet=reads_anything, context_is_listed=False, edit=lambda wire: [u.clear() for u in wire.usages])
    await gate(server, "chat/context-overflow", target={"key": KEY})
    assert 500 < max(sizes) < 6000


async def test_only_the_dialects_that_are_offered_are_tested():
    run = await gate(Server(dialects=["chat", "messages"]), "natural-stop")
    assert (list(verdicts(run)), list(run.absent)) == (
        ["chat/natural-stop", "messages/natural-stop"],
        ["completions", "responses"],
    )
    with pytest.raises(GateError, match="/v1/responses does not answer"):
        await gate(Server(dialects=["chat"]), dialects=["responses"])


@pytest.mark.parametrize("breaks", [lambda wire: wire.refuse(500, "Oops"), lambda wire: wire.withhold(End.CUT)])
async def test_a_broken_chat_route_is_not_taken_for_one_that_is_not_offered(breaks):
    with pytest.raises(GateError, match="/v1/chat/completions does not answer"):
        await gate(Server(edit=lambda wire: wire.dialect == "chat" and breaks(wire)))


async def test_routes_need_not_be_under_v1():
    run = await gate(Server(base=""), "chat/natural-stop")
    assert (run.result, run.model) == ("pass", MODEL)


@pytest.mark.parametrize(
    ("scenario", "word", "verdict", "rules"),
    [
        ("responses/agent-responses-parameters", "encrypted_content", "unsupported", set()),
        ("responses/agent-responses-parameters", "prompt_cache_key", "pass", {"agent-request-refused"}),
        ("messages/agent-claude-code", "adaptive", "unsupported", set()),
        ("messages/agent-claude-code", "defer_loading", "pass", {"agent-request-refused"}),
        ("responses/agent-codex", "additional_tools", "pass", {"agent-request-refused"}),
    ],
)
async def test_what_a_vendor_refuses_for_some_models_is_only_unsupported(scenario, word, verdict, rules):
    def vet(_, body):
        if word in str(body):
            raise Refusal(f"{word} is not supported with this model.")

    run = await gate(Server(vet=vet), scenario)
    assert (verdicts(run), broken(run)) == ({scenario: verdict}, rules)
