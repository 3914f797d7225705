"""The work for one choice, checked and ready for the engine."""

from dataclasses import dataclass

from llguidance import LLMatcher

from .errors import ApiError, invalid
from .model import Model
from .parser import Syntax
from .request import Request


@dataclass(frozen=True)
class Job:
    request: Request
    choice: int  # among the `n` for this prompt
    prompt: list[int]
    limit: int
    syntax: Syntax
    top_logprobs: int | None  # None if no log probabilities are wanted
    matcher: LLMatcher | None


def plan_choices(
    model: Model,
    request: Request,
    prompt: list[int],
    syntax: Syntax,
    *,
    prompt_param: str,
    limit: int | None,
    top_logprobs: int | None,
    matcher: LLMatcher | None = None,
) -> list[Job]:
    check_token_ids(model, list(request.logit_bias), "logit_bias")
    check_token_ids(model, prompt, prompt_param)
    if not prompt:
        raise invalid(prompt_param, "the prompt is empty")
    room = model.context_length - len(prompt)
    if room < 1:
        raise ApiError(
            f"This model's maximum context length is {model.context_length} tokens. "
            f"The prompt has {len(prompt)} tokens, so with a reply it exceeds the context window.",
            param=prompt_param,
            code="context_length_exceeded",
        )
    # Agents ask for far more tokens than they will use, so a limit beyond the context is not refused.
    limit = min(limit or room, room)
    return [
        Job(request, choice, prompt, limit, syntax, top_logprobs, matcher and matcher.deep_copy())
        for choice in range(request.n)
    ]


def check_token_ids(model: Model, tokens: list[int], param: str) -> None:
    """MLX does not check indexes: a wrong id would read or write outside an array."""
    size = len(model.vocabulary.pieces)
    for token in tokens:
        if not 0 <= token < size:
            raise invalid(param, f"{token} is not a token id, which run from 0 to {size - 1}")
