"""Which edits may get a refused request accepted. None drops what the user said, or a limit that they set."""

import re
from collections.abc import Iterator, Sequence

from ..protocol import Json, as_object, is_count, is_object
from .diagnosis import Diagnosis
from .edits import Edit, rewrite
from .paths import Path, in_each_entry, value_at
from .schemas import CORE_KEYWORDS, keywords_in

_OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_LIMITS = (*_OTHER_NAME, "max_output_tokens")
_LEAST_LIMIT = 256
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
"""The reply answers the same question without these, as it does without `_TUNING`. Any other parameter may bind it."""
_INCIDENTAL_WITHIN = frozenset({
    "cache_control", "enable_thinking", "thinking", "strict", "defer_loading", "eager_input_streaming",
    "external_web_access",
})  # fmt: skip
"""The others mean something else inside a parameter: `system[0].text` is the user's words."""
_DEFAULTS: Json = {"n": 1, "tool_choice": "auto", "parallel_tool_calls": True, "logprobs": False, "background": False}
_SILENT_FIELDS = frozenset({
    "id", "status", "index", "annotations", "logprobs", "cache_control", "parsed", "phase", "timestamp", "citations",
    "provider_specific_fields",
})  # fmt: skip
_NAMED_TRIES = 2

_DEVELOPER = Edit("role-renamed", "role", ("developer",), "system")
_SYSTEM = Edit("role-renamed", "role", ("system",), "user")
_ONE_SYSTEM = rewrite("messages-rearranged", "one-system")
_ALTERNATE = rewrite("messages-rearranged", "alternate-roles")
_STRINGS = rewrite("history-reworded", "string-content")
_TYPED = rewrite("history-reworded", "typed-items")
_PLAIN_TYPES = rewrite("schema-simplified", "plain-types")
STRIP = rewrite("reasoning-stripped", "strip-reasoning")
RESTORE = rewrite("reasoning-restored", "restore-reasoning")
NO_USAGE = Edit("parameter-dropped", "drop", ("stream_options",))


def remedies(diagnosis: Diagnosis, body: Json, made: Sequence[Edit]) -> Iterator[list[Edit]]:
    """Sets of edits to try, the mildest first. `body` is the request as refused, with the edits `made` so far."""
    match diagnosis.rule, diagnosis.case:
        case "role-refused", "default":
            yield [edit for edit in (_DEVELOPER, _SYSTEM) if edit.subject == diagnosis.names]
        case "role-order-refused", _:
            yield from ([_DEVELOPER, _ONE_SYSTEM], [_ALTERNATE], [_SYSTEM, _ALTERNATE])
        case ("parameter-refused", _) | ("model-unfit", "parameter" | "thinking"):
            yield [edit for path in diagnosis.paths if (edit := _for_parameter(path, body, diagnosis))]
        case "schema-refused", _:
            yield from _for_schema(diagnosis, body, made)
        case "tool-refused", "default":
            yield [Edit("tool-dropped", "drop-tools", diagnosis.names)]
        case "reasoning-not-sent-back", _:
            yield [RESTORE]
        case "reasoning-refused", _:
            yield [STRIP]
        case "item-refused", "field":
            yield [edit for path in diagnosis.paths if (edit := _for_field(path, body))]
        case "item-refused", "parts" | "empty":
            yield [_STRINGS]
        case "history-call-malformed", "empty":
            yield [Edit("history-reworded", "drop", in_each_entry(diagnosis.paths[0]), only_for=([],))]
        case "item-refused", "id":
            yield [rewrite("history-reworded", "short-ids")]
        case "item-refused", "default":
            yield from ([_TYPED], [_STRINGS] if "input" in body else [], [STRIP])
        case "request-refused", _:
            yield from guesses(body)
        case _:
            pass


def guesses(body: Json) -> Iterator[list[Edit]]:
    """For a refusal that gives no reason: what most often helps, of the edits that lose nothing."""
    yield [_DEVELOPER, _ONE_SYSTEM]
    incidental = ("stream_options", "prompt_cache_key", "client_metadata")
    limit = Edit("parameter-renamed", "rename", ("max_completion_tokens",), "max_tokens")
    yield [*(Edit("parameter-dropped", "drop", (name,)) for name in incidental), limit]
    yield [_STRINGS] if "messages" in body else [_TYPED]


def _for_parameter(path: Path, body: Json, diagnosis: Diagnosis) -> Edit | None:
    if path[0] == "tool_choice" and is_object(body.get("tool_choice")):
        return rewrite("tool-choice-reworded", "only-named-tool")
    path = path[:-1] if path[1:] and (path[-1] == "type" or isinstance(path[-1], int)) else path
    name, value = path[-1], value_at(body, path)
    if len(path) == 1 and name in _LIMITS and is_count(value):
        numbers = map(int, re.findall(r"(?<![\w.-])\d{3,9}(?![\w-])", diagnosis.said))
        allowed = [number for number in numbers if _LEAST_LIMIT <= number < value and number != diagnosis.status]
        if allowed:
            return Edit("limit-lowered", "lower", path, max(allowed))
        return Edit("parameter-renamed", "rename", path, _OTHER_NAME[name]) if name in _OTHER_NAME else None
    if path[0] == "response_format" or path[1:2] == ("format",):
        return Edit("parameter-dropped", "drop", path, only_for=(None,))
    if path[0] == "stream_options":
        return NO_USAGE
    if name in _TUNING and isinstance(value, str | int | float):  # Another value may well be accepted.
        return Edit("parameter-dropped", "drop", path, only_for=(value,))
    if value is None or value in ([], {}) or (len(path) == 1 and _DEFAULTS.get(str(name), ()) == value):
        return Edit("parameter-dropped", "drop", in_each_entry(path), only_for=(value,))
    if name not in _INCIDENTAL or (path[1:] and name not in _INCIDENTAL_WITHIN):
        return None
    # A budget for thinking limits nothing in a model that cannot think.
    return Edit("parameter-dropped", "drop", in_each_entry(path), spares_bounds=diagnosis.case != "thinking")


def _for_schema(diagnosis: Diagnosis, body: Json, made: Sequence[Edit]) -> Iterator[list[Edit]]:
    """A server that names one keyword at a time would use up the tries, so in the end they all go."""
    if diagnosis.names and sum(edit.action == "drop-keywords" for edit in made) < _NAMED_TRIES:
        yield [Edit("schema-simplified", "drop-keywords", diagnosis.names)]
    if not diagnosis.names:
        yield [_PLAIN_TYPES]
    yield [Edit("schema-simplified", "drop-keywords", tuple(k for k in keywords_in(body) if k not in CORE_KEYWORDS))]
    yield [_PLAIN_TYPES]


def _for_field(path: Path, body: Json) -> Edit | None:
    """A call needs its id and its name, but a message or a result does not."""
    is_label = path[2:] == ("name",) and "role" in as_object(value_at(body, path[:2])) and path[0] == "messages"
    if (path[-1] in _SILENT_FIELDS and (path[-1] != "id" or len(path) == 3)) or is_label:
        return Edit("history-reworded", "drop", in_each_entry(path))
    value = value_at(body, path)
    return Edit("history-reworded", "drop", in_each_entry(path), only_for=(value,)) if value in (None, [], "") else None
