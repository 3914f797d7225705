"""The scripted server's side of one client run: the scenario's reply once, then valid replies."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ...validator import Capture, Level, Request, Response, Result, check, rules
from ...validator.protocol import Conversation, Part
from ..scenarios import Skip, Verdict
from ..upstream import Played, ScriptedReply, Visit, respond, rewritten

MOST_REQUESTS = 30
"""A client that sends more requests than this is assumed to loop forever."""

_SIDE_ANSWER = ScriptedReply((Part("text", "A title"),))


@dataclass
class Job:
    """Answers and records the requests of one client run.

    `turn` is the scenario's reply, with the call from --tool filled in, and `answer` is the final text reply. `usual`
    is the main request of the client's first run, and `asides` are that run's side requests, such as for a title. The
    first run itself has neither.
    """

    scenario: Played
    turn: ScriptedReply
    answer: ScriptedReply
    usual: Visit | None = None
    asides: Sequence[Visit] = ()
    visits: list[Visit] = field(default_factory=list[Visit])
    """The client's requests, without side requests."""
    all_visits: list[Visit] = field(default_factory=list[Visit])
    requests: int = 0
    calls_sent_again: int = 0

    @property
    def said(self) -> ScriptedReply:
        """The scenario's reply with its variants applied, such as truncation."""
        return rewritten(self.turn, self.scenario.variants[self.visits[0].dialect])

    def marked_answer(self, visit: Visit) -> str:
        """The answer in the first run. It differs for each request, so the output shows which was the main one."""
        return self.answer.text + " Again." * self.visits.index(visit) + " The end."

    def scripted_reply(self, visit: Visit) -> Response:
        """Build the scenario's response to this request. Raises Skip if the scenario does not fit the request."""
        dialect, request = visit.dialect, visit.body
        variants = self.scenario.variants[dialect]
        response = respond(dialect, request, self.turn, variants)
        if response is None:
            has_place = respond(dialect, request | {"stream": True}, self.turn, variants)
            reason = "the client does not stream" if has_place else "a reply to the client has no place for this"
            raise Skip(reason, Verdict.UNSUPPORTED)
        result, given = _checked(visit, response), declared_calls(visit, self.turn)
        if not all(self._was_given(call, given) for call in _calls_in(result)):
            raise Skip("the call would not be the one that --tool and --arguments give", Verdict.UNSUPPORTED)
        if self.turn.parts[0].kind == "reasoning" and visit.asked.reasoning is False:
            raise Skip("the client does not ask for thinking", Verdict.UNSUPPORTED)
        for finding in result.findings if self.scenario.verify == "legal" else ():
            if finding.level is Level.ERROR and rules()[finding.rule].family != "requests":
                raise Skip(f"the script does not fit the client's request: {finding.message}", Verdict.UNSUPPORTED)
        return response

    async def answer_to(self, visit: Visit) -> None:
        self.requests += 1
        if self.requests <= MOST_REQUESTS:
            self.all_visits.append(visit)
        response = self._reply_to(visit)
        assert response is not None
        await visit.play(response, self.scenario.settings.get("read_size"))

    def _reply_to(self, visit: Visit) -> Response | None:
        dialect, request, usual = visit.dialect, visit.body, self.usual
        if self.requests > MOST_REQUESTS:
            return respond(dialect, request, _SIDE_ANSWER, ["status-400"])
        if usual is None:
            self.visits.append(visit)
            return respond(dialect, request, ScriptedReply((Part("text", self.marked_answer(visit)),), self.requests))
        if self._is_on_the_side(visit, usual):
            return respond(dialect, request, _SIDE_ANSWER)
        if not self.visits:
            try:
                response = self.scripted_reply(visit)
            except Skip:  # The main request fits the scenario, so this is a side request.
                return respond(dialect, request, _SIDE_ANSWER)
            self.visits.append(visit)
            return response
        self.visits.append(visit)
        awaits_call = self.turn.calls and len(visit.plain.parts("result")) <= len(usual.plain.parts("result"))
        self.calls_sent_again += len(self.turn.calls) if awaits_call else 0
        turn = self.turn if awaits_call else self._rest_of_answer(visit)
        return respond(dialect, request, turn.numbered(self.requests + 1))

    def _is_on_the_side(self, visit: Visit, usual: Visit) -> bool:
        """Whether this is a side request, such as for a title, and not part of the main conversation.

        A later turn may omit the tools, but the first may not. Only a retry may switch streaming on or off.
        """
        said = visit.plain
        is_known = any(_is_like(said, aside.plain, usual.plain) for aside in self.asides)
        lacks_tools = bool(usual.plain.tools) and not (said.tools or said.parts("result"))
        differs = visit.dialect != usual.dialect or (not self.visits and visit.is_stream != usual.is_stream)
        return is_known or lacks_tools or differs

    def _rest_of_answer(self, visit: Visit) -> ScriptedReply:
        """The answer, minus any start that the client sent back. Some clients resume that way after a failure."""
        said = "".join(visit.plain.said_by("assistant")[-1:])
        return ScriptedReply((Part("text", self.answer.text.removeprefix(said) or self.answer.text),))

    def _was_given(self, call: Part, given: Sequence[Part]) -> bool:
        """Whether `call` is the one from --tool, either whole or without the end of its arguments.

        Free-form input is sent in one piece, so a stream that fails inside such a call has none of it.
        """
        cut = "".join(replace(self.turn, is_cut=True).pieces(len(self.turn.parts) - 1))
        shortened = ([""] if self.scenario.verify == "failure" else []) if call.free_form else [cut]
        return any(call.meaning == replace(one, text=text).meaning for one in given for text in (one.text, *shortened))


def declared_calls(visit: Visit, turn: ScriptedReply) -> list[Part]:
    """The turn's calls as this client gets them in a valid reply."""
    response = respond(visit.dialect, visit.body, turn) if turn.calls else None
    return _calls_in(_checked(visit, response)) if response else []


def _checked(visit: Visit, response: Response) -> Result:
    return check(Capture("", Request(body=visit.body), response, visit.dialect))


def _calls_in(result: Result) -> list[Part]:
    return [call for choice in (result.reply.choices if result.reply else ()) for call in choice.calls]


def _is_like(said: Conversation, aside: Conversation, usual: Conversation) -> bool:
    """Whether `said` repeats the side request `aside`, and is not the main request `usual`.

    A side request may quote the answer. Then only its distinct set of tools identifies it.
    """
    mine, theirs, ordinary = ([tool.source for tool in one.tools] for one in (said, aside, usual))
    words, aside_words, usual_words = ((one.messages, len(one.turns)) for one in (said, aside, usual))
    return (
        (words, mine) != (usual_words, ordinary) and mine == theirs and (words == aside_words or ordinary != mine != [])
    )
