"""The parameters that Chat and Completions share."""

from typing import Annotated

from msgspec import Meta, Struct

from ..conversation import Options
from ..errors import invalid
from .request import ConversationRequest, NonEmpty, Stops, TokenLimit


class StreamOptions(Struct):
    include_usage: bool | None = None


class ChoicesRequest(ConversationRequest, kw_only=True):
    stream_options: StreamOptions | None = None
    n: Annotated[int, Meta(ge=1, le=16)] = 1
    max_tokens: TokenLimit | None = None
    stop: NonEmpty | Stops = []

    @property
    def streams_usage(self) -> bool:
        return bool(self.stream_options and self.stream_options.include_usage)

    def _options(self, limit: int | None, top_logprobs: int | None) -> Options:
        if self.stream_options and not self.stream:
            raise invalid("stream_options", "it needs 'stream' to be true")
        stops = (self.stop,) if isinstance(self.stop, str) else tuple(self.stop)
        return Options(self, limit, self.n, stops, top_logprobs)
