"""An error on its way to the client."""

from dataclasses import dataclass, field

from .jsontext import Json


@dataclass(frozen=True)
class Failure:
    """Each dialect gives it its own shape. `status` is used while the headers are unsent.

    `details` holds the error's unknown fields and `siblings` those that stood beside it.
    """

    message: str
    status: int = 502
    type: str | None = None
    param: str | None = None
    code: str | None = None
    details: Json = field(default_factory=dict[str, object])
    siblings: Json = field(default_factory=dict[str, object])

    @classmethod
    def of_rule(cls, rule_id: str, message: str, status: int = 502) -> "Failure":
        return cls(f"wirelint: {message} [{rule_id}]", status, code=rule_id)

    def to_openai(self) -> Json:
        kind = self.type or ("server_error" if self.status >= 500 else "invalid_request_error")
        error = {"message": self.message, "type": kind, "param": self.param, "code": self.code}
        return {**self.siblings, "error": self.details | error}
