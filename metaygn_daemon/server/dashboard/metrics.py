"""Counts and timings since the daemon started, for the overview and for Prometheus."""

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Iterator
from itertools import accumulate

from aiohttp import web
from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from metaygn_daemon.engine.engine import Answer, Engine
from metaygn_daemon.model.events import Event
from metaygn_daemon.model.session import Session
from metaygn_daemon.server.control_routes import STARTED_AT
from metaygn_daemon.server.dashboard.feed import FEED
from metaygn_daemon.server.http import ENGINE

BUCKET_SECONDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10.0)
TIMINGS_KEPT = 1000
CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


_Counts = Counter[tuple[str, ...]]  # by the values of a metric's labels


class Meter:
    """Every hook is counted, so the counts are plain numbers until a scrape asks for them."""

    def __init__(self, app: web.Application) -> None:
        self._app = app
        self.registry = CollectorRegistry()
        self.registry.register(self)
        self._events, self._stops, self._interventions = _Counts(), _Counts(), _Counts()
        self._buckets = [0] * (len(BUCKET_SECONDS) + 1)
        self._total_seconds = 0.0
        self._latest: deque[float] = deque(maxlen=TIMINGS_KEPT)

    def hear(self, session: Session, _event: Event, answer: Answer, seconds: float) -> None:
        if session.demo:
            return
        verdict = answer.verdict
        self._events[session.client, verdict.decision] += 1
        self._buckets[bisect_left(BUCKET_SECONDS, seconds)] += 1
        self._total_seconds += seconds
        self._latest.append(seconds)
        if verdict.guard:
            self._stops[verdict.guard.rule, verdict.guard.verdict] += 1
        for intervention in verdict.interventions:
            self._interventions[intervention.kind,] += 1

    def latency(self) -> dict[str, float] | None:
        timings = sorted(self._latest)
        if not timings:
            return None
        count = len(timings)
        return {"events": count, "p50": timings[count // 2], "p99": timings[count * 99 // 100]}

    def collect(self) -> Iterator[Metric]:
        app, engine = self._app, self._app[ENGINE]
        yield _counter("events", "Hook events answered.", self._events, "client", "decision")
        yield _counter("guard_stops", "Calls that the guard stopped.", self._stops, "rule", "verdict")
        yield _counter("interventions", "Messages to agents and people.", self._interventions, "kind")
        bounds = [*map(str, BUCKET_SECONDS), "+Inf"]
        yield HistogramMetricFamily(
            "metaygn_hook_seconds",
            "Time from a hook's body to its answer.",
            list(zip(bounds, accumulate(self._buckets), strict=True)),
            self._total_seconds,
        )
        faults = _Counts({(stage,): count for stage, count in engine.faults.by_stage.items()})
        yield _counter("stage_faults", "Stages that raised and were skipped.", faults, "stage")
        yield GaugeMetricFamily(
            "metaygn_storage_fault", "1 while events cannot be saved.", is_unsaved(engine)
        )
        yield GaugeMetricFamily("metaygn_dashboard_tabs", "Open live feeds.", len(app[FEED]))
        yield GaugeMetricFamily(
            "metaygn_start_time_seconds", "When the daemon started, in Unix time.", app[STARTED_AT]
        )


def _counter(name: str, meaning: str, counts: _Counts, *labels: str) -> Metric:
    metric = CounterMetricFamily(f"metaygn_{name}", meaning, labels=labels)
    for values, count in counts.items():
        metric.add_metric(list(map(str, values)), count)
    return metric


METER = web.AppKey("meter", Meter)


async def show_metrics(request: web.Request) -> web.Response:
    body = generate_latest(request.app[METER].registry)
    return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE})


def is_unsaved(engine: Engine) -> bool:
    """A daemon that could not open its database runs with no log, and keeps nothing."""
    return bool(engine.recorder.fault) or engine.trajectories is None
