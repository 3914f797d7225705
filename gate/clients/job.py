"""The model's side of one run of a client: a scenario's reply once, and sound replies after it."""

from dataclasses import dataclass, field, replace

from ...validator import Capture, Level, Request, Response, check, rules
from ...validator.protocol import Call, parse
from ..scenarios import Skip, Verdict
from ..upstream import Part, Played, Turn, Visit, respond, rewritten

MOST_REQUESTS = 30
"""A client that sends more is taken never to stop."""

_SIDE_ANSWER = Turn((Part("text", "A title"),))


@dataclass
class Job:
    """`turn` is the scenario's, with the user's call in it, and `answer` is the text that ends the job.

    `usual` is the request with which the client asked its question in its first run. That run has none.
    """

    scenario: Played
    turn: Turn
    answer: Turn
    usual: Visit | None = None
    visits: list[Visit] = field(default_factory=list[Visit])
    """Its requests, without those on the side, such as for a title."""
    all_visits: list[Visit] = field(default_factory=list[Visit])
    requests: int = 0
    calls_sent_again: int = 0

    @property
    def said(self) -> Turn:
        """The turn as the scenario has it said."""
        return rewritten(self.turn, self.scenario.variants[self.visits[0].dialect])

    def scripted_reply(self, visit: Visit) -> Response:
        """The scenario's reply to this request. Raises Skip if it cannot have it."""
        dialect, request = visit.dialect, visit.body
        variants = self.scenario.variants[dialect]
        response = respond(dialect, request, self.turn, variants)
        if response is None:
            has_place = respond(dialect, request | {"stream": True}, self.turn, variants)
            reason = "the client does not stream" if has_place else "a reply to the client has no place for this"
            raise Skip(reason, Verdict.UNSUPPORTED)
        result = check(Capture("", Request(body=request), response, dialect))
        calls = [call for choice in (result.reply.choices if result.reply else ()) for call in choice.calls]
        if not all(map(self._was_given, calls)):
            raise Skip("the call would not be the one that --tool and --arguments give", Verdict.UNSUPPORTED)
        if dialect == "messages" and self.turn.parts[0].kind == "reasoning" and "thinking" not in request:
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
        if usual and self._is_on_the_side(visit, usual):
            return respond(dialect, request, _SIDE_ANSWER)
        turn = self._rest_of_answer(visit)
        if usual and not self.visits:
            try:
                response = self.scripted_reply(visit)
            except Skip:  # The usual request can have it, so this is another.
                return respond(dialect, request, _SIDE_ANSWER)
            self.visits.append(visit)
            return response
        if usual and self.turn.calls and len(visit.conversation.results) <= len(usual.conversation.results):
            turn = self.turn
            self.calls_sent_again += len(turn.calls)
        self.visits.append(visit)
        return respond(dialect, request, turn.numbered(self.requests + 1))

    def _is_on_the_side(self, visit: Visit, usual: Visit) -> bool:
        """A later turn may leave the tools out, but not the first, and only a retry may stop streaming."""
        lacks_tools = bool(usual.conversation.tools) and not (visit.conversation.tools or visit.conversation.results)
        return visit.dialect != usual.dialect or lacks_tools or (not self.visits and visit.is_stream != usual.is_stream)

    def _rest_of_answer(self, visit: Visit) -> Turn:
        """Some clients send back the text that came before a failure, and ask for the rest."""
        said = "".join(visit.conversation.said_by("assistant")[-1:]) if self.visits else ""
        return Turn((Part("text", self.answer.text.removeprefix(said) or self.answer.text),))

    def _was_given(self, call: Call) -> bool:
        """Whether it is the user's call, or lacks only what closes that call's arguments."""
        cut = "".join(replace(self.turn, is_cut=True).pieces(len(self.turn.parts) - 1))
        return any(
            call.name == given.name and (call.arguments == cut or parse(call.arguments) == parse(given.arguments))
            for given in self.turn.calls
        )
