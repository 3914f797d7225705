"""Repairs that change what the server is asked. The server is then judged by the request that it got."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..findings import Policy
from ..protocol import Json, ParsedRequest, as_object


@dataclass(frozen=True)
class RequestRepairs:
    """`stream` is how the server is to reply, whatever the client asks. `usage` asks it for a stream's usage."""

    stream: bool | None = None
    usage: bool = False

    def apply(
        self, read: Callable[[Json], ParsedRequest], asked: ParsedRequest, policy: Policy
    ) -> tuple[ParsedRequest, str | None]:
        """What to ask the server, and the rule that reports the change if there is one."""
        if self.stream is True and asked.stream is False and policy.allows_repair("request-streamed"):
            # A body always has usage, so the stream that it is gathered from must have it too.
            streamed = read(asked.body | {"stream": True})
            return _with_usage(read, streamed), "request-streamed"
        if self.stream is False and asked.stream and policy.allows_repair("request-unstreamed"):
            body: Json = {key: value for key, value in asked.body.items() if key != "stream_options"}
            return replace(asked, body=body | {"stream": False}, stream=False), "request-unstreamed"
        if self.usage and asked.stream and policy.allows_repair("usage-requested"):
            if (with_usage := _with_usage(read, asked)) is not asked:
                return with_usage, "usage-requested"
        return asked, None


def _with_usage(read: Callable[[Json], ParsedRequest], request: ParsedRequest) -> ParsedRequest:
    """Only a dialect that has the option knows `usage` to be off. The servers of another may refuse it."""
    if request.usage is not False:
        return request
    return read(
        request.body | {"stream_options": as_object(request.body.get("stream_options")) | {"include_usage": True}}
    )
