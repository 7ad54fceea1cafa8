"""The daemon's figures in Prometheus's format."""

from collections.abc import Iterator
from itertools import accumulate

from aiohttp import web
from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from metaygn_daemon.server.control_routes import STARTED_AT
from metaygn_daemon.server.dashboard.feed import FEED
from metaygn_daemon.server.dashboard.metrics import BUCKET_SECONDS, METER, Counts, is_unsaved
from metaygn_daemon.server.http import ENGINE


def exposition(app: web.Application) -> bytes:
    return generate_latest(_Collector(app))


class _Collector:
    def __init__(self, app: web.Application) -> None:
        self._app = app

    def collect(self) -> Iterator[Metric]:
        app, engine, meter = self._app, self._app[ENGINE], self._app[METER]
        yield _counter("events", "Hook events answered.", meter.events, "client", "decision")
        yield _counter("guard_stops", "Calls that the guard stopped.", meter.stops, "rule", "verdict")
        yield _counter("interventions", "Messages to agents and people.", meter.interventions, "kind")
        bounds = [*map(str, BUCKET_SECONDS), "+Inf"]
        yield HistogramMetricFamily(
            "metaygn_hook_seconds",
            "Time from a hook's body to its answer.",
            list(zip(bounds, accumulate(meter.buckets), strict=True)),
            meter.total_seconds,
        )
        faults = Counts({(stage,): count for stage, count in engine.faults.by_stage.items()})
        yield _counter("stage_faults", "Stages that raised and were skipped.", faults, "stage")
        yield GaugeMetricFamily(
            "metaygn_storage_fault", "1 while events cannot be saved.", is_unsaved(engine)
        )
        yield GaugeMetricFamily("metaygn_dashboard_tabs", "Open live feeds.", len(app[FEED]))
        yield GaugeMetricFamily(
            "metaygn_start_time_seconds", "When the daemon started, in Unix time.", app[STARTED_AT]
        )


def _counter(name: str, meaning: str, counts: Counts, *labels: str) -> Metric:
    metric = CounterMetricFamily(f"metaygn_{name}", meaning, labels=labels)
    for values, count in counts.items():
        metric.add_metric(list(map(str, values)), count)
    return metric
