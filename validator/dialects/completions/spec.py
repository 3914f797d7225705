"""The spec of legacy Completions."""

from dataclasses import replace

from ...protocol import Json, ParsedRequest, is_array, is_count, objects_in
from ..chat import CHAT
from ..spec import Spec


def _read_request(body: Json) -> ParsedRequest:
    request, prompt = CHAT.read_request(body), body.get("prompt")
    prompts = len(prompt) if is_array(prompt) and prompt and not is_count(prompt[0]) else 1
    if embedded := body.get("prompt_embeds"):  # vLLM's: each is one more prompt.
        prompts = (prompts if prompt else 0) + (len(embedded) if is_array(embedded) else 1)
    # Usage counts every candidate of `best_of`, so it says nothing about the limit of those returned.
    has_hidden_choices = is_count(body.get("best_of")) and body["best_of"] > (request.choices or 1)
    return replace(
        request,
        choices=(request.choices or 1) * prompts,
        limit=None if has_hidden_choices else request.limit,
        stop=() if body.get("echo") else request.stop,
        logprobs=is_count(body.get("logprobs")) and body["logprobs"] > 0,
    )


def _claims(path: str, body: Json) -> bool:
    """At a bare /completions, llama.cpp speaks a protocol of its own, in which a request need name no model."""
    return path != "/completions" or ("model" in body and "n_predict" not in body)


def _recognises(data: Json) -> bool:
    return data.get("object") == "text_completion" or any("text" in c for c in objects_in(data.get("choices")))


def _is_event(data: Json) -> bool:
    """A chunk and a body look alike, but only a chunk can be unfinished and without usage."""
    parts = objects_in(data.get("choices"))
    return bool(parts) and not data.get("usage") and not any(part.get("finish_reason") for part in parts)


COMPLETIONS = Spec(
    name="completions",
    path="/completions",
    # Mistral's /fim/completions and Portkey's /prompts/ID/completions are other protocols.
    route=r"(^|/v\d\w*|/(api|beta|openai)|/(deployments|engines|models)/[^/]+)/completions",
    claims=_claims,
    input_key="prompt",
    read_request=_read_request,
    recognises=_recognises,
    is_event=_is_event,
    summarise=CHAT.summarise,
)
