"""Prometheus metrics. Every label comes from a fixed set, never from the wire."""

from collections.abc import Callable, Iterator, Mapping

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

from ...validator import Level, Policy, rules
from ...validator.dialects import DIALECTS
from ..recording import VERDICTS, RelayedExchange
from ..settings import Settings

_FIRST_CHUNK_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600)


class Metrics(Collector):
    """`dropped` tells, for each output, how many entries could not be written to it."""

    def __init__(
        self, settings: Settings, open_exchanges: Callable[[], int], dropped: Callable[[], Mapping[str, int]]
    ) -> None:
        disable_created_metrics()
        self.registry = registry = CollectorRegistry()
        self._dropped = dropped
        self._repairs_are_made = settings.mode.repairs
        self._exchanges = Counter(
            "wirelint_exchanges", "Exchanges, by their worst finding.", ["dialect", "verdict"], registry=registry
        )
        self._findings = Counter(
            "wirelint_findings", "Exchanges in which a rule fired.", ["rule", "level"], registry=registry
        )
        self._repairs = Counter(
            "wirelint_repairs", "Exchanges in which a rule's repair was made.", ["rule"], registry=registry
        )
        self._first_chunk = Histogram(
            "wirelint_first_chunk_seconds",
            "Time from sending a request to the first byte of the upstream's body.",
            ["dialect"],
            buckets=_FIRST_CHUNK_BUCKETS,
            registry=registry,
        )
        Gauge("wirelint_open_streams", "Exchanges in progress.", registry=registry).set_function(open_exchanges)
        registry.register(self)
        ProcessCollector(registry=registry)
        self._start_at_zero(settings.policy)

    def add(self, exchange: RelayedExchange) -> None:
        result = exchange.result
        self._exchanges.labels(result.dialect or "none", exchange.verdict).inc()
        if result.dialect and exchange.first_chunk is not None:
            self._first_chunk.labels(result.dialect).observe(exchange.first_chunk)
        for finding in result.findings:
            self._findings.labels(finding.rule, finding.level.value).inc()
            if finding.repair and self._repairs_are_made:
                self._repairs.labels(finding.rule).inc()

    def collect(self) -> Iterator[CounterMetricFamily]:
        family = CounterMetricFamily("wirelint_dropped", "Entries that could not be written.", labels=["output"])
        for output, count in self._dropped().items():
            family.add_metric([output], count)
        yield family

    def _start_at_zero(self, policy: Policy) -> None:
        """Prometheus sees no increase in a series that first appears at 1."""
        for dialect in DIALECTS:
            self._first_chunk.labels(dialect)
            for verdict in VERDICTS:
                self._exchanges.labels(dialect, verdict)
        self._exchanges.labels("none", "unchecked")
        for rule in rules().values():
            if (level := policy.level_of(rule.id)) is None:
                continue
            # With --client, a finding's level depends on its dialect and form.
            for possible in Level if policy.audience else (level,):
                self._findings.labels(rule.id, possible.value)
            if rule.repair and self._repairs_are_made:
                self._repairs.labels(rule.id)
