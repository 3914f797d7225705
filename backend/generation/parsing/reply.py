"""One choice's tokens become its events. This is the only place that decides how a reply ends."""

import codecs
from collections import deque
from dataclasses import replace

from ...events import CallStart, Content, Event, Finish, Logprob
from ..model import Vocabulary
from .parser import Parser
from .syntax import DONE, REASONING, Syntax


class Reply:
    """Turns one choice's tokens into events.

    As at OpenAI, the end token is not counted, and the finish reason is `length` exactly when the limit was reached.
    """

    def __init__(self, vocabulary: Vocabulary, syntax: Syntax, limit: int) -> None:
        self.finished = False
        self.tokens = 0
        self.cached_tokens = 0
        self._vocabulary = vocabulary
        self._limit = limit
        self._parser = Parser(syntax)
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._reasoning_tokens = 0
        self._called = False
        self._unsent_logprobs: deque[tuple[Logprob, int]] = deque()  # each with the end of its text

    @property
    def is_reasoning(self) -> bool:
        return self._parser.state == REASONING

    def add(self, token: int, logprob: Logprob | None = None) -> list[Event]:
        if token in self._vocabulary.end_tokens:
            return self._finish()
        self.tokens += 1
        was_reasoning = self.is_reasoning
        events = self._annotate(self._parse(token, logprob))
        self._reasoning_tokens += was_reasoning or self.is_reasoning
        if self.tokens == self._limit or self._parser.state == DONE:
            events += self._finish()
        return events

    def _parse(self, token: int, logprob: Logprob | None) -> list[Event]:
        piece = self._vocabulary.piece(token)
        start = self._parser.position
        if token in self._vocabulary.control_tokens:
            return self._parser.feed_control(piece.decode())
        events = self._parser.feed(self._decoder.decode(piece))
        if logprob and piece:
            unfinished_character, _ = self._decoder.getstate()
            end = self._parser.position + bool(unfinished_character)
            self._unsent_logprobs.append((replace(logprob, offset=start), end))
        return events

    def _finish(self) -> list[Event]:
        self.finished = True
        cut = self.tokens == self._limit
        # Half a character is the model's mistake, shown as U+FFFD, unless the token limit split it.
        last = self._parser.feed(self._decoder.decode(b"", final=not cut))
        events = self._annotate(last + self._parser.finish(cut=cut))
        reason = "length" if cut else "tool_calls" if self._called else "stop"
        return [*events, Finish(reason, self.tokens, self._reasoning_tokens, self.cached_tokens, self._parser.stop)]

    def _annotate(self, events: list[Event]) -> list[Event]:
        self._called |= any(isinstance(event, CallStart) for event in events)
        return [self._with_logprobs(event) if isinstance(event, Content) else event for event in events]

    def _with_logprobs(self, content: Content) -> Content:
        """Attach log probabilities to content. Each goes with the first content that its token contributed to."""
        logprobs: list[Logprob] = []
        unsent = self._unsent_logprobs
        while unsent and unsent[0][0].offset < content.offset + len(content.text):
            logprob, end = unsent.popleft()
            if end > content.offset:
                logprobs.append(logprob)
        return replace(content, logprobs=tuple(logprobs)) if logprobs else content
