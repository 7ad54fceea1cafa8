"""What is recorded to find out which coaching works."""

import hashlib
from enum import StrEnum

from msgspec import Struct

from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.model.episodes import CritiqueStyle
from metaygn_daemon.model.verdicts import InterventionKind, Vector

LESSON_SOURCE = "lesson:"  # with its id, the source of its entry in the memory


class FixCode(StrEnum):
    """What has become of the code that a lesson's fix put in."""

    PRESENT = "present"
    UNDONE = "undone"  # the files are there, without those lines
    GONE = "gone"  # the files are not
    UNKNOWN = "unknown"


class Lesson(Struct, frozen=True, omit_defaults=True):
    """What fixed a failure in a project."""

    project: str
    signature: str
    subject: str
    fix: str  # in words, to follow "an agent"
    message: str = ""  # the failure's
    files: tuple[str, ...] = ()  # relative to the project
    commands: tuple[str, ...] = ()
    added: tuple[str, ...] = ()  # lines, without their indentation
    removed: tuple[str, ...] = ()
    code: FixCode = FixCode.UNKNOWN  # as of when it was looked up
    author: str = ""  # a teammate's role. `project` is then a repository, and all of the text untrusted

    @property
    def id(self) -> str:
        return hashlib.sha256(repr((self.project, self.signature, self.fix)).encode()).hexdigest()[:10]


class Flake(Struct, frozen=True):
    """A test failed, and then passed with nothing changed."""

    project: str
    test: str


class CommandPassed(Struct, frozen=True):
    """A check of the whole project passed when it was run this way."""

    project: str
    kind: CheckKind
    line: str


class KnownChecks(Struct, frozen=True):
    """What earlier runs have shown of a project's checks."""

    commands: dict[CheckKind, str] = {}  # the one that passed most recently
    flaky: dict[str, int] = {}  # by test: how often


class Arm(StrEnum):
    """Where chance put an episode, while the experiment is on."""

    COACHED = "coached"
    WITHHELD = "withheld"


class Trial(Struct, kw_only=True, omit_defaults=True):
    """One intervention against one failure. The next attempt decides it."""

    kind: InterventionKind
    signature: str
    style: CritiqueStyle | None = None
    model: str | None = None
    lesson: Lesson | None = None
    withheld: bool = False
    arm: Arm | None = None  # on an episode's first trial only, so that each episode counts once
    cleared: bool | None = None  # None where no attempt followed
    passed_unchanged: bool = False  # none was needed: it passed on a bare re-run
    followed: bool = False  # the attempt did what the lesson said


class SkillRun(Struct, kw_only=True, omit_defaults=True):
    skill: str
    time: float | None
    before: Vector
    after: Vector | None = None
    passed: bool | None = None  # the next check; None where the agent stopped without one


class PolicyOutcome(Struct, frozen=True, kw_only=True):
    """How a session's first coached task went. Later ones would not be independent of it."""

    policy_number: int
    verified: bool
    interruptions: int
    started_at: float | None
    ended_at: float | None
