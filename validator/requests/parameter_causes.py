"""Diagnoses refusals caused by tools or parameters. Each cause returns None if the evidence does not support it."""

import re

import jsonschema_rs

from ..dialects import DIALECTS
from ..protocol import ABSENT, EACH, Json, Path, as_object, as_text, is_object, show_path, value_at, values_at
from .diagnosis import Diagnosis, listed
from .refusal import Refusal, table
from .schemas import CORE_KEYWORDS, keywords_in

_TOOLS = ("tools", "functions")
_FORMATS = ("response_format", "text", "output_config", "output_format")
_THINKING = ("reasoning_effort", "reasoning", "thinking", "enable_thinking")
_JUDGED_ELSEWHERE = ("model", *(spec.input_key for spec in DIALECTS.values() if not spec.as_prompt), *_TOOLS)
_PLAIN_ENGLISH = (
    "n", "text", "user", "system", "prompt", "stream", "include", "instructions", "conversation", "image", "thread",
    "container", "background", "diagnostics",
)  # fmt: skip
_NAMED = re.compile(
    r"""(?:parameter|param|field|argument|property|name|key)s?\W{0,3}(?:supplied: |\[)?["'`](\w+)""", re.I
)


def schema(refusal: Refusal) -> Diagnosis | None:
    body, mentions = refusal.body, refusal.mentions_under(*_TOOLS)
    placed = tuple(m.path for m in mentions if not {"parameters", "input_schema"}.isdisjoint(m.path))
    is_format = refusal.mentions_under(*_FORMATS) or refusal.has_word("response_format")
    if refusal.says("strict-schema"):
        return Diagnosis("request-invalid", "schema", paths=tuple(mention.path for mention in refusal.mentions))
    used: dict[str, Path] = keywords_in(refusal.conversation) if body else dict.fromkeys(table()["keywords"], ())
    names = tuple(name for name in used if name not in CORE_KEYWORDS and name != "strict")
    is_named = any(refusal.quotes(name) and (not name.islower() or name[0] == "$") for name in names)
    is_worded = refusal.says("schema") and not refusal.says("tool-type")
    if is_format or not used or not (placed or is_named or is_worded):
        return None
    for tool in refusal.conversation.all_tools():
        if not _is_schema(tool.schema):
            return Diagnosis("request-invalid", "schema", paths=(tool.schema_place,))
    spoken = (name for name in names if refusal.has_word(name) or refusal.has_word(name.title()))
    names = tuple(filter(refusal.quotes, names)) or tuple(spoken)
    paths = tuple(filter(None, (used[name] for name in names))) or placed or (("tools",),)
    return Diagnosis("schema-refused", "default" if names else "whole", listed(names, ""), paths, names)


def tools(refusal: Refusal) -> Diagnosis | None:
    body, mentions = refusal.body, refusal.mentions_under(*_TOOLS)
    if refusal.says("no-tools") and (not body or any(map(body.get, _TOOLS))):
        return Diagnosis("tool-refused", "all", paths=(("tools",),))
    if refusal.says("tools-or-stream"):
        return Diagnosis("tool-refused", "stream", paths=(("stream",),))
    if body.get("tools") == [] and refusal.has_word("tools"):
        return Diagnosis("parameter-refused", "value", "an empty list of tools", (("tools",),))
    special = (tool for tool in refusal.conversation.tools if tool.kind != "function")
    others = {tool.place[1]: kind for tool in special if (kind := as_text(as_object(tool.source).get("type")))}
    pointed = {mention.path[1] for mention in mentions if mention.path[1:]} & others.keys()
    options = tuple(mention.path for mention in mentions if _is_tool_option(mention.path))
    if pointed and options and refusal.says("range") and not refusal.says("unsupported"):
        return Diagnosis("request-invalid", "default", "a tool", options)
    if refusal.says("tool-type") if not others else pointed or refusal.says("tool-type"):
        if body and not others:
            return Diagnosis("request-invalid", "default", "a tool", tuple(mention.path for mention in mentions))
        named = {at for at, kind in others.items() if refusal.quotes(kind) and not refusal.says("listing")}
        chosen = [at for at in others if at in (pointed or named or others)]
        names = tuple(dict.fromkeys(others[at] for at in chosen))
        paths = tuple(("tools", at, "type") for at in chosen) or tuple(mention.path for mention in mentions)
        subject = f"tools of the type {listed(names, '')}" if names else "a type of tool"
        return Diagnosis("tool-refused", "default", subject, paths, names)
    return None


def parameter(refusal: Refusal) -> Diagnosis | None:
    known: Json = table()["parameters"][refusal.dialect] if refusal.dialect else _all_parameters()
    if refusal.says("missing"):
        required = table()["required"].get(refusal.dialect, ()) if refusal.body else ()
        for name in (name for name in required if name not in refusal.body and refusal.has_word(name)):
            return Diagnosis("request-invalid", "missing", listed((name,), ""), ((name,),))
    if invalid := invalid_value(refusal, list(filter(refusal.has_word, refusal.body))):
        return invalid
    switches = tuple((name,) for name in _THINKING if name in refusal.body)
    if refusal.says("no-thinking") and (switches or not refusal.body):
        return Diagnosis("model-unfit", "thinking", paths=switches)
    if refusal.says("not-stored"):
        return Diagnosis("parameter-refused", "stored", paths=(("previous_response_id",),))
    if not (paths := _named_parameters(refusal, known)):
        absent = (name for name in known if refusal.body and name not in refusal.body)
        wanted = tuple(name for name in absent if re.search(rf"\b{name}\W+(is|are) required", refusal.words, re.I))
        return Diagnosis("parameter-refused", "demanded", listed(wanted, "")) if wanted else None
    names = tuple(map(show_path, paths))
    standard = [path for path in paths if path[0] in known]
    case = "default" if standard else "unknown"
    if len({path[0] for path in standard}) > 1 and refusal.says("conflict"):
        return Diagnosis("parameter-refused", "conflict", listed(names, ""), paths, names)
    if standard and refusal.says("for-this-model"):
        return Diagnosis("model-unfit", "parameter", listed(names, ""), paths, names)
    if standard and refusal.says("range") and (refusal.has_word("value") or not refusal.says("unsupported")):
        case = "value"
    return Diagnosis("parameter-refused", case, listed(names, ""), paths, names)


def invalid_value(refusal: Refusal, names: list[str]) -> Diagnosis | None:
    """Diagnose the first of these parameters whose value is invalid for any server."""
    known: Json = table()["parameters"].get(refusal.dialect, {})
    for name in names:
        if refusal.body[name] is not None and not _fits(known.get(name), refusal.body[name]):
            return Diagnosis("request-invalid", "default", f"the value of {listed((name,), '')}", ((name,),))
    return None


def _named_parameters(refusal: Refusal, known: Json) -> tuple[Path, ...]:
    body = refusal.body
    placed = [m.path for m in refusal.mentions if m.path[0] not in _JUDGED_ELSEWHERE or _is_tool_option(m.path)]
    candidates: list[Path] = [(name,) for name in body or known if name not in _JUDGED_ELSEWHERE]
    candidates += [(name, key) for name, value in body.items() if is_object(value) for key in value if key != "type"]
    for pattern in (("tools", EACH), ("tools", EACH, "function")):
        keys = {key for _, tool in values_at(body, pattern) if is_object(tool) for key in tool}
        candidates += filter(_is_tool_option, ((*pattern, key) for key in sorted(keys)))
    quoted = [path for path in candidates if refusal.quotes(str(path[-1]))]
    if not body and not quoted and refusal.says("unsupported"):
        quoted = [(name,) for name in _NAMED.findall(refusal.words)]
    spoken: list[Path] = []
    if refusal.says("unsupported") or refusal.says("range"):
        apart = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", refusal.words)  # Some servers write the names in camel case.
        words = f" {' '.join(re.findall(r'[a-z]+', apart.lower()))} "
        spoken = [p for p in candidates if p[-1] not in _PLAIN_ENGLISH and f" {p[-1]} ".replace("_", " ") in words]
        spoken += [(name,) for name in _FORMATS if name in body and refusal.says("format")][:1]
    if not body:  # Without the request, a name that the server recommends cannot be told from one that it refuses.
        quoted.sort(key=lambda path: refusal.words.find(str(path[-1])))
        del quoted[1:]
    found = dict.fromkeys(path for path in placed or quoted or spoken if not body or value_at(body, path) is not ABSENT)
    return tuple(path for path in found if len(path) == 1 or path[:1] not in found)


def _is_tool_option(path: Path) -> bool:
    essential = ("type", "name", "description", "function", "parameters", "input_schema", "tools", "format", "custom")
    return path[0] == "tools" and len(path) in (3, 4) and isinstance(path[-1], str) and path[-1] not in essential


def _all_parameters() -> Json:
    return {name: None for names in table()["parameters"].values() for name in names}


def _fits(constraint: Json | None, value: object) -> bool:
    try:
        return not constraint or jsonschema_rs.is_valid(constraint, value)
    except ValueError:  # It is nested too deeply, or is not Unicode.
        return True


def _is_schema(declared: Json) -> bool:
    """Whether this is a valid JSON Schema under draft 7, the loosest, whichever draft it names."""
    try:
        return jsonschema_rs.meta.is_valid(declared | {"$schema": "http://json-schema.org/draft-07/schema#"})
    except ValueError:
        return True
