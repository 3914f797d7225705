"""The scenarios for a gateway, each with the request that its client sends."""

from dataclasses import replace

from ...puppet import load_scripts
from ...validator.dialects import DIALECTS, MAIN
from ..scenarios import prompt_from
from ..upstream import PLAIN_ANSWER, Played, load_played, rewritten

_LIMIT = 2000
"""The token limit. Messages needs room for a reasoning budget of 1,024."""


def load_gateway_scenarios() -> list[Played]:
    """Load the gateway scenarios, each for the dialects that can express its request.

    A scenario's variants are chosen by the upstream's dialect, not the client's.
    """
    scripts = load_scripts()
    scenarios: list[Played] = []
    for scenario in load_played("gateways", scripts):
        tools = scripts[scenario.settings.get("script", PLAIN_ANSWER)].tools
        prompt = prompt_from({"limit": _LIMIT, "tools": tools, **scenario.settings.get("request", {})})
        # A gateway may refuse to request reasoning from this upstream, yet pass on any that it gets. So try both ways.
        attempts = (
            (replace(prompt, reasoning=True), prompt) if scenario.turn.parts[0].kind == "reasoning" else (prompt,)
        )
        said = rewritten(scenario.turn, scenario.variants[MAIN.name])
        refuses = any(part.kind == "refusal" for part in said.parts)
        dialects = tuple(name for name in attempts[0].dialects if not refuses or said.is_sayable(DIALECTS[name]))
        scenarios.append(replace(scenario, attempts=attempts, dialects=dialects))
    return scenarios
