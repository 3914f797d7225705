"""Checks how each choice ends.

A finish chunk is held until the stream ends or another choice's chunk arrives, because what follows can prove it wrong:
more output, a second finish, usage at the limit, an error. Then the choice is settled: checked as a whole, once, and
released.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ...checks import Ending, Exchange, check_calls, check_substance, check_text, is_cut_short
from ...delivery import Fix, Hold
from ...protocol import Event, Json, Spot, objects_in
from .message import Message
from .usage import UsagePlacement


@dataclass(eq=False)
class ChoiceState:
    index: int
    message: Message
    latest: Spot
    """The `finish_reason` of the choice's latest chunk."""
    skimmed: Event | None = None
    """The last chunk after that one, if later ones took the fast path."""
    reason: str | None = None
    terminal: Spot | None = None
    """Where the finish reason for the client is, while it can still be changed."""
    moved_by: Fix | None = None
    """The fix that removed an early finish reason because more output followed."""
    is_delivered: bool = False
    has_stray_finish: bool = False
    """A repeated finish was not repaired, so the client has the earlier one whatever becomes of `terminal`."""
    is_settled: bool = False
    went_on: int = 0
    """How many chunks of output have come since the last finish."""
    always_finishes: bool = False
    """Consecutive output chunks each carry a finish reason, so one does not signal the end."""
    elsewhere: str | None = None
    """A finish reason seen since the last output, under a key where no client looks."""
    has_audio_ended: bool = False

    @property
    def has_ended(self) -> bool:
        return bool(self.reason or self.elsewhere or self.has_audio_ended)

    @property
    def finish(self) -> str | None:
        return "tool_calls" if self.reason == "function_call" else self.reason


class Finishes:
    def __init__(self, exchange: Exchange, usage: UsagePlacement, make_chunk: Callable[[Event], Event]) -> None:
        self._exchange = exchange
        self._flag = exchange.flag
        self._usage = usage
        self._make_chunk = make_chunk
        self._held: dict[ChoiceState, Hold] = {}

    def output_arrived(self, choice: ChoiceState, event: Event) -> None:
        if choice.reason is None or choice.reason == "error":
            return
        choice.went_on += 1
        can_move = not (choice.is_delivered or choice.has_stray_finish)
        fix = self._flag("content-after-finish", event, repairable=can_move, said=choice.reason)
        if choice in self._held:
            self._withdraw(choice, fix)
            choice.is_delivered, choice.moved_by = not fix, fix

    def finish_arrived(self, choice: ChoiceState, spot: Spot, reason: str) -> None:
        choice.went_on = 0
        if reason == "error":
            choice.reason = reason
            return
        if choice.reason is not None:
            case = "filter" if "content_filter_offsets" in spot.holder else "default"
            fix = self._flag("terminal-chunk-repeated", spot.event, case, first=choice.reason, said=reason)
            first, reason = choice.reason, _outranking(choice, reason)
            if choice.is_delivered:
                fix.set_at(spot, None)
                if is_cut_short(reason) and not is_cut_short(first):
                    fix.fail()
                return
            if choice.terminal:
                self._withdraw(choice, fix)
                choice.has_stray_finish |= not fix
            fix.set_at(spot, reason)
        choice.reason = reason
        choice.message.calls.move_on()
        self._hold(choice, spot)

    def others_arrived(self, choices: list[ChoiceState]) -> None:
        for choice in [held for held in self._held if held not in choices]:
            self.settle(choice, None)

    def supply(self, choice: ChoiceState, event: Event, case: str, before: Event | None) -> None:
        """Infer a missing finish reason, add it, and settle the choice."""
        choice.message.let_go(cut_short=False)
        inferred = self._ending(choice, event).infer(choice.message.pieces, choice.elsewhere)
        if inferred is None:
            return
        choice.reason = self._word(choice, inferred)
        facts: Json = {"index": choice.index, "inferred": choice.reason, "word": choice.elsewhere}
        fix = self._flag("finish-reason-missing", event, "elsewhere" if choice.elsewhere else case, **facts)
        if fix or case == "body":
            self._place(choice, fix, before)
        self.settle(choice, before, is_inferred=True)
        choice.reason = None

    def settle(self, choice: ChoiceState, before: Event | None, *, is_inferred: bool = False) -> None:
        """Run the choice's final checks and release its finish chunk. Any new chunk goes in front of `before`."""
        if choice.is_settled or choice.finish is None:
            return
        choice.is_settled = True
        message, reason = choice.message, choice.finish
        message.let_go(cut_short=is_cut_short(reason))
        if reason == "error":
            return
        if choice.went_on and choice.moved_by and not choice.is_delivered:
            self._place(choice, choice.moved_by, before)
        event = choice.terminal.event if choice.terminal else choice.skimmed or choice.latest.event
        message.calls.check_finished(cut_short=is_cut_short(reason))
        if not is_inferred and self._exchange.failure is None:
            reason = self._judge(choice, event, reason)
        self._fill_empty_arguments(choice, event, reason)
        snapshot = message.snapshot(reason)
        check_calls(self._exchange, event, snapshot, reason)
        check_text(self._exchange, event, snapshot, reason)
        if reason == "stop" and not message.has_media and self._exchange.failure is None:
            usage, has_reasoned = self._usage.counts, message.has_hidden_reasoning
            check_substance(self._exchange, event, snapshot, usage, has_reasoned=has_reasoned)
        if choice in self._held:
            self._held.pop(choice).release()
        choice.is_delivered = True

    def _judge(self, choice: ChoiceState, event: Event, said: str) -> str:
        def restate(fix: Fix, reason: str) -> None:
            if choice.terminal:
                fix.set_at(choice.terminal, self._word(choice, reason))
            elif is_cut_short(reason):
                fix.fail()

        cut, ending = choice.message.content.cut, self._ending(choice, event)
        if cut and not ending.calls:
            restate(cut.fix, "stop")
            return "stop"
        if said == "length":
            ending.check_length()
        elif said == "tool_calls" and ending.calls and choice.reason != (word := self._word(choice, said)):
            restate(self._flag("finish-reason-alias", event, said=choice.reason, expected=word), said)
        return ending.judge(said, restate)

    def _fill_empty_arguments(self, choice: ChoiceState, event: Event, reason: str) -> None:
        """Give `{}` to each finished call that has no arguments and needs none."""
        calls = choice.message.calls
        for call in calls.named[:-1] if is_cut_short(reason) else calls.named:
            if call.is_free_form or not call.arguments.is_empty:
                continue
            request = self._exchange.request
            can_fill = (
                call.name in (request.tools or ())
                and not request.requires_arguments(call.name)
                and bool(choice.terminal)
            )
            fix = self._flag("tool-arguments-empty", call.opener.event, repairable=can_fill, name=call.name)
            if not fix:
                continue
            call.arguments.supply("{}")
            if call.opener.event is event:
                fix.set_at(call.opener.text_spot, "{}")
                continue
            piece = {"arguments": "{}"}
            entry = {"index": call.index, "function": piece}
            part = choice.message.blank_part(choice.index)
            part["delta"] = {"function_call": piece} if calls.is_legacy else {"tool_calls": [entry]}
            self._add_chunk(fix, event, part, before=event)

    def _place(self, choice: ChoiceState, fix: Fix, before: Event | None) -> None:
        """Put the finish reason in the body, or on the choice's latest chunk if held for its usage, or on a new one."""
        spot = choice.latest
        if spot.event.is_body or spot.event is self._usage.held:
            fix.set_at(spot, choice.reason)
        else:
            part = choice.message.blank_part(choice.index) | {"finish_reason": choice.reason}
            near, usage = before or spot.event, self._usage.held
            before = usage if usage and not objects_in(usage.data.get("choices")) else before
            spot = Spot(self._add_chunk(fix, near, part, before), part, "finish_reason")
        self._hold(choice, spot)

    def _add_chunk(self, fix: Fix, near: Event, part: Json, before: Event | None) -> Event:
        chunk = self._make_chunk(near)
        chunk.data["choices"] = [part]
        fix.insert(chunk, before)
        return chunk

    def _hold(self, choice: ChoiceState, spot: Spot) -> None:
        choice.terminal = spot
        self._held[choice] = self._exchange.outbox.hold(spot.event)

    def _withdraw(self, choice: ChoiceState, fix: Fix) -> None:
        spot = choice.terminal
        assert spot is not None
        fix.set_at(spot, None)
        if not spot.event.raw and not spot.event.data.get("usage"):
            fix.drop(spot.event)
        choice.terminal = None
        self._held.pop(choice).release()

    def _ending(self, choice: ChoiceState, event: Event) -> Ending:
        return Ending(
            self._exchange, event, choice.message.snapshot(None), self._usage.counts, {}, self._usage.is_final
        )

    @staticmethod
    def _word(choice: ChoiceState, reason: str) -> str:
        return "function_call" if reason == "tool_calls" and choice.message.calls.is_legacy else reason


def _outranking(choice: ChoiceState, second: str) -> str:
    first = choice.reason or second
    if is_cut_short(second) or is_cut_short(first):
        return second if is_cut_short(second) else first
    if "stop" not in (first, second):
        return second
    other = first if second == "stop" else second
    return other if choice.message.calls.named else "stop"
