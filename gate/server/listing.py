"""The server's list of models, from /v1/models."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...validator import Capture, Request
from ...validator.dialects import DIALECTS, MAIN
from ...validator.protocol import Json, as_object, as_text, is_count, objects_in, parse
from .client import Client

_NOT_FOR_TEXT = re.compile(r"embed|rerank|whisper|tts|dall-e|moderation|image|audio|realtime", re.I)
_WRONG_HEADERS = (400, 401, 403)
_CONTEXT_KEYS = ("max_model_len", "n_ctx", "context_length", "context_window", "max_context_length")


@dataclass(frozen=True)
class Listing:
    base: str
    capture: Capture
    dialect: str = MAIN.name
    """The dialect whose headers were sent with the request."""

    @property
    def status(self) -> int | None:
        return self.capture.response.status

    @property
    def models(self) -> list[Json]:
        listed = as_object(parse(self.capture.response.body)).get("data") if self.status == 200 else None
        return [model for model in objects_in(listed) if as_text(model.get("id"))]

    def first_text_model(self) -> str | None:
        names = [model["id"] for model in self.models]
        return next((name for name in names if not _NOT_FOR_TEXT.search(name)), next(iter(names), None))

    def context_length(self, name: str) -> int | None:
        for model in self.models:
            facts = as_object(model.get("meta")) | model
            if model["id"] == name:
                return next((facts[key] for key in _CONTEXT_KEYS if is_count(facts.get(key)) and facts[key]), None)
        return None


async def fetch_listing(client: Client, wanted: Sequence[str]) -> Listing:
    """Fetch the list of models.

    Anthropic's headers are sent only if needed, because a gateway may answer them in Anthropic's format.
    """
    special = [name for name in wanted if name in DIALECTS and DIALECTS[name].required_headers]
    first, *others = [*special, MAIN.name] if special == list(wanted) else [MAIN.name, *special]
    listing = await _fetch(client, first)
    for name in others if listing.status in _WRONG_HEADERS else ():
        if (other := await _fetch(client, name)).models:
            return other
    return listing


async def _fetch(client: Client, dialect: str) -> Listing:
    """The list under the first base path that has one, or else what the likeliest path gave."""
    listings: list[Listing] = []
    for base in client.target.bases:
        sent = await client.send("models", Request("GET", f"{base}/models"), headers_of=dialect)
        listings.append(Listing(base, sent.capture, dialect))
        if listings[-1].models:
            return listings[-1]
        if listings[-1].status != 404:
            break
    return listings[0]
