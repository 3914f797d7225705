"""A Completions reply differs from a Chat reply only in what a choice holds, and in the rules that apply."""

from dataclasses import replace

from ..ask import Ask
from ..chat import Chat
from ..jsontext import Json, is_array, is_count, objects_in
from .text import Text


class Completions(Chat):
    name = "completions"
    route = "/completions"

    message_class = Text
    chunk_kind = body_kind = "text_completion"
    id_prefix = "cmpl-"

    @staticmethod
    def read_request(body: Json) -> Ask:
        ask, prompt = Chat.read_request(body), body.get("prompt")
        prompts = len(prompt) if is_array(prompt) and prompt and not is_count(prompt[0]) else 1
        # Usage counts every candidate of `best_of`, so it says nothing about the limit of those returned.
        has_hidden_choices = is_count(body.get("best_of")) and body["best_of"] > (ask.choices or 1)
        return replace(
            ask,
            choices=(ask.choices or 1) * prompts,
            limit=None if has_hidden_choices else ask.limit,
            stop=() if body.get("echo") else ask.stop,
            logprobs=is_count(body.get("logprobs")) and body["logprobs"] > 0,
        )

    @staticmethod
    def recognises(data: Json) -> bool:
        return data.get("object") == "text_completion" or any("text" in c for c in objects_in(data.get("choices")))

    @staticmethod
    def is_event(data: Json) -> bool:
        """A chunk and a body look alike, but only a chunk can be unfinished and without usage."""
        parts = objects_in(data.get("choices"))
        return bool(parts) and not data.get("usage") and not any(part.get("finish_reason") for part in parts)
