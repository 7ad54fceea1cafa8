"""Counts and timings since the daemon started, for the overview and for Prometheus."""

from collections import deque
from collections.abc import Iterator

from aiohttp import web
from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from metaygn_daemon.engine.engine import Answer, Engine
from metaygn_daemon.model.events import Event
from metaygn_daemon.model.session import Session
from metaygn_daemon.server.control_routes import STARTED_AT
from metaygn_daemon.server.dashboard.feed import FEED
from metaygn_daemon.server.http import ENGINE

BUCKET_SECONDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10.0)
TIMINGS_KEPT = 1000
CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class Meter:
    def __init__(self, app: web.Application) -> None:
        self._app = app
        self.registry = CollectorRegistry()
        self.registry.register(self)
        self._events = self._counter("events", "Hook events answered.", "client", "decision")
        self._stops = self._counter("guard_stops", "Calls that the guard stopped.", "rule", "verdict")
        self._interventions = self._counter("interventions", "Messages to agents and people.", "kind")
        self._seconds = Histogram(
            "metaygn_hook_seconds",
            "Time from a hook's body to its answer.",
            buckets=BUCKET_SECONDS,
            registry=self.registry,
        )
        self._latest: deque[float] = deque(maxlen=TIMINGS_KEPT)

    def hear(self, session: Session, _event: Event, answer: Answer, seconds: float) -> None:
        if session.demo:
            return
        verdict = answer.verdict
        self._events.labels(session.client, verdict.decision).inc()
        self._seconds.observe(seconds)
        self._latest.append(seconds)
        if verdict.guard:
            self._stops.labels(verdict.guard.rule, verdict.guard.verdict).inc()
        for intervention in verdict.interventions:
            self._interventions.labels(intervention.kind).inc()

    def latency(self) -> dict[str, float] | None:
        timings = sorted(self._latest)
        if not timings:
            return None
        count = len(timings)
        return {"events": count, "p50": timings[count // 2], "p99": timings[count * 99 // 100]}

    def collect(self) -> Iterator[Metric]:
        """The figures that other parts of the daemon keep. The registry asks for them at each scrape."""
        app, engine = self._app, self._app[ENGINE]
        faults = CounterMetricFamily(
            "metaygn_stage_faults", "Stages that raised and were skipped.", labels=["stage"]
        )
        for stage, count in engine.faults.by_stage.items():
            faults.add_metric([stage], count)
        yield faults
        yield GaugeMetricFamily(
            "metaygn_storage_fault", "1 while events cannot be saved.", is_unsaved(engine)
        )
        yield GaugeMetricFamily("metaygn_dashboard_tabs", "Open live feeds.", len(app[FEED]))
        yield GaugeMetricFamily(
            "metaygn_start_time_seconds", "When the daemon started, in Unix time.", app[STARTED_AT]
        )

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"metaygn_{name}", meaning, labels, registry=self.registry)


METER = web.AppKey("meter", Meter)


async def show_metrics(request: web.Request) -> web.Response:
    body = generate_latest(request.app[METER].registry)
    return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE})


def is_unsaved(engine: Engine) -> bool:
    """A daemon that could not open its database runs with no log, and keeps nothing."""
    return bool(engine.recorder.fault) or engine.trajectories is None
