"""Repeats requests to tell a server's fault from nondeterminism.

At temperature 0 a correct server may still vary: with its batch, with whether the prompt was cached, or for no reason
at all. So a difference between two replies counts only if both recur several times, in an irregular order that simple
alternation cannot match. A server that is known to vary needs far more repeats, for every difference.
"""

from collections.abc import Callable

from ..scenarios import Prompt
from ..server import Answer
from .trial import Trial

_OPEN_QUESTION = Prompt("Invent a word.", limit=8)
_ORDER = (1, 0, 0, 1, 1, 0, 1, 0, 0, 0, 1, 1, 0, 1, 1, 1, 0, 0)
"""Which of two requests to repeat. A fair coin gets through all of it once in 262,144 tries."""
_STEADY_REPEATS = 10
_EXCUSED_CHANGES = 8


async def is_deterministic(trial: Trial) -> bool:
    server, session = trial.server, trial.session
    if server.varies is None:
        stream = not session.would_stall(_OPEN_QUESTION, stream=True)
        # The first reply is the only one whose prompt cannot come from a cache.
        _, *warm = [await trial.probe(_OPEN_QUESTION, stream=stream, fresh=True) for _ in range(4)]
        replies = [answer for answer in warm if answer.is_reply]
        server.varies = any(answer.content != replies[0].content for answer in replies)
    return not server.varies


def may_vary(trial: Trial, prompt: Prompt) -> bool:
    """Whether the server has been seen to vary, or this request lets it sample."""
    return bool(trial.server.varies) or trial.session.spec.write_options(prompt, False)["temperature"] != 0


async def is_proven(trial: Trial, fault: str, first: Answer, second: Answer, *, once: bool = True) -> bool:
    """Whether repeating both requests always gives `first` and `second` again.

    With `once`, an earlier proof of `fault` is enough on a deterministic server.
    """
    server, is_steady = trial.server, await is_deterministic(trial) and not may_vary(trial, first.prompt)
    is_familiar = is_steady and fault in server.proven
    if is_familiar and once:
        return True
    for side in _ORDER[: 2 if is_familiar else _STEADY_REPEATS if is_steady else None]:
        earlier = (first, second)[side]
        again = await repeat(trial, earlier)
        if not again.is_reply:
            return False
        if again.content != earlier.content:
            if not may_vary(trial, again.prompt):
                server.varies = await _still_varies(trial, again)
            return False
    server.proven.add(fault)
    return True


async def persists(trial: Trial, answer: Answer, test: Callable[[Answer], bool], *, times: int) -> bool:
    """Repeat the request `times` times, and return whether `test` holds for every reply."""
    for _ in range(times):
        again = await repeat(trial, answer)
        if not (again.is_reply and test(again)):
            return False
    return True


async def repeat(trial: Trial, answer: Answer) -> Answer:
    return await trial.query(answer.prompt, stream=answer.stream, fresh=True)


async def _still_varies(trial: Trial, changed: Answer) -> bool:
    """Whether a changed reply shows nondeterminism.

    One that changes once and then stays the same is put down to a cache, but only a few times in a run.
    """
    trial.server.changes += 1
    steady = await persists(trial, changed, lambda again: again.content == changed.content, times=3)
    return not steady or trial.server.changes > _EXCUSED_CHANGES
