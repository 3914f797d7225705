"""Checks a choice's finish reason against how it really ended. Reasons use Chat's vocabulary."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import inf

from ..delivery import Fix
from ..protocol import Choice, Event, Json, Part, Shape, Usage, shape_of
from .calls import is_only_unclosed
from .exchange import Exchange
from .leaks import will_lift_a_call
from .reasons import is_cut_short, meaning_of


@dataclass(frozen=True)
class Ending:
    """The evidence on how one choice ended. `usage` may be a running count, unless `usage_is_final`."""

    exchange: Exchange
    event: Event
    choice: Choice
    usage: Usage | None
    words: Mapping[str, str]
    usage_is_final: bool = True

    @property
    def calls(self) -> Sequence[Part]:
        return self.choice.calls

    def judge(self, said: str, restate: Callable[[Fix, str], None], *, may_claim_a_limit: bool = True) -> str:
        """Check the stated finish reason and return the true one. `restate` writes a corrected one to the event."""
        flag, request = self.exchange.flag, self.exchange.request
        facts: Json = {"said": self._word(said), "length": self._word("length"), "limit": request.limit}

        def correct(fix: Fix, reason: str) -> str:
            restate(fix, reason)
            return reason

        if is_cut_short(said):
            return said
        if cut := self._cut_call():
            facts |= {"call": cut.name, "text": cut.arguments}
            case = "no-limit" if request.limit is None else "under-limit" if self.is_under_limit else "default"
            fix = flag("length-overwritten", self.event, case, repairable=may_claim_a_limit, **facts)
            # Codex retries after an error, but gives up when told of a limit that it never set.
            if self.is_under_limit or (case == "no-limit" and self.exchange.is_translated):
                fix.fail()
            return correct(fix, "length")
        if said == "tool_calls" and not self.calls:
            fix = flag("tool-calls-finish-without-call", self.event, **facts)
            is_lost = request.forces_call or not (self.choice.text.strip() or self.choice.refusal)
            if is_lost and not self.is_at_limit and not will_lift_a_call(self.exchange, self.choice):
                fix.fail()
            return correct(fix, "length" if self.is_at_limit else "stop")
        if said == "stop" and self.calls and request.tool_choice != "named" and request.tools is not None:
            fix = flag("stop-after-tool-calls", self.event, expected=self._word("tool_calls"), **facts)
            said = correct(fix, "tool_calls")
        if self.is_at_limit and (fix := flag("finish-at-limit", self.event, opt_in=said == "stop", **facts)):
            return correct(fix, "length")
        return said

    def infer(self, pieces: int, elsewhere: str | None) -> str | None:
        """Guess the finish reason of a choice that gave none in the proper field. Its text came in `pieces` deltas.

        `elsewhere` is a reason found in another field. If that reports a failure, fail the reply and return None.
        """
        request, stated = self.exchange.request, meaning_of(elsewhere or "")
        if elsewhere and stated is None:
            self.exchange.flag("finish-reason-failure", self.event, said=elsewhere).fail()
            return None
        if is_cut_short(stated):
            return stated
        spent = (self.usage.output if self.usage and request.limit_binds_usage else None) or 0
        choices = request.choices or 1
        # Usage is a sum over the choices. A piece holds at least one token.
        if request.limit is not None and (spent >= request.limit * choices or min(spent, pieces) >= request.limit):
            return "length"
        if self._cut_call():
            return "length"
        return "tool_calls" if self.calls else "stop"

    def check_length(self) -> None:
        limit, spent = self.exchange.request.limit, self._spent
        if self.is_under_limit and limit is not None and spent < 0.9 * limit - 2:
            facts: Json = {"length": self._word("length"), "spent": spent, "limit": limit}
            self.exchange.flag("length-below-limit", self.event, **facts)

    @property
    def is_at_limit(self) -> bool:
        request = self.exchange.request
        return (
            request.choices == 1
            and request.limit is not None
            and request.limit_binds_usage
            and bool(self.usage and self.usage.output == request.limit)
        )

    @property
    def is_under_limit(self) -> bool:
        return self.usage_is_final and 0 < self._spent < (self.exchange.request.limit or 0)

    @property
    def _may_be_at_limit(self) -> bool:
        """Whether the reply may have hit the token limit. Without usage, its bytes are an upper bound on its tokens."""
        most = self._spent or sum(len(part.text.encode(errors="replace")) for part in self.choice.parts)
        return most >= (self.exchange.request.limit or inf)

    @property
    def _spent(self) -> int:
        """Output tokens, with any reasoning that the server counts only in the total."""
        usage = self.usage or Usage()
        rest = usage.total - usage.input if usage.total and usage.input else 0
        return max(usage.output or 0, rest)

    def _cut_call(self) -> Part | None:
        for call in self.calls:
            shape = Shape.COMPLETE if call.free_form else shape_of(call.arguments)
            if shape is Shape.CUT and (self._may_be_at_limit or not is_only_unclosed(self.exchange.request, call)):
                return call
            may_be_cut = self.exchange.request.requires_arguments(call.name) or (
                self.is_at_limit and call is self.calls[-1]
            )
            if shape is Shape.EMPTY and may_be_cut:
                return call
        return None

    def _word(self, reason: str) -> str:
        return self.words.get(reason, reason)
