"""Decides which call a `tool_calls` entry belongs to, when its index cannot be trusted."""

from ...checks import Exchange
from ...protocol import parse
from .call import Entry, OpenCall


class Router:
    def __init__(self, exchange: Exchange) -> None:
        self.went_by_text = False
        """Routing the latest entry depended on whether a call's arguments were complete."""
        self._exchange = exchange
        self._by_index: dict[int, OpenCall] = {}
        self._by_id: dict[str, OpenCall] = {}
        self._calls: list[OpenCall] = []
        self._reuses_indexes = False

    def find(self, entry: Entry) -> OpenCall | None:
        """The call that `entry` continues, or None if it opens one."""
        self.went_by_text = entry.index is not None and entry.index not in self._by_index
        if self.went_by_text:
            return self._find_for_new_index(entry) if not entry.name or self._lacks_its_id(entry) else None
        call = self._by_index.get(entry.index) if entry.index is not None else None
        if entry.id in self._by_id and (call is None or self._by_id[entry.id].sent_index == entry.index):
            call = self._by_id[entry.id]
        elif self._calls and (call is None or (self._reuses_indexes and call is self._calls[-1])):
            call = self._calls[-1]
            if not entry.name and entry.text:
                self._check_ambiguity(entry)
                call.is_guesswork = len(self._calls) > 1
        if call is None or self._opens_another(call, entry):
            return None
        call.is_guesswork |= bool(entry.id and entry.name) and entry.id != call.sent_id
        self._check_reopening(call, entry)
        return call

    def add(self, call: OpenCall) -> bool:
        """Register a new call. Return whether its index was already taken."""
        is_taken = call.sent_index in self._by_index
        self._reuses_indexes |= is_taken
        if call.sent_index is not None:
            self._by_index[call.sent_index] = call
        if call.sent_id:
            self._by_id[call.sent_id] = call
        self._calls.append(call)
        return is_taken

    def could_be_a_name(self, text: str) -> bool:
        return any(name.startswith(text) for name in self._exchange.request.tools or ())

    def _find_for_new_index(self, entry: Entry) -> OpenCall | None:
        """The call that an entry with an unseen index continues, if any. Some servers number pieces, not calls."""
        call = self._by_id.get(entry.id) if entry.id else self._calls[-1] if self._calls else None
        if call is None or (entry.name and not call.is_named(entry.name)):
            return None
        return call if entry.text and not call.arguments.is_complete else None

    def _lacks_its_id(self, entry: Entry) -> bool:
        """Whether the entry has neither id nor type, though the last call had an id. If so, its name opens no call."""
        return bool(self._calls and self._calls[-1].sent_id) and not entry.id and "type" not in entry.fields

    def _check_ambiguity(self, entry: Entry) -> None:
        # A call with no arguments yet may simply take none, so only one that still awaits arguments is a candidate.
        rivals = [call for call in self._calls[-8:-1] if self._awaits_arguments(call)]
        if rivals:
            self._exchange.flag("tool-piece-ambiguous", entry.event, count=len(rivals) + 1).refuse()

    def _check_reopening(self, call: OpenCall, entry: Entry) -> None:
        if call.is_reopened and entry.text.strip():
            self._exchange.flag("tool-piece-ambiguous", entry.event, "reopened", name=call.name).refuse()
        elif call.is_named(entry.name) and not call.is_free_form:
            may_be_a_placeholder = call.arguments.is_in_doubt and self._exchange.request.requires_arguments(call.name)
            is_whole = call.arguments.is_complete and not may_be_a_placeholder
            call.repeats_name |= not is_whole
            call.is_reopened = is_whole and not call.repeats_name and not entry.text

    def _awaits_arguments(self, call: OpenCall) -> bool:
        if call.arguments.is_empty:
            return self._exchange.request.requires_arguments(call.name)
        return not call.is_free_form and not call.arguments.is_complete

    def _opens_another(self, call: OpenCall, entry: Entry) -> bool:
        has_new_id = bool(entry.id) and entry.id != call.sent_id
        looks_like_opener = "type" in entry.fields or not call.had_type
        if not call.name:
            return False
        if not entry.name:
            return has_new_id and not entry.text and "type" in entry.fields and not self._awaits_arguments(call)
        if not call.is_named(entry.name):
            if call.name_hold and self._continues_name(call, entry, has_new_id):
                return False
            is_declared = entry.name in (self._exchange.request.tools or ())
            return has_new_id or (is_declared and not self._lacks_its_id(entry)) or call.arguments.is_complete
        if not call.arguments.is_complete:
            return has_new_id and call.arguments.is_empty and not entry.text and not self._awaits_arguments(call)
        if has_new_id:
            return bool(entry.text) or looks_like_opener
        if not entry.text.strip():
            return not call.sent_id and "type" in entry.fields
        # The same name and no new id: the same call again, unless its arguments say otherwise.
        if (again := parse(entry.text)) is None or again == (sent := call.arguments.value):
            return entry.index is None and not call.sent_id
        return sent != {}

    def _continues_name(self, call: OpenCall, entry: Entry, has_new_id: bool) -> bool:
        if self._exchange.request.tools is None:
            return not has_new_id
        if self.could_be_a_name(call.name + entry.name):
            return True
        is_growing = entry.name.startswith(call.name) and self.could_be_a_name(entry.name)
        return is_growing and not (has_new_id and call.name in self._exchange.request.tools)
