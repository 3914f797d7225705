"""Faults in a chat reply's tool calls."""

import copy
import json
from collections.abc import Callable, Iterator

from ..protocol import Json, as_object, as_text, encode, is_count, is_object, objects_in, parse
from .registry import Effect, dropping, fault, register
from .wire import Wire


def streamed_calls(wire: Wire) -> dict[tuple[object, int], list[Json]]:
    """The entries of each call, by choice and by the order in which the calls open."""
    calls: dict[tuple[object, int], list[Json]] = {}
    latest: dict[object, list[Json]] = {}
    for _, part in wire.streamed_parts:
        choice = part.get("index") if wire.request.get("n", 1) > 1 else 0
        for entry in objects_in(as_object(part.get("delta")).get("tool_calls")):
            if choice not in latest or entry.get("type") == "function":
                latest[choice] = calls[choice, len(calls)] = []
            latest[choice].append(entry)
    return calls


def _entries(wire: Wire) -> list[Json]:
    return [entry for message in wire.messages for entry in objects_in(message.get("tool_calls"))]


def _calls_in_pieces(wire: Wire) -> Iterator[tuple[Json, list[Json]]]:
    """Each streamed call's first entry, with the later entries that hold its arguments."""
    for opener, *rest in streamed_calls(wire).values():
        if rest and all(as_text(as_object(entry.get("function")).get("arguments")) for entry in rest):
            yield opener, rest


def _arguments(entries: list[Json]) -> str:
    return "".join(as_text(as_object(entry.get("function")).get("arguments")) for entry in entries)


register("tool-index-missing", dropping("index", lambda wire: _entries(wire) if wire.is_stream else []))
register("tool-id-missing", dropping("id", _entries))
register("tool-type-missing", dropping("type", _entries))


@fault()
def tool_index_reused(wire: Wire) -> None:
    for entry in _entries(wire):
        if "index" in entry:
            entry["index"] = 0


@fault()
def tool_index_gap(wire: Wire) -> None:
    for entry in _entries(wire):
        if is_count(entry.get("index")):
            entry["index"] += 1


@fault()
def tool_calls_not_a_list(wire: Wire) -> None:
    for message in wire.messages:
        if len(objects_in(message.get("tool_calls"))) == 1 == len(message["tool_calls"]):
            message["tool_calls"] = message["tool_calls"][0]


@fault()
def tool_calls_empty_list(wire: Wire) -> None:
    for message in wire.messages:
        message.setdefault("tool_calls", [])


@fault()
def tool_call_empty(wire: Wire) -> None:
    for message in wire.messages[:1]:
        message.setdefault("tool_calls", [{"index": 0, "id": ""}])


@fault()
def tool_id_duplicate(wire: Wire) -> None:
    openers = [entry for entry in _entries(wire) if entry.get("id")]
    calls = streamed_calls(wire).values() if wire.is_stream else ([entry] for entry in openers)
    said = [(as_object(call[0].get("function")).get("name"), _arguments(call)) for call in calls]
    # Two calls that are alike in their id too are one call, sent twice.
    for entry in openers if len(set(map(str, said))) == len(openers) > wire.request.get("n", 1) else ():
        entry["id"] = openers[0]["id"]


@fault()
def tool_call_resent(wire: Wire) -> None:
    calls = list(streamed_calls(wire).values()) if wire.request.get("n", 1) == 1 else []
    if calls and calls[-1][0].get("id") and is_object(parse(text := _arguments(calls[-1]))):
        opener = calls[-1][0]
        again = opener | {"index": len(calls), "function": opener["function"] | {"arguments": text}}
        chunk, part = next(found for found in wire.parts if _holds(found[1], calls[-1][-1]))
        part = part | {"delta": {"tool_calls": [again]}, "finish_reason": None}
        wire.events.insert(wire.position(chunk) + 1, chunk | {"choices": [part]})


@fault()
def tool_id_repeated(wire: Wire) -> None:
    for opener, rest in _calls_in_pieces(wire):
        for entry in rest if opener.get("id") else ():
            entry["id"] = opener["id"]


@fault()
def tool_id_changed(wire: Wire) -> None:
    for _, rest in _calls_in_pieces(wire):
        for number, entry in enumerate(rest):
            entry["id"] = f"piece_{number}"


@fault()
def tool_field_blank(wire: Wire) -> None:
    for _, rest in _calls_in_pieces(wire):
        for entry in rest:
            entry["type"] = ""


@fault()
def tool_name_repeated(wire: Wire) -> None:
    for opener, rest in _calls_in_pieces(wire):
        for entry in rest:
            entry["function"].setdefault("name", opener["function"].get("name"))


@fault()
def tool_name_late(wire: Wire) -> None:
    for opener, rest in _calls_in_pieces(wire):
        if not rest[0]["function"].get("name"):
            rest[0]["function"]["name"] = opener["function"].pop("name", None)


@fault()
def tool_name_split(wire: Wire) -> None:
    for opener, rest in _calls_in_pieces(wire):
        name = as_text(opener["function"].get("name"))
        if len(name) > 2 and not rest[0]["function"].get("name"):
            opener["function"]["name"], rest[0]["function"]["name"] = name[:2], name[2:]


@fault(Effect.DAMAGED)
def tool_undeclared(wire: Wire) -> None:
    for entry in _entries(wire):
        if as_object(entry.get("function")).get("name"):
            entry["function"]["name"] = "undeclared"


@fault()
def tool_arguments_not_a_string(wire: Wire) -> None:
    for entry in _entries(wire) if not wire.is_stream else ():
        if is_object(value := parse(as_text(as_object(entry.get("function")).get("arguments")))):
            entry["function"]["arguments"] = value


@fault()
def tool_arguments_cumulative(wire: Wire) -> None:
    for opener, rest in _calls_in_pieces(wire):
        if is_object(parse(_arguments([opener, *rest]))):
            for number in reversed(range(len(rest))):
                rest[number]["function"]["arguments"] = _arguments([opener, *rest[: number + 1]])


@fault()
def tool_arguments_placeholder(wire: Wire) -> None:
    for opener, rest in _calls_in_pieces(wire):
        if opener["function"].get("arguments") == "" and parse(_arguments(rest)):
            opener["function"]["arguments"] = "{}"


@fault()
def tool_arguments_resent(wire: Wire) -> None:
    for opener, rest in _calls_in_pieces(wire):
        value = parse(_arguments([opener, *rest]))
        event, part = next(found for found in wire.parts if _holds(found[1], rest[-1]))
        if value and not part.get("finish_reason"):
            entry = rest[-1] | {"function": {"arguments": json.dumps(value, indent=1)}}
            again = event | {"choices": [part | {"delta": {"tool_calls": [entry]}}]}
            wire.events.insert(wire.position(event) + 1, copy.deepcopy(again))


@fault()
def tool_arguments_empty(wire: Wire) -> None:
    calls = streamed_calls(wire).values() if wire.is_stream else [[entry] for entry in _entries(wire)]
    is_whole = not any(part.get("finish_reason") in ("length", "max_tokens") for _, part in wire.parts)
    for call in calls if is_whole else ():
        if all(is_object(entry.get("function")) for entry in call) and _arguments(call) == "{}":
            for entry in call:
                entry["function"]["arguments"] = ""


@fault()
def tool_index_changed(wire: Wire) -> None:
    for opener, rest in _calls_in_pieces(wire) if len(streamed_calls(wire)) == 1 else ():
        if len(rest) > 1 and opener.get("index") == 0:
            rest[-1]["index"] = 1


@fault()
def tool_calls_interleaved(wire: Wire) -> None:
    _interleave(wire)


@fault(Effect.FAILED)
def tool_piece_ambiguous(wire: Wire) -> None:
    if any(len(pieces) > 1 for _, pieces in list(_calls_in_pieces(wire))[:1]) and (late := _interleave(wire)):
        late.pop("index", None)


@fault()
def tool_entries_split(wire: Wire) -> None:
    for _, rest in _calls_in_pieces(wire):
        last, text = rest[-1], _arguments(rest[-1:])
        if len(text) > 1:
            _, part = next(found for found in wire.parts if _holds(found[1], last))
            halves = [last | {"function": last["function"] | {"arguments": half}} for half in (text[:1], text[1:])]
            part["delta"]["tool_calls"] = halves


@fault()
def tool_function_missing(wire: Wire) -> None:
    for entry in _entries(wire) if not wire.is_stream else ():
        entry |= as_object(entry.pop("function", None))


@fault()
def tool_call_form_wrong(wire: Wire) -> None:
    """A call comes as the legacy `function_call`."""
    for _, part in wire.parts if not wire.is_stream and wire.finishes == ["tool_calls"] else ():
        message = as_object(part.get("message"))
        if len(calls := objects_in(message.get("tool_calls"))) == 1 and "function" in calls[0]:
            del message["tool_calls"]
            message["function_call"], part["finish_reason"] = calls[0]["function"], "function_call"


@fault(Effect.DAMAGED)
def tool_name_changed(wire: Wire) -> None:
    for _, rest in _calls_in_pieces(wire):
        if len(rest) > 1:
            rest[-1]["function"]["name"] = "another_tool"


@fault(Effect.DAMAGED)
def tool_name_missing(wire: Wire) -> None:
    for entry in _entries(wire):
        as_object(entry.get("function")).pop("name", None)


@fault(Effect.DAMAGED)
def tool_name_polluted(wire: Wire) -> None:
    for entry in _entries(wire):
        if name := as_text(as_object(entry.get("function")).get("name")):
            entry["function"]["name"] = f"{name}<|channel|>commentary"


@fault(Effect.DAMAGED)
def tool_arguments_invalid(wire: Wire) -> None:
    _rewrite_arguments(wire, lambda text: text.replace('"', "'"))


@fault(Effect.DAMAGED)
def tool_arguments_off_schema(wire: Wire) -> None:
    _rewrite_arguments(wire, lambda _: '{"unheard_of": true}')


@fault(Effect.DAMAGED)
def tool_arguments_mismatch(wire: Wire) -> None:
    """The value of each argument is put in a list."""
    _rewrite_arguments(wire, lambda text: encode({key: [one] for key, one in as_object(parse(text)).items()}).decode())


@fault(Effect.DAMAGED)
def tool_choice_ignored(wire: Wire) -> None:
    if wire.request.get("tool_choice") == "required" and "tool_calls" in wire.finishes:
        for message in wire.messages:
            message.pop("tool_calls", None)
        for _, part in wire.parts:
            part["finish_reason"] = part.get("finish_reason") and "stop"


@fault(Effect.DAMAGED)
def parallel_calls_ignored(wire: Wire) -> None:
    for message in wire.messages if wire.request.get("parallel_tool_calls") is False and not wire.is_stream else ():
        if calls := objects_in(message.get("tool_calls")):
            message["tool_calls"] = [*calls, copy.deepcopy(calls[0]) | {"id": "call_again"}]


def _rewrite_arguments(wire: Wire, edit: Callable[[str], str]) -> None:
    for entry in _entries(wire) if not wire.is_stream else ():
        if parse(text := as_text(as_object(entry.get("function")).get("arguments"))):
            entry["function"]["arguments"] = edit(text)


def _interleave(wire: Wire) -> Json | None:
    """Open the second of two calls before the last piece of the first, and return that piece."""
    calls = list(_calls_in_pieces(wire))
    if len(calls) != 2 or len(streamed_calls(wire)) != 2 or wire.request.get("n", 1) > 1:
        return None
    (_, pieces), (opener, _) = calls
    late, early = (next(event for event, part in wire.parts if _holds(part, one)) for one in (pieces[-1], opener))
    wire.events.insert(wire.position(late), wire.events.pop(wire.position(early)))
    return pieces[-1]


def _holds(part: Json, entry: Json) -> bool:
    return any(other is entry for other in objects_in(as_object(part.get("delta")).get("tool_calls")))
