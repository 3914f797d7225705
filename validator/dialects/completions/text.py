"""Checks the text and log probabilities of one choice of a Completions reply."""

from ...checks import TextField
from ...protocol import Event, Json, Spot, as_object, as_text, is_array, is_object, objects_in
from ..chat import Message


class Text(Message):
    @staticmethod
    def blank_part(index: int) -> Json:
        return {"index": index, "text": "", "logprobs": None, "finish_reason": None}

    def read(self, event: Event, part: Json) -> bool:
        if part.get("text") is None:
            misplaced = as_text(as_object(part.get("delta") or part.get("message")).get("content"))
            self._flag("delta-missing", event, key="text").set(part, "text", misplaced)
        if is_object(part.get("logprobs")):
            self._read_logprobs(event, part["logprobs"])
        if not as_text(part["text"]):
            return False
        self.content.add(Spot(event, part, "text"))
        self.pieces += 1
        return True

    def text_field(self, part: Json) -> TextField | None:
        is_plain = as_text(part["text"]) and not part.get("logprobs")
        return TextField(("text",), self.content, self._count) if is_plain else None

    def _read_logprobs(self, event: Event, logprobs: Json) -> None:
        if logprobs.get("tokens") is None and (entries := objects_in(logprobs.get("content"))):
            fix = self._flag("logprobs-chat-layout", event)
            fix.set(logprobs, "tokens", [entry.get("token") for entry in entries])
            fix.set(logprobs, "token_logprobs", [entry.get("logprob") for entry in entries])
            fix.set(logprobs, "top_logprobs", [_rivals(entry) for entry in entries])
        if is_array(logprobs.get("tokens")):
            self._logprobs += len(logprobs["tokens"])


def _rivals(entry: Json) -> Json:
    return {as_text(rival.get("token")): rival.get("logprob") for rival in objects_in(entry.get("top_logprobs"))}
