"""What the pure core asks the outside world to remember."""

from msgspec import Struct

from metaygn_daemon.model.episodes import Episode, TaskOutcome
from metaygn_daemon.model.learning import (
    CommandPassed,
    Flake,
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
