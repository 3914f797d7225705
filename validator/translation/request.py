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
    parameters = bridge.parameters()
    body: Json = {"model": parameters.pop("model", None)}
    found = bridge.take_parameters(parameters)
    if stateful := sorted(key for key in bridge.stateful if parameters.get(key, False) not in (False, "")):
        raise Untranslatable(
            f"{stateful[0]} needs a server that keeps state; send the whole conversation in each request"
        )
    if not (is_array(request.get(spec.input_key)) or conversation.turns):
        raise Untranslatable(f"it has no {spec.input_key}")
    history = History(spec, bridge)
    tools, choice = _tools(spec, conversation)
    body |= MAIN.write_conversation(Conversation(history.translate(conversation), tools=tools)) | choice
    found |= {bridge.renamed[key]: parameters.pop(key) for key in list(parameters) if key in bridge.renamed}
    if found.get("reasoning_effort") == "none":  # mlx_lm.server and older servers know only the template's switch.
        found["chat_template_kwargs"] = {"enable_thinking": False} | as_object(parameters.get("chat_template_kwargs"))
    if not tools:
        found.pop("parallel_tool_calls", None)
    if parameters.pop("stream", None):
        found |= {"stream": True, "stream_options": {"include_usage": True}}
    for key in (*spec.conversation_keys, "tools", "tool_choice"):
        parameters.pop(key, None)
    skipped = [key for key in parameters if key in bridge.incidental]
    known = {*known_parameters(spec), *_NEVER_PASSED, *MAIN.conversation_keys}
    lost = [key for key in parameters if key not in skipped and key.partition(".")[0] in known]
    passed = {key: value for key, value in parameters.items() if key not in skipped and key not in lost}
    hosted = tuple(
        {as_text(as_object(one.source).get("type")): None for one in conversation.tools if one.kind != "function"}
    )
    left_out = [*([f"tools of the type {listed(hosted, '')}"] if hosted else []), *history.left_out(), *lost]
    call_ids = frozenset(call.id for call in conversation.parts("call"))
    return Translation(spec, bridge, passed | body | found, _findings(spec, skipped, left_out), call_ids)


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
