"""Sends the same request streamed and not ("twins"), and compares the two replies."""

from dataclasses import dataclass

from ...validator import rules
from ...validator.protocol import Json
from ..scenarios import Prompt
from ..server import Answer
from .determinism import is_deterministic, is_proven, may_vary, persists, repeat
from .differences import TRAITS, Difference, differences, input_differences, traits
from .trial import Trial


@dataclass(frozen=True)
class Twins:
    stream: Answer
    body: Answer

    @property
    def prompt(self) -> Prompt:
        return self.body.prompt

    @property
    def replies(self) -> list[Answer]:
        return [answer for answer in (self.stream, self.body) if answer.is_reply]

    def twin(self, *, stream: bool) -> Answer:
        return self.stream if stream else self.body


async def query_twins(trial: Trial, prompt: Prompt) -> Twins:
    """Send the prompt streamed and not, and flag how the replies differ."""
    body = await trial.query(prompt, stream=False)
    # If the non-streamed request is refused, the stream may report the same with an error event.
    twins = Twins(await trial.query(prompt, stream=True, valid=not body.is_refusal), body)
    if len(twins.replies) == 2:
        return await _compare(trial, twins)
    if twins.replies:
        trial.gap = trial.gap or (twins.stream if body.is_reply else body).as_skip()
    return twins


def note_differences(trial: Trial, twins: Twins) -> None:
    """Record how two replies differ, if their script allows both. That does not fail the scenario."""
    wrong = {item.exchange for item in trial.sightings if rules()[item.finding.rule].needs_a_test}
    allowed = [answer for answer in twins.replies if answer.capture.name not in wrong]
    for difference in differences(twins.stream, twins.body) if len(allowed) == 2 else ():
        trial.flag(difference.rule, twins.stream, is_allowed=True, **_facts(twins, difference))


async def _compare(trial: Trial, twins: Twins) -> Twins:
    for difference in input_differences(twins.stream, twins.body):
        if await _input_counts_persist(trial, twins):
            _flag(trial, twins, difference)
    found = differences(twins.stream, twins.body)
    # On a server that varies, only a loss is worth the many repetitions that would prove it.
    is_steady = bool(found) and await is_deterministic(trial) and not may_vary(trial, twins.prompt)
    if found and (is_steady or _are_losses(found)):
        if is_steady and not _are_known_losses(trial, found):
            # The body came first, so it alone may have found the cache cold.
            warm = await repeat(trial, twins.body)
            twins = Twins(twins.stream, warm) if warm.is_reply else twins
            found = differences(twins.stream, twins.body)
        if found and await _are_proven(trial, twins, found):
            for difference in found:
                _flag(trial, twins, difference)
            return twins
    if found and may_vary(trial, twins.prompt):
        await _compare_traits(trial, twins)
    return twins


def _are_losses(found: list[Difference]) -> bool:
    return all(difference.is_loss for difference in found)


def _are_known_losses(trial: Trial, found: list[Difference]) -> bool:
    return _are_losses(found) and all(_kind(difference) in trial.server.proven for difference in found)


async def _are_proven(trial: Trial, twins: Twins, found: list[Difference]) -> bool:
    if not may_vary(trial, twins.prompt) and _are_known_losses(trial, found):
        return True
    if not await is_proven(trial, _kind(found[0]), twins.body, twins.stream, once=False):
        return False
    trial.server.proven.update(map(_kind, found))
    return True


async def _input_counts_persist(trial: Trial, twins: Twins) -> bool:
    """Whether both input counts recur on repeats. Some servers count only the uncached part of a prompt."""
    if "input" not in trial.server.proven:
        for answer in (twins.body, twins.stream):
            count = answer.usage.input
            if not await persists(trial, answer, lambda again, count=count: again.usage.input == count, times=2):
                return False
    trial.server.proven.add("input")
    return True


async def _compare_traits(trial: Trial, twins: Twins) -> None:
    if not all(answer.ends_naturally if answer.choice.finish else not answer.met_its_limit for answer in twins.replies):
        return
    for has, lacks in ((twins.stream, twins.body), (twins.body, twins.stream)):
        for trait in sorted(traits(has) - traits(lacks)):
            if await _trait_persists(trial, trait, has, lacks):
                mode, change = ("stream", "added") if has.stream else ("body", "lost")
                facts = {"mode": mode, "trait": trait, "part": TRAITS[trait], "change": change}
                trial.flag("twins-differ", has, "trait", twin=lacks.capture.name, **facts)
                _confirm_markers(trial, twins)


async def _trait_persists(trial: Trial, trait: str, has: Answer, lacks: Answer) -> bool:
    for _ in range(0 if trait in trial.server.proven else 4):
        if not await persists(trial, has, lambda again: trait in traits(again), times=2):
            return False
        if not await persists(trial, lacks, lambda again: trait not in traits(again), times=2):
            return False
    trial.server.proven.add(trait)
    return True


def _flag(trial: Trial, twins: Twins, difference: Difference) -> None:
    trial.flag(difference.rule, twins.stream, **_facts(twins, difference))
    if difference.rule == "twins-differ":
        _confirm_markers(trial, twins)


def _facts(twins: Twins, difference: Difference) -> Json:
    return {"part": difference.part, "limit": twins.prompt.limit, "twin": twins.body.capture.name, **difference.facts}


def _confirm_markers(trial: Trial, twins: Twins) -> None:
    """Raise a leak to an error if only one mode has it, since it then cannot be the model's own text."""
    for rule in ("template-marker-leaked", "end-token-leaked", "replacement-character"):
        leaking = [answer for answer in twins.replies if answer.breaks(rule)]
        if len(leaking) == 1:
            trial.confirm(rule, leaking[0])


def _kind(difference: Difference) -> str:
    return f"{difference.rule} in {difference.part}"
