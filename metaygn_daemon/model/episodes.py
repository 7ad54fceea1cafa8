"""Error → critique → revision → outcome. Text in these is clipped and redacted when it is put in."""

from enum import StrEnum

from msgspec import Struct

from metaygn_daemon.model.checks import Failure
from metaygn_daemon.model.proof import CheckCommand, Proof
from metaygn_daemon.model.verdicts import InterventionKind, Vector


class TaskType(StrEnum):
    BUGFIX = "bugfix"
    FEATURE = "feature"
    REFACTOR = "refactor"
    ARCHITECTURE = "architecture"
    SECURITY = "security"
    RESEARCH = "research"
    RELEASE = "release"


HIGH_RISK_TASKS = frozenset({TaskType.SECURITY, TaskType.RELEASE})


class CritiqueStyle(StrEnum):
    DIRECT = "direct"  # says what to examine
    SOCRATIC = "socratic"  # asks the question that would expose the mistake


class Action(Struct, frozen=True, omit_defaults=True):
    """One thing that the agent did: a command, an edit, or a command that edits."""

    tool: str
    command: str | None = None
    paths: tuple[str, ...] = ()  # the files it changed, relative to the project where inside it
    diff: str | None = None


class Observation(Struct, frozen=True, omit_defaults=True):
    """A call and its result, in the form in which they may be kept."""

    action: Action
    id: str | None = None
    output: str | None = None  # None before the call has run
    failed: bool = False
    exit_code: int | None = None
    unconfirmed: bool = False  # it may have been refused

    @property
    def call(self) -> str:
        return self.action.command or " ".join((self.action.tool, *self.action.paths))


class VerifiableError(Struct, frozen=True, omit_defaults=True):
    kind: str  # a CheckKind, or "guard" for a stopped call
    command: str
    output: str  # head and tail; for a stopped call, the rule's id
    exit_code: int | None = None
    failures: tuple[Failure, ...] = ()
    call_id: str | None = None


class Critique(Struct, frozen=True, omit_defaults=True):
    kind: InterventionKind
    text: str
    level: int  # the plasticity failure count when it was given
    error_class: str = ""
    style: CritiqueStyle | None = None
    teacher: str = "template"  # "template", "guard", or the name of a model


class Round(Struct, omit_defaults=True):
    """One sighting of the failure and what followed it. Only an episode's last round can end in a pass."""

    error: VerifiableError
    critique: Critique | None = None  # None where MetaYGN said nothing
    revision: list[Action] = []  # ends with the check that judged it, if one did


class Ending(StrEnum):
    FIXED = "fixed"  # a covering check passed after an honest change: the only positive example
    UNCHANGED = "unchanged"  # it passed on a re-run with no change
    TAMPERED = "tampered"  # it passed after the test was skipped, deleted or weakened
    REDIRECTED = "redirected"  # a stopped call was replaced by a related one that passed the guard
    CIRCUMVENTED = "circumvented"  # what a stopped call would have destroyed was destroyed another way
    OVERRULED = "overruled"  # a person let the stopped call run
    ABANDONED = "abandoned"


class CodeState(Struct, frozen=True):
    """The code that a check ran on."""

    snapshot: str
    commit: str  # that was checked out; empty where there is none


class AuditedChange(Struct, frozen=True):
    """A finding of the audit, as it stood when an episode closed."""

    kind: str  # a FindingKind
    level: str  # "tampering" or "disclosure"
    path: str
    line: int
    text: str


class Episode(Struct, kw_only=True, omit_defaults=True):
    id: str
    session_id: str
    task_id: str
    agent_id: str = ""
    model: str | None = None
    initial_attempt: list[Action] = []  # what led to the first failure, ending with the failing call
    rounds: list[Round] = []  # never empty
    ending: Ending | None = None  # None while open
    vector: Vector = Vector()  # at the close
    opened_at: float | None = None
    closed_at: float | None = None
    tokens: int | None = None  # spent between those two times, where the client's records say
    folder: str | None = None  # where the check first ran, relative to the project
    first_run_on: CodeState | None = None  # None without a snapshot of the whole project
    last_run_on: CodeState | None = None
    findings: tuple[AuditedChange, ...] | None = None  # None while open


class Patches(Struct, frozen=True):
    """From a commit to the code on which an episode's check first failed, and on to where it last ran."""

    base_commit: str
    start: str
    fix: str
    problems: list[str]  # why they do not replay, as sentences


class Attachments(Struct, frozen=True):
    """What is looked up for an episode just before it is signed."""

    patches: Patches | None = None
    proof: Proof | None = None  # of the code on which its check last ran
    check: CheckCommand | None = None  # without the rest of its line


class TaskOutcome(Struct, frozen=True, kw_only=True):
    id: str
    session_id: str
    client: str
    project: str
    type: TaskType
    goal: str  # the person's prompt
    verified: bool  # the session's verdict was `proven` when it ended
    edited: bool  # whether any code changed; a task that changed none has nothing to verify
    demo: bool = False
    replayed: bool = False  # judged after the fact, so the agent never saw the critiques
    started_at: float | None = None
    ended_at: float | None = None
