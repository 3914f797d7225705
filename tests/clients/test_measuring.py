"""The script that measures the clients. It runs here with the SDKs of the test environment."""

import sys
from dataclasses import replace

import pytest

from scripts.clients import specimens, stage, tables
from scripts.clients.judge import judge
from scripts.clients.roster import DRIVERS, ROSTER
from scripts.clients.specimens import Specimen, Truth
from wirelint import specs
from wirelint.validator import rules
from wirelint.validator.captures.examples import build_example, wrong_example
from wirelint.validator.findings.clients import clients

CALL = {"id": "call_a", "name": "get_weather", "arguments": '{"city": "Paris"}'}
GOT = {"text": "", "calls": [CALL], "finish": "toolUse", "usage": [5, 3]}
TRUTH = Truth(calls=(("get_weather", {"city": "Paris"}),), finish="tool_calls", usage=(5, 3))
CUT, FAILED = Truth(calls=None, finish="length"), Truth(error="Out of memory")


@pytest.mark.parametrize(
    ("truth", "result", "outcome", "is_right"),
    [
        (TRUTH, GOT, "ok", True),
        (TRUTH, GOT | {"text": "x"}, "silent", False),
        (TRUTH, GOT | {"calls": []}, "silent", False),
        (TRUTH, GOT | {"calls": [CALL | {"arguments": {"city": "Pa"}}]}, "silent", False),
        (TRUTH, GOT | {"calls": [CALL | {"id": ""}]}, "silent", False),
        (TRUTH, GOT | {"calls": [CALL | {"id": "call_acall_a"}]}, "silent", False),
        (TRUTH, GOT | {"calls": [CALL | {"type": None}]}, "silent", False),
        (TRUTH, GOT | {"role": "assistantassistant"}, "silent", False),
        (TRUTH, GOT | {"calls": [CALL | {"invalid": "not JSON"}]}, "flagged", False),
        (TRUTH, GOT | {"finish": "stop"}, "silent-finish", False),
        (TRUTH, GOT | {"usage": [10, 6]}, "silent-usage", False),
        (TRUTH, {"hangs": True}, "hangs", False),
        (TRUTH, {"error": "APIError: wirelint: it broke"}, "raises", False),
        (replace(TRUTH, is_lost=True), {"error": "APIError: wirelint: it broke"}, "raises", True),
        (CUT, GOT, "silent", False),
        (CUT, GOT | {"finish": "max_tokens"}, "ok", True),
        (CUT, {"error": "the length limit was reached"}, "raises", True),
        (FAILED, GOT, "silent", False),
        (FAILED, {"error": "APIError: Out of memory"}, "raises", True),
        (FAILED, {"error": "TypeError: terminated"}, "raises", False),
        (Truth(error=""), {"error": "APIError: wirelint: it broke"}, "raises", True),
        (Truth(error=""), {"error": "TypeError: terminated"}, "raises", False),
    ],
)
def test_the_judge(truth, result, outcome, is_right):
    reaction = judge("client", Specimen(build_example("sound", {}, ["sound"]), truth), result)
    assert (reaction.outcome, reaction.is_right) == (outcome, is_right)


def test_words_are_the_same_on_every_run():
    error = "KeyError: <str at 0x7f12ab>\n  from 127.0.0.1:40123 (path: /74/v1/messages)"
    reaction = judge("client", Specimen(build_example("sound", {}, ["sound"]), TRUTH), {"error": error})
    assert reaction.words == "KeyError: <str> from 127.0.0.1 (path: /v1/messages)"


def test_the_measurement_is_of_the_pinned_clients():
    assert [member.client for member in ROSTER] == list(clients().values()), "run `just clients`"


def test_a_rule_that_is_not_measured_again_keeps_its_entry():
    earlier = specs.read_text("clients.yaml")
    assert specs.parse(tables.as_yaml([], earlier)) == specs.parse(earlier)
    assert (tables.entry_in(earlier, "done-missing")[:13], tables.entry_in(earlier, "missing")) == (
        "done-missing:",
        None,
    )


def test_each_further_example_breaks_its_rule_alone():
    used = {(one.rule, one.capture.response.body, one.capture.response.end) for one in specimens.of_rules()}
    for rule_id, examples in specs.parse((DRIVERS.parent / "specimens.yaml").read_text()).items():
        for example in examples:
            response = wrong_example(replace(rules()[rule_id], example=example)).response
            assert (rule_id, response.body, response.end) in used, (rule_id, example)


SDK_DRIVER = """
import asyncio, json, sys
from tests.support.sdk import chat_result

async def run(job):
    try:
        got = await chat_result(job["url"], job["request"])
    except Exception as error:
        return {"error": type(error).__name__}
    return got if "error" in got else {"text": got["text"], "calls": [], "finish": got["finish"], "usage": [5, 3]}

print(json.dumps([[asyncio.run(run(job)) for job in batch] for batch in json.load(sys.stdin)]))
"""


async def test_a_client_is_measured_directly_and_through_repair_mode(monkeypatch):
    monkeypatch.setattr(stage, "ROSTER", ROSTER[:1])
    monkeypatch.chdir(DRIVERS.parents[2])
    firsts = {one.rule: one for one in reversed(specimens.of_rules())}
    chosen = [firsts["finish-reason-empty"], firsts["json-invalid"]]
    cells = await stage.measure(chosen, {"python": [sys.executable, "-c", SDK_DRIVER]})
    assert [(cell.direct.words, cell.repaired.is_right) for cell in cells] == [
        ("APIResponseValidationError", True),
        ("JSONDecodeError", True),
    ]
    assert tables.misses(cells) == []
    assert tables.before_and_after(cells).endswith("| All | 2 | 0 → 2 | 2 → 0 | 0 → 0 | 0 → 0 | 0 → 0 |")
    (entry,) = specs.parse(tables.as_yaml(cells))["json-invalid"]
    assert entry["direct"] == [{"outcome": "raises", "clients": ["openai-python"], "words": "JSONDecodeError"}]
