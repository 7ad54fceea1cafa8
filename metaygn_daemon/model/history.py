"""What the pure core may ask about the past."""

from collections.abc import Iterator
from typing import Protocol

from metaygn_daemon.model.effects import Spending, Usage
from metaygn_daemon.model.episodes import TaskType
from metaygn_daemon.model.learning import KnownChecks, Lesson
from metaygn_daemon.model.session import Session


class History(Protocol):
    def track_record(self, project: str, task_type: TaskType) -> tuple[int, int]:
        """How many such tasks ended verified, and how many ended."""

    def known_checks(self, project: str) -> KnownChecks: ...

    def beside(self, session: Session) -> Iterator[Session]:
        """The latest few others in any checkout of its project, the latest first."""

    def lesson(self, project: str, signature: str) -> Lesson | None:
        """The most promising fix for this failure."""

    def usage(self, session_id: str, since: float | None, until: float | None = None) -> Usage | None:
        """None where nothing is known."""

    def spending(self, session_id: str, since: float | None) -> Spending: ...

    def is_allowed(self, code: str, now: float | None) -> bool:
        """Whether a person has let this stopped call through."""
