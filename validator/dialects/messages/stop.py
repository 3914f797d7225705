"""How a message ends: its stop reason and its usage."""

from ...checks import (
    Cut,
    Ending,
    Exchange,
    check_calls,
    check_final_usage,
    check_substance,
    check_text,
    counts_in,
    is_cut_short,
    meaning_of,
    tells_of_failure,
)
from ...delivery import Fix
from ...protocol import Event, Json, Spot, Usage, as_object, as_text, is_count, is_object
from .content import Content
from .reply import USAGE_KEYS
from .spec import MESSAGES

_OWN_WORDS = (*MESSAGES.finish_words.values(), "stop_sequence", "model_context_window_exceeded")
UNFINISHED = ("pause_turn", "compaction", "server_timeout", "schema_enforcement_failed")
"""Anthropic's stop reasons that have no Chat equivalent. Each tells the client that it has no answer yet."""


class Stop:
    def __init__(self, exchange: Exchange, content: Content) -> None:
        self.reason: str | None = None
        """The stop reason in Chat's vocabulary. Stop reasons are an open set, so any other stays as it came."""
        self.usage: Usage | None = None
        self._counts: Json = {}
        self._exchange = exchange
        self._flag = exchange.flag
        self._content = content

    def read_reason(self, spot: Spot) -> str | None:
        said = as_text(spot.value)
        reason = meaning_of(said)
        if reason and said not in _OWN_WORDS:
            word = MESSAGES.finish_words.get(reason, "tool_use")
            self._flag("finish-reason-alias", spot.event, said=said, expected=word, key=spot.key).set_at(spot, word)
            return meaning_of(word)
        if not reason and said not in UNFINISHED and tells_of_failure(said):
            fix = self._flag("finish-reason-failure", spot.event, said=said, key=spot.key)
            fix.set_at(spot, None)
            fix.fail()
            return "error"
        return reason or said or None

    def read_usage(self, event: Event, holder: Json, *required: str) -> None:
        if not is_object(holder.get("usage")):
            self._flag("message-usage-missing", event, "object").set(holder, "usage", {})
        usage = holder["usage"]
        for key in required:
            if usage.get(key) is None and (fix := self._flag("message-usage-missing", event, opt_in=True, key=key)):
                fix.set(usage, key, 0)
        counts = {key: value for key, value in as_object(usage).items() if is_count(value)}
        if "output_tokens" not in required:
            counts.pop("output_tokens", None)  # At the start of a stream it is only a placeholder.
        if counts:
            self._counts |= counts
            self.usage = counts_in(self._counts, USAGE_KEYS)

    def infer(self, event: Event, elsewhere: str | None) -> str | None:
        return self._ending(event).infer(0, elsewhere)

    def settle(self, spot: Spot, *, is_inferred: bool = False) -> None:
        """Check the stop reason at `spot`, then run the final checks on the content and the usage."""
        event, reason = spot.event, meaning_of(as_text(spot.value)) or as_text(spot.value)

        def restate(fix: Fix, truth: str) -> None:
            fix.set_at(spot, MESSAGES.word_for(truth))
            if spot.holder.get("stop_sequence"):
                fix.set_at(spot._replace(key="stop_sequence"), None)

        ending, answer = self._ending(event), self._content.last_text
        if answer and answer.cut and not ending.calls and spot.value:
            reason = self._end_at(spot, answer.cut)
        elif spot.value == "max_tokens":
            ending.check_length()
        elif reason and not is_inferred:
            reason = ending.judge(reason, restate)
        if (spot.value == "stop_sequence") != bool(spot.holder.get("stop_sequence")):
            self._flag("stop-sequence-mismatch", event, said=spot.value, sequence=spot.holder.get("stop_sequence"))
        choice = self._content.snapshot(reason)
        if reason != "schema_enforcement_failed":
            check_calls(self._exchange, event, choice, reason)
        check_text(self._exchange, event, choice, reason, answer.text if answer else "")
        kinds = {block.kind for block in self._content.blocks} - {"text"}
        if reason == "stop" and kinds <= {"thinking", "redacted_thinking"} and self._exchange.failure is None:
            check_substance(self._exchange, event, choice, self.usage, has_reasoned=bool(kinds))
        if not is_cut_short(reason):
            self._content.check_signatures(event)
        if self.usage:
            check_final_usage(self._exchange, event, self.usage, has_output=bool(choice.text or choice.calls))

    def _end_at(self, spot: Spot, cut: Cut) -> str:
        is_stop_string = cut.stop in self._exchange.request.stop
        cut.fix.set_at(spot, "stop_sequence" if is_stop_string else "end_turn")
        cut.fix.set_at(spot._replace(key="stop_sequence"), cut.stop if is_stop_string else None)
        return "stop"

    def _ending(self, event: Event) -> Ending:
        limit = self._exchange.request.limit
        is_spent = limit is not None and self.usage is not None and self.usage.output == limit
        return Ending(
            self._exchange, event, self._content.snapshot(None, may_be_cut=is_spent), self.usage, MESSAGES.finish_words
        )
