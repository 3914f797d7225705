"""Connects one request to the proxy's memory of earlier exchanges."""

from collections.abc import Sequence
from functools import cached_property

from aiohttp import web

from ...validator import Checker
from ...validator.privacy import is_secret
from ...validator.protocol import Part
from ...validator.requests import Memory, Outgoing


class Precedent:
    """One request's view of `Memory`, to read and to update. `outgoing` is the client's request before any edit."""

    def __init__(self, memory: Memory, request: web.BaseRequest, outgoing: Outgoing) -> None:
        self._memory = memory
        self._request = request
        self._asked = outgoing.asked
        self._model = Memory.scope(request.path, outgoing.asked.model)

    @property
    def parser_works(self) -> bool:
        return self._model in self._memory.working_parsers

    @property
    def has_ended_bare(self) -> bool:
        return bool(self._memory.bare_ends) and self._key in self._memory.bare_ends

    def retries_left(self, allowed: int) -> int:
        """How many retries the proxy may still make. A client's own retries of a request share one allowance.

        The official SDKs mark a retry in a header. Other clients are recognised by the repeated request.
        """
        is_a_retry = self._request.headers.get("X-Stainless-Retry-Count", "0") != "0"
        spent = self._memory.retries.get(self._key) if self._memory.retries else None
        if spent is None:
            return 0 if is_a_retry else allowed
        self._memory.retries[self._key] = spent  # Each of the client's tries keeps it from expiring.
        return allowed - spent

    def count_retry(self) -> None:
        self._memory.retries[self._key] = self._memory.retries.get(self._key, 0) + 1

    def recall(self) -> list[Sequence[Part]]:
        return self._memory.recall(self._scope, self._asked.conversation())

    def learn(self, checker: Checker, *, keeps_reasoning: bool) -> None:
        memory = self._memory
        if failure := checker.failure:
            if failure.code == "finish-reason-missing":
                memory.bare_ends[self._key] = True
            return
        if checker.is_empty_so_far:  # Some clients retry that, so it is no success.
            return
        for by_request in filter(None, (memory.retries, memory.bare_ends)):
            by_request.pop(self._key, None)
        for choice in checker.reply.choices[:1] if self._asked.body.get("tools") or self._asked.listed_tools else ():
            # A server may force a call by a grammar, and have no parser for any other.
            if choice.calls and not self._asked.forces_call:
                memory.working_parsers[self._model] = True
            if keeps_reasoning:
                memory.keep(self._scope, self._asked.conversation, choice)

    @cached_property
    def _scope(self) -> bytes:
        keys = sorted((name.lower(), value) for name, value in self._request.headers.items() if is_secret(name))
        return Memory.scope(keys, self._request.rel_url.raw_path_qs, self._asked.model)

    @cached_property
    def _key(self) -> bytes:
        return self._asked.digest(self._scope)
