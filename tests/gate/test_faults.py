"""The gate passes a sound server, and catches each fault of the catalogue in it."""

from fnmatch import fnmatch

import pytest

from tests.support.shares import share_of
from wirelint.validator import Level, rules
from wirelint.validator.faults import FAULTS

from .dialects import DIALECTS
from .faults import GATE_FAULTS
from .harness import broken, gate, verdicts
from .server import CATALOGUE, MODEL, Server

NOT_THE_SERVERS_DOING = {"client-left-in-silence", "scenario-skipped"}

# These need a reply that is known in advance. test_puppets.py has their faults.
NEED_A_SCRIPT = {
    "output-lost",
    "output-added",
    "output-changed",
    "usage-recounted",
    "arguments-reordered",
    "reading-differs",
}

# These need a model that hears its prompt. test_prompts.py has their faults.
NEED_A_MODEL = {"prompt-lost", "prompt-added", "prompt-changed", "parser-missing"}

# The gate judges no server by the clock, which says more about the machine that both run on.
TIMED = {"stream-buffered"}

# The gate asks only whether a server accepts a freeform tool. No puppet calls one.
FREEFORM = {"freeform-tool-dropped", "freeform-tool-as-function"}

# These need replies that take time. Pacing all the others would only make the tests slow.
PACED = {"streams-mixed": "concurrent-*", "hang-up-is-fatal": "hang-up"}

# The scenarios for these come last, after most of a run's requests.
LATE = {
    "models-*": "models",
    "bad-request-*": "bad-*",
    "unknown-model-*": "bad-*",
    "error-field-*": "bad-*",
    "agent-*": "agent-*",
    "parser-state-*": "state-*",
    "overflow-*": "context-overflow",
}

# What one reply can only suggest, the sweep proves.
PROVEN_AS = {"finish-at-limit": "length-overwritten"}


class Caught(BaseException):
    """Ends a run early."""


async def test_a_sound_server_passes_every_scenario_in_every_dialect(waits):
    run = await gate(Server())
    # What keeps the run within five seconds, without a clock: it never waits, and a request takes about 2 ms.
    assert not any(waits)
    assert run.spent["requests"] < 900
    assert broken(run) == set()
    assert {id: verdict for id, verdict in verdicts(run).items() if verdict != "pass"} == {}
    assert {id.partition("/")[0] for id in verdicts(run)} == set(DIALECTS)
    assert (run.result, run.deterministic in (True, None)) == ("pass", True)


def test_the_catalogue_covers_every_rule_that_a_server_can_break():
    others = ("checker", "gateways", "clients", "requests")
    breakable = {rule.id for rule in rules().values() if rule.family not in others} - NOT_THE_SERVERS_DOING
    assert {fault.rule for fault in CATALOGUE.values()} == breakable - NEED_A_SCRIPT - NEED_A_MODEL - TIMED - FREEFORM
    assert FAULTS.keys().isdisjoint(GATE_FAULTS)


def cases():
    for name, fault in CATALOGUE.items():
        dialects = fault.dialects or DIALECTS
        for dialect in share_of(dialects, name, min(len(dialects), 2)):
            yield name, dialect if dialect in DIALECTS else "chat"


@pytest.mark.parametrize(("name", "dialect"), list(cases()))
async def test_the_fault_is_caught(name, dialect):
    rule = PROVEN_AS.get(name, CATALOGUE[name].rule)

    def stop_once_caught(outcome, done, total):
        if any(item.finding.rule == rule for item in outcome.evidence):
            is_error = rules()[rule].level is Level.ERROR and dialect not in rules()[rule].warning_in
            assert outcome.verdict == "fail" or not is_error
            raise Caught

    server = Server([name], pace=0.005 if name in PACED else 0)
    options = {"target": {"timeout": 1.5 if "stall" in name else 30}, "model": MODEL, "progress": stop_once_caught}
    only = next((scenarios for faults, scenarios in (PACED | LATE).items() if fnmatch(name, faults)), "*")
    with pytest.raises(Caught):
        run = await gate(server, only, dialects=[dialect], **options)
        pytest.fail(f"the gate found only {broken(run)}")
