"""A request to /v1/completions."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

from msgspec import Meta

from ..conversation import Json, Options
from ..errors import invalid, unsupported
from .choices import ChoicesRequest
from .request import TopLogprobs

_DEFAULT_LIMIT = 16  # OpenAI's
_MAX_PROMPTS = 64


class CompletionRequest(ChoicesRequest, kw_only=True):
    ONLY: ClassVar[Json] = {"best_of": 1, "suffix": ""}

    prompt: str | Annotated[list[str | int | list[int]], Meta(min_length=1)]
    echo: bool = False
    logprobs: TopLogprobs | None = None

    def options(self) -> Options:
        if self.echo and self.logprobs is not None:
            raise unsupported("echo", "the prompt has no log probabilities, so it cannot go with 'logprobs'")
        return self._options(self.max_tokens or _DEFAULT_LIMIT, self.logprobs)

    def prompts(self) -> Sequence[str | list[int]]:
        if isinstance(self.prompt, str):
            return [self.prompt]
        tokens = [item for item in self.prompt if isinstance(item, int)]
        prompts = [item for item in self.prompt if not isinstance(item, int)]
        if tokens and prompts:
            raise invalid("prompt", "it mixes token ids with whole prompts")
        if len(prompts) > _MAX_PROMPTS:
            raise invalid("prompt", f"there are more than {_MAX_PROMPTS} prompts")
        return prompts or [tokens]
