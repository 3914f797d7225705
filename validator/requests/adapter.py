"""Decides what to send the server for one request of the client's, and what to send next if that fails.

Theory of operation. The first try has the edits that the user has declared, and those that worked for this client and
model before. A failure before any output is diagnosed. If the request seems to be at fault, the next try adds the
mildest remedy that would send something new; if the server does, the same request goes again. Both are bounded. The
edits of a try that works are remembered. If none works, the client gets the first refusal.

There is no I/O and no clock here: the caller sends, waits and tells the time.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial

from ..dialects import DIALECTS
from ..findings import Mode, Policy
from ..protocol import Failure, Json, Reply, objects_in
from .causes import diagnose_failure
from .diagnosis import Diagnosis
from .edits import DeclaredEdits, Edit
from .memory import Memory
from .reasoning import reasoning_in
from .remedies import NO_USAGE, RESTORE, STRIP, guesses, remedies
from .tries import Change, Try

MOST_ADAPTATIONS = 6

_RETRIED = Change("request-retried", "sent the request again")
_OTHER_TROUBLE = ("access-refused", "context-exceeded")


class Next(Enum):
    DELIVER = auto()
    ADAPT = auto()
    RETRY = auto()  # The same request, after a pause.


@dataclass(frozen=True)
class _Attempt:
    """`body` is what is sent. `edits` are those that were learnt, whether or not this request gave them work."""

    body: Json
    edits: tuple[Edit, ...]
    changes: tuple[Change, ...]


class Adapter:
    """`asked` is the client's request, and `start` the same after any request repair. `client` stands for its key."""

    def __init__(
        self,
        dialect: str,
        asked: Json,
        start: Json,
        *,
        mode: Mode,
        policy: Policy,
        memory: Memory,
        client: object,
        now: float,
        declared: Sequence[DeclaredEdits] = (),
        retries: int = 0,
    ) -> None:
        self._dialect, self._asked, self._start = dialect, asked, start
        self._memory, self._now = memory, now
        self._scope = memory.scope(client, dialect, asked.get("model"))
        self._allows = partial(policy.allows_repair, rescue=mode is Mode.RESCUE)
        self._retries = retries if self._allows(_RETRIED.rule) and not _has_effects(asked) else 0
        self._declared = [edit for entry in declared if entry.apply_to(asked, dialect) for edit in entry.edits]
        self._remembered = memory.edits(self._scope, now)
        self._attempts = [self._attempt(self._remembered)]
        self._tries: list[Try] = []
        self._retried = 0

    @property
    def request(self) -> Json:
        """What to send now. It is `start` itself while nothing has been changed."""
        return self._attempts[-1].body

    @property
    def keeps_reasoning(self) -> bool:
        is_wanted = self._allows(RESTORE.rule) or RESTORE.subject in [edit.subject for edit in self._declared]
        return is_wanted and self._dialect != "completions" and any(map(self._asked.get, ("tools", "functions")))

    @property
    def chosen(self) -> int:
        """The try whose response the client gets, counted from 0.

        After a refusal that no edit cured, that is the first refusal. But a client must see a rate limit, an outage
        or a full context that an edit has uncovered, since it knows what to do about those.
        """
        last = len(self._tries) - 1
        refusals = (at for at, one in enumerate(self._tries) if _is_about_the_request(one.diagnosis))
        return next(refusals, last) if self._has_failed_for_good(self._tries[last]) else last

    def accepted(self, status: int) -> None:
        """The server has begun a reply, or sent something else that is to be passed on."""
        attempt = self._attempts[-1]
        self._tries.append(Try(attempt.changes, status))
        # One conversation's bad signature says nothing about the next one's.
        is_stale = any(one.diagnosis and one.diagnosis.case == "stale" for one in self._tries)
        edits = tuple(edit for edit in attempt.edits if not (is_stale and edit == STRIP))
        if status == 200 and edits != self._remembered:
            self._memory.keep_edits(self._scope, edits, self._now)

    def failed(self, status: int | None, failure: Failure, *, may_retry: bool = True) -> Next:
        """There has been no output. `status` is None if there was no response, and `failure` may be the proxy's own."""
        attempt, diagnosis = self._attempts[-1], None
        if not failure.is_own:
            diagnosis = diagnose_failure(
                status if status != 200 else failure.status, failure, attempt.body, self._dialect
            )
            diagnosis = replace(diagnosis, status=status)
        self._tries.append(Try(attempt.changes, status, diagnosis.said if diagnosis else failure.message, diagnosis))
        if diagnosis is None or diagnosis.rule == "server-failed":
            if may_retry and self._retried < self._retries:
                self._retried += 1
                self._attempts.append(replace(attempt, changes=tuple(dict.fromkeys([*attempt.changes, _RETRIED]))))
                return Next.RETRY
            # Many servers answer a conversation that their template cannot render with a bare 500.
            is_bare = diagnosis and status == 500 and diagnosis.case == "default" and may_retry and self._retries
            return self._adapt(guesses(attempt.body) if is_bare else ())
        options = remedies(diagnosis, attempt.body, attempt.edits)
        is_ours = self._start.get("stream_options") != self._asked.get("stream_options")
        if is_ours and diagnosis.rule == "request-refused":
            options = [[NO_USAGE], *options]
        return self._adapt(options, may_forget=_is_about_the_request(diagnosis))

    def sent(self, number: int) -> Json:
        return self._attempts[number].body

    def tries(self) -> list[Try]:
        """Empty if the client's request went once, as it was."""
        if len(self._tries) <= 1 and self.request is self._asked:
            return []
        is_waiting = len(self._tries) < len(self._attempts)  # The client left, or the time ran out.
        tries = [*self._tries, *[Try(self._attempts[-1].changes, None)] * is_waiting]
        chosen = len(tries) - 1 if is_waiting else self.chosen
        asked, sent, key = self._asked, self.sent(chosen), DIALECTS[self._dialect].input_key
        parameters = {
            name: sent.get(name) for name in asked | sent if name != key and sent.get(name) != asked.get(name)
        }
        tries[chosen] = replace(tries[chosen], is_delivered=True, parameters=parameters)
        return tries

    def keep_reasoning(self, reply: Reply, delivered: bytes) -> None:
        """`delivered` is the reply as the client got it, since that is what the client will send back."""
        for choice in reply.choices[:1]:
            for call, kept in reasoning_in(self._dialect, choice, delivered) if choice.calls else ():
                self._memory.keep_reasoning(self._scope, call, kept)

    def _has_failed_for_good(self, last: Try) -> bool:
        is_bare = last.diagnosis and (last.diagnosis.rule, last.diagnosis.case) == ("server-failed", "default")
        return bool(is_bare) or _is_about_the_request(last.diagnosis)

    def _adapt(self, options: Iterable[list[Edit]], *, may_forget: bool = False) -> Next:
        if len(self._attempts) - self._retried > MOST_ADAPTATIONS:
            return Next.DELIVER
        current = self._attempts[-1]
        for option in options:
            if self._add(self._attempt((*current.edits, *option), len(current.edits))):
                return Next.ADAPT
        # What was remembered may itself be what a changed server now refuses.
        return Next.ADAPT if may_forget and self._remembered and self._add(self._attempt(())) else Next.DELIVER

    def _add(self, attempt: _Attempt) -> bool:
        is_new = all(attempt.body != earlier.body for earlier in self._attempts)
        self._attempts += [attempt] * is_new
        return is_new

    def _attempt(self, edits: Sequence[Edit], settled: int | None = None) -> _Attempt:
        """Of the edits after the first `settled`, only those that make a difference are kept."""
        body, kept, changes = self._start, list(edits[:settled]), list[Change]()
        recall = partial(self._memory.reasoning, self._scope)
        for number, edit in enumerate([*self._declared, *edits], -len(self._declared)):
            # To take back the proxy's own request for usage is no edit of the client's request.
            is_undoing = edit == NO_USAGE and "stream_options" not in self._asked
            if (is_undoing or self._allows(edit.rule)) and (edited := edit.apply(body, self._dialect, recall)) != body:
                body = edited
                changes += [] if is_undoing else [Change(edit.rule, str(edit))]
                kept += [edit] if settled is not None and number >= settled else []
        return _Attempt(self._asked if body == self._asked else body, tuple(kept), tuple(dict.fromkeys(changes)))


def _is_about_the_request(diagnosis: Diagnosis | None) -> bool:
    return diagnosis is not None and diagnosis.rule not in (*_OTHER_TROUBLE, "server-failed")


def _has_effects(body: Json) -> bool:
    """Whether a request that seemed to fail may yet have changed something, so that it must not go twice."""
    runs_tools = any(tool.get("type") == "mcp" for tool in objects_in(body.get("tools")))
    return runs_tools or any(map(body.get, ("background", "conversation", "mcp_servers", "thread")))
