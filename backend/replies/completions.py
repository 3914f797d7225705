"""A reply from /v1/completions."""

from ..conversation import Json
from ..events import Content, Event, Finish, Logprob
from ..generation import Job
from ..requests import CompletionRequest
from .choices import ChoicesWriter


class CompletionWriter(ChoicesWriter):
    ID_PREFIX = "cmpl-"
    BODY_OBJECT = CHUNK_OBJECT = "text_completion"

    def __init__(self, model: str, request: CompletionRequest, jobs: list[Job]) -> None:
        super().__init__(model, jobs, streams_usage=request.streams_usage)
        self._echo = request.echo

    def _streamed_choices(self, index: int, event: Event) -> list[Json]:
        reason = event.reason if isinstance(event, Finish) else None
        return [self._choice(index, [event], reason, is_first=not self._events[index])]

    def _whole_choice(self, index: int, events: list[Event], finish: Finish) -> Json:
        return self._choice(index, events, finish.reason, is_first=True)

    def _choice(self, index: int, events: list[Event], reason: str | None, *, is_first: bool) -> Json:
        prompt = self._jobs[index].text
        contents = [event for event in events if isinstance(event, Content)]
        text = (prompt if self._echo and is_first else "") + "".join(content.text for content in contents)
        tokens = [logprob for content in contents for logprob in content.logprobs]
        logprobs = _logprobs(tokens, len(prompt)) if self._wants_logprobs else None
        return {"text": text, "index": index, "logprobs": logprobs, "finish_reason": reason}


def _logprobs(tokens: list[Logprob], prompt_length: int) -> Json:
    return {
        "tokens": [one.token for one in tokens],
        "token_logprobs": [one.value for one in tokens],
        # As at OpenAI, the chosen token is listed even when it is not among the likeliest.
        "top_logprobs": [{each.token: each.value for each in (*one.alternatives, one)} for one in tokens],
        "text_offset": [prompt_length + one.offset for one in tokens],
    }
