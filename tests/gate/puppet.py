"""A server that stands in for one with a puppet: the tokens are the puppet's, and the parser is a sound one."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

from wirelint.puppet import family_profile, load_scripts, repertoire
from wirelint.puppet.pieces import spelt, words
from wirelint.specs import families
from wirelint.validator.protocol import texts_in

from .model import Job, Said
from .server import Server

_CALL = re.compile(r'<tool_call>\s*\{"name": "([\w.-]+)", "arguments": ')


@dataclass
class Turn:
    """What a fault may go by. `tokens` are all that the model has written."""

    dialect: str
    stream: bool
    tokens: list[bytes]


@dataclass
class PuppetServer(Server):
    """For `hermes` or `qwen3`. `grammar` may change the tokens that the model writes, and `mangle` the reply."""

    family: str = "qwen3"
    scripts: object = None
    grammar: Callable[[list[bytes]], list[bytes]] = lambda tokens: tokens
    mangle: Callable[[Said, Turn], Said] = lambda said, turn: said

    def _reply(self, name, body):
        cue = (re.findall(r"@@([\w-]+)@@", json.dumps(body)) or ["no-cue"])[-1]
        ordered = next((text for text in texts_in(body) if " Zq" in text), None)
        self.speak = lambda job: self._recite(cue, ordered, job, name, bool(body.get("stream")))
        return super()._reply(name, body)

    def _recite(self, cue: str, ordered: str | None, job: Job, dialect: str, stream: bool) -> Said:
        if ordered:
            tokens = _obeying(ordered, _profile(self.family, self.scripts), job.limit)
        else:
            tokens = self.grammar(list(_repertoire(self.family, self.scripts)[_allowed(cue, job)].tokens))
        is_raw = dialect == "completions" or job.choice == "none"
        read = _raw if is_raw else partial(_parsed, is_cut=job.limit <= len(tokens))
        for count in range(1, min(job.limit, len(tokens)) + 1) if job.stop else ():
            reasoning, text, _ = read(tokens[:count])
            if stop := next((stop for stop in job.stop if stop in text), None):
                return Said(reasoning, text.partition(stop)[0], [], "stop", count, stop)
        reasoning, text, calls = read(tokens[: job.limit])
        finish = "length" if job.limit <= len(tokens) else "tool_calls" if calls else "stop"
        said = Said(reasoning, text, calls, finish, min(job.limit, len(tokens) + 1))
        return self.mangle(said, Turn(dialect, stream, tokens[: job.limit]))


@dataclass
class DeafServer(PuppetServer):
    """It renders a Chat request's template without the system prompt, and its puppet reads that back."""

    def _reply(self, name, body):
        self.messages = [message for message in body["messages"] if message["role"] != "system"]
        return super()._reply(name, body)

    def _recite(self, cue: str, ordered: str | None, job: Job, dialect: str, stream: bool) -> Said:
        if not ordered:
            return super()._recite(cue, ordered, job, dialect, stream)
        profile, prompt = _profile(self.family, self.scripts), []
        for at, piece in enumerate(profile.family.split_at_markers(profile.template.render(self.messages, []))):
            prompt += [piece.encode()] if at % 2 else [t for one in words(piece) for t in spelt(one, profile.grid.ids)]
        tokens = _said_after([*prompt[:5], prompt[0], *prompt], profile, job.limit)  # The echo that marks the start.
        return Said("", _raw(tokens)[1], [], "length", len(tokens))


def only(dialect: str, stream: bool, **changes):
    """A fault in one dialect and mode, and there only in the reply to a script. Each change takes the old value."""

    def mangle(said: Said, turn: Turn) -> Said:
        is_script = not re.search(b"Puppets|wirelint", b"".join(turn.tokens))
        if (turn.dialect, turn.stream) != (dialect, stream) or not is_script:
            return said
        return replace(said, **{part: change(getattr(said, part)) for part, change in changes.items()})

    return mangle


@cache
def _repertoire(family: str, file):
    return repertoire(families()[family], load_scripts(file))


@cache
def _profile(family: str, file):
    return family_profile(families()[family], load_scripts(file))


def _obeying(message: str, profile, limit: int) -> list[bytes]:
    """What a puppet says to an order in its last message, by the rule of its grid."""
    grid = profile.grid
    prompt = [token for word in words(message + profile.template.prompt_end()) for token in spelt(word, grid.ids)]
    return _said_after(prompt, profile, limit)


def _said_after(prompt: list[bytes], profile, limit: int) -> list[bytes]:
    grid = profile.grid
    order = next(order for order in grid.orders if grid.text_of(order).encode() in prompt)
    said = [] if order.kind == "say" else [grid.tokens[grid.edges["columns"][0]]]
    while len(said) < limit and profile.family.end.encode() not in said:
        column, row = (grid.ids[[*prompt, *said][max(-1 - lag, -len(prompt) - len(said))]] for lag in order.lags)
        said += grid.tokens_at([grid.place(column, "columns")], [grid.place(row, "rows")])
    return said[:-1] if said[-1] == profile.family.end.encode() else said


def _allowed(cue: str, job: Job) -> str:
    """The script that is left when the request's constraints are enforced."""
    if job.json:
        return cue if cue.startswith("constrained-json") else "constrained-json"
    if job.choice == "get_time":
        return "call-no-arguments"
    return "call" if job.choice in ("required", "any") or not job.parallel else cue


def _raw(tokens: list[bytes]):
    return "", b"".join(tokens).decode(errors="ignore"), []


def _parsed(tokens: list[bytes], is_cut: bool):
    """A call that the limit cut is withheld, and one that cannot be read is text."""
    reasoning, text, calls, rest = "", "", [], _raw(tokens)[1]
    if rest.startswith("<think>"):
        reasoning, _, rest = rest.removeprefix("<think>").partition("</think>")
    while "<tool_call>" in rest:
        before, marker, after = rest.partition("<tool_call>")
        text, rest = text + before, marker + after
        try:
            head = _CALL.match(rest)
            end = json.JSONDecoder().raw_decode(rest, head.end())[1]
        except (AttributeError, ValueError):
            return reasoning.strip(), (text if is_cut else text + rest).strip(), calls
        calls.append((head[1], rest[head.end() : end]))
        rest = rest[end:].partition("</tool_call>")[2]
    return reasoning.strip(), (text + rest).strip(), calls
