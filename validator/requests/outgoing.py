"""A request in two forms: as the client sent it, and as the server gets it, which the reply is checked against."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..dialects import Spec
from ..findings import Policy
from ..protocol import Json, ParsedRequest, as_object, is_array, is_object
from .diagnosis import Diagnosis
from .history import history_faults

ONE_CALL = "parallel_tool_calls"
"""The proxy holds a translated reply's calls to the end, so it can enforce this parameter if the server refuses it."""


@dataclass(frozen=True)
class RequestRepairs:
    """Changes to how the server is asked to reply: `stream` overrides the client's, and `usage` asks for usage."""

    stream: bool | None = None
    usage: bool = False


@dataclass(frozen=True)
class Outgoing:
    """A request as the client `asked` it and as it is `sent` to the server.

    `faults` are the client's errors in its history. `change` is the rule that reports a request repair, if any.
    """

    spec: Spec
    asked: ParsedRequest
    sent: ParsedRequest
    faults: tuple[Diagnosis, ...] = ()
    change: str | None = None
    path: str = ""
    """The URL path that it is sent to, if known."""
    changed_start: Diagnosis | None = None
    """How the start of its prompt differs from that of the conversation's last turn."""
    translation: tuple[Diagnosis, ...] = ()
    """The findings of its translation. There is at least one if it was translated, and otherwise none."""

    @classmethod
    def of(cls, spec: Spec, body: object, path: str = "") -> "Outgoing":
        """Parse a request. If `body` is not an object, the request counts as unknown."""
        asked = spec.read_request(body) if is_object(body) else ParsedRequest()
        return cls(spec, asked, asked, tuple(history_faults(spec, asked.conversation())), path=path)

    @property
    def hides_usage(self) -> bool:
        """Whether the server is asked for a stream's usage, which the client does not expect."""
        return bool(self.change and self.asked.stream) and self.asked.usage is False

    def repaired(self, repairs: RequestRepairs, policy: Policy) -> "Outgoing":
        asked = self.asked
        if repairs.stream is True and asked.stream is False and policy.allows_repair(change := "request-streamed"):
            # A body always has usage, so the stream that it is assembled from must have it too.
            sent = _with_usage(replace(asked, body=asked.body | {"stream": True}, stream=True))
        elif repairs.stream is False and asked.stream and policy.allows_repair(change := "request-unstreamed"):
            body: Json = {key: value for key, value in asked.body.items() if key != "stream_options"}
            sent = replace(asked, body=body | {"stream": False}, stream=False)
        elif (
            repairs.usage
            and asked.stream
            and asked.usage is False
            and policy.allows_repair(change := "usage-requested")
        ):
            sent = _with_usage(asked)
        else:
            return self
        return replace(self, sent=sent, change=change)

    def edited(self, body: Json) -> "Outgoing":
        if body is self.sent.body:
            return self
        sent = self.asked if body is self.asked.body else self._with_clients_tools(self.spec.read_request(body))
        return replace(
            self, sent=sent, change=None if self.change == "usage-requested" and not sent.usage else self.change
        )

    def _with_clients_tools(self, sent: ParsedRequest) -> ParsedRequest:
        """Put the client's own tool schemas into `sent`, so that arguments are not checked against simplified ones."""
        own = {name: tool for name, tool in self.asked.listed_tools.items() if tool.kind == "function"}
        tools = {name: own.get(name, tool) for name, tool in sent.listed_tools.items()}
        changed = (
            name for name, got in sent.listed_tools.items() if not got.strict or got.schema != tools[name].schema
        )
        sent = replace(sent, listed_tools=tools, unenforced=frozenset(name for name in changed if tools[name].strict))
        has_lost_limit = self.translation and not self.asked.parallel_calls and ONE_CALL not in sent.body
        return replace(sent, parallel_calls=False, enforces_one_call=True) if has_lost_limit else sent

    def forget(self, reload: Callable[[], Json]) -> None:
        """Free the conversation's memory by emptying it in place. `reload` returns the client's body on demand.

        Turns that declare tools stay, since those may hold credentials that a finding must not show.
        """
        _ = self.sent.most_words  # Every reply needs that count, so it is cached now.
        spec = self.spec
        for request in (self.asked, self.sent):
            request.conversation = lambda: spec.read_conversation(reload())
            for key in filter(request.body.get, spec.conversation_keys):
                if is_array(turns := request.body[key]):
                    turns[:] = [turn for turn in turns if type(turn) is dict and "tools" in turn]
                else:
                    request.body[key] = ""


def _with_usage(request: ParsedRequest) -> ParsedRequest:
    """Add `include_usage` if it is off. In a dialect that lacks it `usage` is None, and a server may refuse it."""
    if request.usage is not False:
        return request
    options = as_object(request.body.get("stream_options")) | {"include_usage": True}
    return replace(request, body=request.body | {"stream_options": options}, usage=True)
