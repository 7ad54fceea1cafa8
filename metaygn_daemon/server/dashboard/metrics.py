"""Counts and timings since the daemon started, for the overview and for Prometheus."""

from bisect import bisect_left
from collections import Counter, deque

from aiohttp import web

from metaygn_daemon.engine.engine import Answer, Engine
from metaygn_daemon.model.events import Event
from metaygn_daemon.model.session import Session

BUCKET_SECONDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10.0)
TIMINGS_KEPT = 1000
CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


Counts = Counter[tuple[str, ...]]  # by the values of a metric's labels


class Meter:
    """Every hook is counted, so the counts are plain numbers until a scrape asks for them."""

    def __init__(self) -> None:
        self.events, self.stops, self.interventions = Counts(), Counts(), Counts()
        self.buckets = [0] * (len(BUCKET_SECONDS) + 1)
        self.total_seconds = 0.0
        self._latest: deque[float] = deque(maxlen=TIMINGS_KEPT)

    def hear(self, session: Session, _event: Event, answer: Answer, seconds: float) -> None:
        if session.demo:
            return
        verdict = answer.verdict
        self.events[session.client, verdict.decision] += 1
        self.buckets[bisect_left(BUCKET_SECONDS, seconds)] += 1
        self.total_seconds += seconds
        self._latest.append(seconds)
        if verdict.guard:
            self.stops[verdict.guard.rule, verdict.guard.verdict] += 1
        for intervention in verdict.interventions:
            self.interventions[intervention.kind,] += 1

    def latency(self) -> dict[str, float] | None:
        timings = sorted(self._latest)
        if not timings:
            return None
        count = len(timings)
        return {"events": count, "p50": timings[count // 2], "p99": timings[count * 99 // 100]}


METER = web.AppKey("meter", Meter)


async def show_metrics(request: web.Request) -> web.Response:
    from metaygn_daemon.server.dashboard.prometheus import exposition  # most daemons are never scraped

    body = exposition(request.app)
    return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE})


def is_unsaved(engine: Engine) -> bool:
    """A daemon that could not open its database runs with no log, and keeps nothing."""
    return bool(engine.recorder.fault) or engine.trajectories is None
