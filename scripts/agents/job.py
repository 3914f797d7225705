"""One job: the model's side of it, and the verdict on how the agent ended."""

import json
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from wirelint.validator import Response

from .faults import ANSWER, CALL, Fault
from .replies import Turn, sound
from .roster import TASK, Agent

WORD = "marzipan"
SENTENCE = f"The word in the file is {WORD}."

_MOST_CALLS = 5


class Ending(StrEnum):
    DONE = "done"
    ERROR = "error"
    WRONG = "wrong"
    DOUBLED = "doubled"
    HUNG = "hung"


@dataclass
class Job:
    agent: Agent
    fault: Fault
    home: Path
    has_struck: bool = False
    requests: int = 0
    _calls: int = 0
    _results: Counter[str] = field(default_factory=Counter)

    @property
    def file(self) -> Path:
        return self.home / "job" / "word.txt"

    @property
    def key(self) -> str:
        """Each job has its own, so that rescue mode remembers nothing from another."""
        return f"dummy-{self.home.name}"

    @property
    def tool_runs(self) -> int:
        """How many results that hold the word the agent has sent back, in all its requests."""
        return self._results.total()

    def reply_to(self, request: dict[str, Any]) -> Response:
        """Call the tool until its result holds the word, and then say the word."""
        self.requests += 1
        fault, results = self.fault, _results_in(request)
        self._results |= results
        limit = request.get("max_completion_tokens") or request.get("max_tokens")
        asked = {"limit": limit, "wants_usage": bool((request.get("stream_options") or {}).get("include_usage"))}
        if not request.get("tools"):  # A side request, such as for a title.
            return sound(Turn(self.requests, "A title", **asked), self.agent.dialect)
        if fault.refuser and (refusal := fault.refuser(request)):
            self.has_struck = True
            return refusal
        if TASK not in json.dumps(request) or (self._calls >= _MOST_CALLS and not results):
            return sound(Turn(self.requests, "I cannot do that.", **asked), self.agent.dialect)
        if results:
            rest = SENTENCE.removeprefix(_said_in(request))  # If that is nothing, only the end token is spent.
            number, turn = ANSWER, Turn(self.requests, rest, tokens=Turn.tokens if rest else 1, **asked)
        else:
            key, value = self.agent.argument
            arguments = json.dumps(
                {key: value.format(self.file), self.agent.number: "500" if fault.quotes_a_number else 500}
            )
            self._calls += 1
            number, turn = CALL, Turn(self.requests, arguments, self.agent.tool, **asked)
        spoil = fault.spoiler(self.agent.dialect)
        if spoil and fault.turn in (number, None) and (fault.lasts or not self.has_struck):
            self.has_struck |= fault.refuser is None
            return spoil(turn)
        return sound(turn, self.agent.dialect)

    def ending(self, status: int | None, output: str) -> Ending:
        """`status` is the agent's exit status, or None if it ran out of time. `output` is its standard output."""
        last_line = output.strip().rpartition("\n")[2].strip()
        if status is None:
            return Ending.HUNG
        if self.tool_runs > 1:
            return Ending.DOUBLED
        if status:
            return Ending.ERROR
        if last_line == SENTENCE and self.tool_runs:
            return Ending.DONE
        return Ending.DOUBLED if last_line.count(SENTENCE[:8]) > 1 else Ending.WRONG


def _said_in(request: dict[str, Any]) -> str:
    """Qwen Code sends back the text that came before a crash, and asks for the rest."""
    said = [entry.get("content") for entry in request.get("messages", ()) if entry["role"] == "assistant"]
    return said[-1] if said and isinstance(said[-1], str) else ""


def _results_in(request: dict[str, Any]) -> Counter[str]:
    """The ids of the calls whose results hold the word. A call that ran twice is there twice."""
    return Counter(
        str(entry.get("tool_call_id") or entry.get("call_id"))
        for entry in request.get("messages") or request.get("input") or ()
        if (entry.get("role") == "tool" or entry.get("type") == "function_call_output") and WORD in json.dumps(entry)
    )
