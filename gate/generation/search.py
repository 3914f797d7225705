"""Tries generated scripts, and shrinks those that fail.

Hypothesis stops at its first failure, so one known fault would hide all others. All scripts are therefore tried first.
Then the same seed is run again for each failure that no shrunk script explains. That run replays the same scripts,
whose results are cached, up to that failure, and shrinks it.
"""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random

from hypothesis import HealthCheck, Phase, Verbosity, find, settings
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import Flaky, NoSuchExample

from .strategies import Sample, samples

Cause = tuple[str, str | None]
"""A rule, and the part of the reply that it is about."""

Judge = Callable[[Sample], frozenset[Cause] | None]
"""Runs a script, and returns the causes of its failure, or None if it could not be judged."""

_DRAWS_FOR_EACH = 20  # Some repeat an earlier script, and some cannot be said in the model's format.
_SCRIPTS_FOR_A_CAUSE = 5
_HEALTH_CHECKS = (HealthCheck.too_slow, HealthCheck.data_too_large, HealthCheck.large_base_example)


class _Enough(BaseException):
    """Stops Hypothesis. It is no `Exception`, which Hypothesis would treat as a failure to shrink."""


@dataclass
class Findings:
    judged: int = 0
    failed: int = 0
    smallest: list[tuple[Cause, Sample]] = field(default_factory=list[tuple[Cause, Sample]])


def search(count: int, seed: str, can_say: Callable[[Sample], bool], judge: Judge) -> Findings:
    """Try `count` generated scripts, and shrink the failures. `judge` may raise only a non-`Exception`."""
    with tempfile.TemporaryDirectory() as home:
        set_hypothesis_home_dir(home)  # Otherwise Hypothesis leaves a folder in the working directory.
        try:
            return _Search(count, seed, can_say, judge).run()
        finally:
            set_hypothesis_home_dir(None)


class _Search:
    def __init__(self, count: int, seed: str, can_say: Callable[[Sample], bool], judge: Judge) -> None:
        self._count, self._seed, self._can_say, self._judge = count, seed, can_say, judge
        self._results: dict[str, frozenset[Cause] | None] = {}

    def run(self) -> Findings:
        tried: dict[str, Sample] = {}

        def try_one(sample: Sample) -> bool:
            if self._can_say(sample):
                tried[sample.name] = sample
                self._causes(sample)
            if len(tried) == self._count:
                raise _Enough
            return False

        with suppress(_Enough):
            self._find(try_one)
        results = [self._results[name] for name in tried]
        causes = dict.fromkeys(cause for result in results for cause in sorted(result or (), key=str))
        smallest = [(cause, one) for cause in causes for one in self._smallest(cause, list(tried.values()))]
        return Findings(sum(result is not None for result in results), sum(map(bool, results)), smallest)

    def _causes(self, sample: Sample) -> frozenset[Cause]:
        if sample.name not in self._results:
            self._results[sample.name] = self._judge(sample) if self._can_say(sample) else None
        return self._results[sample.name] or frozenset()

    def _smallest(self, cause: Cause, tried: list[Sample]) -> Iterator[Sample]:
        """Yield minimal scripts that fail for `cause`. A script with all the traits of an earlier one is skipped."""
        shrunk: list[Sample] = []

        def is_new(sample: Sample) -> bool:
            return not any(known.traits <= sample.traits for known in shrunk) and cause in self._causes(sample)

        while len(shrunk) < _SCRIPTS_FOR_A_CAUSE and (first := next(filter(is_new, tried), None)):
            shrunk.append(self._shrunk(first, is_new))
            yield shrunk[-1]

    def _shrunk(self, first: Sample, fails: Callable[[Sample], bool]) -> Sample:
        is_reached = False

        def fails_from_there(sample: Sample) -> bool:
            nonlocal is_reached
            is_reached |= sample.name == first.name
            return is_reached and fails(sample)

        return self._find(fails_from_there) or first

    def _find(self, condition: Callable[[Sample], bool]) -> Sample | None:
        options = settings(
            max_examples=self._count * _DRAWS_FOR_EACH,
            database=None,
            deadline=None,
            derandomize=False,
            phases=(Phase.generate, Phase.shrink),
            suppress_health_check=_HEALTH_CHECKS,
            verbosity=Verbosity.quiet,
        )
        with suppress(NoSuchExample, Flaky):
            return find(samples(), condition, settings=options, random=Random(self._seed))
        return None
