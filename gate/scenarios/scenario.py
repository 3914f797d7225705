"""Scenarios, as specs/scenarios/ and a user's own files describe them."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ... import specs
from ...puppet import Script, load_scripts
from ...validator import rules
from ...validator.dialects import DIALECTS, MAIN
from ...validator.findings import suggest
from ...validator.protocol import Json, Part
from .errors import GateError
from .hearing import Hearing, hearings
from .prompt import Example, Prompt

BUILT_IN = ("endings", "parameters", "tools", "sweeps", "requests", "agents", "robustness")
"""The scenario files, in running order: what may leave a server in a bad state comes last."""

PLAINEST = "natural-stop"
"""The scenario that runs first. A format fault that every reply has fails only this one."""

ROOM_FOR_A_SCRIPT = 1280
"""The token limit for a script. Messages needs room for a reasoning budget of 1,024."""

_QUICK_SCRIPTS = ("text-angle", "reasoning-half-marker", "call", "call-before-text")

_PARSING = tuple(name for name, spec in DIALECTS.items() if not spec.as_prompt)

_READ_NO_REPLY = ("accepted", "refusal", "overflow", "long-history", "models", "hang-up")


class Generation(NamedTuple):
    """How many scripts to generate, and from which seed."""

    scripts: int
    seed: int


@dataclass(frozen=True)
class Scenario:
    """One test of a server: what to send, and which verifier judges it.

    `attempts` are prompts to try in turn, until the server accepts one and the model gives the expected kind of reply.
    """

    name: str
    summary: str
    verify: str
    attempts: tuple[Prompt, ...]
    dialects: tuple[str, ...]
    expect: str = "any"
    reply: Mapping[str, object] = field(default_factory=dict[str, object])
    """The fields of a `Choice` that the whole reply must have."""
    scripts: tuple[str, ...] = ()
    """The scripts for a puppet to say, tried in order."""
    cuts: tuple[str, ...] = ()
    """Where a sweep cuts the reply. A script is cut at its `boundaries`, at `every` token, or not at all."""
    rule: str | None = None
    needs: str | None = None
    tolerate: tuple[str, ...] = ()
    quick: bool = False
    hearing: Hearing | None = None
    generation: Generation | None = None

    @property
    def prompt(self) -> Prompt:
        return self.attempts[0]

    @property
    def is_script(self) -> bool:
        return self.verify == "script"

    @property
    def needs_puppet(self) -> bool:
        return self.verify in ("script", "parsers", "generated") or bool(self.hearing and not self.hearing.counted)


_PARSERS = Scenario(
    "parsers",
    "The server runs parsers for the model's calls and reasoning.",
    "parsers",
    (Prompt(),),
    (MAIN.name,),
    quick=True,
)


def load_scenarios(
    extra: Iterable[Path] = (), scripts: Mapping[str, Script] | None = None, generation: Generation | None = None
) -> list[Scenario]:
    """Load the built-in and the user's scenarios, in running order. Raises GateError or DocumentError.

    Scripts with malformed output come late, since a parser that raises can hang its server.
    """
    scripts = load_scripts() if scripts is None else scripts
    *usual, last = [(name, specs.load(f"scenarios/{name}.yaml")) for name in BUILT_IN]
    own = [(str(path), specs.validate(specs.read_document(path), "scenarios.schema.json", path)) for path in extra]
    exact, others = ([one for one in scripts.values() if (one.demand == "exact") == wanted] for wanted in (True, False))
    scenarios = {one.name: one for one in (_PARSERS, *(script_scenario(script, scripts) for script in exact))}
    _add_from(usual, scenarios, scripts)
    scenarios |= {name: _of_hearing(name, one) for name, one in hearings().items()}
    scenarios |= {one.name: one for one in (script_scenario(script, scripts) for script in others)}
    if generation:
        scenarios["generated"] = _generated(generation)
    _add_from([*own, last], scenarios, scripts)
    return [scenarios.pop(PLAINEST), *scenarios.values()]


def _generated(generation: Generation) -> Scenario:
    summary = "Generated scripts, with awkward text, schemas and splits, arrive as the model wrote them."
    return Scenario("generated", summary, "generated", (Prompt(),), _PARSING, quick=True, generation=generation)


def _add_from(documents: Iterable[tuple[str, Json]], scenarios: dict[str, Scenario], scripts: Iterable[str]) -> None:
    for source, document in documents:
        for name, entry in document["scenarios"].items():
            if name in scenarios:
                raise GateError(f"{source}: there are two scenarios named {name!r}")
            try:
                _expect_known("earlier scenario", filter(None, [entry.get("needs")]), scenarios)
                scenarios[name] = _scenario(name, entry, document.get("prompts", {}))
                _expect_known("script", scenarios[name].scripts, scripts)
            except (GateError, TypeError, ValueError) as error:
                raise GateError(f"{source}: {name}: {error}") from None


def _scenario(name: str, entry: Json, own_prompts: Json) -> Scenario:
    prompts = _shared_prompts() | own_prompts
    _expect_known("rule", [*entry.get("tolerate", ()), *filter(None, [entry.get("rule")])], rules())
    if entry.get("verify") == "sweep" and not entry.get("cuts"):
        raise GateError("a sweep needs cuts")
    if "reply" in entry and entry.get("verify") in _READ_NO_REPLY:
        raise GateError(f"{entry['verify']!r} reads no reply, so it cannot have one to expect")
    request = _laid_over(entry.get("prompt"), entry.get("request", {}), prompts)
    patches: list[Json] = [
        {},
        *(_laid_over(patch.get("prompt"), patch, prompts) for patch in entry.get("fallbacks", ())),
    ]
    json.dumps([request, patches])  # Rejects YAML values that are not JSON, such as dates.
    attempts = tuple(_attempts(prompt_from(request | patch) for patch in patches))
    able = attempts[0].dialects
    return Scenario(
        name=name,
        summary=entry["summary"],
        verify=entry.get("verify", "twins"),
        attempts=attempts,
        dialects=tuple(dialect for dialect in able if dialect in entry.get("dialects", able)),
        expect=entry.get("expect", "any"),
        reply=_reply(entry.get("reply", {})),
        scripts=(named,) if isinstance(named := entry.get("script", ()), str) else tuple(named),
        cuts=tuple(entry.get("cuts", ())),
        rule=entry.get("rule"),
        needs=entry.get("needs"),
        tolerate=tuple(entry.get("tolerate", ())),
        quick=entry.get("quick", False),
    )


def script_scenario(script: Script, scripts: Mapping[str, Script]) -> Scenario:
    turns = [scripts[script.after], script] if script.after else [script]
    tools = {tool["name"]: dict(tool) for turn in turns for tool in turn.tools}
    reasons = any(part.kind == "reasoning" for part in script.parts)
    needs_a_parser = script.tokens or script.slip or script.join
    prompt = Prompt(
        limit=ROOM_FOR_A_SCRIPT,
        tools=tuple(tools.values()),
        tool_choice=script.tool_choice,
        parallel_calls=sum(part.kind == "call" for part in script.parts) > 1 or None,
        json=script.response_format is not None and (dict(script.response_format) or True),
        reasoning=reasons,
    )
    return Scenario(
        name=f"script-{script.name}",
        summary=script.summary,
        verify="script",
        attempts=(prompt, replace(prompt, reasoning=False)) if reasons else (prompt,),
        dialects=tuple(dialect for dialect in prompt.dialects if not (needs_a_parser and DIALECTS[dialect].as_prompt)),
        scripts=(script.name,),
        cuts=("boundaries" if script.is_built_in else "every",) if script.is_cut else (),
        quick=script.name in _QUICK_SCRIPTS or not script.is_built_in,
    )


def _of_hearing(name: str, hearing: Hearing) -> Scenario:
    return Scenario(
        name,
        hearing.summary,
        "prompt",
        (Prompt(),),
        hearing.dialects or _PARSING,
        scripts=hearing.scripts,
        quick=hearing.quick,
        hearing=hearing,
    )


def _laid_over(name: str | None, request: Json, prompts: Json) -> Json:
    _expect_known("prompt", [] if name is None else [name], prompts)
    return prompts.get(name or "", {}) | {key: value for key, value in request.items() if key != "prompt"}


def _attempts(prompts: Iterable[Prompt]) -> Iterator[Prompt]:
    for prompt in prompts:
        yield prompt
        # Some servers refuse calls that they did not sign, and some models will not repeat one.
        if any(example.calls for example in prompt.examples):
            yield replace(prompt, examples=())


def prompt_from(request: Json) -> Prompt:
    lists: Json = {key: tuple(request.get(key, ())) for key in ("tools", "stop")}
    lists["examples"] = tuple(_example(number, entry) for number, entry in enumerate(request.get("examples", ())))
    fields = {"question" if key == "ask" else key: value for key, value in request.items()}
    return Prompt(**fields | lists)


def _example(number: int, entry: Json) -> Example:
    return Example(entry["ask"], entry["answer"], _calls(number, entry.get("calls", ())), entry.get("reasoning", ""))


def _reply(entry: Json) -> Json:
    return entry | ({"calls": _calls(0, entry["calls"])} if "calls" in entry else {})


def _calls(turn: int, entries: Iterable[Json]) -> tuple[Part, ...]:
    return tuple(
        Part.call(_call_id(turn, position), call["name"], json.dumps(call.get("arguments", {})))
        for position, call in enumerate(entries)
    )


def _call_id(*place: int) -> str:
    """A stable call id of nine letters and digits, the only form that some chat templates accept."""
    return hashlib.sha256(bytes(place)).hexdigest()[:9]


@cache
def _shared_prompts() -> Json:
    return specs.load("scenarios/prompts.yaml")["prompts"]


def _expect_known(noun: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            raise GateError(f"there is no {noun} {name!r}.{suggest(name, known)}")
