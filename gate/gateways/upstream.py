"""The gateway's upstream. A cue in each request tells it which scenario to play."""

import asyncio
import re
import secrets
from collections.abc import AsyncGenerator, Generator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field

from ...validator import End, Response
from ...validator.protocol import Part, encode
from ..upstream import Played, ScriptedReply, Visit, respond, rewritten, scripted_server

_CUE = re.compile(rb"@@[0-9a-f]{12}@@")
_GREETING = ScriptedReply((Part("text", "It is Paris."),))
_LONG = ScriptedReply((Part("text", "The ferry sails at dawn and calls on three islands. " * 12),))
"""A reply long enough that the first half of its stream overflows an 8 KiB buffer."""
_FEW_EVENTS = 12


@dataclass
class Play:
    """The upstream's state for one client request. It has several `visits` if the gateway retries."""

    scenario: Played
    cue: str = field(default_factory=lambda: f"@@{secrets.token_hex(6)}@@")
    """Identifies the request. It is random, so that no cache can answer."""
    visits: list[Visit] = field(default_factory=list[Visit])
    said: ScriptedReply | None = None
    """The last reply that the upstream sent. None if the scenario did not fit that request."""
    text_seen: asyncio.Event = field(default_factory=asyncio.Event)
    """Set by the client once it has received text."""
    is_buffered: bool = False
    """Whether the gateway held back the first few words."""
    waited_in_vain: bool = False
    """Whether the upstream gave up waiting for the client to see text, or for the gateway to time out."""
    idle: asyncio.Event = field(default_factory=asyncio.Event)


class Upstream:
    """The scripted server behind the gateway under test.

    `patience` is how many seconds it stalls, and how long it waits for the gateway to pass on text or a hang-up.
    """

    def __init__(self, port: int, patience: float) -> None:
        self.origin = f"http://127.0.0.1:{port}"
        self.patience = patience
        self.requests = 0
        self.last_uncued: Visit | None = None
        self.second_tries = asyncio.Lock()
        """Serialises retries, since each may put the upstream in cooldown again."""
        self._port = port
        self._plays: dict[bytes, Play] = {}

    @asynccontextmanager
    async def serving(self) -> AsyncGenerator[None]:
        async with scripted_server(self._answer, self._port) as self.origin:
            yield

    @contextmanager
    def playing(self, scenario: Played) -> Generator[Play]:
        play = Play(scenario)
        self._plays[play.cue.encode()] = play
        try:
            yield play
        finally:
            del self._plays[play.cue.encode()]

    async def _answer(self, visit: Visit) -> None:
        self.requests += 1
        cue = _CUE.search(encode(visit.body))
        if not (play := cue and self._plays.get(cue[0])):
            self.last_uncued = visit
            await visit.play(self._greeting(visit))
            return
        play.visits.append(visit)
        play.idle.clear()
        try:
            await self._play(play, visit)
        finally:
            play.idle.set()

    async def _play(self, play: Play, visit: Visit) -> None:
        scenario = play.scenario
        is_paced = scenario.verify in ("flow", "hang-up")
        turn = _LONG if is_paced else scenario.turn
        variants = () if scenario.settings.get("once") and play.visits[1:] else scenario.variants[visit.dialect]
        response = respond(visit.dialect, visit.body, turn.numbered(self.requests), variants)
        play.said = response and rewritten(turn, variants)
        if response is None:
            await visit.play(self._greeting(visit))
        elif is_paced and visit.is_stream:
            await self._pace(play, visit, response)
        elif response.end is End.OPEN:
            await visit.send(await visit.begin(response))
            await asyncio.sleep(self.patience)
            play.waited_in_vain = True
            await visit.end(End.CUT)
        else:
            await visit.play(response, scenario.settings.get("read_size"))

    async def _pace(self, play: Play, visit: Visit, response: Response) -> None:
        """Stream in three stages (a few words, up to the middle, the rest), waiting for the client to see text."""
        events = await visit.begin(response)
        few, more, rest = events[:_FEW_EVENTS], events[_FEW_EVENTS : len(events) // 2], events[len(events) // 2 :]
        await visit.send(few)
        play.is_buffered = play.scenario.verify == "flow" and not await self._sees_text(play)
        await visit.send(more)
        play.waited_in_vain = not await self._sees_text(play)
        # A gateway may notice that its client has left only when it next has something to write.
        pause = self.patience / len(rest) if play.scenario.verify == "hang-up" and not play.waited_in_vain else 0
        for event in rest:
            await asyncio.sleep(pause)
            await visit.send([event])
        await visit.end(End.CLEAN)

    async def _sees_text(self, play: Play) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(play.text_seen.wait(), self.patience)
        return play.text_seen.is_set()

    def _greeting(self, visit: Visit) -> Response:
        response = respond(visit.dialect, visit.body, _GREETING.numbered(self.requests))
        assert response is not None
        return response
