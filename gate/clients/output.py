"""What reports may show of one run of a client."""

import re
import shlex

from ..outcome import Transcript
from ..server import CommandRedactor
from .judge import Attempt, Flag

_KEPT = 8000
_QUOTED = 300
_ERROR_LINE = re.compile(r"^[\w.]*(Error|Exception)\b.*", re.M)


class ShownOutput:
    """A client's command and output without credentials: those of the command, the environment and its requests."""

    def __init__(self, attempt: Attempt) -> None:
        self._command = CommandRedactor(attempt.arguments)
        self._requests = [visit.redactor for visit in attempt.job.all_visits]
        command, exit_ = shlex.join(self._command.hide_in_words(attempt.arguments)), attempt.exit
        stdout, stderr = (self._end_of(text, _KEPT) for text in (exit_.stdout, exit_.stderr))
        self.transcript = Transcript(command, exit_.status, stdout, stderr)

    @property
    def last_words(self) -> str:
        """The line that best says how it ended. Node prints a stack and its own version after the error."""
        status, stdout, stderr = self.transcript.status, self.transcript.stdout.strip(), self.transcript.stderr.strip()
        errors = [found[0] for found in _ERROR_LINE.finditer(stderr)] if status else []
        return errors[-1] if errors else ((stderr or stdout) if status else (stdout or stderr)).rpartition("\n")[2]

    def hide_in_flag(self, flag: Flag) -> Flag:
        """Redact and shorten what a finding quotes of the output, which is its fact `got`."""
        got = flag.facts.get("got")
        return flag._replace(facts=flag.facts | {"got": self._end_of(got, _QUOTED)}) if isinstance(got, str) else flag

    def _end_of(self, text: str, length: int) -> str:
        """More is redacted than is kept, since half a credential would not be recognised."""
        text = text[-length - _KEPT :]
        for redactor in self._requests:
            text = redactor.hide_in_text(text)
        text = self._command.hide(text)
        return text if len(text) <= length else f"…{text[-length:]}"
