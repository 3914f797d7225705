"""Checks an ordinary model's prompt by its input token count.

Each part is made longer, not left out, since a template may write a default in place of a missing one. The same filler
in a user message shows how many tokens it should add.
"""

from ...validator.protocol import Conversation, Json
from ..scenarios import Hearing, Prompt, Skip, Verdict, conversation_of
from ..server import Answer
from ..trials import Trial

_FILLER = " and then the cat sat on the mat" * 4
_LEAST_LIMIT = 16  # The lowest limit that OpenAI's Responses accepts.
_ASK = "Say OK."


async def compare_counts(trial: Trial, hearing: Hearing) -> None:
    spec, entry = trial.session.spec, hearing.conversations[0]

    def longer(conversation: Json, text: str) -> Conversation:
        return conversation_of(conversation, spec, edit=lambda one: one + _FILLER * (one == text))

    plain: Json = {"turns": [{"user": _ASK}]}
    (short, _), (long, _) = [await _count(trial, longer(plain, text)) for text in ("", _ASK)]
    if (step := long - short) < len(_FILLER.split()) // 2:
        raise Skip("the count of the prompt's tokens does not grow with the prompt")
    if "tools" in entry and (await _count(trial, longer(plain | {"tools": entry["tools"]}, "")))[0] <= short:
        raise Skip(
            "tools add no tokens to the prompt, so either the template or the server leaves them out",
            Verdict.UNSUPPORTED,
        )
    base, _ = await _count(trial, longer(entry, ""))
    for part, text in hearing.texts.items():
        count, answer = await _count(trial, longer(entry, text))
        if step / 2 < count - base < step * 3 / 2:
            continue
        # A server that leaves cached tokens out of its count gives another one the second time.
        again = [(await _count(trial, longer(entry, one), fresh=True))[0] for one in ("", text)]
        if again != [base, count]:
            raise Skip("the count of the prompt's tokens differs from one request to the next")
        rule = "prompt-lost" if count - base < step else "prompt-added"
        trial.flag(rule, answer.capture, "counted", part=part, expected=step, got=count - base)


async def _count(trial: Trial, conversation: Conversation, *, fresh: bool = False) -> tuple[int, Answer]:
    answer = await trial.measure(Prompt(history=conversation, limit=_LEAST_LIMIT), fresh=fresh)
    if not answer.is_reply:
        raise answer.as_skip()
    if not (count := answer.usage.prompt):
        raise Skip("the server does not count the prompt's tokens")
    return count, answer
