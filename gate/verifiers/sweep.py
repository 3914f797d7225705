"""The limit sweep: learn how long a reply is, then cut it short at the places where parsers change state."""

from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from itertools import combinations, pairwise

from ...validator.protocol import Choice, Shape, shape_of
from ..scenarios import GREETING, Prompt, Skip, Verdict
from ..server import Answer
from ..trials import (
    LIKE_A_MARKER,
    Trial,
    Twins,
    elicit,
    is_deterministic,
    is_proven,
    may_vary,
    persists,
    query_twins,
    settled_text,
)

_SHORT_REPLY = 24
"""A reply of up to so many tokens is cheap enough to cut at every one."""

_MARKER = 6
"""About how many tokens a marker takes where the tokenizer has no token for it."""

_NOT_CUT = ("stop", "tool_calls", "content_filter")

_LONGER = Prompt("Write a long story about a cat.", limit=40)

Test = Callable[[Choice], bool]


async def sweep(trial: Trial) -> None:
    trial.tolerated.add("finish-at-limit")
    is_prose = trial.scenario.expect == "any"
    whole = await elicit(trial, "text" if is_prose else None)
    try:
        await _Sweep(trial, whole).run()
    except Skip as skip:
        if not is_prose or skip.verdict is not Verdict.UNSUPPORTED:
            raise
        # A server may have a minimum limit, as OpenAI's Responses has. A longer reply leaves room above it.
        longer = replace(whole.prompt, question=_LONGER.question, examples=(), limit=_LONGER.limit, recital=None)
        await _Sweep(trial, await elicit(trial, "text", attempts=[longer])).run()


class _Sweep:
    def __init__(self, trial: Trial, whole: Twins) -> None:
        self._trial = trial
        self._whole = whole
        counts = [answer.usage.output for answer in whole.replies if answer.usage.output]
        if not counts:
            raise Skip("the server does not say how many tokens the reply has")
        self._length = min(counts)
        self._suspects: dict[bool, set[int]] = {True: set(), False: set()}

    async def run(self) -> None:
        cuts: dict[int, Twins] = {}
        async for limit in self._limits():
            if 0 < limit < self._length and limit not in cuts:
                cuts[limit] = await query_twins(self._trial, self._trial.cut(self._whole.prompt, limit))
                await self._judge(cuts[limit])
        if not cuts:
            raise Skip(f"a reply of {self._length} tokens has no such place to cut")
        if not any(twins.replies for twins in cuts.values()):
            raise Skip(f"no limit below {self._length} got a reply: {cuts[max(cuts)].body.trouble}", _verdict(cuts))
        await self._check_held_text(cuts)

    async def _limits(self) -> AsyncIterator[int]:
        length, places = self._length, self._trial.scenario.cuts
        if "boundaries" in places and (recital := self._trial.scripts.expected(self._whole.prompt)):
            for limit in self._trial.distinct_cuts(recital):  # A puppet's boundaries need no search.
                yield limit
            return
        fixed = {
            "start": range(1, _MARKER),
            "middle": (length // 2, length * 3 // 4) if len(places) > 1 else (length // 2,),
            "end": range(length - _MARKER, length),
        }
        is_cheap = length <= _SHORT_REPLY and "boundaries" in places
        for limit in range(1, length) if is_cheap else sorted(k for place in places for k in fixed.get(place, ())):
            yield limit
        if "boundaries" in places and not is_cheap:
            async for limit in self._boundaries():
                yield limit
            async for limit in self._lookalike():
                yield limit

    async def _lookalike(self) -> AsyncIterator[int]:
        """The limits around the first place in the text where a parser may suspect a marker, and hold text back."""
        if found := LIKE_A_MARKER.search(self._whole.replies[0].choice.text):
            before = len(found.string[: found.start()].strip())
            reached = await self._first_limit(lambda cut: len(cut.text.strip()) >= before, 0)
            for limit in range(reached, reached + _MARKER):
                yield limit

    async def _boundaries(self) -> AsyncIterator[int]:
        """Every limit from just before the end of a part until the next one shows, and one inside each part."""
        parts, start = _parts(self._whole.replies[0].choice), 0
        for (_, has_ended), (has_begun, _) in pairwise(parts):
            end = await self._first_limit(has_ended, start)
            yield (start + end) // 2
            for limit in range(max(1, end - 1), min(end + 2 * _MARKER, self._length)):
                yield limit
                if limit > end and has_begun(await self._cut(limit)):
                    break
            start = end
        if start:
            begun = await self._first_limit(parts[-1][0], start)
            yield min(begun + 1, self._length - 1)
            yield (begun + self._length) // 2

    async def _first_limit(self, test: Test, low: int) -> int:
        high = self._length
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if test(await self._cut(middle)) else (middle, high)
        return high

    async def _cut(self, limit: int) -> Choice:
        guide = self._whole.replies[0]
        return (await self._trial.query(replace(guide.prompt, limit=limit), stream=guide.stream)).choice

    async def _judge(self, twins: Twins) -> None:
        limit = twins.prompt.limit
        for cut in twins.replies:
            whole = self._whole.twin(stream=cut.stream)
            if whole.is_reply and self._claims_too_much(cut, whole) and await self._is_certain(cut, whole):
                word_for = self._trial.session.spec.word_for
                facts = {"said": word_for(cut.choice.finish or ""), "length": word_for("length"), "limit": limit}
                self._trial.flag("length-overwritten", cut, "swept", whole=whole.usage.output or self._length, **facts)
        calls = self._whole.replies[0].choice.calls
        if len(calls) == 1 and self._length - limit == 2 and len(twins.replies) == 2:
            if all(
                cut.is_cut and not cut.choice.calls and calls[0].name not in cut.choice.text for cut in twins.replies
            ):
                self._trial.flag(
                    "cut-call-withheld", twins.stream, limit=limit, length=self._length, name=calls[0].name
                )

    async def _check_held_text(self, cuts: dict[int, Twins]) -> None:
        """Find text that both modes drop at the limit. If only one does, `query_twins` reports it."""
        for low, high in combinations(sorted(cuts), 2):
            modes = [(cuts[low].twin(stream=cut.stream), cut) for cut in cuts[high].replies]
            lost = [_held_text(before, cut, self._whole.twin(stream=cut.stream)) for before, cut in modes]
            if lost and all(lost):
                for (before, cut), rest in zip(modes, lost, strict=True):
                    if await is_proven(self._trial, "held text", before, cut):
                        facts = {"text": cut.choice.text, "low": low, "high": high, "rest": rest}
                        self._trial.flag("held-text-lost", cut, **facts)
                return

    def _claims_too_much(self, cut: Answer, whole: Answer) -> bool:
        """Whether the reply says that it ended by itself, though the limit is what ended it."""
        limit, spent, length = cut.prompt.limit, cut.usage.output, whole.usage.output or self._length
        if cut.choice.finish not in _NOT_CUT or cut.breaks("usage-over-limit") or cut.breaks("length-overwritten"):
            return False
        if _size(cut.choice) < _size(whole.choice):
            return spent == limit or not may_vary(self._trial, cut.prompt)
        # All of the output is there. Text that lacks only its end token is whole, whatever the server calls it.
        return spent == limit and (limit < length - 1 or bool(cut.choice.calls))

    async def _is_certain(self, cut: Answer, whole: Answer) -> bool:
        trial, limit = self._trial, cut.prompt.limit
        if limit + 1 == whole.usage.output and _size(cut.choice) >= _size(whole.choice):
            if await _forgives_the_end_token(trial, stream=cut.stream):
                return False
        if await is_deterministic(trial):
            if await is_proven(trial, "length-overwritten", whole, cut):
                return True
        if not may_vary(trial, cut.prompt):
            return False
        # A reply that varies may happen to end on its last allowed token, but not every time and at several limits.
        if await persists(trial, cut, lambda again: again.ends_naturally and again.usage.output == limit, times=5):
            self._suspects[cut.stream].add(limit)
        return limit in self._suspects[cut.stream] and len(self._suspects[cut.stream]) > 1


async def _forgives_the_end_token(trial: Trial, *, stream: bool) -> bool:
    """Whether the server counts an end token, yet calls a text whole when there was no room for that token."""
    whole = await trial.query(GREETING, stream=stream)
    if not whole.ends_naturally or (whole.usage.output or 0) < 2:
        return False
    cut = await trial.query(replace(GREETING, limit=(whole.usage.output or 0) - 1), stream=stream)
    return cut.ends_naturally and cut.choice.text == whole.choice.text


def _held_text(before: Answer, cut: Answer, whole: Answer) -> str | None:
    """The rest of the complete reply's text, if it starts like a marker and `cut` generated but dropped some of it.

    A token is at least a byte, so more tokens than the white space in between has bytes must have reached it.
    """
    text, full = cut.choice.text.strip(), whole.choice.text.strip()
    if not text or whole.choice.calls or not full.startswith(text) or before.choice.text.strip() != text:
        return None
    if before.choice.reasoning != cut.choice.reasoning or not (before.met_its_limit and cut.met_its_limit):
        return None
    rest = full[len(text) :]
    space = len(rest.encode(errors="replace")) - len(rest.lstrip().encode(errors="replace"))
    return rest if LIKE_A_MARKER.match(rest.lstrip()) and cut.prompt.limit - before.prompt.limit > space else None


def _parts(whole: Choice) -> list[tuple[Test, Test]]:
    """For each part of a reply, two tests on a truncated reply: that the part has begun, and that it has ended."""

    def text(name: str) -> tuple[Test, Test]:
        size = len(getattr(whole, name).strip())
        return lambda cut: bool(getattr(cut, name).strip()), lambda cut: len(getattr(cut, name).strip()) >= size

    def call(index: int) -> tuple[Test, Test]:
        return (
            lambda cut: len(cut.calls) > index,
            lambda cut: len(cut.calls) > index and shape_of(cut.calls[index].arguments) is Shape.COMPLETE,
        )

    texts = [text(name) for name in ("reasoning", "text") if getattr(whole, name).strip()]
    return texts + [call(index) for index in range(len(whole.calls))]


def _size(choice: Choice) -> int:
    calls = sum(len(call.name + call.arguments) for call in choice.calls)
    return len(settled_text(choice.reasoning)) + len(settled_text(choice.text)) + calls


def _verdict(cuts: dict[int, Twins]) -> Verdict:
    return Verdict.UNSUPPORTED if all(twins.body.is_refusal for twins in cuts.values()) else Verdict.INCONCLUSIVE
