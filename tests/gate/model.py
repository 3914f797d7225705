"""A toy model that does as the gate's prompts hope, and the parser that a sound server would put after it."""

import json
import re
from dataclasses import dataclass, field

STORY = "Once upon a time a cat sat on a mat. " * 30
THOUGHT = "Let me see."

# Markers span several tokens, so that a limit can cut one in two.
_TOKEN = re.compile(r" ?[A-Za-z]+|[^A-Za-z]")
_CALL = re.compile(r"<tool_call>(\w+)=(.*?)(?:</tool_call>|<[^>]*$|$)")


@dataclass
class Job:
    """A request in any dialect. `ask` is empty after a tool's result, and `choice` may be a tool's name."""

    ask: str
    limit: int
    tools: dict[str, dict] = field(default_factory=dict)
    choice: str = "auto"
    parallel: bool = True
    json: bool = False
    thinks: bool = False
    stop: list[str] = field(default_factory=list)


@dataclass
class Said:
    reasoning: str
    text: str
    calls: list[tuple[str, str]]
    finish: str
    tokens: int
    stop: str | None = None


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(text)


def write(job: Job) -> str:
    """All that the model would say with no limit."""
    calls = "".join(f"<tool_call>{name}={json.dumps(arguments)}</tool_call>" for name, arguments in _calls(job))
    return (f"<think>{THOUGHT}</think>" if job.thinks else "") + (f"On it.{calls}" if calls else _words(job))


def generate(job: Job, whole: str) -> Said:
    tokens = tokens_of(whole)
    for count in range(1, min(job.limit, len(tokens)) + 1) if job.stop else ():
        reasoning, text, calls = _parse("".join(tokens[:count]))
        if stop := next((stop for stop in job.stop if stop in text), None):
            return Said(reasoning, text.partition(stop)[0], calls, "stop", count, stop)
    reasoning, text, calls = _parse("".join(tokens[: job.limit]))
    finish = "length" if len(tokens) >= job.limit else "tool_calls" if calls else "stop"
    return Said(reasoning, text, calls, finish, min(job.limit, len(tokens)))


def _calls(job: Job) -> list[tuple[str, dict]]:
    if not job.tools or job.choice == "none":
        return []
    if job.choice == "get_time" or job.ask.startswith("Time"):
        return [("get_time", {})]
    cities = re.findall("Tokyo|Paris", job.ask) or (["Paris"] if job.choice != "auto" else [])
    return [("get_weather", {"city": city}) for city in cities[: None if job.parallel else 1]]


def _words(job: Job) -> str:
    if job.json:
        return '{"city": "Paris"}'
    if job.ask.startswith("Repeat: "):
        return job.ask.removeprefix("Repeat: ")
    return STORY if "story" in job.ask else "It is Paris."


def _parse(raw: str) -> tuple[str, str, list[tuple[str, str]]]:
    """Half of the first call's marker is text, as it may have been. Half of any other marker is markup."""
    reasoning = ""
    if raw and "<think>".startswith(raw[:7]):
        thought, _, raw = raw.partition("</think>")
        reasoning = thought.partition(">")[2].partition("<")[0]
    return reasoning, raw.partition("<tool_call>")[0], _CALL.findall(raw)
