"""Faults in which requests a server answers, refuses or leaves waiting."""

from wirelint.validator.captures.examples import build_example
from wirelint.validator.faults import Effect, Wire
from wirelint.validator.faults.framing import CRASH, is_overflow
from wirelint.validator.protocol.http import End
from wirelint.validator.protocol.jsontext import objects_in

from .registry import ServedWire, gate_fault

MODELS = ("models",)
"""Not a dialect: the `Wire` holds the list of models."""


def _accept(wire: ServedWire) -> None:
    stock = Wire.of(build_example("stock", {}, ["sound" if wire.request.get("stream") else "body"]))
    wire.status, wire.events, wire.is_stream = 200, stock.events, stock.is_stream


@gate_fault(Effect.FAILED, dialects=())
def no_response(wire: ServedWire) -> None:
    if wire.is_stream:
        wire.withhold(End.CUT)


@gate_fault(Effect.FAILED, rule="twin-stalled")
def tool_body_stalls(wire: ServedWire) -> None:
    """A request with tools is answered as a stream, and never as a body."""
    if wire.request.get("tools") and not wire.is_stream:
        wire.withhold(End.OPEN)


@gate_fault(Effect.FAILED, rule="request-stalled")
def json_mode_stalls(wire: ServedWire) -> None:
    if wire.request.get("response_format"):
        wire.withhold(End.OPEN)


@gate_fault(Effect.FAILED, rule="server-unresponsive")
def hang_up_is_fatal(wire: ServedWire) -> None:
    if any(other.end is End.CLIENT_LEFT for other in wire.earlier):
        wire.withhold(End.CUT)


@gate_fault(Effect.FAILED, rule="request-failed")
def tools_crash(wire: ServedWire) -> None:
    if wire.request.get("tools"):
        wire.refuse(500, CRASH)


@gate_fault(Effect.FAILED, rule="request-flaky")
def tools_crash_at_first(wire: ServedWire) -> None:
    if not any(other.request.get("tools") for other in wire.earlier):
        tools_crash(wire)


@gate_fault(Effect.FAILED)
def agent_request_refused(wire: ServedWire) -> None:
    if any(message.get("role") == "developer" for message in objects_in(wire.request.get("messages"))):
        wire.refuse(400, "Unexpected message role.")


@gate_fault(Effect.FAILED)
def replay_refused(wire: ServedWire) -> None:
    for message in objects_in(wire.request.get("messages"))[-1:]:
        if message.get("role") == "tool":
            wire.refuse(400, "The last message must be the user's")


@gate_fault()
def bad_request_accepted(wire: ServedWire) -> None:
    if wire.status == 400 and not is_overflow(wire):
        _accept(wire)


@gate_fault(Effect.FAILED, dialects=())
def bad_request_as_server_error(wire: ServedWire) -> None:
    if wire.status == 400:
        wire.status = 500


@gate_fault()
def unknown_model_accepted(wire: ServedWire) -> None:
    if wire.status == 404:
        _accept(wire)


@gate_fault()
def overflow_unreported(wire: ServedWire) -> None:
    if is_overflow(wire):
        _accept(wire)


@gate_fault(dialects=MODELS)
def models_list_invalid(wire: ServedWire) -> None:
    for listing in wire.objects:
        listing["models"] = listing.pop("data", None)


@gate_fault(dialects=MODELS)
def models_field_invalid(wire: ServedWire) -> None:
    for listing in wire.objects:
        for model in objects_in(listing.get("data")):
            model.pop("created", None)
