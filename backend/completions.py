"""/v1/completions: the prompt goes to the model as it is, and only stop strings are looked for."""

from collections.abc import Sequence

from .errors import invalid
from .events import Content, Event, Finish, Logprob
from .job import Job, check_token_ids, plan_choices
from .model import Model
from .parser import Syntax
from .request import CompletionRequest
from .wire import Exchange, Json

_DEFAULT_LIMIT = 16  # OpenAI's
_MAX_PROMPTS = 64


class Completion(Exchange):
    ID_PREFIX = "cmpl-"
    BODY_OBJECT = CHUNK_OBJECT = "text_completion"

    def __init__(self, model: Model, request: CompletionRequest) -> None:
        jobs: list[Job] = []
        self._prompts: list[str] = []  # one for each job
        for prompt in _prompts(request):
            text, tokens = _text_and_tokens(model, prompt)
            self._prompts += [text] * request.n
            jobs += plan_choices(
                model,
                request,
                tokens,
                Syntax(request.stops),
                prompt_param="prompt",
                limit=request.max_tokens or _DEFAULT_LIMIT,
                top_logprobs=request.logprobs,
            )
        super().__init__(model.name, request, jobs)
        self._wants_logprobs = request.logprobs is not None
        self._unechoed = dict(enumerate(self._prompts)) if request.echo else {}

    def streamed_choices(self, index: int, event: Event) -> list[Json]:
        if isinstance(event, Finish):
            return [self._choice(index, [], event.reason)]
        return [self._choice(index, [event], None)]

    def whole_choice(self, index: int, events: list[Event], finish: Finish) -> Json:
        return self._choice(index, events, finish.reason)

    def _choice(self, index: int, events: list[Event], reason: str | None) -> Json:
        contents = [event for event in events if isinstance(event, Content)]
        text = self._unechoed.pop(index, "") + "".join(content.text for content in contents)
        tokens = [logprob for content in contents for logprob in content.logprobs]
        logprobs = _logprobs(tokens, len(self._prompts[index])) if self._wants_logprobs else None
        return {"text": text, "index": index, "logprobs": logprobs, "finish_reason": reason}


def _prompts(request: CompletionRequest) -> Sequence[str | list[int]]:
    if isinstance(request.prompt, str):
        return [request.prompt]
    tokens = [item for item in request.prompt if isinstance(item, int)]
    prompts = [item for item in request.prompt if not isinstance(item, int)]
    if tokens and prompts:
        raise invalid("prompt", "it mixes token ids with whole prompts")
    if len(prompts) > _MAX_PROMPTS:
        raise invalid("prompt", f"there are more than {_MAX_PROMPTS} prompts")
    return prompts or [tokens]


def _text_and_tokens(model: Model, prompt: str | list[int]) -> tuple[str, list[int]]:
    if isinstance(prompt, str):
        return prompt, model.encode(prompt, add_special_tokens=True)
    check_token_ids(model, prompt, "prompt")
    return b"".join(map(model.vocabulary.piece, prompt)).decode(errors="replace"), prompt


def _logprobs(tokens: list[Logprob], prompt_length: int) -> Json:
    return {
        "tokens": [one.token for one in tokens],
        "token_logprobs": [one.value for one in tokens],
        # As at OpenAI, the chosen token is listed even when it is not among the likeliest.
        "top_logprobs": [{each.token: each.value for each in (*one.alternatives, one)} for one in tokens],
        "text_offset": [prompt_length + one.offset for one in tokens],
    }
