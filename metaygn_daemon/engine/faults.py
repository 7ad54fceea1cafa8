"""MetaYGN's own faults: never hidden from the user, and never repeated at every call."""

import time
from collections import Counter

import structlog

log = structlog.get_logger()

SECONDS_BETWEEN_WARNINGS = 10 * 60


class Faults:
    def __init__(self) -> None:
        self.by_stage: Counter[str] = Counter()
        self.news = ""  # of a fault that is over
        self._warned_at: dict[str, float] = {}

    def note(self, stage: str, error: Exception, session_id: str) -> str:
        """Count and log a fault. Returns a warning for the user, if one is due."""
        self.by_stage[stage] += 1
        log.error("stage failed", stage=stage, session=session_id, exc_info=error)
        if isinstance(error, TimeoutError):
            return self.warning("an event took too long to check")
        return self.warning(f"its {stage} stage failed and was skipped")

    def warning(self, problem: str) -> str:
        """Empty if the user has lately been told of this problem."""
        now = time.monotonic()
        if self.has_warned(problem) and now - self._warned_at[problem] < SECONDS_BETWEEN_WARNINGS:
            return ""
        self._warned_at[problem] = now
        return f"[MetaYGN fault] MetaYGN has a problem: {problem}. Run `metaygn doctor`."

    def take_news(self) -> str:
        news, self.news = self.news, ""
        return news and f"[MetaYGN fault] {news}"

    def has_warned(self, problem: str) -> bool:
        return problem in self._warned_at
