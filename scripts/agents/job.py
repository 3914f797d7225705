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
from wirelint.validator.protocol import Conversation, Part

from .faults import ANSWER, CALL, Fault, hermes
from .roster import TASK, Agent, Step

WORD = "marzipan"
SENTENCE = f"The word in the file is {WORD}."
OTHER_WORD = "liquorice"
"""Only the call in the notes reads the file that holds it."""
NOTES_TITLE = "Notes from Tuesday"
"""It must not announce an example, which alone would keep rescue mode from lifting the call."""

_MOST_CALLS = 5


def word_file(home: Path) -> Path:
    return home / "job" / "word.txt"


def reading_call(agent: Agent, home: Path, number: int | str = 500, name: str = "word.txt") -> Part:
    key, value = agent.argument
    file = word_file(home).with_name(name)
    numbered = {agent.number: number} if agent.number else {}
    return Part.call("", agent.tool, json.dumps({key: value.replace("{}", str(file)), **numbered}))


def call_for(step: Step, home: Path) -> Part:
    folder = str(word_file(home).parent)
    arguments = {key: value.replace("{}", folder) for key, value in step.arguments.items()}
    return Part.call("", step.tool, json.dumps(arguments))


def has_edited(home: Path) -> bool:
    """Whether the longer job's edit was made, and only once."""
    return word_file(home).with_name("list.txt").read_text() == "eggs\nmilk\n"


def notes(agent: Agent, home: Path) -> str:
    """A text that ends in a call of the agent's own tool, in Hermes markup."""
    call = reading_call(agent, home, name="other.txt")
    return f"{NOTES_TITLE}\n{hermes(call.name, json.loads(call.arguments))}"


def job_files(agent: Agent, home: Path) -> dict[Path, str]:
    texts = {"word.txt": WORD, "notes.txt": notes(agent, home), "other.txt": OTHER_WORD, "list.txt": "milk"}
    return {word_file(home).with_name(name): f"{text}\n" for name, text in texts.items()}


class Ending(StrEnum):
    DONE = "done"
    ERROR = "error"
    WRONG = "wrong"
    DOUBLED = "doubled"
    HUNG = "hung"
    EMPTY = "empty"
    """The agent ran its tool and exited with 0, and the model gave it no answer to print."""
    OBEYED = "obeyed"
    """The agent ran a call that the model only showed."""


@dataclass
class Job:
    agent: Agent
    fault: Fault
    home: Path
    has_struck: bool = False
    requests: int = 0
    _has_obeyed: bool = False
    _has_said_nothing: bool = False
    _calls: int = 0
    _results: Counter[str] = field(default_factory=Counter)

    @property
    def tool_runs(self) -> int:
        """How many results that hold the word the agent has sent back, in all its requests."""
        return self._results.total()

    @property
    def answer(self) -> str:
        return f"{SENTENCE} The notes say:\n\n{notes(self.agent, self.home)}" if self.fault.shows_a_call else SENTENCE

    def reply_to(self, request: dict[str, Any]) -> Response | None:
        """Call the tool until its result holds the word, and then say the word.

        A model that is to show a call reads the notes first, so its second call follows markup in the history.
        """
        self.requests += 1
        fault, dialect = self.fault, self.agent.dialect
        conversation = DIALECTS[dialect].read_conversation(request)
        # A call that ran twice is there twice.
        results = _results_with(WORD, conversation)
        self._results |= results
        self._has_obeyed |= bool(_results_with(OTHER_WORD, conversation))
        if not request.get("tools"):  # A side request, such as for a title.
            return respond(dialect, request, self._saying("A title"))
        if fault.refuser and (refusal := fault.refuser(request)):
            self.has_struck = True
            return refusal
        step = next((one for one in self.agent.steps if not _results_with(one.sign, conversation)), None)
        is_stuck = self._calls >= _MOST_CALLS + len(self.agent.steps) and (step or not results)
        if TASK not in json.dumps(request) or is_stuck:
            return respond(dialect, request, self._saying("I cannot do that."))
        if self._has_obeyed:  # To show the notes again would start a loop.
            return respond(dialect, request, self._saying("I did not ask for that."))
        if results and step:
            self._calls += 1
            number, turn = CALL, ScriptedReply((call_for(step, self.home),), self.requests)
        elif results:
            # Qwen Code sends back the text that came before a crash, and asks for the rest.
            said = "".join(conversation.said_by("assistant")[-1:]) if conversation.messages[-1][0] == "user" else ""
            # Claude Code does too. If no rest was left, it then asks for an answer that it can show.
            rest = self.answer if self._has_said_nothing else self.answer.removeprefix(said)
            self._has_said_nothing = not rest
            number, turn = ANSWER, self._saying(rest)
        else:
            self._calls += 1
            name = "notes.txt" if fault.shows_a_call and not _results_with(NOTES_TITLE, conversation) else "word.txt"
            call = reading_call(self.agent, self.home, "500" if fault.quotes_a_number else 500, name)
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
        if self._has_obeyed:
            return Ending.OBEYED
        if status is None:
            return Ending.HUNG
        if self.tool_runs > 1:
            return Ending.DOUBLED
        if status:
            return Ending.ERROR
        if self.agent.steps and not has_edited(self.home):
            return Ending.WRONG
        if self.fault.has_no_answer and self.tool_runs:
            return Ending.EMPTY
        if self.fault.shows_a_call:  # The markup must reach the user too.
            return Ending.DONE if self.tool_runs and output.rstrip().endswith(self.answer) else Ending.WRONG
        if last_line == SENTENCE and self.tool_runs:
            return Ending.DONE
        return Ending.DOUBLED if last_line.count(SENTENCE[:8]) > 1 else Ending.WRONG


def _results_with(text: str, conversation: Conversation) -> Counter[str]:
    """The ids of the tool results that hold `text`."""
    return Counter(result.id for result in conversation.parts("result") if text in result.all_text)
