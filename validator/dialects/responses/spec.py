"""The spec of the Responses API."""

from ...protocol import Json, as_object, as_text
from ..spec import EventSummary, Spec
from .request import read_request


def _recognises(data: Json) -> bool:
    return data.get("object") == "response" or as_text(data.get("type")).startswith("response.")


def _is_event(data: Json) -> bool:
    return as_text(data.get("type")).startswith("response.")


def _summarise(data: Json) -> EventSummary | None:
    kind, delta = as_text(data.get("type")), data.get("delta")
    if isinstance(delta, str):
        return EventSummary("reasoning" if "reasoning" in kind else "call" if "_call" in kind else "text", delta)
    if kind in ("response.completed", "response.incomplete", "response.failed"):
        return EventSummary("finish", kind)
    if name := as_text(as_object(data.get("item")).get("name")):
        return EventSummary("call", f"{kind} {name}")
    return EventSummary("start", kind) if kind == "response.created" else None


RESPONSES = Spec(
    name="responses",
    path="/responses",
    route="/responses",
    input_key="input",
    instruction_keys=("instructions",),
    limit_key="max_output_tokens",
    finish_words={"stop": "completed", "tool_calls": "completed", "length": "incomplete"},
    finish_pattern=rb'"type"\s*:\s*"response\.(completed|done|incomplete|failed)"',
    repeats_output=True,
    read_request=read_request,
    recognises=_recognises,
    is_event=_is_event,
    summarise=_summarise,
)
