"""The scenarios for a client."""

from collections.abc import Iterable

from ...puppet import load_scripts
from ...validator import rules
from ...validator.dialects import DIALECTS
from ...validator.faults import Fault
from ..upstream import PLAIN_ANSWER, Played, ScriptedReply, load_played, played, respond

_PLAINEST_FIRST = (PLAIN_ANSWER, "reasoning", "call", "calls-parallel")


def load_client_scenarios(faults: Iterable[Fault] = ()) -> list[Played]:
    """The built-in client scenarios, simplest first, then an optional one for each of `faults`."""
    scripts = load_scripts()
    scenarios = list(load_played("clients", scripts))
    candidates = [scripts[name] for name in _PLAINEST_FIRST]
    for fault in faults:
        script = next((one for one in candidates if _has_place(fault, ScriptedReply.of(one))), candidates[0])
        entry = {"summary": rules()[fault.rule].summary, "as": [fault.name], "dialects": fault.dialects or DIALECTS}
        scenarios.append(played(f"fault-{fault.name}", "optional", entry, script))
    return scenarios


def _has_place(fault: Fault, turn: ScriptedReply) -> bool:
    requests = ({"stream": True, "stream_options": {"include_usage": True}}, {"stream": False})
    dialects = fault.dialects or DIALECTS
    return any(respond(dialect, request, turn, [fault.name]) for dialect in dialects for request in requests)
