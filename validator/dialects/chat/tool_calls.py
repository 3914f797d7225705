"""The tool calls of one choice: their indexes, ids, types and names."""

from ...checks import Arguments, CallIdentities, Exchange
from ...delivery import Fix
from ...protocol import ABSENT, Event, Json, Part, Shape, Spot, is_array, is_object, parse, shape_of
from ..content import signature_in
from .call import Entry, OpenCall
from .call_routing import Router
from .conversation import SIGNATURE_KEYS
from .copies import Copies


class ToolCalls:
    def __init__(self, exchange: Exchange, *, streamed: bool) -> None:
        self.named: list[OpenCall] = []
        self.is_legacy = False
        """The calls reach the client in the legacy `function_call` field."""
        self._exchange = exchange
        self._flag = exchange.flag
        self._streamed = streamed
        self._router = Router(exchange)
        self._unnamed: list[OpenCall] = []
        self._unsettled: list[OpenCall] = []
        self._identities = CallIdentities(exchange)
        self._copies = Copies(exchange, self._identities)
        self._current: OpenCall | None = None
        self._index_rule = "tool-index-gap"

    def snapshot(self) -> tuple[Part, ...]:
        return tuple(call.snapshot() for call in self.named)

    @property
    def steady_call(self) -> OpenCall | None:
        """The call being streamed, or None while anything about any call is ambiguous. Used by the fast path."""
        call = self._current
        is_in_doubt = self._unsettled or self._unnamed or self._router.went_by_text
        return None if is_in_doubt or call is None or call.may_be_a_copy or call.is_reopened else call

    def read(self, event: Event, delta: Json) -> bool:
        """Check the tool calls in `delta`. Return whether it has any part of a call."""
        if is_object(delta.get("function_call")) and not delta.get("tool_calls"):
            return self._read_legacy(event, delta)
        entries = delta.get("tool_calls")
        if is_object(entries):
            entries = [entries]
            self._flag("tool-calls-not-a-list", event).set(delta, "tool_calls", entries)
        if not is_array(entries):
            return False
        if not entries:
            self._flag("tool-calls-empty-list", event).remove(delta, "tool_calls")
            return False
        if self._exchange.request.legacy_functions and not self.named:
            self._flag("tool-call-form-wrong", event, "modern", repairable=False)
        seen: dict[OpenCall, Entry] = {}
        removals = [self._read_entry(event, fields, seen) if is_object(fields) else None for fields in entries]
        for call, entry in seen.items():
            self._copies.note(call, Spot(event, delta, "tool_calls"), entry)
        kept = [fields for fields, removal in zip(entries, removals, strict=True) if not removal]
        for removal in filter(None, removals):
            removal.record()
            removal.set(delta, "tool_calls", kept or ABSENT)
        return bool(seen or self._unnamed)

    def move_on(self, *, to: OpenCall | None = None, for_text: bool = False) -> None:
        """Release the held names and arguments that other output has settled. Text (`for_text`) releases them all."""
        if for_text or to is not None:
            self._copies.release(unless=to)
        for call in self._unsettled:
            if call is to:
                continue
            if for_text or self._may_be_whole(call.name):
                self._settle_name(call)
            if call.arguments.is_in_doubt and (for_text or self._looks_whole(call)):
                call.arguments.let_go()
        self._unsettled = [call for call in self._unsettled if call.name_hold or call.arguments.is_in_doubt]

    def let_go(self, *, cut_short: bool) -> None:
        self._copies.release()
        for call in self._unsettled:
            self._settle_name(call)
            call.arguments.let_go(cut_short=cut_short and call is self._current)
        self._unsettled.clear()

    def check_finished(self, *, cut_short: bool) -> None:
        for call in self.named:
            is_our_reading = (call.is_guesswork or call.arguments.fix) and not call.is_free_form
            if is_our_reading and shape_of(call.arguments.text) is Shape.BROKEN:
                self._flag("tool-piece-ambiguous", call.opener.event, "garbled", name=call.name).fail()
        for call in self._unnamed:
            if any(entry.text for entry in call.nameless) and not cut_short:
                self._flag("tool-name-missing", call.opener.event).fail()
            else:
                was_withheld = self._exchange.will_repair("tool-name-late")
                self._flag("tool-call-empty", call.opener.event, repairable=was_withheld).record()
        self._unnamed.clear()

    def _read_legacy(self, event: Event, delta: Json) -> bool:
        fields: Json = {"index": 0, "function": delta["function_call"]}
        if not any(delta["function_call"].values()):
            return False
        if not self.named:
            fields |= {"id": self._exchange.make_id(event), "type": "function"}
        self.is_legacy = True
        if self._exchange.request.legacy_functions is False and (fix := self._flag("tool-call-form-wrong", event)):
            self.is_legacy = False
            fix.set(delta, "tool_calls", [fields])
            fix.remove(delta, "function_call")
        if removal := self._read_entry(event, fields, {}):
            removal.remove(delta, "function_call" if self.is_legacy else "tool_calls")
        return True

    def _read_entry(self, event: Event, fields: Json, seen: dict[OpenCall, Entry]) -> Fix | None:
        """Check one entry. Return the fix that removes it from its event, if there is one."""
        entry = Entry(self._exchange, event, fields)
        call = self._router.find(entry) if self._streamed else None
        if call is None:
            if not (entry.id or entry.name or entry.text):
                return self._flag("tool-call-empty", event)
            if copy := self._copies.check_whole(entry, self.named[-1] if self.named else None):
                return copy
            call = OpenCall(self._exchange, entry)
            if self._router.add(call):
                self._index_rule = "tool-index-reused"
        if call.dropped_by:
            if entry.text.strip():
                call.dropped_by.fail()
            return call.dropped_by
        if call.name:
            self._continue(call, entry)
        elif entry.name:
            self._open(call, entry)
        else:
            return self._await_name(call, entry)

        self._read_arguments(call, entry)
        if call.may_be_a_copy and call.arguments.is_complete:
            if removal := self._copies.judge(call, entry, can_drop=call not in seen):
                self.named.remove(call)
                call.dropped_by, self._current = removal, None
                return removal
        if call not in seen:
            seen[call] = entry
            return None
        return self._merge(call, seen[call], entry)

    def _await_name(self, call: OpenCall, entry: Entry) -> Fix:
        if not call.nameless:
            self._unnamed.append(call)
        call.nameless.append(entry)
        return self._exchange.anticipate(entry.event, "tool-name-late")

    def _open(self, call: OpenCall, entry: Entry) -> None:
        event, fields = entry.event, entry.fields
        if call.nameless:
            self._bring_forward(call, entry)
        call.opener, call.index, call.name = entry, len(self.named), entry.name
        self.named.append(call)
        if self._streamed:
            self._check_index(call, entry)
        elif not isinstance(entry.payload.get(entry.text_key), str):
            event.assume(entry.payload, entry.text_key, entry.text)

        call.id = call.sent_id or entry.id
        salt = f"{call.index} {call.name} {len(self._identities)}"
        call.renamed_by = self._identities.check_id(Spot(event, fields, "id"), call.id, salt, call.snapshot)
        if call.renamed_by is not None:
            call.may_be_a_copy = bool(call.id) and parse(entry.text) is None
            call.sent_id, call.id = call.id, fields["id"]
            if call.may_be_a_copy and self._streamed:
                self._copies.hold(call)
        if fields.get("type") != entry.kind:
            self._flag("tool-type-missing", event, expected=entry.kind).set(fields, "type", entry.kind)

        if self._identities.check_name(Spot(event, entry.payload, "name")):
            call.name = entry.payload["name"]
        elif self._streamed and self._may_grow(call.name, entry):
            call.name_hold = self._exchange.outbox.hold(event)

    def _bring_forward(self, call: OpenCall, entry: Entry) -> None:
        """Merge a call's earlier, nameless entries into the entry that brings its name."""
        fix = self._flag("tool-name-late", entry.event)
        if not fix.record():  # The client got the earlier pieces unchanged, so they cannot be repaired.
            call.arguments = Arguments(self._exchange, free_form=True)
        text = "".join(earlier.text for earlier in [*call.nameless, entry])
        for earlier in call.nameless:
            for source, target in ((earlier.fields, entry.fields), (earlier.payload, entry.payload)):
                for key, value in source.items():
                    if value and key not in (entry.kind, "index") and (key == "id" or not target.get(key)):
                        fix.set(target, key, call.sent_id or value if key == "id" else value)
        fix.set(entry.payload, entry.text_key, text)
        call.nameless.clear()
        self._unnamed.remove(call)

    def _continue(self, call: OpenCall, entry: Entry) -> None:
        event, fields = entry.event, entry.fields
        self._check_index(call, entry)
        if fields.get("id"):
            rule = "tool-id-repeated" if fields["id"] == call.sent_id else "tool-id-changed"
            fix = self._flag(rule, event, id=fields["id"], first=call.sent_id)
            (fix or call.renamed_by or fix).set_at(Spot(event, fields, "id"), ABSENT)
        blanks = [(fields, "id", ""), (entry.payload, "name", ""), (fields, "type", ""), (fields, "type", None)]
        for holder, key, blank in blanks:
            if holder.get(key, ABSENT) == blank:
                self._flag("tool-field-blank", event, key=key, value=blank).remove(holder, key)
        if entry.name:
            self._continue_name(call, entry)
        if call.name_hold and not self._may_grow(call.name, entry):
            self._settle_name(call)

    def _continue_name(self, call: OpenCall, entry: Entry) -> None:
        joined = call.name + entry.name
        if call.is_named(entry.name) and not (call.name_hold and self._router.could_be_a_name(joined)):
            fix = self._flag("tool-name-repeated", entry.event, name=entry.name)
        elif call.name_hold:
            fix = self._flag("tool-name-split", entry.event, first=call.name, name=entry.name)
            is_growing = entry.name.startswith(call.name) and not self._router.could_be_a_name(joined)
            call.name = entry.name if is_growing else joined
            fix.set_at(Spot(call.opener.event, call.opener.payload, "name"), call.name)
        else:
            fix = self._flag("tool-name-changed", entry.event, first=call.name, name=entry.name)
            fix.fail()
        fix.remove(entry.payload, "name")

    def _check_index(self, call: OpenCall, entry: Entry) -> None:
        if entry.index == call.index:
            return
        if entry.index is None:
            rule = "tool-index-missing"
        else:
            rule = self._index_rule if call.sent_index in (entry.index, None) else "tool-index-changed"
        fix = self._flag(rule, entry.event, index=entry.index, expected=call.index)
        fix.set(entry.fields, "index", call.index)

    def _read_arguments(self, call: OpenCall, entry: Entry) -> None:
        if self._streamed and entry.payload.get(entry.text_key, ABSENT) is None:
            # Without the key, a client that appends null would append "undefined".
            self._flag("tool-field-blank", entry.event, "null", key=entry.text_key).set_at(entry.text_spot, "")
        if call is not self._current:
            if entry is not call.opener and entry.text:
                self._flag("tool-calls-interleaved", entry.event, index=call.index)
            self.move_on(to=call)
            self._current = call
        call.arguments.add(entry.text_spot)
        if signature := signature_in(entry.fields, SIGNATURE_KEYS):
            call.signature = (call.signature or {}) | {key: value for key, value in signature.items() if value}
        is_unsettled = bool(call.name_hold) or call.arguments.is_in_doubt
        if is_unsettled != (call in self._unsettled):
            (self._unsettled.append if is_unsettled else self._unsettled.remove)(call)

    def _merge(self, call: OpenCall, first: Entry, second: Entry) -> Fix:
        """Join two entries for one call in one event."""
        is_plain = not call.arguments.is_in_doubt and len(second.payload) <= 1 and bool(first.payload)
        is_plain = is_plain and second.fields.keys() <= {"index", "type", "id", second.kind}
        fix = self._flag("tool-entries-split", second.event, repairable=is_plain, index=call.index)
        if fix:
            fix.set_at(first.text_spot, first.text + second.text)
        return fix

    def _looks_whole(self, call: OpenCall) -> bool:
        is_placeholder = self._exchange.request.requires_arguments(call.name) and parse(call.arguments.text) == {}
        return call.arguments.is_complete and not is_placeholder

    def _may_be_whole(self, name: str) -> bool:
        tools = self._exchange.request.tools
        return tools is None or name in tools

    def _may_grow(self, name: str, latest: Entry) -> bool:
        """Whether more of the name could still come. Arguments end a name that is valid as it is."""
        tools = self._exchange.request.tools
        if latest.text and self._may_be_whole(name):
            return False
        return tools is None or any(other != name and other.startswith(name) for other in tools)

    def _settle_name(self, call: OpenCall) -> None:
        if call.name_hold:
            call.name_hold.release()
