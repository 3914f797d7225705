"""One dialect of one server: what it accepts, what it has answered, and what the gate has learnt about it."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import count

from ...validator import Policy, Reply, Request, check, rules
from ...validator.dialects import Spec
from ...validator.protocol import encode
from ..scenarios import GREETING, Prompt, Puppet, Skip
from .answer import Answer
from .client import Client
from .listing import Listing
from .readback import Ending, Refused, Unread, dictated, ending_probe, read_ending

_SUBSTITUTES = {"max_tokens": "max_completion_tokens", "temperature": None, "stream_options": None}
"""Parameters that the gate sends by default but can do without, each with its replacement, if any."""

_CAUSED_BY_A_TIME_OUT = ("no-response", "stream-truncated")


@dataclass
class Server:
    """What the gate has learnt about the server, whatever the dialect."""

    client: Client
    policy: Policy
    listing: Listing
    model: str
    context_length: int | None = None
    puppet: Puppet | None = None
    main: "Session | None" = None
    """The Chat Completions session. It is used to inspect a puppet's tokens, whichever dialects are tested."""
    unparsed: set[str] = field(default_factory=set[str])
    """The kinds of output, of `call` and `reasoning`, for which the server runs no parser."""
    forced: dict[str, Skip | None] = field(default_factory=dict[str, Skip | None])
    """The cached results of `forced_token`: a Skip for each request whose grammar changed a puppet's token."""
    unanswered: Answer | None = None
    """The first of the current run of unanswered requests, if there is one."""
    hides_context: bool = False
    """Whether a search for the context length has failed, and so is not worth repeating."""
    fastest: float = float("inf")
    """The seconds that its quickest reply took."""
    varies: bool | None = None
    """Whether the same request gets different replies at temperature 0. None until that has been tried."""
    changes: int = 0
    """How often a repeated request got a different reply."""
    room_to_think: int = 0
    """The token limit that a complete reply needed, if the model reasons before it answers."""
    proven: set[str] = field(default_factory=set[str])
    """Faults that repetition has confirmed, so that they need not be confirmed again."""

    def is_quick(self, time_outs: int = 1) -> bool:
        """Whether the server is fast enough that slowness cannot explain this many time-outs in a row."""
        return self.fastest < time_outs * self.client.target.timeout / 30


class Session:
    def __init__(self, server: Server, spec: Spec) -> None:
        self.server = server
        self.spec = spec
        self.adapted: dict[str, str | None] = {}
        self.stalls: list[tuple[bool, frozenset[str]]] = []
        """For each request that stalled, whether it was streamed and which features it used."""
        self.cuts: dict[str, Prompt] = {}
        """The first truncated request for each script prefix (see `beginning_of`), so that its answer is reused."""
        self.unread: Unread | None = None
        """Why readback does not work, once that is known."""
        self._endings: dict[str, Ending] = {}
        self._numbers = count(1)
        self._answers = defaultdict[bytes, list[Answer]](list)

    async def greet(self, *, stream: bool) -> Answer:
        """Send the simplest request, dropping or renaming the parameters that the server refuses."""
        before, name = dict(self.adapted), f"{self.spec.name}/greeting"
        first = answer = await self.send(name, GREETING, stream=stream)
        while answer.status in (400, 422):
            sent, complaint = answer.capture.request.body, answer.capture.response.body
            refused = next((key for key in _SUBSTITUTES if key in sent and key.encode() in complaint), None)
            if refused is None or refused in self.adapted:
                self.adapted = before
                return first
            self.adapted[refused] = _SUBSTITUTES[refused] if "limit_key" in self.spec.features else None
            answer = await self.send(name, GREETING, stream=stream)
        if "temperature" in self.adapted:
            self.server.varies = True
        return answer

    async def send(
        self, name: str, prompt: Prompt, *, stream: bool, fresh: bool = False, hang_up: bool = False
    ) -> Answer:
        """Send a prompt and validate the response. Unless `fresh`, a repeated request gets its cached answer."""
        try:
            prompt = await self._with_dictation(name, prompt)
        except Refused:  # The request itself is probably refused too, and then needs no dictation.
            if (answer := await self._send(name, replace(prompt, recital=None), stream, fresh, hang_up)).is_reply:
                raise
            return answer
        return await self._send(name, prompt, stream, fresh, hang_up)

    async def _send(self, name: str, prompt: Prompt, stream: bool, fresh: bool, hang_up: bool) -> Answer:
        server, request = self.server, self.build_request(prompt, stream=stream)
        earlier = self._answers[encode([request.body, stream])]
        if earlier and not fresh:
            return replace(earlier[-1], prompt=prompt)
        name = f"{name}/{'stream' if stream else 'body'}#{next(self._numbers)}"
        sent = await server.client.send(name, request, self.spec.name, hang_up=hang_up)
        result = check(sent.capture, policy=server.policy)
        findings = [f for f in result.findings if not (sent.timed_out and f.rule in _CAUSED_BY_A_TIME_OUT)]
        # The gate knows which of its requests are valid, so its verifiers judge a refusal.
        findings = [finding for finding in findings if rules()[finding.rule].family != "requests"]
        reply = result.reply or Reply()
        answer = Answer(prompt, stream, sent.capture, reply, tuple(findings), sent.seconds, sent.timed_out, sent.events)
        server.client.spent.update(input_tokens=answer.usage.input or 0, output_tokens=answer.usage.output or 0)
        server.unanswered = None if answer.status and not answer.timed_out else server.unanswered or answer
        if answer.is_reply and not hang_up:
            server.fastest = min(server.fastest, answer.seconds)
        if (answer.is_reply or answer.status in (400, 422)) and not hang_up:
            earlier.append(answer)
        return answer

    def cached(self, prompt: Prompt, *, stream: bool) -> Answer | None:
        """The latest answer to this request, if it has had one."""
        puppet, ending = self.server.puppet, self._endings.get(repr(ending_probe(prompt)))
        if puppet and ending and puppet.needs_dictation(prompt):
            prompt = dictated(puppet, prompt, ending)
        earlier = self._answers[encode([self.build_request(prompt, stream=stream).body, stream])]
        return earlier[-1] if earlier else None

    def build_request(self, prompt: Prompt, *, stream: bool) -> Request:
        spec, path = self.spec, self.server.listing.base + self.spec.path
        if prompt.raw is not None:
            return Request("POST", path, prompt.raw)
        limit_key = prompt.limit_key or self.adapted.get(spec.limit_key) or spec.limit_key
        body = {"model": self.server.model, "stream": stream or None, **prompt.written(spec, stream=stream)}
        body = {key: value for key, value in body.items() if key not in self.adapted}
        body |= {limit_key: prompt.limit} | self.server.client.target.extra_body
        aliases = {"$input": spec.input_key, "$limit": limit_key}
        body |= {aliases.get(key, key): value for key, value in prompt.body.items()}
        return Request("POST", path, {key: value for key, value in body.items() if value is not None})

    async def ending_of(self, name: str, prompt: Prompt) -> Ending:
        """What the server writes after the last message of such a request to a puppet. Raises Skip."""

        async def ask(order: str, limit: int) -> Answer:
            stream = self.would_stall(probe, stream=False)
            request = replace(probe, postscript=order, limit=limit)
            answer = await self.send(name, request, stream=stream)
            if answer.is_refusal and probe.reasoning:  # Messages may need a limit above the reasoning budget.
                return await self.send(name, replace(request, limit=max(limit, prompt.limit)), stream=stream)
            return answer

        assert self.server.puppet
        if (key := repr(probe := ending_probe(prompt))) not in self._endings:
            self._endings[key] = await read_ending(self.server.puppet.profile, ask)
        return self._endings[key]

    async def _with_dictation(self, name: str, prompt: Prompt) -> Prompt:
        """Add dictation if the puppet's weights do not hold the reply. A --like puppet holds no scripts."""
        puppet, is_own_text = self.server.puppet, prompt.raw is not None or "$input" in prompt.body
        is_told = prompt.history or (prompt.postscript and not prompt.dictated)
        if not (puppet and puppet.needs_dictation(prompt)) or is_own_text or is_told:
            return prompt
        return dictated(puppet, prompt, await self.ending_of(name, prompt))

    def would_stall(self, prompt: Prompt, *, stream: bool) -> bool:
        return any(mode == stream and features <= prompt.features for mode, features in self.stalls)
