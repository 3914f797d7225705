"""Generated scripts: each is dictated to the puppet, and judged as any other script is."""

import asyncio
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import replace
from typing import TYPE_CHECKING

from ...puppet import read_script
from ...validator import Level
from ..scenarios import Puppet, Scenario, Skip, Verdict, script_scenario
from ..trials import Evidence, Trial, forced_token
from .parsers import needs_parser
from .script import script

if TYPE_CHECKING:
    from ..generation import Cause, Sample


class _Stopped(BaseException):
    """Carries a fatal error out of the search, where Hypothesis would shrink on an `Exception`."""


async def generated(trial: Trial) -> None:
    from ..generation import search  # It needs the `puppet` extra.

    assert trial.scenario.generation
    (count, seed), examiner = trial.scenario.generation, _Examiner(trial)
    try:
        found = await asyncio.to_thread(search, count, f"{seed} {trial.id}", examiner.can_say, examiner.judge)
    except _Stopped as stopped:
        examiner.report(examiner.first_failures())
        raise stopped.args[0] from None
    except asyncio.CancelledError:
        examiner.stop()
        examiner.report(examiner.first_failures())
        raise
    examiner.report(found.smallest)
    trial.notes.append(
        f"{trial.id}, seed {seed}: {found.judged:,} scripts were judged, {found.failed:,} with an error."
    )
    if not found.judged:
        raise Skip("the server does not let the model keep to any generated script", Verdict.UNSUPPORTED)


class _Examiner:
    """Runs each script in a trial of its own. Hypothesis cannot await, and so calls it from another thread."""

    def __init__(self, trial: Trial) -> None:
        assert trial.server.puppet
        self._trial, self._puppet, self._loop = trial, trial.server.puppet, asyncio.get_running_loop()
        self._trials: dict[str, tuple[Sample, Trial]] = {}
        """The trials that have failed, and the one that is running."""
        self._running: Future[frozenset[Cause] | None] | None = None
        self._is_stopped = False

    def can_say(self, sample: "Sample") -> bool:
        if self._is_stopped:
            raise _Stopped
        puppet, scenario = self._cast(sample)
        return puppet.can_say(scenario) and not needs_parser(scenario, puppet) & self._trial.server.unparsed

    def judge(self, sample: "Sample") -> "frozenset[Cause] | None":
        self._running = asyncio.run_coroutine_threadsafe(self._run(sample), self._loop)
        try:
            return self._running.result()
        except Exception as error:
            raise _Stopped(error) from None

    def stop(self) -> None:
        self._is_stopped = True
        if self._running:
            self._running.cancel()

    def first_failures(self) -> "Iterable[tuple[Cause, Sample]]":
        """The first failing script for each cause, unshrunk, for a search that could not finish."""
        latest_first = reversed(self._trials.values())
        return {_cause(item): sample for sample, trial in latest_first for item in _errors(trial)}.items()

    def report(self, smallest: "Iterable[tuple[Cause, Sample]]") -> None:
        for cause, sample in smallest:
            _, trial = self._trials[sample.name]
            evidence = (item for item in _errors(trial) if _cause(item) == cause)
            self._trial.adopt(trial, (replace(item, script={sample.name: sample.entry}) for item in evidence))

    def _cast(self, sample: "Sample") -> tuple[Puppet, Scenario]:
        written = read_script(sample.name, sample.entry)
        return self._puppet.with_script(written), script_scenario(written, {})

    async def _run(self, sample: "Sample") -> "frozenset[Cause] | None":
        server, (puppet, scenario) = self._trial.server, self._cast(sample)
        trial, server.puppet = Trial(puppet.adapt(scenario), self._trial.session), puppet
        trial.tolerated |= self._trial.tolerated
        self._trials[sample.name] = sample, trial  # At once, since this script may be the one that ends the run.
        try:
            try:
                await script(trial)
            except Skip as skip:
                trial.gap = skip
            if _errors(trial) and not await forced_token(trial):
                return frozenset(map(_cause, _errors(trial)))
        finally:
            server.puppet = self._puppet
        del self._trials[sample.name]
        return None if trial.gap or _errors(trial) else frozenset()


def _errors(trial: Trial) -> list[Evidence]:
    return [item for item in trial.evidence if item.finding.level is Level.ERROR]


def _cause(item: Evidence) -> "Cause":
    return item.finding.rule, item.part
