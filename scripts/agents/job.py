"""One job: the model's side of it, and the verdict on how the agent ended."""

import json
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from wirelint.gate.upstream import ScriptedReply, respond
from wirelint.validator import Response
from wirelint.validator.dialects import DIALECTS
from wirelint.validator.protocol import Part

from .faults import ANSWER, CALL, Fault
from .roster import TASK, Agent

WORD = "marzipan"
SENTENCE = f"The word in the file is {WORD}."

_MOST_CALLS = 5


def word_file(home: Path) -> Path:
    return home / "job" / "word.txt"


def reading_call(agent: Agent, home: Path, number: int | str = 500) -> Part:
    key, value = agent.argument
    return Part.call("", agent.tool, json.dumps({key: value.format(word_file(home)), agent.number: number}))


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
    def tool_runs(self) -> int:
        """How many results that hold the word the agent has sent back, in all its requests."""
        return self._results.total()

    def reply_to(self, request: dict[str, Any]) -> Response | None:
        """Call the tool until its result holds the word, and then say the word."""
        self.requests += 1
        fault, dialect = self.fault, self.agent.dialect
        conversation = DIALECTS[dialect].read_conversation(request)
        # A call that ran twice is there twice.
        results = Counter(result.id for result in conversation.parts("result") if WORD in result.all_text)
        self._results |= results
        if not request.get("tools"):  # A side request, such as for a title.
            return respond(dialect, request, self._saying("A title"))
        if fault.refuser and (refusal := fault.refuser(request)):
            self.has_struck = True
            return refusal
        if TASK not in json.dumps(request) or (self._calls >= _MOST_CALLS and not results):
            return respond(dialect, request, self._saying("I cannot do that."))
        if results:
            # Qwen Code sends back the text that came before a crash, and asks for the rest.
            said = "".join(conversation.said_by("assistant")[-1:]) if conversation.messages[-1][0] == "user" else ""
            number, turn = ANSWER, self._saying(SENTENCE.removeprefix(said))
        else:
            self._calls += 1
            call = reading_call(self.agent, self.home, "500" if fault.quotes_a_number else 500)
            number, turn = CALL, ScriptedReply((call,), self.requests)
        if fault.turn in (number, None) and (fault.lasts or not self.has_struck):
            self.has_struck |= fault.refuser is None
            return fault.spoil(dialect, request, turn)
        return respond(dialect, request, turn)

    def _saying(self, text: str) -> ScriptedReply:
        return ScriptedReply((Part("text", text),), self.requests)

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
