"""The scenarios for a gateway, each with the request that its client sends."""

from dataclasses import replace

from ...puppet import load_scripts
from ..scenarios import BUILDERS, prompt_from
from ..upstream import PLAIN_ANSWER, Played, load_played

_LIMIT = 2000
"""Messages needs room for a reasoning budget of 1,024."""


def load_gateway_scenarios() -> list[Played]:
    """A scenario runs in each dialect that can say its request. Its variants go by the upstream's dialect."""
    scripts = load_scripts()
    scenarios: list[Played] = []
    for scenario in load_played("gateways", scripts):
        tools = scripts[scenario.settings.get("script", PLAIN_ANSWER)].tools
        prompt = prompt_from({"limit": _LIMIT, "tools": tools, **scenario.settings.get("request", {})})
        # A gateway may refuse to ask this upstream for reasoning, and still pass on what it gets.
        attempts = (
            (replace(prompt, reasoning=True), prompt) if scenario.turn.parts[0].kind == "reasoning" else (prompt,)
        )
        dialects = tuple(name for name, builder in BUILDERS.items() if attempts[0].features <= builder.features)
        if "refusal" in scenario.variants["chat"]:
            dialects = tuple(name for name in dialects if name != "completions")
        scenarios.append(replace(scenario, attempts=attempts, dialects=dialects))
    return scenarios
