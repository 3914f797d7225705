"""Which edits may get a refused request accepted. None drops what the user said, or a limit that they set."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..dialects import Spec
from ..protocol import Json, Path, as_object, in_each_entry, is_count, is_object, value_at
from . import rewrites
from .diagnosis import Diagnosis
from .edits import Edit, rewrite
from .schemas import CORE_KEYWORDS, keywords_in

_BOUND = re.compile(r"max|limit|budget|format|schema")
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
_ONE_SYSTEM = rewrite(rewrites.one_system)
_ALTERNATE = rewrite(rewrites.alternate_roles)
_STRINGS = rewrite(rewrites.string_content)
_TYPED = rewrite(rewrites.typed_items)
_PLAIN_TYPES = rewrite(rewrites.plain_types)
_STRIP = rewrite(rewrites.strip_reasoning)
RESTORE = rewrite(rewrites.restore_reasoning)
NO_USAGE = Edit("parameter-dropped", "drop", ("stream_options",))


class Refused(NamedTuple):
    """A request as it was refused, with the edits `made` to it so far, and why."""

    spec: Spec
    body: Json
    made: Sequence[Edit]
    diagnosis: Diagnosis


Remedy = Callable[[Refused], Iterable[list[Edit]]]
"""Gives sets of edits to try, the mildest first."""


def remedies(refused: Refused) -> Iterable[list[Edit]]:
    rule, case = refused.diagnosis.rule, refused.diagnosis.case
    remedy = REMEDIES.get((rule, case)) or REMEDIES.get((rule, None))
    return remedy(refused) if remedy else ()


def guesses(refused: Refused) -> Iterator[list[Edit]]:
    """For a refusal that gives no reason: what most often helps, of the edits that lose nothing."""
    yield [_DEVELOPER, _ONE_SYSTEM]
    incidental = ("stream_options", "prompt_cache_key", "client_metadata")
    limit = Edit("parameter-renamed", "rename", ("max_completion_tokens",), "max_tokens")
    yield [*(Edit("parameter-dropped", "drop", (name,)) for name in incidental), limit]
    yield [_TYPED if refused.spec.message_type else _STRINGS]


def _for_each_place(edit_for: Callable[[Path, Json, Diagnosis], Edit | None]) -> Remedy:
    return lambda one: [[edit for path in one.diagnosis.paths if (edit := edit_for(path, one.body, one.diagnosis))]]


def _for_parameter(path: Path, body: Json, diagnosis: Diagnosis) -> Edit | None:
    if path[0] == "tool_choice" and is_object(body.get("tool_choice")):
        return rewrite(rewrites.only_named_tool)
    path = path[:-1] if path[1:] and (path[-1] == "type" or isinstance(path[-1], int)) else path
    name, value = path[-1], value_at(body, path)
    if len(path) == 1 and name in _LIMITS and is_count(value):
        numbers = map(int, re.findall(r"(?<![\w.-])\d{3,9}(?![\w-])", diagnosis.said))
        allowed = [number for number in numbers if _LEAST_LIMIT <= number < value and number != diagnosis.status]
        if allowed:
            return Edit("limit-lowered", "lower", path, max(allowed))
        return Edit("parameter-renamed", "rename", path, _OTHER_NAME[name]) if name in _OTHER_NAME else None
    if path[0] == "response_format" or path[1:2] == ("format",):
        return Edit("parameter-dropped", "drop", path) if value is None else None
    if path[0] == "stream_options":
        return NO_USAGE
    if name in _TUNING and isinstance(value, str | int | float):
        return Edit("parameter-dropped", "drop", path)
    if value is None or value in ([], {}) or (len(path) == 1 and _DEFAULTS.get(str(name), ()) == value):
        return Edit("parameter-dropped", "drop", in_each_entry(path), only_for=(value,))
    if name not in _INCIDENTAL or (path[1:] and name not in _INCIDENTAL_WITHIN):
        return None
    # A budget for thinking limits nothing in a model that cannot think.
    is_bound = diagnosis.case != "thinking" and any(map(_BOUND.search, as_object(value)))
    return None if is_bound else Edit("parameter-dropped", "drop", in_each_entry(path))


def _for_schema(refused: Refused) -> Iterator[list[Edit]]:
    """A server that names one keyword at a time would use up the tries, so in the end they all go."""
    spec, body, made, diagnosis = refused
    used = keywords_in(spec.read_conversation(body))
    if diagnosis.names and sum(edit.action == "drop-keywords" for edit in made) < _NAMED_TRIES:
        yield [Edit("schema-simplified", "drop-keywords", diagnosis.names)]
    if not diagnosis.names:
        yield [_PLAIN_TYPES]
    yield [Edit("schema-simplified", "drop-keywords", tuple(name for name in used if name not in CORE_KEYWORDS))]
    yield [_PLAIN_TYPES]


def _for_field(path: Path, body: Json, _: Diagnosis) -> Edit | None:
    """A call needs its id and its name, but a message or a result does not."""
    is_label = path[2:] == ("name",) and "role" in as_object(value_at(body, path[:2]))
    if (path[-1] in _SILENT_FIELDS and (path[-1] != "id" or len(path) == 3)) or is_label:
        return Edit("history-reworded", "drop", in_each_entry(path))
    value = value_at(body, path)
    return Edit("history-reworded", "drop", in_each_entry(path), only_for=(value,)) if value in (None, [], "") else None


REMEDIES: dict[tuple[str, str | None], Remedy] = {
    ("role-refused", "default"): lambda one: [
        [edit] for edit in (_DEVELOPER, _SYSTEM) if edit.subject == one.diagnosis.names
    ],
    ("role-order-refused", None): lambda _: [[_DEVELOPER, _ONE_SYSTEM], [_ALTERNATE], [_SYSTEM, _ALTERNATE]],
    ("parameter-refused", None): _for_each_place(_for_parameter),
    ("model-unfit", "parameter"): _for_each_place(_for_parameter),
    ("model-unfit", "thinking"): _for_each_place(_for_parameter),
    ("schema-refused", None): _for_schema,
    ("tool-refused", "default"): lambda one: [[Edit("tool-dropped", "drop-tools", one.diagnosis.names)]],
    ("reasoning-not-sent-back", None): lambda _: [[RESTORE]],
    ("reasoning-refused", None): lambda _: [[_STRIP]],
    ("item-refused", "field"): _for_each_place(_for_field),
    ("item-refused", "parts"): lambda _: [[_STRINGS]],
    ("item-refused", "empty"): lambda _: [[_STRINGS]],
    ("item-refused", "id"): lambda _: [[rewrite(rewrites.short_ids)]],
    ("item-refused", "default"): lambda one: [[_TYPED], [_STRINGS] if one.spec.message_type else [], [_STRIP]],
    ("history-call-malformed", "empty"): _for_each_place(_for_field),
    ("request-refused", None): guesses,
}
"""By a diagnosis's rule and case, where None stands for any case. A cause that is not here has no remedy."""
