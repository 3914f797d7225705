"""The model's side of one run of a client: a scenario's reply once, and sound replies after it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ...validator import Capture, Level, Request, Response, Result, check, rules
from ...validator.protocol import Conversation, Part
from ..scenarios import Skip, Verdict
from ..upstream import Played, ScriptedReply, Visit, respond, rewritten

MOST_REQUESTS = 30
"""A client that sends more is taken never to stop."""

_SIDE_ANSWER = ScriptedReply((Part("text", "A title"),))


@dataclass
class Job:
    """`turn` is the scenario's, with the user's call in it, and `answer` is the text that ends the job.

    `usual` is the request with which the client asked its question in its first run, and `asides` are that run's
    other requests. The first run itself has neither.
    """

    scenario: Played
    turn: ScriptedReply
    answer: ScriptedReply
    usual: Visit | None = None
    asides: Sequence[Visit] = ()
    visits: list[Visit] = field(default_factory=list[Visit])
    """Its requests, without those on the side, such as for a title."""
    all_visits: list[Visit] = field(default_factory=list[Visit])
    requests: int = 0
    calls_sent_again: int = 0

    @property
    def said(self) -> ScriptedReply:
        """The turn as the scenario has it said."""
        return rewritten(self.turn, self.scenario.variants[self.visits[0].dialect])

    def marked_answer(self, visit: Visit) -> str:
        """In the first run each reply differs, so that the output shows which request asked the question."""
        return self.answer.text + " Again." * self.visits.index(visit) + " The end."

    def scripted_reply(self, visit: Visit) -> Response:
        """The scenario's reply to this request. Raises Skip if it cannot have it."""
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
            except Skip:  # The usual request can have it, so this is another.
                return respond(dialect, request, _SIDE_ANSWER)
            self.visits.append(visit)
            return response
        self.visits.append(visit)
        awaits_call = self.turn.calls and len(visit.plain.parts("result")) <= len(usual.plain.parts("result"))
        self.calls_sent_again += len(self.turn.calls) if awaits_call else 0
        turn = self.turn if awaits_call else self._rest_of_answer(visit)
        return respond(dialect, request, turn.numbered(self.requests + 1))

    def _is_on_the_side(self, visit: Visit, usual: Visit) -> bool:
        """A later turn may leave the tools out, but not the first, and only a retry may stop streaming."""
        said = visit.plain
        is_known = any(_is_like(said, aside.plain, usual.plain) for aside in self.asides)
        lacks_tools = bool(usual.plain.tools) and not (said.tools or said.parts("result"))
        differs = visit.dialect != usual.dialect or (not self.visits and visit.is_stream != usual.is_stream)
        return is_known or lacks_tools or differs

    def _rest_of_answer(self, visit: Visit) -> ScriptedReply:
        """Some clients send back the text that came before a failure, and ask for the rest."""
        said = "".join(visit.plain.said_by("assistant")[-1:])
        return ScriptedReply((Part("text", self.answer.text.removeprefix(said) or self.answer.text),))

    def _was_given(self, call: Part, given: Sequence[Part]) -> bool:
        """Whether it is the user's call, or lacks only what closes that call's arguments.

        Free-form input is sent in one piece, so a stream that fails in such a call has none of it.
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
    """A request on the side may quote the answer, and is then known only by having tools of its own."""
    mine, theirs, ordinary = ([tool.source for tool in one.tools] for one in (said, aside, usual))
    words, aside_words, usual_words = ((one.messages, len(one.turns)) for one in (said, aside, usual))
    return (
        (words, mine) != (usual_words, ordinary) and mine == theirs and (words == aside_words or ordinary != mine != [])
    )
