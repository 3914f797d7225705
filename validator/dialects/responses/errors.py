"""Errors in Responses. A failed stream ends with two events, `error` and `response.failed`, and a clean close.

Clients need all three. The OpenAI SDKs raise only on an event with an `error` object. Codex takes the cause from
`response.failed`, but reports a broken connection instead if there is one.
"""

from collections.abc import Callable, Sequence

from ...checks import Exchange, find_error, made_event
from ...protocol import End, Event, Failure, Json, as_object, as_text, is_count, is_object
from ..errors import Errors
from ..spec import Spec
from .sequence import KEY

_FAILED = "response.failed"
_CODES_ACTED_ON = ("context_length_exceeded", "insufficient_quota", "rate_limit_exceeded")


class ResponsesErrors(Errors):
    end = End.CLEAN
    stay_in_stream = True  # Codex retries a rate limit that comes as an event, but not a 429.

    def __init__(self, exchange: Exchange, spec: Spec, so_far: Callable[[], tuple[Json, int]]) -> None:
        """`so_far` gives the response as the client knows it, and the next sequence number."""
        super().__init__(exchange, spec)
        self._so_far = so_far

    def find(self, event: Event) -> Failure | None:
        data = as_object(event.data)
        if event.is_body and data.get("object") == "response":
            return None  # A failed response is a proper body.
        if is_object(data.get("response")) and not data.get("error"):
            return failure_of(data["response"], has_failed=data.get("type") == _FAILED)
        return super().find(event)

    def awaits_sequel(self, event: Event) -> bool:
        return as_object(event.data).get("type") != _FAILED

    def is_sequel(self, data: Json) -> bool:
        return data.get("type") == _FAILED

    def events(self, failure: Failure, sent: Sequence[Event] = ()) -> list[Event]:
        failure = failure.without_status()
        error = next((event for event in sent if _makes_sdks_raise(event.data)), None)
        failed = next((event for event in sent if _shows_cause(event.data)), None)
        response, number = self._so_far()
        if error is None:
            if failed and is_count(failed.data.get(KEY)):
                number = max(number, failed.data[KEY] - 1)
            error = made_event(error_event(failure) | {KEY: number})
        if failed is None:
            number = error.data[KEY] if is_count(error.data.get(KEY)) else number
            failed = made_event(failed_event(failure, response) | {KEY: number + 1})
        return [error, failed]

    def _is_standard(self, event: Event, *, streamed: bool) -> bool:
        if not streamed:
            return super()._is_standard(event, streamed=False)
        data = as_object(event.data)
        message = as_object(data.get("error")).get("message") or data.get("message")
        return data.get("type") == _FAILED or (data.get("type") == "error" and bool(as_text(message)))


def error_event(failure: Failure) -> Json:
    body = {key: value for key, value in failure.to_openai().items() if key != "response"}
    return body | {"type": "error", "message": failure.message, "param": failure.param, "code": failure.code}


def failed_event(failure: Failure, response: Json) -> Json:
    ending = {"status": "failed", "error": {"code": _code_of(failure), "message": failure.message}}
    return {"type": _FAILED, "response": response | as_object(failure.siblings.get("response")) | ending}


def failure_of(response: Json, *, has_failed: bool = False) -> Failure | None:
    status = response.get("status")
    failure = find_error({"error": response.get("error"), "response": response})
    if failure is None and (has_failed or status in ("failed", "cancelled")):
        return Failure(f"The response has the status {status or 'failed'}.", siblings={"response": response})
    return failure


def _makes_sdks_raise(data: Json) -> bool:
    """Whether the OpenAI SDKs raise on this event. They do not on the documented flat `error` event."""
    return data.get("type") == "error" and is_object(data.get("error"))


def _shows_cause(data: Json) -> bool:
    error = as_object(as_object(data.get("response")).get("error"))
    return data.get("type") == _FAILED and bool(as_text(error.get("message")))


def _code_of(failure: Failure) -> str:
    """The code for `response.failed`. Codex retries on unknown codes, and on all generic ones but `invalid_prompt`."""
    if failure.code and failure.code in _CODES_ACTED_ON:
        return failure.code
    if failure.status == 429:
        return "rate_limit_exceeded"
    return "server_error" if failure.is_retried else "invalid_prompt"
