"""Tells which headers, fields and parts of a URL hold credentials, and which keys are only placeholders."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from ..dialects import INPUT_KEYS
from ..protocol import as_object, is_array, is_object, objects_in, parse

REDACTED = "[redacted]"

Found = Callable[[str, str], None]
"""A callback that gets the name and the value of each credential found."""

_SECRET_NAME = re.compile(
    r"authorization|cookie|secret|passw|credential|signature|(api|access|subscription)[-_]?key"
    r"|(^|[-_])(key|token|auth|sig|jwt)$",
    re.I,
)
_SECRET_SETTING = re.compile(r"auth|key|token(?!s)|secret|pass|cookie|credential|sig", re.I)
_SECRET_FIELD = re.compile(
    r"authorization|cookie|secret|passw|passphrase|credential|connection_?string"
    r"|(api|access|private)_?key(s|_?id)?$|(^|_)(key|token|auth|authentication|jwt|bearer)$"
)
_PLAIN_FIELD = re.compile(r"(cache|idempotency|routing|partition|public)_key$|(^|_)(eos|bos|pad|unk|stop)_token$")
_MAP_OF_SECRETS = re.compile(r"(^|_)(headers|env|query|query_params)$")
_HARMLESS_HEADER = re.compile(r"accept|content[-_]type|user[-_]agent|(anthropic|openai)[-_](beta|version)", re.I)
_LABEL = re.compile(rf"type|name|domain|{_HARMLESS_HEADER.pattern}")
_SCHEMA_KEYS = frozenset({"schema", "json_schema", "input_schema", "output_schema", "input_examples", "properties"})
_DEEPEST = 32
_LONGEST_NAME = 100

_URL = re.compile(r"([a-z][a-z0-9+]{1,20}://)(?:([^/?#\s]*)@)?([^/?#\s]*+)([^?#\s]*+)(\S*+)", re.I)
_URL_IN_TEXT = re.compile(r'(?!file:)\b[a-z][a-z0-9+]{1,20}://(?:(?![,;]\w+://)[^\s"])+', re.I)
_PARAMETER = re.compile(r"(?<=[?&#])([^=&?#]++)=([^&]*+)")
_OPAQUE = re.compile(r"(?=\D*+\d|.*[a-z][A-Z])(?=[^A-Za-z]*+[A-Za-z])[\w+/=.~%-]{16,}")
_SECRET_VARIABLE = re.compile(
    r"(^|[-_.])(pat|pw|pin|psk|otp|salt|creds?|bearer)\d*([-_.]|$)|(?<!ask)(?<!by)pass(phrase|code)?\d*([-_.]|$)"
    r"|[-_.]pwd\d*([-_.]|$)|(token|[-_]keys)$",
    re.I,
)
_PLAIN_VARIABLE = re.compile(r"(path|dir|home|root|file|env|name|version)$|model", re.I)
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])(?P<name>[\w.-]++)(?:["']: ?|: |=)["']?+(?=(?P<value>(?<=")(?:[^"\\]|\\.)++|(?<=')[^']++"""
    r"""|(?!(?:true|false|null)\b|[{\[])(?:Bearer |Basic )?[^\s"';]++))"""
)
_LOGIN_OR_PEM = re.compile(r"^([\w+]+://)?[\w.-]*:(?!//|\d+/)[^\s@]+@|PRIVATE KEY( BLOCK)?-----")
_FILLER = re.compile(
    r"(?:[-_. ]|x|1(?:2(?:3(?:4(?:5(?:6(?:7(?:89?)?)?)?)?)?)?)?|abc|anything|api|cpp|default|dummy|empty|example|fake"
    r"|here|ignored|key|llama|llm|lm|local|my|needed|none|not?|ollama|placeholder|required|sk|studio|test|token|unused"
    r"|used|vllm|whatever|your)++|password|secret",
    re.I,
)


def ignore(_name: str, _value: str) -> None:
    """A `Found` for when only the cleaned value is wanted."""


@lru_cache(256)
def is_secret(header: str) -> bool:
    return bool(_SECRET_NAME.search(header))


def is_secret_setting(name: str) -> bool:
    """A wider test than `is_secret`, for the few names that a user has configured."""
    return bool(_SECRET_SETTING.search(name))


def is_harmless_header(name: str) -> bool:
    """Whether a header is one of the few that are known to hold no credential."""
    return bool(_HARMLESS_HEADER.fullmatch(name))


def is_placeholder(key: str) -> bool:
    """Whether a key is a dummy such as "not-needed", given to a client that insists on having one."""
    return bool(_FILLER.fullmatch(key))


def _is_opaque(value: str) -> bool:
    """Whether a value looks like a key, whatever its name. A slug such as "gpt-4o-mini-2024-07-18" does not."""
    return bool(_OPAQUE.fullmatch(value)) and max(map(len, re.split(r"[-_./]", value))) >= 10


def clean_query(url: str, found: Found, *, by_looks: bool = False) -> str:
    def clean(pair: re.Match[str]) -> str:
        if not (is_secret(unquote(pair[1])) or (by_looks and _is_opaque(pair[2]))):
            return pair[0]
        found(pair[1], unquote(pair[2]))
        found(pair[1], pair[2])
        return f"{pair[1]}={REDACTED}"

    return _PARAMETER.sub(clean, url)


def clean_url(text: str, found: Found, *, by_looks: bool = False) -> str:
    """Redact a URL's credentials, and leave other text alone. `by_looks` also redacts parts that look like keys."""
    if not (url := _URL.fullmatch(text)):
        return text
    scheme, user, host, path, query = url.groups()
    if user:
        found("password", unquote(user.partition(":")[2] or user))
    segments = path.split("/")
    for at, segment in enumerate(segments):
        if by_looks and _is_opaque(segment):
            found("path", segment)
            segments[at] = REDACTED
    rest = "/".join(segments) + clean_query(query, found, by_looks=by_looks)
    return f"{scheme}{f'{REDACTED}@' if user else ''}{host}{rest}"


def clean_variable(name: str, value: str, stand_in: str) -> str:
    """Replace each credential in an environment variable's value with `stand_in`, going by its name and its form."""
    if is_secret(name) or _SECRET_VARIABLE.search(name):
        return stand_in
    if _is_opaque(value) and not (value.startswith(("--", "/", "./", "../", "~/")) or _PLAIN_VARIABLE.search(name)):
        return stand_in
    for pair in _ASSIGNMENT.finditer(value):  # As in a connection string, a list of headers, flags or JSON.
        if _read_name(pair["name"][-_LONGEST_NAME:])[1] or _SECRET_VARIABLE.search(f"_{pair['name']}"):
            value = value.replace(pair[0] + pair["value"], pair[0] + stand_in)
    value = _URL_IN_TEXT.sub(lambda url: clean_url(url[0], ignore, by_looks=True).replace(REDACTED, stand_in), value)
    return stand_in if _LOGIN_OR_PEM.search(value) else value


def clean_fields(body: object, found: Found, members: Found = ignore, *, are_settings: bool = False) -> Any:
    """A copy of a request's body with the credentials of gateways, data sources and MCP servers redacted.

    Schemas and the conversation are left alone: a property called `password` there is not the request's own. `members`
    gets each value of a map of headers or credentials, even if it does not look like a key.
    """

    def clean(value: Any, name: str, is_inside: bool, depth: int) -> Any:
        """Redact one value. `is_inside` means in a map of headers or credentials, where any value may be a secret."""
        words, is_named, is_map = _read_name(name[-_LONGEST_NAME:])
        is_named |= are_settings and is_secret_setting(name)
        if isinstance(value, str):
            is_marker = words.endswith("token") and value.startswith("<")
            if not value or is_marker or not (is_named or (is_inside and not _LABEL.fullmatch(words))):
                return clean_url(value, found, by_looks=True)
            if is_named or words == "value" or is_secret(name) or any(map(_is_opaque, value.split())):
                found(name, value)
            if is_inside:
                members(name, value)
            if value.startswith("{"):  # Vertex takes a service account's whole file as a string.
                clean(parse(value), name, True, depth + 1)
            for part in re.findall(r"(?i)(?:key|password|pwd)=([^;]+)", value):  # A connection string.
                found(name, part)
            clean_url(value, found)
            return REDACTED
        if depth > _DEEPEST:
            return value
        if is_array(value):
            return [clean(item, name, is_inside, depth + 1) for item in value]
        if not is_object(value):
            return value
        is_inside |= is_named or is_map
        cleaned = dict(value)
        for key, item in value.items():
            if depth == 0 and key in INPUT_KEYS:
                if any("tools" in entry for entry in objects_in(item)):  # An item may declare more tools.
                    cleaned[key] = [clean_tools(entry) for entry in item]
            elif is_inside or not _is_schema(key, item):
                cleaned[key] = clean(item, key, is_inside, depth + 1)
        return cleaned

    def clean_tools(entry: Any) -> Any:
        tools = as_object(entry).get("tools")
        return entry | {"tools": clean(tools, "tools", False, 1)} if tools else entry

    return clean(body, "", False, 0)


@lru_cache(1024)
def _read_name(name: str) -> tuple[str, bool, bool]:
    """The name in snake case, whether it names a credential, and whether it names a map that may hold some."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()
    is_named = bool(_SECRET_FIELD.search(words) and not _PLAIN_FIELD.search(words))
    return words, is_named, bool(_MAP_OF_SECRETS.search(words))


def _is_schema(key: str, value: object) -> bool:
    # Azure's data sources have `parameters` too, and keep their keys there.
    return key in _SCHEMA_KEYS or not as_object(value).keys().isdisjoint(("properties", "$defs", "$schema"))
