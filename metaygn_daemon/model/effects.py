"""What the pure core asks the outside world to remember, and what it may ask of that memory."""

from typing import Protocol

from msgspec import Struct

from metaygn_daemon.model.episodes import Episode, TaskOutcome, TaskType
from metaygn_daemon.model.learning import (
    CommandPassed,
    Flake,
    KnownChecks,
    Lesson,
    PolicyOutcome,
    SkillRun,
    Trial,
)
from metaygn_daemon.model.recall import Note
from metaygn_daemon.model.verdicts import GuardVerdict


class Usage(Struct, frozen=True):
    """Tokens as a model API reports them."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_hour: int = 0  # the part of cache_write that is kept for an hour

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


class UsageReport(Struct, frozen=True):
    message_id: str
    time: float | None
    usage: Usage
    cost_usd: float = 0  # by the client's own count, if it has one


class Spending(Struct, frozen=True):
    reported_usd: float  # by the client
    unpriced: Usage  # what that leaves out


class StopDetails(Struct, frozen=True):
    """What a person needs to see before allowing a call."""

    whole: str | None  # the call, uncut but with its secrets masked; None if it is too long to read
    folder: str
    objections: tuple[GuardVerdict, ...]


class StoppedCall(Struct, frozen=True):
    code: str
    session_id: str
    call: str
    verdict: GuardVerdict
    time: float | None
    details: StopDetails


class StoppedCallRan(Struct, frozen=True):
    code: str


class AllowanceUsed(Struct, frozen=True):
    code: str


Effect = (
    Episode
    | TaskOutcome
    | Lesson
    | Flake
    | CommandPassed
    | Trial
    | SkillRun
    | PolicyOutcome
    | StoppedCall
    | StoppedCallRan
    | AllowanceUsed
    | Note
)


class History(Protocol):
    def track_record(self, project: str, task_type: TaskType) -> tuple[int, int]:
        """How many such tasks ended verified, and how many ended."""

    def known_checks(self, project: str) -> KnownChecks: ...

    def lesson(self, project: str, signature: str) -> Lesson | None:
        """The most promising fix for this failure."""

    def usage(self, session_id: str, since: float | None, until: float | None = None) -> Usage | None:
        """None where nothing is known."""

    def spending(self, session_id: str, since: float | None) -> Spending: ...

    def is_allowed(self, code: str, now: float | None) -> bool:
        """Whether a person has let this stopped call through."""
