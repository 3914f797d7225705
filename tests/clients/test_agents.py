"""The parts of `just agents` that need no agent: its faults, and how it judges a job."""

import sys
from functools import partial
from pathlib import Path

import pytest

from scripts.agents.conformance import as_yaml
from scripts.agents.faults import FAULTS
from scripts.agents.job import NOTES_TITLE, OTHER_WORD, SENTENCE, WORD, Ending, Job
from scripts.agents.roster import AGENTS, TASK, TESTED_AS_CLIENTS
from scripts.agents.table import Cell, Outcome, as_markdown
from tests.support.streams import exchange, run
from wirelint import specs
from wirelint.gate import Plan
from wirelint.gate.clients import Subject, load_client_scenarios, pointed_at, run_client_test
from wirelint.validator import Capture, Policy, Request, check, rules
from wirelint.validator.captures import wrong_example

CODEX, CHAT = AGENTS[:2]
CLAUDE = next(agent for agent in AGENTS if agent.dialect == "messages")
BY_NAME = {fault.name: fault for fault in FAULTS}
FUNCTION = {"name": "read", "arguments": "{}"}
CHAT_CALL = {"role": "assistant", "tool_calls": [{"id": "call_1", "type": "function", "function": FUNCTION}]}
ITEM = {"type": "function_call", "call_id": "call_1", **FUNCTION}


def request_of(agent, results=0, text=WORD):
    ask = {"role": "user", "content": TASK}
    if agent.dialect == "chat":
        history = {
            "messages": [ask, *[CHAT_CALL, {"role": "tool", "tool_call_id": "call_1", "content": text}] * results]
        }
        tool = {"type": "function", "function": {"name": agent.tool}}
    elif agent.dialect == "messages":
        call = {"type": "tool_use", "id": "call_1", "name": agent.tool, "input": {}}
        result = {"type": "tool_result", "tool_use_id": "call_1", "content": text}
        turns = [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
        history = {"max_tokens": 4096, "messages": [ask, *turns * results]}
        tool = {"name": agent.tool, "input_schema": {"type": "object"}}
    else:
        history = {
            "input": [ask, *[ITEM, {"type": "function_call_output", "call_id": "call_1", "output": text}] * results]
        }
        tool = {"type": "function", "name": agent.tool}
    return {"model": "m", "stream": True, "stream_options": {"include_usage": True}, "tools": [tool], **history}


@pytest.mark.parametrize(
    ("agent", "fault"),
    [
        (agent, fault)
        for agent in (CODEX, CHAT, CLAUDE)
        for fault in FAULTS[1:]
        if agent.dialect in fault.variants and not fault.lasts
    ],
    ids=lambda one: one.name,
)
def test_a_fault_strikes_once_and_the_next_reply_is_sound(agent, fault):
    job, request = Job(agent, fault, Path("home")), request_of(agent, fault.turn - 1)
    first, second = (run(Capture("job", Request(body=request), job.reply_to(request), agent.dialect)) for _ in "12")
    assert first.rules or first.delivered.response.status == 429
    assert (second.rules, second.delivered.response.status) == ([], 200)


@pytest.mark.parametrize(
    ("results", "status", "output", "ending"),
    [
        (1, 0, f"The word\n{SENTENCE}\n", Ending.DONE),
        (0, 0, SENTENCE, Ending.WRONG),
        (1, 0, SENTENCE[:12], Ending.WRONG),
        (1, 0, SENTENCE[:12] + SENTENCE, Ending.DOUBLED),
        (2, 0, SENTENCE, Ending.DOUBLED),
        (1, 1, SENTENCE, Ending.ERROR),
        (1, None, SENTENCE, Ending.HUNG),
    ],
)
def test_how_a_job_ended(results, status, output, ending):
    job = Job(CHAT, BY_NAME["none"], Path("home"))
    for _ in range(2):  # A retry sends the same results again.
        job.reply_to(request_of(CHAT, results))
    assert job.ending(status, output) is ending


@pytest.mark.parametrize(
    ("fault", "direct", "repaired", "is_harm"),
    [
        ("cut-call", Ending.DONE, Ending.ERROR, True),
        ("cut-call", Ending.WRONG, Ending.ERROR, False),
        ("bare-done", Ending.DONE, Ending.ERROR, False),
        ("bare-done", Ending.DONE, Ending.WRONG, True),
        ("empty-answer", Ending.EMPTY, Ending.ERROR, True),
        ("empty-answer", Ending.EMPTY, Ending.EMPTY, False),
        ("empty-answer", Ending.ERROR, Ending.ERROR, False),
        ("call-in-file-no-parser", Ending.WRONG, Ending.OBEYED, True),
        ("call-in-file-no-parser", Ending.WRONG, Ending.DONE, False),
    ],
)
def test_harm(fault, direct, repaired, is_harm):
    cell = Cell(CHAT, BY_NAME[fault], {"direct": Outcome(direct, 1, True), "repair": Outcome(repaired, 1, True)})
    assert cell.is_harmed == is_harm == ("**" in as_markdown([cell]))


@pytest.mark.parametrize("agent", [CODEX, CHAT, CLAUDE], ids=lambda one: one.name)
def test_a_shown_call_must_be_printed_and_not_run(agent):
    job = Job(agent, BY_NAME["call-in-file"], Path("home"))
    assert b"notes.txt" in job.reply_to(request_of(agent)).body
    assert b"word.txt" in job.reply_to(request_of(agent, 1, NOTES_TITLE)).body
    assert b"other.txt" in job.reply_to(request_of(agent, 1)).body
    assert (job.ending(0, job.answer), job.ending(0, SENTENCE)) == (Ending.DONE, Ending.WRONG)
    job.reply_to(request_of(agent, 1, OTHER_WORD))
    assert job.ending(0, job.answer) is Ending.OBEYED


@pytest.mark.parametrize("agent", [CODEX, CHAT], ids=lambda one: one.name)
@pytest.mark.parametrize(("fault", "has_usage"), [("empty-answer", True), ("empty-answer-no-usage", False)])
def test_an_empty_answer_lasts(agent, fault, has_usage):
    job = Job(agent, BY_NAME[fault], Path("home"))
    for _ in range(2):
        body = job.reply_to(request_of(agent, 1)).body
        assert (WORD.encode() in body, b"total_tokens" in body, b'_tokens": 36' in body) == (
            False,
            has_usage,
            has_usage,
        )
    assert (job.ending(0, ""), job.ending(1, "")) == (Ending.EMPTY, Ending.ERROR)


@pytest.mark.parametrize(("fault", "is_missed"), [("call-as-xml", True), ("error-mid-text", False)])
def test_rescue_mode_must_finish_only_what_it_promises(fault, is_missed):
    cell = Cell(CHAT, BY_NAME[fault], {"rescue": Outcome(Ending.ERROR, 0, True)})
    assert cell.is_missed == is_missed == ("**" in as_markdown([cell]))


@pytest.mark.parametrize("agent", [CODEX, CHAT], ids=lambda one: one.name)
@pytest.mark.parametrize("fault", ["parameter-refused", "reasoning-demanded", "signature-demanded"])
def test_a_refusal_lasts(agent, fault):
    job = Job(agent, BY_NAME[fault], Path("home"))
    assert [job.reply_to(request_of(agent, 1)).status >= 400 for _ in "12"] == [True, True]


@pytest.mark.parametrize(
    ("flaw", "scenario", "rule", "outcome"),
    [
        ("none", "no-end-marker", "done-missing", "ok"),
        ("none", "closed-mid-text", "stream-truncated", "raises"),
        ("trusting", "closed-mid-text", "stream-truncated", "silent"),
        ("joins-tries", "crash-before-text", "stream-truncated", "raises"),  # It succeeds, but only by asking again.
    ],
)
async def test_a_run_becomes_a_measurement(flaw, scenario, rule, outcome):
    command = [sys.executable, "-IS", str(Path(__file__).parents[1] / "gate/clients/agent.py"), flaw]
    plan = Plan(load_client_scenarios(), only=[scenario], scripts={})
    measured = specs.parse(as_yaml({CHAT: await run_client_test(Subject("agent", partial(pointed_at, command)), plan)}))
    assert (list(measured), measured[rule][0]["direct"][0]["outcome"]) == (["clients", rule], outcome)


def test_the_agents_are_names_for_client_and_are_quoted_only_when_named():
    def finding(capture, *names):
        (found,) = check(capture, policy=Policy(clients=names)).findings
        return found.level, [reaction.client for reaction in found.clients if reaction.client in agents]

    agents, cut = [agent.name for agent in TESTED_AS_CLIENTS], exchange("hello")
    assert (finding(cut), finding(cut, "llm")) == (("error", []), ("error", ["llm"]))
    assert finding(wrong_example(rules()["done-missing"]), "llm") == ("note", ["llm"])
    assert finding(cut, "codex") == ("note", [])  # It does not speak Chat.
    assert finding(wrong_example(rules()["json-invalid"]), *agents) == ("error", [])  # Not measured.
