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
    type: str = "server_error"
    param: str | None = None
    code: str | None = None
    details: Json = field(default_factory=dict[str, object])
    siblings: Json = field(default_factory=dict[str, object])

    @classmethod
    def of_rule(cls, rule_id: str, message: str, status: int = 502) -> "Failure":
        return cls(f"wirelint: {message} [{rule_id}]", status, code=rule_id)

    def to_openai(self) -> Json:
        error = {"message": self.message, "type": self.type, "param": self.param, "code": self.code}
        return {**self.siblings, "error": self.details | error}
