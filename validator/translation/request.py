"""Translates a request to Chat, and reports all that Chat cannot express.

If the reply depends on something that the proxy cannot supply, the request is refused. What only affects the reply is
dropped with a warning, and the rest with a note. A parameter that the client's API does not define is taken to be the
server's own, and is forwarded.
"""

from dataclasses import dataclass, replace

from ..dialects import MAIN, Bridge, Spec, Untranslatable
from ..protocol import Conversation, Json, Tool, as_object, as_text, is_array, quote, stop_strings
from ..requests import Diagnosis, known_parameters, listed
from .history import History

_NO_PARAMETERS: Json = {"type": "object", "properties": {}}
_NEVER_PASSED = ("n", "functions", "function_call")  # They would bring a reply that the client's dialect cannot hold.


@dataclass(frozen=True)
class Translation:
    """A request translated to Chat. `spec` is the client's dialect, and `findings` say what was left out."""

    spec: Spec
    bridge: Bridge
    body: Json
    findings: tuple[Diagnosis, ...]
    call_ids: frozenset[str]

    @property
    def stop_sequences(self) -> tuple[str, ...]:
        return stop_strings(self.body.get("stop"))


def translate(spec: Spec, request: Json) -> Translation:
    """Translate a request to Chat. Raises Untranslatable."""
    assert spec.bridge
    bridge = spec.bridge(request)
    conversation = spec.read_conversation(bridge.body)
    parameters, skipped, lost = _parameters(spec, bridge)
    if not (is_array(request.get(spec.input_key)) or conversation.turns):
        raise Untranslatable(f"it has no {spec.input_key}")
    history, (tools, choice) = History(spec, bridge), _tools(spec, conversation)
    body = parameters | MAIN.write_conversation(Conversation(history.translate(conversation), tools=tools)) | choice
    if not tools:
        body.pop("parallel_tool_calls", None)
    hosted = {as_text(as_object(one.source).get("type")): None for one in conversation.tools if one.kind != "function"}
    left_out = [f"tools of the type {listed(tuple(hosted), '')}"] if hosted else []
    findings = _findings(spec, skipped, [*left_out, *history.left_out(), *lost])
    return Translation(spec, bridge, body, findings, frozenset(call.id for call in conversation.parts("call")))


def _parameters(spec: Spec, bridge: Bridge) -> tuple[Json, list[str], list[str]]:
    """Chat's parameters, then the names of those left out that do not change the reply, and of those that do."""
    rest = bridge.parameters()
    found = bridge.take_parameters(rest)
    if stateful := sorted(key for key in bridge.stateful if rest.get(key, False) not in (False, "")):
        raise Untranslatable(f"{stateful[0]} needs a server that keeps state; send the whole conversation each time")
    renamed = {"model": "model", **bridge.renamed}
    found = {renamed[key]: rest.pop(key) for key in list(rest) if key in renamed} | found
    if found.get("reasoning_effort") == "none":  # mlx_lm.server and older servers know only the template's switch.
        found["chat_template_kwargs"] = {"enable_thinking": False} | as_object(rest.get("chat_template_kwargs"))
    if rest.pop("stream", None):
        found |= {"stream": True, "stream_options": {"include_usage": True}}
    for key in (*spec.conversation_keys, "tools", "tool_choice"):
        rest.pop(key, None)
    known = {*known_parameters(spec), *_NEVER_PASSED, *MAIN.conversation_keys}
    skipped = [key for key in rest if key in bridge.incidental]
    lost = [key for key in rest if key not in bridge.incidental and key.partition(".")[0] in known]
    for key in (*skipped, *lost):
        del rest[key]
    return rest | found, skipped, lost


def _tools(spec: Spec, conversation: Conversation) -> tuple[list[Tool], Json]:
    """The functions that the model may call, and the parameter for the client's choice among them."""
    functions = [tool for tool in conversation.tools if tool.kind == "function"]
    choice = conversation.source.get("tool_choice")
    asked = spec.read_options({"tool_choice": choice}, replace(conversation, turns=[], tools=functions))
    allowed = [tool for tool in functions if asked.allowed_tools is None or tool.name in asked.allowed_tools]
    if asked.forces_call and not allowed:
        raise Untranslatable(f"tool_choice is {quote(choice)}, which no tool that the client runs can satisfy")
    is_named = asked.forces_call and asked.allowed_tools is not None and len(allowed) == 1
    tools = [
        Tool(tool.name, tool.parameters or _NO_PARAMETERS, tool.description, tool.strict or None)
        for tool in (functions if is_named else allowed)
    ]
    named = {"type": "function", "function": {"name": allowed[0].name}} if is_named else None
    return tools, {"tool_choice": named or asked.tool_choice} if tools and choice else {}


def _findings(spec: Spec, skipped: list[str], left_out: list[str]) -> tuple[Diagnosis, ...]:
    without = f", without {', '.join(skipped)}" if skipped else ""
    note = Diagnosis("request-translated", subject=f"{spec.name} to {MAIN.name}{without}")
    return (note, Diagnosis("left-out-in-translation", subject="; ".join(left_out)[:400])) if left_out else (note,)
