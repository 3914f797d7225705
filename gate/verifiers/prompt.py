"""Checks the prompt that reached the model: by readback on a puppet, and by token counts on any other."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from ...puppet import IDENTITY_CUE, OWN_TEMPLATE, Profile, TemplateRefusal, parse_identity, shared_start
from ...validator.protocol import Conversation, Json, as_object, parse
from ..prompts import Difference, Reference, missing_or_changed, out_of_order, renderings, snippets
from ..scenarios import ROOM_FOR_A_SCRIPT, Hearing, Prompt, Skip, Verdict, conversation_of, ending_in, hearings
from ..server import ORDER, Answer, Heard, Unheard, Unread, read_prompt
from ..trials import Trial
from .counts import compare_counts

_LAST_MESSAGE = "the last message"
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?: \d\d:\d\d(?::\d\d)?)?|\d\d? [A-Z][a-z]+ \d{4}|[A-Z][a-z]+ \d\d?, \d{4}")
_ADDED_BY_DIALECTS = re.compile(r""",\s*["']strict["']: ?(true|false)|["']strict["']: ?(true|false),\s*""", re.I)


@dataclass(frozen=True)
class _Reading:
    heard: Heard
    reference: Reference

    @property
    def got(self) -> str:
        return self.heard.text

    @property
    def nearest(self) -> str:
        return max(self.reference, key=lambda one: len(shared_start(one, self.got)))


async def prompt(trial: Trial) -> None:
    hearing, puppet = trial.scenario.hearing, trial.server.puppet
    assert hearing
    try:
        if puppet is None:
            raise Unread("the model is no puppet")
        await _Judge(trial, hearing, puppet.profile).run()
    except TemplateRefusal as refusal:
        raise Skip(str(refusal), Verdict.UNSUPPORTED) from None
    except Unread as unread:
        if isinstance(unread, Unheard) and await _hears_no_user(trial):
            if _LAST_MESSAGE not in hearing.texts:
                raise
            trial.flag("prompt-lost", unread.answer.capture, "unheard", part=_LAST_MESSAGE)
            return
        if not hearing.counted:
            raise
        await compare_counts(trial, hearing)


async def _hears_no_user(trial: Trial) -> bool:
    """Whether user messages fail to reach the model in this dialect. A cue may have worked only in another."""
    if trial.server.puppet and trial.server.puppet.profile.like:
        return True
    said = (await trial.measure(Prompt(IDENTITY_CUE))).choice
    return parse_identity(said.reasoning + said.text) is None


class _Judge:
    def __init__(self, trial: Trial, hearing: Hearing, profile: Profile) -> None:
        self._trial, self._hearing, self._profile = trial, hearing, profile

    async def run(self) -> None:
        hearing = self._hearing
        if hearing.check == "thinking":
            await self._thinking()
            return
        readings = [await self._read(await self._conversation(entry)) for entry in hearing.conversations]
        first = readings[0]
        if hearing.check in ("layout", "same-template"):
            await self._expect_the_template()
        sought = [*hearing.texts.values(), *hearing.words.values()]
        if sought and not any(all(text.split()[0] in one for one in first.reference) for text in sought):
            raise Skip("the template leaves it out", Verdict.UNSUPPORTED)
        self._flag(first, *missing_or_changed(hearing.texts, first.reference, first.got, is_text=True))
        self._flag(first, *missing_or_changed(hearing.words, first.reference, first.got, is_text=False))
        self._flag(first, *out_of_order(hearing.order, first.reference, first.got))
        checks: dict[str | None, Callable[[_Reading], Iterator[Difference]]] = {
            "start": self._start,
            "layout": self._layout,
            "prefill": self._prefill,
        }
        for reading in readings if hearing.check in checks else ():
            self._flag(reading, *checks[hearing.check](reading))
        if hearing.check == "empty":
            self._empty_result(*readings)

    def _start(self, reading: _Reading) -> Iterator[Difference]:
        """Check for a missing or doubled BOS token. A server may add one if the template leaves it to the tokenizer."""
        if start := self._profile.template.tokens.get("bos_token"):
            wanted, found = (_leading(start, prompt) for prompt in (reading.reference[0], reading.got))
            if found > max(wanted, 1) or (wanted and not found):
                expected, got = (prompt[: len(start) * 2 + 20] + "…" for prompt in (reading.reference[0], reading.got))
                rule = "prompt-added" if found else "prompt-lost"
                yield Difference(rule, "default", "the BOS token", expected, got, [start])

    def _layout(self, reading: _Reading) -> Iterator[Difference]:
        got, reference = self._comparable(reading.got), list(map(self._comparable, reading.reference))
        if got not in reference:
            nearest = max(reference, key=lambda one: len(shared_start(one, got)))
            yield Difference("prompt-changed", "layout", "the layout", *snippets(nearest, got))

    def _prefill(self, reading: _Reading) -> Iterator[Difference]:
        [(part, text)] = self._hearing.texts.items()
        if (
            self._trial.session.spec.continues_last_answer
            and text in reading.got
            and not reading.got.rstrip().endswith(text)
        ):
            yield Difference(
                "prompt-changed", "closed", part, f"…{text}", f"…{reading.got[reading.got.rindex(text) :]}"
            )

    def _empty_result(self, empty: _Reading, short: _Reading) -> None:
        """Check that an empty tool result gives a one-word result's prompt minus that word, if the template does."""
        word = self._hearing.conversations[1]["turns"][-1]["results"][0]
        if word not in short.got or any(one.replace(word, "") not in empty.reference for one in short.reference):
            raise Skip("the template treats an empty result apart, or no result arrives", Verdict.UNSUPPORTED)
        expected, got = short.got.replace(word, ""), empty.got
        if expected.split() != got.split():
            rule = "prompt-lost" if len(got) < len(expected) else "prompt-changed"
            difference = Difference(rule, "default", "an empty result", *snippets(expected, got))
            self._flag(empty, difference, expected=expected)

    async def _thinking(self) -> None:
        """Check each field that switches thinking. It is lost if the prompt is the one for the opposite setting."""
        hearing, profile = self._hearing, self._profile
        conversation = await self._conversation(hearing.conversations[0])
        [wanted], [other] = (
            renderings(profile, conversation, [one]) for one in (hearing.thinking, not hearing.thinking)
        )
        if wanted == other:
            raise Skip("the template has no switch for thinking", Verdict.UNSUPPORTED)
        await self._expect_the_template()
        for switch in hearing.switches[self._trial.session.spec.name]:
            try:
                reading = await self._read(conversation, switch)
            except Skip as skip:
                self._trial.gap = skip
                continue
            (key, value), *_ = switch.items()
            part, got = f"{key}: {as_object(value).get('type') or json.dumps(value)}", self._comparable(reading.got)
            if got == self._comparable(other):
                # No dialect has this field, so a server is free to know nothing of it.
                case = "extension" if key == "chat_template_kwargs" else "default"
                self._flag(
                    reading, Difference("prompt-lost", case, part, *snippets(wanted, reading.got)), expected=wanted
                )
            elif got != self._comparable(wanted):
                difference = Difference("prompt-changed", "layout", part, *snippets(self._comparable(wanted), got))
                self._flag(reading, difference, expected=wanted)

    async def _expect_the_template(self) -> None:
        """Raise Skip if the puppet's own setup makes the server build the prompt without the puppet's template."""
        with_tools = await self._read(
            conversation_of(hearings()["prompt-tools"].conversations[0], self._trial.session.spec)
        )
        if OWN_TEMPLATE in with_tools.got:
            raise Skip("the prompt is laid out by the template in the puppet's Modelfile", Verdict.UNSUPPORTED)
        if not self._profile.like and "juniper" in with_tools.got and "Tools:\n" not in with_tools.got:
            raise Skip("the server lays the prompt out itself, as for the real model; use --like", Verdict.UNSUPPORTED)

    async def _conversation(self, entry: Json) -> Conversation:
        """Build the conversation to send. Reasoning is sent back as the server gave it, since each has its own form."""
        trial, spec, own = self._trial, self._trial.session.spec, None
        for name in self._hearing.scripts:
            assert trial.server.puppet
            asked = trial.server.puppet.asking_for(name, reasoning=True)
            if (answer := await trial.measure(asked)).is_refusal:
                answer = await trial.measure(asked := replace(asked, reasoning=False))
            if not answer.is_reply:
                raise answer.as_skip()
            if not answer.choice.reasoning or bool(answer.choice.calls) != bool(asked.tools):
                raise Skip("the server's reply lacks the reasoning or the call that is to go back")
            own = replace(asked, prior_reply=as_object(parse(answer.capture.response.body))).conversation(spec)
            own = replace(own, turns=[turn for turn in own.turns if turn.parts])
        return conversation_of(entry, spec, own)

    async def _read(self, conversation: Conversation, fields: Json | None = None) -> _Reading:
        trial, profile = self._trial, self._profile
        # A real client with its own reasoning and tools in the history keeps asking for reasoning.
        asked = Prompt(body=fields or {}, reasoning=bool(self._hearing.scripts))

        def ordering(order: str) -> Conversation:
            """Append the order word to every user message, so that it arrives if any of them does."""
            return replace(
                conversation, turns=[ending_in(one, order) if one.role == "user" else one for one in conversation.turns]
            )

        async def ask(order: str, limit: int) -> Answer:
            request = replace(asked, history=ordering(order), limit=limit)
            answer = await trial.measure(request)
            if answer.is_refusal and (request.reasoning or fields):  # Messages may want a limit above the budget.
                answer = await trial.measure(replace(request, limit=max(limit, ROOM_FOR_A_SCRIPT)))
            if answer.timed_out:
                trial.session.unread = Unread("a readback took too long")
            return answer

        if trial.session.unread:
            raise trial.session.unread
        expected = renderings(profile, ordering(ORDER))
        heard = await read_prompt(profile, ask, expected)
        return _Reading(heard, [prompt.replace(ORDER, "") for prompt in expected])

    def _comparable(self, prompt: str) -> str:
        """Normalise what the template leaves open: the date, the BOS token, and a tool's `strict`."""
        start = self._profile.template.tokens.get("bos_token", "")
        prompt = self._profile.as_tokenized(prompt)
        prompt = prompt.removeprefix(start * _leading(start, prompt)) if start else prompt
        return _ADDED_BY_DIALECTS.sub("", _DATE.sub("DATE", prompt))

    def _flag(self, reading: _Reading, *differences: Difference, expected: str | None = None) -> None:
        """Each finding keeps both prompts in full, for the report."""
        capture, prompts = reading.heard.answer.capture, [expected or reading.nearest, reading.got]
        for one in differences:
            facts = {"part": one.part, "expected": one.expected, "got": one.got, "clues": list(one.clues)}
            self._trial.flag(one.rule, capture, one.case, prompts=prompts, **facts)


def _leading(token: str, prompt: str) -> int:
    found = re.match(rf"(?:\s*{re.escape(token)})*", prompt)
    return found[0].count(token) if found else 0
