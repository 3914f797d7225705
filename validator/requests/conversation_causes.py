"""Diagnoses refusals caused by the conversation. Each cause returns None if the evidence does not support it."""

from collections.abc import Iterator
from itertools import chain, pairwise

from ..dialects import BLOCK_KEYS, DIALECTS, REASONING_KEYS
from ..protocol import (
    EACH,
    INSTRUCTING,
    Json,
    Path,
    Turn,
    as_object,
    as_text,
    in_each_entry,
    is_array,
    is_object,
    value_at,
)
from .diagnosis import Diagnosis, listed
from .history import history_faults, unreadable_arguments
from .refusal import Refusal, table
from .rewrites import carries_reasoning

_ID_KEYS = tuple(spec.result_id_key for spec in DIALECTS.values())
_REASONING_KEYS = (*REASONING_KEYS, *BLOCK_KEYS)
_ESSENTIAL = frozenset({"role", "type", "content", "text", "tool_calls", "function", "arguments", "input", "output"})


def faulty_history(refusal: Refusal) -> Diagnosis | None:
    """Diagnose the first fault in the history that the refusal mentions."""
    for fault in faults_in(refusal):
        is_named = any(name and refusal.has_word(name) for name in fault.names)
        cue = "arguments" if fault.rule == "history-call-malformed" else "pairing"
        if is_named or (refusal.says(cue) and fault.rule != "reasoning-not-sent-back"):
            return fault
    sees_all = refusal.body and not any(map(refusal.body.get, refusal.spec.storage_keys))
    for cue, rule in (("orphan", "result-without-call"), ("unanswered", "call-unanswered")):
        if refusal.says(cue):
            paths = _paths(refusal)
            return Diagnosis("item-refused", "pairing", paths=paths) if sees_all else Diagnosis(rule, "said", "", paths)
    if not refusal.body and refusal.says("arguments") and _paths(refusal)[:1] and "tool_calls" in _paths(refusal)[0]:
        return Diagnosis("history-call-malformed", "default", "is malformed", _paths(refusal))
    return None


def faults_in(refusal: Refusal) -> list[Diagnosis]:
    found = chain(history_faults(refusal.spec, refusal.conversation), unreadable_arguments(refusal.conversation))
    return sorted(found, key=lambda fault: fault.rule != "history-call-malformed")


def reasoning(refusal: Refusal) -> Diagnosis | None:
    paths = _paths(refusal)
    carriers = tuple(turn.place for turn in refusal.conversation.turns if carries_reasoning(turn))
    is_placed = any(path[:2] in carriers[:200] and _is_reasoning(refusal.body, path) for path in paths)
    is_about_a_parameter = not paths and any(mention.path[0] != "model" for mention in refusal.mentions)
    if not (is_placed or refusal.says("reasoning")) or is_about_a_parameter:
        return None
    case = "signature" if refusal.says("signature") else "default"
    if refusal.says("missing") and not refusal.says("unsupported") and not refusal.says("stray-reasoning"):
        calling = _calling(refusal)
        bare = tuple(path for path in calling if path not in set(carriers[-200:]))
        names = tuple(filter(refusal.quotes, _REASONING_KEYS))
        return Diagnosis("reasoning-not-sent-back", case, paths=paths or bare or calling, names=names)
    if refusal.body and not carriers:
        return None
    case = "stale" if refusal.says("stale") and not refusal.says("unsupported") else "default"
    return Diagnosis("reasoning-refused", case, paths=paths or carriers)


def media(refusal: Refusal) -> Diagnosis | None:
    others = (part for part in refusal.conversation.parts("other") if part.place[2:3] == ("content",))
    parts = tuple(one.place for one in others if one.name.removeprefix("input_").startswith(tuple(table()["media"])))
    if not refusal.says("media") or (refusal.body and not parts):
        return None
    if not (refusal.body or refusal.says("no-media") or refusal.says("bad-media")):
        return None  # Without the request, such a word may be about anything.
    if refusal.says("unsupported") and not refusal.says("bad-media"):
        return Diagnosis("model-unfit", "media", paths=_paths(refusal) or parts)
    return Diagnosis("request-invalid", "media", paths=_paths(refusal) or parts)


def order(refusal: Refusal) -> Diagnosis | None:
    if not refusal.says("order"):
        return None
    if refusal.says("prefill") and refusal.says("for-this-model"):
        return Diagnosis("model-unfit", "prefill", paths=tuple(turn.place for turn in _turns(refusal)[-1:]))
    roles = [((*turn.place, "role"), turn.role * turn.is_message) for turn in _turns(refusal) if turn.role]
    apart = refusal.conversation.instructions
    late = tuple(place for place, role in roles[0 if apart and apart.text else 1 :] if role in INSTRUCTING)
    if late or (not refusal.body and refusal.says("late-system")):
        return Diagnosis("role-order-refused", "system", paths=late)
    for subject, at in _odd_neighbours([(at, role) for at, role in roles if role not in INSTRUCTING]):
        return Diagnosis("role-order-refused", "default", subject, (at,))
    return Diagnosis("role-order-refused", "default", "this order of roles", _paths(refusal))


def role(refusal: Refusal) -> Diagnosis | None:
    mentions = refusal.mentions_under(refusal.key)
    placed = [mention.path for mention in mentions if mention.path[-1] == "role"]
    places = {turn.role: (*turn.place, "role") for turn in _turns(refusal)[::-1] if turn.is_message}
    names_developer = refusal.quotes("developer") and ("developer" in places or not refusal.body)
    if not (placed or refusal.says("role") or names_developer):
        return None
    if not refusal.body:
        name = next(filter(refusal.has_word, ("developer",)), "system" if refusal.says("no-system") else None)
        return Diagnosis("role-refused", "default", _role_words(name), tuple(placed))
    for name in (role for role in places if role not in table()["roles"][refusal.spec.name]):
        return Diagnosis("role-refused", "unknown", _role_words(name), (places[name],), (name,))
    # In a union's error, every other member objects to the role, whatever the real fault is.
    pointed = [as_text(value_at(refusal.body, path)) for path in placed if EACH not in path]
    if len(placed) < len([mention for mention in mentions if mention.path[1:]]) > 1 and "developer" not in pointed:
        return None
    said = [name for name in ("tool", "function", "system") if refusal.has_word(name.title()) or refusal.has_word(name)]
    unlisted = [name for name in ("tool", "function", "system") if name not in said]
    for name in ("developer", *pointed, *(unlisted if refusal.says("listing") else said), "system"):
        if name in places and name not in ("user", "assistant"):
            return Diagnosis("role-refused", "default", _role_words(name), (places[name],), (name,))
    return None


def item(refusal: Refusal) -> Diagnosis | None:
    """Diagnose a refused item: something replayed from an earlier turn, or the form in which a message is written."""
    paths, body, turns, calling = _paths(refusal), refusal.body, _turns(refusal), _calling(refusal)
    if refusal.says("call-id") and (not body or calling):
        return Diagnosis("item-refused", "id", paths=paths or calling)
    no_calls = tuple((*turn.place, "tool_calls") for turn in turns if turn.source.get("tool_calls") == [])
    if no_calls and refusal.has_word("tool_calls"):
        return Diagnosis("history-call-malformed", "empty", paths=no_calls)
    if refusal.says("one-call"):
        several = tuple(calls[0].place[:-1] for turn in turns if (calls := turn.of_kind("call"))[1:])
        return Diagnosis("item-refused", "several", paths=several)
    if refusal.says("empty"):
        return _empty(refusal, paths)
    if too_many := _too_many(refusal):
        return too_many
    if extra := _extra_fields(refusal):
        names = tuple(dict.fromkeys(str(path[-1]) for path in extra))
        case = "marker" if "cache_control" in extra[0] and refusal.dialect in table()["has_cache_markers"] else "field"
        return Diagnosis("item-refused", case, listed(names, "a field"), extra, names)
    if empty := tuple(path for path in paths if _is_empty(body, path)):
        return _empty(refusal, empty)
    in_parts = tuple((*turn.place, "content") for turn in turns if is_array(turn.source.get("content")))
    exact = tuple(path for path in paths if path in in_parts[:200])
    if (refusal.says("parts") and (in_parts or not body)) or (exact and not refusal.is_english):
        return Diagnosis("item-refused", "parts", paths=exact or in_parts or paths)
    if refusal.says("item") or any(len(path) > 1 for path in paths):
        kinds = {as_text(turn.source.get("type")): turn.place for turn in turns[::-1]}
        named = tuple(kind for kind in kinds if kind != "message" and refusal.quotes(kind))
        named = named or tuple(kind for kind in kinds if kind in table()["new_items"])
        paths = paths or tuple(kinds[kind] for kind in named)
        if refusal.says("item") or refusal.says("unsupported") or refusal.spec.message_type:
            return Diagnosis("item-refused", "default", listed(named, "an item"), paths, named)
        return Diagnosis("request-refused", "placed", paths=paths)
    return None


def _empty(refusal: Refusal, paths: tuple[Path, ...]) -> Diagnosis:
    """Diagnose a refusal that says that something is empty, or that names empty `paths`."""
    turns = _turns(refusal)
    bare = [turn for turn in turns if turn.is_message and not turn.source.get("content")]
    blank = [part.place for turn in turns for part in turn.of_kind("text") if not part.text.strip()]
    paths = paths or tuple((*turn.place, "content") for turn in bare) or tuple(blank)
    named = {path[:2] for path in paths}
    if any(turn.of_kind("call") and turn.place in named for turn in bare):
        return Diagnosis("item-refused", "empty", paths=paths)
    if refusal.dialect in table()["takes_empty_text"] and any(place[:2] in named for place in blank):
        return Diagnosis("item-refused", "blank", paths=paths)
    return Diagnosis("request-invalid", "empty", paths=paths)


def _is_empty(body: Json, path: Path) -> bool:
    if path[-1] not in ("content", "text"):
        return False
    value = value_at(body, path)
    return value in (None, []) or (isinstance(value, str) and not value.strip())


def _too_many(refusal: Refusal) -> Diagnosis | None:
    """Diagnose a limit on how many blocks may have a field. The field itself is supported."""
    parts = (part for turn in _turns(refusal) for part in turn.parts) if refusal.says("too-many") else ()
    for part in parts:
        for key in filter(refusal.quotes, as_object(part.source).keys() - _ESSENTIAL):
            return Diagnosis(
                "request-invalid", "default", f"the number of blocks with {listed((key,), '')}", ((*part.place, key),)
            )
    return None


def _turns(refusal: Refusal) -> list[Turn]:
    return [turn for turn in refusal.conversation.turns if is_object(turn.source)]


def _calling(refusal: Refusal) -> tuple[Path, ...]:
    return tuple(turn.place for turn in refusal.conversation.turns if turn.of_kind("call"))


def _paths(refusal: Refusal) -> tuple[Path, ...]:
    roots = refusal.spec.conversation_keys if refusal.body else [spec.input_key for spec in DIALECTS.values()]
    return tuple(dict.fromkeys(mention.path for mention in refusal.mentions_under(*roots) if mention.path[1:]))


def _is_reasoning(body: Json, path: Path) -> bool:
    kinds = (value_at(body, (*path[:length], "type")) for length in (2, 4))
    return any(step in _REASONING_KEYS for step in path) or any(kind in ("reasoning", "thinking") for kind in kinds)


def _odd_neighbours(roles: list[tuple[Path, str]]) -> Iterator[tuple[str, Path]]:
    for (_, before), (at, after) in pairwise(roles):
        if before == after and after in ("user", "assistant"):
            yield f"two {after} messages in a row", at
        elif (before, after) == ("tool", "user"):
            yield "a user message straight after a tool's result", at
    for (at, name), end in zip((*roles[:1], *roles[-1:]), ("begins", "ends"), strict=False):
        if name == "assistant":
            yield f"a conversation that {end} with the assistant", at


def _role_words(name: str | None) -> str:
    return "a message's role" if name is None else f"the role {listed((name,), '')}"


def _extra_fields(refusal: Refusal) -> tuple[Path, ...]:
    """The paths of the non-essential message fields that the refusal names."""
    if refusal.is_english and not refusal.says("unsupported"):
        return ()
    named = [path for path in _paths(refusal) if isinstance(path[-1], str)]
    for turn in _turns(refusal) if not named else ():
        for holder in (turn, *turn.parts):
            named += [(*holder.place, key) for key in as_object(holder.source) if refusal.quotes(key)]
    first: dict[Path, Path] = {}
    for path in named:
        if path[-1] not in _ESSENTIAL and path[-1] not in _ID_KEYS and path[-1] != EACH:
            first.setdefault(in_each_entry(path), path)
    return tuple(first.values())
