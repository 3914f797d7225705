"""One request, with the server's response and the validator's findings."""

from dataclasses import dataclass

from ...validator import Capture, Finding, Reply
from ...validator.dialects import Spec, spec_of
from ...validator.protocol import Choice, Usage, quote
from ..scenarios import Prompt, Skip, Verdict

NOT_IMPLEMENTED = 501


@dataclass(frozen=True)
class Answer:
    prompt: Prompt
    stream: bool
    capture: Capture
    reply: Reply
    findings: tuple[Finding, ...] = ()
    seconds: float = 0.0
    timed_out: bool = False
    events: int = 0

    @property
    def spec(self) -> Spec:
        return spec_of(self.capture.dialect)

    @property
    def status(self) -> int:
        """The HTTP status, or 0 if the server sent none."""
        return self.capture.response.status or 0

    @property
    def is_refusal(self) -> bool:
        return 400 <= self.status < 500 or self.status == NOT_IMPLEMENTED

    @property
    def is_failure(self) -> bool:
        """Whether the server reported an error of its own, as opposed to refusing the request."""
        return not self.is_refusal and (self.status >= 500 or self.reply.error is not None)

    @property
    def is_reply(self) -> bool:
        return self.status == 200 and bool(self.reply.choices) and self.reply.error is None and not self.timed_out

    @property
    def choice(self) -> Choice:
        return self.reply.choices[0] if self.reply.choices else Choice()

    @property
    def usage(self) -> Usage:
        return self.reply.usage or Usage()

    @property
    def is_cut(self) -> bool:
        return self.choice.finish == "length"

    @property
    def met_its_limit(self) -> bool:
        """Whether it used all of its tokens, whatever its finish reason says."""
        return self.is_cut or self.usage.output == self.prompt.limit

    @property
    def ends_naturally(self) -> bool:
        return self.choice.finish in ("stop", "tool_calls")

    @property
    def has_output(self) -> bool:
        choice = self.choice
        return bool(choice.text.strip() or choice.reasoning.strip() or choice.refusal or choice.calls)

    @property
    def content(self) -> object:
        """The output and its token count, without ids: what a deterministic server repeats exactly."""
        choices = [
            (c.text, c.reasoning, c.refusal, [(call.name, call.arguments) for call in c.calls], c.finish)
            for c in self.reply.choices
        ]
        return choices, self.usage.output

    def breaks(self, rule: str) -> bool:
        return any(finding.rule == rule for finding in self.findings)

    @property
    def trouble(self) -> str:
        """A description of what went wrong, for an answer that is not a reply."""
        response = self.capture.response
        if self.timed_out:
            return "the request timed out"
        if response.problem:
            return response.problem
        if location := (response.headers or {}).get("location"):
            return f"status {self.status}, to {quote(location, 160)}"
        if self.reply.error is not None:
            return f"status {self.status}: {quote(self.reply.error, 240)}"
        return f"status {self.status} with no reply in it"

    def as_skip(self) -> Skip:
        if self.is_refusal:
            return Skip(f"refused with {self.trouble}", Verdict.UNSUPPORTED, self.capture.name)
        return Skip(self.trouble, exchange=self.capture.name)
