"""An error on its way to the client, in a form from which the client can tell whether to try again."""

from dataclasses import dataclass, field, replace

from .jsontext import Json

PERMANENT = 400
"""The status for a failure that a retry would only repeat. Codex retries even most other 4xx."""

_OWN = "wirelint: "


@dataclass(frozen=True)
class Failure:
    """An error for the client, which each dialect renders in its own shape.

    `status` applies only while the headers are unsent. `details` holds the error object's unknown fields, and
    `siblings` the fields that stood beside that object.
    """

    message: str
    status: int = 502
    type: str | None = None
    param: str | None = None
    code: str | None = None
    details: Json = field(default_factory=dict[str, object])
    siblings: Json = field(default_factory=dict[str, object])
    is_own: bool = False
    """It is wirelint's error, not the server's."""

    @classmethod
    def of_rule(cls, rule_id: str, message: str, status: int = 502) -> "Failure":
        return cls(f"{_OWN}{message} [{rule_id}]", status, code=rule_id, is_own=True)

    @classmethod
    def of_overflow(cls, rule_id: str, detail: str) -> "Failure":
        """A context overflow error, with the wording and code that make agents compact their conversation."""
        message = f"{_OWN}prompt is too long, and exceeds the context window: {detail} [{rule_id}]"
        return cls(message, PERMANENT, code="context_length_exceeded", is_own=True)

    @property
    def is_retried(self) -> bool:
        """Whether the official SDKs retry on this status."""
        return self.status >= 500 or self.status in (408, 409, 429)

    def without_status(self) -> "Failure":
        """This error for a stream that has already begun, where only its wording and code can prompt a retry.

        pi and opencode look for words such as "server error", and Qwen Code for the code of a broken connection.
        """
        if not self.is_own or self.status < 500:
            return self
        words = self.message.removeprefix(_OWN).removesuffix(f" [{self.code}]")
        message = f"{_OWN}server error: {words} [{self.code}]"
        return replace(self, message=message, code="ETIMEDOUT" if self.status == 504 else "ECONNRESET")

    def to_openai(self) -> Json:
        kind = self.type or ("server_error" if self.status >= 500 else "invalid_request_error")
        error = {"message": self.message, "type": kind, "param": self.param, "code": self.code}
        return {**self.siblings, "error": self.details | error}
