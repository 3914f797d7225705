"""Compares what a client made of a specimen with the truth."""

import json
import re
from dataclasses import dataclass
from typing import Any

from wirelint.validator.findings.clients import SERVERS_MESSAGE, Impact
from wirelint.validator.protocol.jsontext import Json

from .specimens import Specimen, Truth

_LONGEST_WORDS = 320
_FINISHES = {
    **dict.fromkeys(["completed", "end_turn", "stop_sequence"], "stop"),
    **dict.fromkeys(["incomplete", "max_tokens"], "length"),
    **dict.fromkeys(["tool_use", "toolUse", "tool-calls", "tool_call"], "tool_calls"),
}
_TELLS_OF_THE_LIMIT = re.compile(r"length limit|max_output_tokens|max_tokens")
_NOISE = {
    r"\s+": " ",
    # What the client quotes of the specimen.
    r"\b(Value|Text): .*?\. Error message:": r"\1: …. Error message:",
    r"(Received arguments: |Available tools: |; data=|JSON response, got: | - CompletionUsage).*": r"\1…",
    r"Unexpected token '.', .* is not valid JSON": "Unexpected token … is not valid JSON",
    r"Out of memory|No such model": SERVERS_MESSAGE,
    # Of a validator's report, the field and the complaint.
    r'Error message: \[.*?("path": \[[^]]*\], "message": "(?:\\.|[^"])*").*': r"Error message: … \1 …",
    r" \[type=\w+, input_value=.*?input_type=\w+\]( For further information visit \S+\w)?": "",
    # What differs from run to run.
    r"127\.0\.0\.1:\d+": "127.0.0.1",
    r"/\d+/v1/": "/v1/",
    r" at 0x[0-9a-f]+": "",
}


@dataclass(frozen=True)
class Reaction:
    """`is_clear` marks an error that is the right result: the reply failed or was cut, and the error says why."""

    client: str
    outcome: Impact
    words: str | None = None
    is_clear: bool = False

    @property
    def is_right(self) -> bool:
        return self.outcome is Impact.OK or self.is_clear


def judge(client: str, specimen: Specimen, result: Json) -> Reaction:
    truth = specimen.truth
    if result.get("hangs"):
        return Reaction(client, Impact.HANGS)
    if "error" in result:
        is_clear = _gives_the_cause(result["error"], truth)
        if is_clear and specimen.capture.response.status >= 400:
            return Reaction(client, Impact.OK)
        words = result["error"].replace(truth.error, SERVERS_MESSAGE) if truth.error else result["error"]
        return Reaction(client, Impact.RAISES, _tidy(words), is_clear)
    outcome, words = _difference(result, truth, specimen.capture.dialect)
    return Reaction(client, outcome, words and _tidy(words))


def _gives_the_cause(words: str, truth: Truth) -> bool:
    if truth.error:
        return truth.error in words
    if truth.finish == "length":
        return bool(_TELLS_OF_THE_LIMIT.search(words))
    return (truth.error is not None or truth.is_lost) and "wirelint:" in words


def _difference(result: Json, truth: Truth, dialect: str | None) -> tuple[Impact, str | None]:
    calls, finish = result["calls"], _finish(result, dialect)
    if truth.calls is None and finish == truth.finish:
        return Impact.OK, None
    if complaint := next((call["invalid"] for call in calls if call.get("invalid")), None):
        return Impact.FLAGGED, complaint
    got = [(call.get("name"), _parsed(call.get("arguments"))) for call in calls]
    if truth.error is not None or truth.calls is None:
        return Impact.SILENT, f"takes {'a failed' if truth.calls is not None else 'a cut'} reply for a whole one"
    if got != list(truth.calls):
        return Impact.SILENT, f"gets {_written(got)} for {_written(truth.calls)}"
    if result["text"] != truth.text:
        return Impact.SILENT, f"gets the text {_json(result['text'])} for {_json(truth.text)}"
    if words := _id_trouble([call.get("id") for call in calls]):
        return Impact.SILENT, words
    if dialect == "chat" and any(call.get("type", "function") is None for call in calls):
        return Impact.SILENT, "gets a call without a type"
    if result.get("role", "assistant") != "assistant":
        return Impact.SILENT, f"gets the role {_json(result['role'])}"
    if finish != truth.finish:
        return Impact.SILENT_FINISH, f"gets the finish {_json(result.get('finish'))} for {_json(truth.finish)}"
    if truth.usage and (usage := tuple(result.get("usage") or (None, None))) != truth.usage:
        return Impact.SILENT_USAGE, f"counts {_tokens(usage)} for {_tokens(truth.usage)}"
    return Impact.OK, None


def _finish(result: Json, dialect: str | None) -> str | None:
    """In Chat's words. Responses has no finish for tool calls."""
    finish = _FINISHES.get(result.get("finish"), result.get("finish"))
    return "tool_calls" if dialect == "responses" and finish == "stop" and result["calls"] else finish


def _id_trouble(ids: list[Any]) -> str | None:
    if not all(ids):
        return "gets a call without an id"
    if len(set(ids)) < len(ids):
        return "gets two calls with one id"
    return next((f"gets the call id {_json(one)}" for one in ids if re.fullmatch(r"call_\w+call_\w+", one)), None)


def _parsed(arguments: Any) -> Any:
    try:
        return json.loads(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        return arguments


def _written(calls: Any) -> str:
    written = (f"{name or ''}({text if isinstance(text, str) else _json(text)})" for name, text in calls)
    return " and ".join(written) or "no call"


def _tokens(usage: tuple[Any, ...]) -> str:
    return f"{_json(usage[0])} + {_json(usage[1])} tokens" if any(usage) else "no tokens"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _tidy(words: str) -> str:
    """One line that is the same on every run."""
    for noise, replacement in _NOISE.items():
        words = re.sub(noise, replacement, words)
    words = words.strip().encode(errors="backslashreplace").decode()
    return words if len(words) <= _LONGEST_WORDS else words[: _LONGEST_WORDS - 1] + "…"
