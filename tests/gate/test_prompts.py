"""What the model heard: read back by a puppet on the bundled backend, or counted on a scripted server."""

import asyncio
import json
from contextlib import AsyncExitStack
from dataclasses import replace
from itertools import cycle

import pytest
from aiohttp.test_utils import TestServer as Front

from scripts.servers.spoilers import SPOILERS, spoiling
from tests.backend.harness import serving
from tests.backend.models import scripts
from tests.puppet.models import bpe_model
from tests.support.cli import wirelint
from wirelint.gate import GateError, Plan, Target, load_scenarios, parse_url, run_gate
from wirelint.puppet import load_scripts
from wirelint.puppet.like import read_likeness

from .harness import broken, gate, verdicts
from .puppet import PuppetServer
from .server import Server

SWITCH = "{% if enable_thinking is false %}<think>\n\n</think>\n\n{% endif %}"


@pytest.fixture(scope="module")
def family_puppet(puppet):
    return puppet("qwen3")


@pytest.fixture(scope="module")
def like_puppet(tmp_path_factory):
    model = bpe_model(tmp_path_factory.mktemp("model"))
    (model / "chat_template.jinja").write_text((model / "chat_template.jinja").read_text().rstrip() + SWITCH)
    folder = tmp_path_factory.mktemp("puppet")
    assert wirelint("puppet", "--like", model, folder).exit_code == 0
    return folder


async def heard(folder, *only, **options):
    async with serving(str(folder)) as backend:
        return await heard_at(backend.url, *only, **options)


async def heard_at(url, *only, spoil=None, like=None, said=None):
    async with AsyncExitStack() as stack:
        if spoil:
            url = str((await stack.enter_async_context(Front(spoiling(spoil, url)))).make_url(""))
        said, likeness = said or scripts(), like and read_likeness(like)
        plan = Plan(load_scenarios((), said), only=only, scripts=said, likeness=likeness)
        return await run_gate(Target(parse_url(url)), plan)


async def heard_together(folder, cases):
    """A run for each scenario and spoiler. They share the backend, which is quicker with a batch."""
    async with serving(str(folder)) as backend:
        return await asyncio.gather(*(heard_at(backend.url, scenario, spoil=spoil) for scenario, spoil in cases))


def findings(run):
    return {(item.finding.rule, item.part) for outcome in run.outcomes for item in outcome.evidence}


def replacing(old, new):
    return lambda body, _: json.loads(json.dumps(body).replace(old, new))


async def test_a_sound_server_has_no_finding(family_puppet):
    scenarios = {*(scenario for _, scenario, _ in SPOILERS.values()), "prompt-layout"}
    runs = await heard_together(family_puppet, [(f"chat/{scenario}", None) for scenario in scenarios])
    assert [(findings(run), verdicts(run)) for run in runs] == [(set(), {f"chat/{one}": "pass"}) for one in scenarios]


async def test_each_spoilt_prompt_is_found(family_puppet):
    dialects = cycle(["chat", "responses", "messages"])
    cases = [(f"{next(dialects)}/{scenario}", spoil) for spoil, scenario, _ in SPOILERS.values()]
    runs = dict(zip(SPOILERS, await heard_together(family_puppet, cases), strict=True))
    found = {name: (broken(run), run.result) for name, run in runs.items()}
    assert found == {name: ({rule}, "fail") for name, (_, _, rule) in SPOILERS.items()}


async def test_a_finding_names_the_part(family_puppet):
    cases = [
        ("chat/prompt-system", replacing("calm birch", "calm")),
        ("chat/prompt-system", replacing("calm birch", "calm  birch")),
        ("chat/prompt-escapes", replacing("Kelp <", "Kelp &lt;")),
        ("chat/prompt-empty-result", replacing('"content": ""', '"content": "None"')),
    ]
    assert [(findings(run), run.result) for run in await heard_together(family_puppet, cases)] == [
        ({("prompt-lost", "the system prompt")}, "fail"),
        ({("prompt-changed", "the system prompt")}, "pass"),
        ({("prompt-changed", "a description's characters")}, "fail"),
        ({("prompt-changed", "an empty result")}, "fail"),
    ]


async def test_a_puppet_like_a_model_says_new_scripts_and_reads_back(like_puppet, tmp_path):
    (file := tmp_path / "mine.yaml").write_text("scripts: {mine: {summary: Mine., writes: [{text: No no.}]}}")
    only = ("chat/script-mine", "messages/tool-auto", "responses/prompt-system", "chat/prompt-thinking-off")
    run = await heard(like_puppet, *only, like=like_puppet, said=load_scripts(file))
    assert (findings(run), verdicts(run), run.like) == (set(), dict.fromkeys(only, "pass"), True)


async def test_a_switch_for_thinking_that_has_no_effect_is_found(like_puppet):
    def spoil(body, _):
        return {key: value for key, value in body.items() if key != "reasoning"}

    run = await heard(like_puppet, "responses/prompt-thinking-off", spoil=spoil, like=like_puppet)
    assert findings(run) == {("prompt-lost", 'reasoning: {"effort": "none"}')}


async def test_the_wrong_puppet_or_none_named_is_an_error(like_puppet, family_puppet):
    with pytest.raises(GateError, match="give its folder with --puppet"):
        await heard(like_puppet, "chat/natural-stop")
    with pytest.raises(GateError, match="start the server on that folder"):
        await heard(family_puppet, "chat/natural-stop", like=like_puppet)


@pytest.mark.parametrize("dialect", ["chat", "responses", "messages"])
@pytest.mark.parametrize("name", ["results-emptied", "system-emptied", "system-doubled", "descriptions-dropped"])
async def test_on_an_ordinary_model_the_token_count_shows_it(name, dialect):
    spoil, scenario, rule = SPOILERS[name]
    run = await gate(
        Server(vet=lambda _, body: body.update(spoil(body, dialect))), f"{dialect}/{scenario}", dialects=[dialect]
    )
    assert broken(run) == {rule}


@pytest.mark.parametrize("count", [lambda wire: 7, lambda wire: 0, lambda wire: 40 * (len(wire.earlier) % 3 + 1)])
async def test_a_count_that_says_nothing_of_the_prompt_is_no_evidence(count):
    def recount(wire):
        wire.objects[-1].get("usage", {}).update(prompt_tokens=count(wire))

    run = await gate(Server(edit=recount), "chat/prompt-system", "chat/prompt-turns")
    assert (broken(run), set(verdicts(run).values())) == (set(), {"inconclusive"})


async def test_a_server_with_no_parser_is_told_so_once():
    def unparsed(said, turn):
        finish = said.finish.replace("tool_calls", "stop")
        return replace(said, text=b"".join(turn.tokens).decode(errors="ignore"), calls=[], finish=finish)

    run = await gate(PuppetServer(family="hermes", mangle=unparsed), "parsers", "script-*", dialects=["chat"])
    assert [id for id, verdict in verdicts(run).items() if verdict == "fail"] == ["chat/parsers"]
    assert (findings(run), verdicts(run)["chat/script-text"]) == ({("parser-missing", "call")}, "pass")


async def test_arguments_that_arrive_in_another_order_get_a_warning():
    def sort(said, _):
        return replace(said, calls=[(name, json.dumps(json.loads(text), sort_keys=True)) for name, text in said.calls])

    run = await gate(PuppetServer(mangle=sort), "chat/script-call-strings-like-numbers")
    assert (broken(run), run.result) == ({"arguments-reordered"}, "pass")
