"""What the replies of all dialects share."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import msgspec

from ..conversation import Json
from ..errors import ApiError
from ..events import Event, Logprob


class Writer(ABC):
    """Writes one reply. The non-streamed body is assembled by writing the stream, so the two always agree."""

    END: ClassVar[bytes] = b""
    """What follows the last payload of a stream that did not fail."""

    def start(self) -> Iterator[Json]:
        yield from ()

    @abstractmethod
    def write(self, index: int, event: Event) -> Iterator[Json]:
        """Yield the stream payloads for one event of the choice at `index`."""

    @abstractmethod
    def body(self) -> Json: ...

    def failure(self, error: ApiError) -> Iterator[Json]:
        yield self.error_body(error)

    @staticmethod
    def error_body(error: ApiError) -> Json:
        if error.status >= 500:
            kind = "server_error"
        else:
            kind = "rate_limit_error" if error.status == 429 else "invalid_request_error"
        return {"error": {"message": str(error), "type": kind, "param": error.param, "code": error.code}}

    @staticmethod
    def frame(payload: Json) -> bytes:
        """Encode a payload as an SSE event. If the payload has a `type`, that is the event's name too."""
        name = f"event: {payload['type']}\n".encode() if "type" in payload else b""
        return name + b"data: " + msgspec.json.encode(payload) + b"\n\n"


def new_id(prefix: str) -> str:
    return prefix + secrets.token_hex(12)


def whole_arguments(text: str) -> msgspec.Raw | None:
    """The arguments as raw JSON, or None if truncated. Decoding could round a number, or fail on a huge one."""
    try:
        return msgspec.json.decode(text, type=msgspec.Raw)
    except msgspec.DecodeError:
        return None


def logprob_entry(logprob: Logprob) -> Json:
    def token(one: Logprob) -> Json:
        return {"token": one.token, "logprob": one.value, "bytes": list(one.piece)}

    return token(logprob) | {"top_logprobs": list(map(token, logprob.alternatives))}
