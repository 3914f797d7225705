"""The work for one choice, checked and ready for the engine."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from llguidance import LLMatcher

from ...conversation import Conversation, Options
from ...errors import ApiError, invalid
from ..model import Markup, Model
from ..parsing import Syntax, chat_syntax
from .grammar import markup_for, matcher_for
from .prompt import render_prompt

_SLICE = 1 << 16  # characters
_SLICE_ERROR = 16  # more tokens than cutting a text in two can add


@dataclass(frozen=True)
class Job:
    options: Options
    text: str
    prompt: list[int]
    limit: int
    syntax: Syntax
    choice: int = 0  # among the `n` for this prompt
    matcher: LLMatcher | None = None
    call_tokens: frozenset[int] = frozenset()
    """Tokens that are banned in reasoning, so that a model closes its reasoning before it calls a tool."""


def plan_conversation(model: Model, conversation: Conversation, options: Options) -> list[Job]:
    markup = markup_for(conversation, model.markup)
    text = _prompt_text(model, conversation, markup)
    tokens = _encode(model, text, conversation.param)
    if conversation.continues:
        return [_job(model, options, text, tokens, Syntax(options.stops), conversation.param)]
    reasoning_open = markup.leaves_reasoning_open(text)
    trim = model.adds_leading_space
    syntax = chat_syntax(conversation, markup, options.stops, reasoning_open=reasoning_open, trim=trim)
    job = _job(model, options, text, tokens, syntax, conversation.param)
    matcher = matcher_for(conversation, markup, model, reasoning_open=reasoning_open)
    call_tokens = model.vocabulary.controls_in([markup.calls.opener] if matcher else [])
    return [
        replace(job, choice=choice, matcher=matcher and matcher.deep_copy(), call_tokens=call_tokens)
        for choice in range(options.n)
    ]


def plan_completions(model: Model, prompts: Sequence[str | list[int]], options: Options) -> list[Job]:
    """Make the jobs for raw prompts. No template is applied, and the output is searched only for stop strings."""
    jobs: list[Job] = []
    for prompt in prompts:
        if isinstance(prompt, str):
            text, tokens = prompt, _encode(model, prompt, "prompt", add_special_tokens=True)
        else:
            _check_prompt(model, prompt, "prompt")
            text, tokens = b"".join(map(model.vocabulary.piece, prompt)).decode(errors="replace"), prompt
        job = _job(model, options, text, tokens, Syntax(options.stops), "prompt")
        jobs += [replace(job, choice=choice) for choice in range(options.n)]
    return jobs


def count_tokens(model: Model, conversation: Conversation) -> int:
    """Count a conversation's prompt tokens. The count is exact if the prompt fits the context."""
    text = _prompt_text(model, conversation, markup_for(conversation, model.markup))
    estimate = sum(_slice_counts(model, text))
    return estimate if estimate > 2 * model.context_length else len(model.encode(text))


def _prompt_text(model: Model, conversation: Conversation, markup: Markup) -> str:
    if model.template is None:
        raise invalid("model", "this model has no chat template, so it serves only /v1/completions")
    return render_prompt(conversation, markup, model.template)


def _encode(model: Model, text: str, param: str, *, add_special_tokens: bool = False) -> list[int]:
    """Tokenize a prompt.

    A long one is first counted in slices, and refused if it overflows, since a tokenizer needs over a hundred bytes of
    memory for each byte of text.
    """
    if len(text) > _SLICE:
        for at_least in accumulate(count - _SLICE_ERROR for count in _slice_counts(model, text)):
            if at_least >= model.context_length:
                raise _overflow(model, f"over {at_least}", param)
    return model.encode(text, add_special_tokens=add_special_tokens)


def _slice_counts(model: Model, text: str) -> Iterator[int]:
    return (len(model.encode(text[start : start + _SLICE])) for start in range(0, len(text), _SLICE))


def _job(model: Model, options: Options, text: str, prompt: list[int], syntax: Syntax, param: str) -> Job:
    _check_token_ids(model, options.sampling.logit_bias, "logit_bias")
    _check_prompt(model, prompt, param)
    room = model.context_length - len(prompt)
    # Agents ask for far more tokens than they will use, so a limit beyond the context is not refused.
    return Job(options, text, prompt, min(options.limit or room, room), syntax)


def _check_prompt(model: Model, prompt: list[int], param: str) -> None:
    if not prompt:
        raise invalid(param, "the prompt is empty")
    if len(prompt) >= model.context_length:
        raise _overflow(model, str(len(prompt)), param)
    _check_token_ids(model, prompt, param)


def _check_token_ids(model: Model, tokens: Iterable[int], param: str) -> None:
    """Refuse ids outside the vocabulary. MLX does not check indexes, and would read or write out of bounds."""
    size = len(model.vocabulary.pieces)
    for token in tokens:
        if not 0 <= token < size:
            raise invalid(param, f"{token} is not a token id, which run from 0 to {size - 1}")


def _overflow(model: Model, count: str, param: str) -> ApiError:
    """The context overflow error.

    It has both OpenAI's and Anthropic's wording, on which agents shorten their history.
    """
    return ApiError(
        f"This model's maximum context length is {model.context_length} tokens, and the prompt is too long: "
        f"it has {count} tokens, so with a reply it exceeds the context window.",
        param=param,
        code="context_length_exceeded",
    )
