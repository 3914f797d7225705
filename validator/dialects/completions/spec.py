"""The spec of legacy Completions."""

from dataclasses import replace
from functools import partial

from ...protocol import Conversation, Json, Options, ParsedRequest, is_array, is_count, objects_in
from ..chat import CHAT, gather, write_chunks
from ..content import unknown_turn
from ..writing import Draft, pieces_of


def _read_options(body: Json, conversation: Conversation) -> ParsedRequest:
    request, prompt = CHAT.read_options(body, conversation), body.get("prompt")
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


def _write_options(options: Options, stream: bool) -> Json:
    chat = CHAT.write_options(options, stream)
    return {key: chat[key] for key in ("temperature", "stream_options", "stop", "n")} | {"logprobs": options.logprobs}


def _as_prompt(conversation: Conversation) -> str:
    """Render a conversation in ChatML, which the most models know. A model ends its turn only in a format it knows."""
    turns = [f"{turn.role}\n{turn.text}" for turn in conversation.all_turns]
    return "<|im_start|>" + "<|im_end|>\n<|im_start|>".join([*turns, "assistant\n"])


def _write_reply(draft: Draft) -> list[Json]:
    pieces = [piece for part in draft.choice.parts for piece in pieces_of(part)]
    return write_chunks(
        draft, [{"text": piece} for piece in (*pieces, "")], "cmpl", "text_completion", "text_completion"
    )


def _claims(path: str, body: Json) -> bool:
    """At a bare /completions, llama.cpp speaks a protocol of its own, in which a request need name no model."""
    return path != "/completions" or ("model" in body and "n_predict" not in body)


def _recognises(data: Json) -> bool:
    return data.get("object") == "text_completion" or any("text" in c for c in objects_in(data.get("choices")))


def _is_event(data: Json) -> bool:
    """Whether `data` is a chunk. It looks like a body, but only a chunk lacks both a finish reason and usage."""
    parts = objects_in(data.get("choices"))
    return bool(parts) and not data.get("usage") and not any(part.get("finish_reason") for part in parts)


COMPLETIONS = replace(
    CHAT,
    name="completions",
    path="/completions",
    # Mistral's /fim/completions and Portkey's /prompts/ID/completions are other protocols.
    route=r"(^|/v\d\w*|/(api|beta|openai)|/(deployments|engines|models)/[^/]+)/completions",
    claims=_claims,
    features=frozenset({"stop", "n", "logprobs", "omit_usage"}),
    parts=frozenset({"text"}),
    input_key="prompt",
    read_turn=unknown_turn,  # A list holds several prompts, or tokens.
    read_options=_read_options,
    write_options=_write_options,
    as_prompt=_as_prompt,
    write_reply=_write_reply,
    gather=partial(gather, kind="text_completion"),
    recognises=_recognises,
    is_event=_is_event,
)
