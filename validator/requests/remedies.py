"""The edits that may get a refused request accepted. None drops the user's words, or loosens a restriction."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..dialects import Spec
from ..protocol import EACH, Json, Path, as_object, as_text, in_each_entry, is_count, is_object, objects_in, value_at
from . import rewrites
from .diagnosis import Diagnosis
from .edits import Edit, rewrite
from .limits import LIMIT_KEYS, room_beside_prompt, stated_limit
from .schemas import CORE_KEYWORDS, keywords_in

_BOUND = re.compile(r"max|limit|budget|format|schema")
_OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_TUNING = frozenset({
    "temperature", "top_p", "top_k", "min_p", "frequency_penalty", "presence_penalty", "repetition_penalty", "seed",
    "reasoning_effort", "effort", "verbosity", "summary",
})  # fmt: skip
_INCIDENTAL = frozenset({
    "store", "stream_options", "include_usage", "include_obfuscation", "metadata", "client_metadata", "user",
    "safety_identifier", "service_tier", "speed", "prompt_cache_key", "prompt_cache_options", "prompt_cache_retention",
    "promptCacheKey", "cache_control", "prediction", "include", "context_management", "usage", "reasoning", "thinking",
    "enable_thinking", "chat_template_kwargs", "output_config", "text", "strict", "defer_loading",
    "eager_input_streaming", "external_web_access",
})  # fmt: skip
"""Parameters that, like `_TUNING`, can be dropped without changing the question. Any other may constrain the reply."""
_INCIDENTAL_WITHIN = frozenset({
    "cache_control", "enable_thinking", "thinking", "strict", "defer_loading", "eager_input_streaming",
    "external_web_access",
})  # fmt: skip
"""Those of `_INCIDENTAL` that can also be dropped when nested. Not `text`: `system[0].text` is the user's words."""
_RESTRICTING = (False, "none", "disabled", "minimal", "low", "flex", "standard_only", "in_memory", "in-memory")
"""Values that restrict the server. Without one, it may do, keep or charge more."""
_DEFAULTS: Json = {"n": 1, "tool_choice": "auto", "parallel_tool_calls": True, "logprobs": False, "background": False}
_SILENT_FIELDS = frozenset({
    "id", "status", "index", "annotations", "logprobs", "cache_control", "parsed", "phase", "timestamp", "citations",
    "provider_specific_fields",
})  # fmt: skip
_NAMED_TRIES = 2
_LEAST_ROOM = 1024

_DEVELOPER = Edit("role-renamed", "role", ("developer",), "system")
_SYSTEM = Edit("role-renamed", "role", ("system",), "user")
_ONE_SYSTEM = rewrite(rewrites.one_system)
_ALTERNATE = rewrite(rewrites.alternate_roles)
_STRINGS = rewrite(rewrites.string_content)
_TYPED = rewrite(rewrites.typed_items)
_PLAIN_TYPES = rewrite(rewrites.plain_types)
_STRIP = rewrite(rewrites.strip_reasoning)
_NOTHING_EMPTY = rewrite(rewrites.nothing_empty)
RESTORE = rewrite(rewrites.restore_reasoning)
_ORDERED = [_DEVELOPER, _ONE_SYSTEM]
_FOR_ROLE: dict[tuple[str, ...], list[list[Edit]]] = {
    ("developer",): [[_DEVELOPER], [_DEVELOPER, _SYSTEM]],
    ("system",): [[_SYSTEM]],
}
PLAIN_TOOLS = rewrite(rewrites.plain_tools)
NO_USAGE = Edit("parameter-dropped", "drop", ("stream_options",))


class Refused(NamedTuple):
    """A refused request, with the edits `made` to it so far and the diagnosis of the refusal."""

    spec: Spec
    body: Json
    made: Sequence[Edit]
    diagnosis: Diagnosis


Remedy = Callable[[Refused], Iterable[list[Edit]]]
"""Yields alternative sets of edits to try, the smallest first. Each set replaces the one before."""


def remedies(refused: Refused) -> Iterable[list[Edit]]:
    rule, case = refused.diagnosis.rule, refused.diagnosis.case
    remedy = REMEDIES.get((rule, case)) or REMEDIES.get((rule, None))
    return remedy(refused) if remedy else ()


def _lossless(refused: Refused) -> Iterator[list[Edit]]:
    """The remedy for a refusal that gives no reason: one try, with the same request in the oldest syntax."""
    texts = refused.spec.read_conversation(refused.body).parts("text")
    is_plain = all(as_object(part.source).keys() <= {"type", "text"} for part in texts)
    limit = Edit("parameter-renamed", "rename", ("max_completion_tokens",), "max_tokens")
    yield [_DEVELOPER, limit, *([_TYPED] if refused.spec.message_type else [_STRINGS] * is_plain)]


def _for_each_place(edit_for: Callable[[Path, Json, Diagnosis], Edit | None]) -> Remedy:
    """A remedy that edits the clearest path alone, then all, since a refusal may name one only to recommend it."""

    def remedy(refused: Refused) -> Iterator[list[Edit]]:
        edits = [edit_for(path, refused.body, refused.diagnosis) for path in refused.diagnosis.paths]
        if edits and edits[0]:
            yield from [] if refused.made else [[edits[0]]]
            yield list(filter(None, edits))

    return remedy


def _for_parameter(path: Path, body: Json, diagnosis: Diagnosis) -> Edit | None:
    if path[0] == "tool_choice" and is_object(body.get("tool_choice")):
        return rewrite(rewrites.only_named_tool)
    path = path[:-1] if path[1:] and (path[-1] == "type" or isinstance(path[-1], int)) else path
    name, value = path[-1], value_at(body, path)
    if len(path) == 1 and name in LIMIT_KEYS and is_count(value):
        if allowed := stated_limit(diagnosis.said, value):
            return Edit("limit-lowered", "lower", path, allowed)
        return Edit("parameter-renamed", "rename", path, _OTHER_NAME[name]) if name in _OTHER_NAME else None
    if path[0] == "response_format" or path[1:2] == ("format",):
        return Edit("parameter-dropped", "drop", path) if value is None else None
    if path[0] == "stream_options":
        return NO_USAGE
    is_default = len(path) == 1 and _DEFAULTS.get(str(name), ()) == value
    if value is None or value in ([], {}) or is_default:
        return Edit("parameter-dropped", "drop", in_each_entry(path), only_for=(value,))
    if name == "external_web_access":  # It defaults to true, so drop the whole tool rather than give it web access.
        if types := {
            as_text(tool.get("type")) for tool in objects_in(body.get("tools")) if tool.get(str(name)) is False
        }:
            return Edit("tool-dropped", "drop-tools", tuple(sorted(types)))
    if _restricts(name, value) and not diagnosis.lacks_the_field:
        return None
    if name in _TUNING and isinstance(value, str | int | float):
        return Edit("parameter-dropped", "drop", path)
    if name not in _INCIDENTAL or (path[1:] and name not in _INCIDENTAL_WITHIN):
        return None
    # A budget for thinking limits nothing in a model that cannot think.
    is_bound = diagnosis.case != "thinking" and any(map(_BOUND.search, as_object(value)))
    return None if is_bound else Edit("parameter-dropped", "drop", in_each_entry(path))


def _for_conflict(refused: Refused) -> Iterator[list[Edit]]:
    """Try dropping each of the conflicting parameters, except one that restricts the server."""
    diagnosis = replace(refused.diagnosis, lacks_the_field=False)
    yield from ([edit] for path in diagnosis.paths if (edit := _for_parameter(path, refused.body, diagnosis)))


def _for_room(refused: Refused) -> Iterator[list[Edit]]:
    """Lower the token limit to fit the context. Below `_LEAST_ROOM`, the agent is better off compacting."""
    (path,) = refused.diagnosis.paths
    room = room_beside_prompt(refused.diagnosis.said, value_at(refused.body, path))
    if room and room >= _LEAST_ROOM:
        yield [Edit("limit-lowered", "lower", path, room, is_lasting=False)]


def _for_beta(refused: Refused) -> Iterator[list[Edit]]:
    yield from ([Edit("parameter-dropped", "drop-betas", names)] for names in (refused.diagnosis.names, (EACH,)))


def _for_tools(refused: Refused) -> Iterator[list[Edit]]:
    """Turn the client's own tools into functions, then drop the refused tools that cannot be converted."""
    spec, body, names = refused.spec, refused.body, refused.diagnosis.names
    plain = spec.plain_tools(body).plain(body) if spec.plain_tools else body
    remaining = {as_text(tool.get("type")) for tool in objects_in(plain.get("tools"))}
    others = tuple(name for name in names if name in remaining)
    edits = [PLAIN_TOOLS] * (others != names)
    yield from [edits] if edits else []
    yield [*edits, Edit("tool-dropped", "drop-tools", others)]


def _for_item(refused: Refused) -> Iterator[list[Edit]]:
    yield [PLAIN_TOOLS]
    yield from [[_TYPED], [_STRINGS] if refused.spec.message_type else [], [_STRIP]]


def _for_fields(refused: Refused) -> Iterable[list[Edit]]:
    """Drop refused fields. A refused `cache_control` option goes from every marker, since they must all agree."""
    for path in refused.diagnosis.paths:
        if path[-2:-1] == ("cache_control",) and path[-1] != "type":
            key, tail = refused.spec.input_key, ("cache_control", path[-1])
            holders = [(), ("tools", EACH), *((name, EACH) for name in refused.spec.conversation_keys)]
            holders += [(key, EACH, "content", EACH), (key, EACH, "content", EACH, "content", EACH)]
            return [[Edit("history-reworded", "drop", (*holder, *tail)) for holder in holders]]
    return _for_each_place(_for_field)(refused)


def _restricts(name: str | int, value: object) -> bool:
    values = as_object(value).values() if is_object(value) else [value]
    return name == "strict" or any(one in _RESTRICTING for one in values if isinstance(one, bool | str))


def _for_schema(refused: Refused) -> Iterator[list[Edit]]:
    """Drop the named schema keywords, then all but the core ones, since a server may name only one at a time."""
    spec, body, made, diagnosis = refused
    used = keywords_in(spec.read_conversation(body))
    if diagnosis.names and sum(edit.action == "drop-keywords" for edit in made) < _NAMED_TRIES:
        yield [Edit("schema-simplified", "drop-keywords", diagnosis.names)]
    if not diagnosis.names:
        yield [_PLAIN_TYPES]
    every = Edit("schema-simplified", "drop-keywords", tuple(name for name in used if name not in CORE_KEYWORDS))
    yield from [[every], [every, _PLAIN_TYPES]]


def _for_field(path: Path, body: Json, _: Diagnosis) -> Edit | None:
    """The edit that drops a history field, if that is harmless. A call needs its id and name; a message does not."""
    is_label = path[2:] == ("name",) and "role" in as_object(value_at(body, path[:2]))
    if (path[-1] in _SILENT_FIELDS and (path[-1] != "id" or len(path) == 3)) or is_label:
        return Edit("history-reworded", "drop", in_each_entry(path))
    value = value_at(body, path)
    return Edit("history-reworded", "drop", in_each_entry(path), only_for=(value,)) if value in (None, [], "") else None


REMEDIES: dict[tuple[str, str | None], Remedy] = {
    ("role-refused", "default"): lambda one: _FOR_ROLE.get(one.diagnosis.names, []),
    ("role-order-refused", None): lambda _: [_ORDERED, [*_ORDERED, _ALTERNATE], [*_ORDERED, _SYSTEM, _ALTERNATE]],
    ("parameter-refused", None): _for_each_place(_for_parameter),
    ("parameter-refused", "conflict"): _for_conflict,
    ("parameter-refused", "beta"): _for_beta,
    ("model-unfit", "parameter"): _for_each_place(_for_parameter),
    ("model-unfit", "thinking"): _for_each_place(_for_parameter),
    ("schema-refused", None): _for_schema,
    ("tool-refused", "default"): _for_tools,
    ("reasoning-not-sent-back", None): lambda _: [[RESTORE], [RESTORE, rewrite(rewrites.reasoning_everywhere)]],
    ("reasoning-refused", None): lambda _: [[_STRIP]],
    ("item-refused", "field"): _for_fields,
    ("item-refused", "marker"): _for_fields,
    ("item-refused", "parts"): lambda _: [[_STRINGS]],
    ("item-refused", "empty"): lambda _: [[_STRINGS], [_NOTHING_EMPTY]],
    ("item-refused", "blank"): lambda _: [[_NOTHING_EMPTY]],
    ("request-invalid", "empty"): lambda _: [[_NOTHING_EMPTY]],
    ("item-refused", "id"): lambda _: [[rewrite(rewrites.short_ids)]],
    ("item-refused", "default"): _for_item,
    ("history-call-malformed", "empty"): _for_each_place(_for_field),
    ("history-call-malformed", "default"): lambda _: [[rewrite(rewrites.readable_arguments)]],
    ("context-exceeded", "limit"): _for_room,
    ("request-refused", None): _lossless,
}
"""The remedy for each rule and case, where None stands for any case. A cause that is not here has no remedy."""
