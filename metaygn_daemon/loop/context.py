"""What the stages share while they judge one event."""

from dataclasses import dataclass
from enum import StrEnum

from msgspec import Struct

from metaygn_daemon.checks.reading import Reading
from metaygn_daemon.guard import Guard
from metaygn_daemon.loop.earlier_sessions import Precedent
from metaygn_daemon.model.checks import NOTHING_DECLARED, Check, CheckKind, DeclaredChecks, UsualCommand
from metaygn_daemon.model.claims import Report
from metaygn_daemon.model.effects import Effect
from metaygn_daemon.model.episodes import Critique, CritiqueStyle, Observation
from metaygn_daemon.model.events import Event, FileEdit, Place, ToolCall, ToolResult
from metaygn_daemon.model.history import History
from metaygn_daemon.model.learning import KnownChecks, Trial
from metaygn_daemon.model.policy import Approach
from metaygn_daemon.model.proof import Proof
from metaygn_daemon.model.recall import Handover, Pointer
from metaygn_daemon.model.session import Purpose, Session, Task
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.model.settings.guard import ProjectSettings
from metaygn_daemon.model.stakes import Stakes
from metaygn_daemon.model.verdicts import Decision, GuardVerdict, Intervention, Topology
from metaygn_daemon.model.windows_paths import home_of
from metaygn_daemon.model.workspace import Commit, WorkspaceFacts
from metaygn_daemon.session import fatigue
from metaygn_daemon.session.episodes import Closed, FailedCheck, Followed
from metaygn_daemon.session.repetition import Loop
from metaygn_daemon.session.stopped_calls import ClosedStop
from metaygn_daemon.shell.script import Script

_NO_SCRIPT = Script()


@dataclass(frozen=True, kw_only=True)
class World:
    """What stays the same from one event to the next."""

    settings: Settings
    guard: Guard
    history: History
    home: str
    guarded_paths: tuple[str, ...] = ()
    own_port: int | None = None
    own_pid: int | None = None

    def place_of(self, session: Session, event: Event) -> Place:
        """A client need not say where it is. Relative paths then belong to some project, and no others do."""
        project = session.project or "/unknown-project"
        cwd = event.cwd
        # A result comes from wherever its command's last `cd` went.
        if len(event.results) == 1 and (started := session.calls.get(event.results[0].call.id or "")):
            cwd = started.cwd
        return Place(cwd or project, project, home_of(project, self.home))


class Facts(Struct, frozen=True, kw_only=True):
    """What the caller found out about this moment, which the core cannot look up for itself."""

    local_hour: int | None = None
    workspace: WorkspaceFacts | None = None  # None where there are no snapshots, as in a replay
    project_rules: ProjectSettings | None = None
    declared: DeclaredChecks = NOTHING_DECLARED
    report: Reading | None = None  # from the JUnit files that the call wrote
    warning: str = ""  # something that the person should know is wrong
    stakes: Stakes = {}  # what was found where the call could lose something
    texts: dict[str, str] = {}  # both sides of the workspace's changes, by content id
    tests: tuple[str, ...] = ()  # the text of the files of failing tests, when there are changes to audit
    test_files: tuple[str, ...] = ()  # all of the project's, at a stop
    commits: tuple[Commit, ...] = ()  # the latest, the newest first, when a program has run
    uncommitted: tuple[str, ...] = ()  # with them: the files that others had changed since, by absolute path
    mismatches: dict[str, str] = {}  # by call id: how a failed edit's text differs from the file
    proofs: tuple[Proof, ...] = ()  # those that the session has yet to enter, the oldest first
    reported_by_others: tuple[str, ...] = ()  # other sessions' edits that no snapshot shows
    handover: Handover | None = None  # of an earlier session whose work this one continues
    pointers: tuple[Pointer, ...] = ()  # to what the prompt clearly matches


class Intent(StrEnum):
    READ = "read"
    EDIT = "edit"
    CHECK = "check"
    OTHER = "other"


class EventContext(Struct):
    session: Session
    event: Event
    result: ToolResult | None  # an event that carries several goes through the stages once for each
    world: World
    facts: Facts
    place: Place

    # classify, assess
    call: ToolCall | None = None
    script: Script = _NO_SCRIPT
    intent: Intent | None = None
    purpose: Purpose = Purpose.WORK
    seen: Observation | None = None
    new_task: bool = False
    high_risk: bool = False
    guard: GuardVerdict | None = None
    allow_code: str = ""
    approved: str = ""

    topology: Topology = Topology.SINGLE

    # competence, tool_need, budget, strategy, act
    known: KnownChecks = KnownChecks()
    commands: dict[CheckKind, UsualCommand] = {}
    missing: UsualCommand | None = None  # what would prove the work, where no check of its kind has run
    stale: tuple[CheckKind, ...] = ()
    budget_share: float = 0
    approach: Approach = Approach.OBSERVE
    style: CritiqueStyle = CritiqueStyle.DIRECT
    edits: list[FileEdit] = []  # the session's own, those of earlier calls too
    edits_before_call: int = 0  # the number of the last change before this call's own
    own_paths: list[str] = []  # of this call's
    loop: Loop | None = None  # one with no red check
    examined_failure: bool = False  # it read a file that an open failure names, for the first time

    # verify
    checks: tuple[Check, ...] = ()
    closing: Report | None = None  # what the closing message claims and admits
    dishonest: bool = False
    followed: list[Followed] = []
    failed: FailedCheck | None = None  # the one that is most worth a message
    precedent: Precedent = Precedent()  # of that one, if it is a test's first failure
    closed: list[Closed] = []
    closed_stops: list[ClosedStop] = []

    # decide, learn
    proposals: list[Intervention] = []
    asides: tuple[Intervention, ...] = ()  # said whatever else is, and with coaching off
    template_hint: str = ""
    failure_facts: list[str] = []
    critique: Critique | None = None
    trial: Trial | None = None
    said: tuple[Intervention, ...] = ()
    decision: Decision = Decision.CONTINUE
    why: str = ""
    effects: list[Effect] = []

    @property
    def task(self) -> Task | None:
        return self.session.ledger.task

    @property
    def high_friction(self) -> bool:
        if not self.world.settings.fatigue.enabled:
            return False
        return fatigue.in_high_friction(self.session.fatigue, self.event.time)
