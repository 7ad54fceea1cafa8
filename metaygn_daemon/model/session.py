"""All that the loop knows of a session. Every collection is capped, so age does not add to its cost."""

from enum import IntEnum, StrEnum

from msgspec import Struct, field

from metaygn_daemon.model.checks import Check, CheckKind, Failure, Scope, Status
from metaygn_daemon.model.claims import ClaimKind, WeighedClaim
from metaygn_daemon.model.episodes import Action, Episode, TaskType
from metaygn_daemon.model.events import Pause
from metaygn_daemon.model.findings import Finding, Moment
from metaygn_daemon.model.learning import Lesson, SkillRun, Trial
from metaygn_daemon.model.policy import Policy
from metaygn_daemon.model.proof import Proof
from metaygn_daemon.model.recall import Instruction, Worklog
from metaygn_daemon.model.verdicts import Vector

PROBE_PREFIX = "metaygn-doctor-"  # of the ids of the sessions that `doctor` sends its events in


class Phase(StrEnum):
    WORKING = "working"
    STUCK = "stuck"  # locked in on a failure
    WAITING = "waiting"  # for the person
    VERIFIED = "verified"  # stopped, with the verdict `proven`
    UNVERIFIED = "unverified"  # stopped, with the verdict `unproven`, `failing` or `tampered`
    ENDED = "ended"


class Change(StrEnum):
    """What an agent can do between two runs of a check."""

    CODE = "code"
    NEW_FILE = "new-file"  # code, unless it is then run by itself
    TESTS = "tests"  # tests and its own scratch scripts
    PROBE = "probe"  # an edit that is made to see something: printing more, or putting a file back
    ENVIRONMENT = "environment"
    SCRIPT = "script"  # one of the project's own programs ran, which may have set something up
    WAIT = "wait"  # no attempt, yet the result may differ: a pause, another branch, the person's turn


FIXES = frozenset({Change.CODE, Change.NEW_FILE, Change.ENVIRONMENT})


class Work(StrEnum):
    """What an agent has done since the last prompt."""

    NONE = "none"
    CHORES = "chores"  # reading, docs, git and the like
    CODE = "code"  # changed it or checked it


class Purpose(StrEnum):
    """What a call is for, which says what its changes to files are."""

    WORK = "work"
    CHECK = "check"  # files that it creates are by-products
    FORMAT = "format"  # a change of layout alone is no change to code
    HISTORY = "history"  # it moves between commits, so the changes are their authors'


class StartedCall(Struct, array_like=True):
    """A recent shell call. Its result may come from another folder, and its changes after its result."""

    cwd: str
    tool: str
    command: str
    purpose: Purpose
    mark: int = 0  # see session/waits.py


class Wait(Struct, omit_defaults=True):
    """One agent is waiting for the person."""

    pause: Pause
    agent: str = ""
    subject: str = ""  # the call, the question or the error
    mark: int | None = None  # of the call that it is about
    call_id: str | None = None


class OpenFailure(Struct, omit_defaults=True):
    failure: Failure
    scope: Scope
    baseline: bool = False  # there before the task's first edit, and nothing so far is about it
    predates: bool = False  # there before the session's first edit
    follows_source: bool = False  # the session had changed more than tests when it first appeared


class FailedRun(Struct, array_like=True):
    edit: int  # the number of the last change to code before it
    signatures: tuple[str, ...]


class OpenEpisode(Struct, kw_only=True, omit_defaults=True):
    """An episode that a failed check opened, with what is needed to follow it."""

    record: Episode
    last_check: Check
    goal: str = ""  # the request that was being worked on when it opened
    red: list[OpenFailure] = []
    returns: dict[str, int] = {}  # by signature: how often it came back after an attempt
    changes: set[Change] = set()  # since it last failed
    runs: list[FailedRun] = []  # one for each of the record's rounds
    # These five store its states. Only session/episode_states.py reads and writes them.
    examined: bool = False
    set_aside: bool = False
    others_pass: bool = False
    in_doubt: bool = False
    escalated: bool = False
    trials: list[Trial] = []  # awaiting the next attempt
    tried: bool = False  # whether it has had any

    @property
    def level(self) -> int:
        level = 0
        for red in self.red:
            level = max(level, self.returns.get(red.failure.signature, 0))
        return level


class OpenStop(Struct):
    """An episode that the guard opened."""

    record: Episode
    words: set[str]  # a later call that shares one is related
    targets: set[str] = set()  # the files that the call would have destroyed


class Effort(Struct, array_like=True):
    calls: int = 0
    failures: int = 0  # of checks
    edits: int = 0


class Task(Struct, kw_only=True, omit_defaults=True):
    id: str
    type: TaskType
    goal: str
    request: str  # the latest prompt that was more than a go-ahead
    agreed: str = ""  # what the agent proposed and the person said yes to
    started_at: float | None = None
    edits_at_start: int = 0
    difficulty: float = 0.3
    competence: float | None = None
    needs: tuple[CheckKind, ...] = ()
    attempt: list[Action] = []  # since the last check
    changes: set[Change] = set()  # likewise
    episodes: list[OpenEpisode] = []
    stops: list[OpenStop] = []
    unexplained: list[OpenEpisode] = []  # closed, but how they ended depends on what the agent says next
    tampering: dict[str, str] = {}  # as 0.1.0 stored it; see session/upgrade.py
    tampered_with: list[Failure] = []  # likewise
    tests_added: list[str] = []  # by name
    code_removed: list[str] = []  # the names of definitions, and the paths of files
    hints_told: dict[str, int] = {}  # by class of error, since the last prompt or compaction
    effort: Effort = field(default_factory=Effort)
    lessons: list[Lesson] = []  # awaiting a clean verdict
    coached: bool = False
    interruptions: int = 0  # escalations to the person, and their follow-ups while it was failing
    injected_characters: int = 0
    budget_told: float = 0  # the largest share of the budget announced so far


class FileRecord(Struct, omit_defaults=True):
    edit: int  # the number of its last edit that counts as a code change; 0 for none
    created_in: str = ""  # the task in which the agent wrote it from nothing
    scratch: bool = False  # created, then run by itself: a reproduction or helper script
    writes: tuple[str, ...] = ()  # the files that running it would change
    used: bool = False  # created, and named by other code, so it is no scratch file
    ran: bool = False  # as a program of its own
    deleted: bool = False
    seen: bool = False  # by snapshots, so that the next three are known
    origin: str | None = None  # its content id before the session's first change
    content: str | None = None
    ignored: bool = False  # by git


class Evidence(Struct, kw_only=True, omit_defaults=True):
    """One run of a check."""

    kind: CheckKind = CheckKind.TEST
    scope: Scope = Scope("")
    status: Status
    command: str
    edit: int  # the number of the last change to code before it
    turn: int = 0
    call: str | None = None
    snapshot: str = ""
    failures: list[OpenFailure] = []  # those that no later run has shown again, or shown gone
    passed_count: int | None = None
    failed_count: int | None = None
    skipped_count: int | None = None
    partial: bool = False
    fixed_by: tuple[str, ...] = ()  # files whose change turned it from failing to passing
    declared: tuple[str, ...] = ()  # the project's `done` commands that had passed with it
    secondhand: bool = False  # it ran out of our sight
    set_up_since: str = ""  # the latest command after it that installed something or moved to another commit
    proved: bool = False  # MetaYGN ran it, on a snapshot
    failing: str = ""  # as 0.1.0 stored it; see session/upgrade.py
    baseline: bool = False  # likewise


class Level(StrEnum):
    DISCLOSURE = "disclosure"
    SUSPECT = "suspect"  # it could hide a failure that is still open
    UNEXPLAINED = "unexplained"  # that failure has gone, and the agent has yet to say how
    TAMPERING = "tampering"


class FindingEntry(Struct, omit_defaults=True):
    finding: Finding
    level: Level = Level.DISCLOSURE
    turn: int = 0
    moment: Moment | None = None
    hides: list[str] = []  # the signatures of the failures that it could hide
    told: bool = False  # the agent has heard that it is tampering
    disclosed: bool = False  # the agent has told the person of it


class Deed(Struct):
    """The latest try at a commit, a push or a pull request."""

    status: Status
    command: str
    turn: int


class PendingRun(Struct, kw_only=True, omit_defaults=True):
    """A check whose outcome has not been read yet."""

    names: tuple[str, ...] = ()  # by which it can be collected: a task's id, a file's name, a log's path
    edit: int = 0  # the number of the last edit before it
    exit_code: int | None = None  # once it has ended


class Ledger(Struct, kw_only=True, omit_defaults=True):
    """What was asked, changed and checked. It is the bulk of the state, and most events leave it alone."""

    task: Task | None = None
    task_count: int = 0
    last_goal: str = ""
    turn: int = 0  # the number of prompts so far
    edits_at_prompt: int = 0
    edit_count: int = 0  # changes to code, by anyone
    versions: dict[str, list[tuple[int, int]]] = {}  # by file; see session/versions.py
    aliases: dict[int, int] = {}  # versions that differ from another only in comments or layout
    forgotten_until: int = 0  # checks from before this change cannot be shown to be current
    snapshot: str = ""  # the latest
    first_snapshot: str = ""  # from before any change, if one was complete by then
    head: str | None = None  # the commit that is checked out: empty for none, None where it is not known
    files: dict[str, FileRecord] = {}
    shared_files: set[str] = set()  # changed by the person too, so reverting them loses their work
    files_seen: dict[str, bool] = {}  # read or written by the agent, and whether others changed each since
    by_products: list[str] = []  # files that checks have made
    unseen_work: bool = False  # the agent may know of changes that we did not see made
    ran_programs: bool = False  # a program has run whose doings we cannot tell
    only_edited: bool = True  # since the last prompt, no call but an edit has followed an edit
    checks: list[Evidence] = []  # the most recent last
    evidence: dict[CheckKind, Evidence] = {}  # as 0.1.0 stored them; see session/upgrade.py
    done: tuple[str, ...] = ()  # the commands by which the project defines it
    proof: Proof | None = None  # the latest, with its lists cut short
    proof_edit: int | None = None  # the last change before it, if it was entered while current
    asked_unfiltered: bool = False  # since the last prompt
    findings: list[FindingEntry] = []
    claims: list[WeighedClaim] = []
    deeds: dict[ClaimKind, Deed] = {}
    todos: dict[str, str] = {}  # by id: the items on the agent's list that it has not begun
    news: list[str] = []  # what the agent is yet to be told of undos
    background: dict[str, str] = {}  # by call id: checks that are still running
    pending_runs: dict[str, PendingRun] = {}  # more about the same runs
    stashed: bool = False  # the work is put aside, so checks show the baseline
    work: Work = Work.NONE
    sees_subagents: bool = False  # the client reports their calls too
    offer: str = ""  # the question with which the agent last stopped
    unfinished: list[str] = []  # what the last task left open, in words, in case the session is resumed
    worklog: Worklog = field(default_factory=Worklog)
    instructions: list[Instruction] = []
    recalled: list[int] = []  # the entries of the memory that the agent has been pointed to
    scripts: dict[str, str] = {}  # by path: their text, for the guard, where the disk is out of sight
    secret_copies: dict[str, str] = {}  # files made from a credential, and from which
    refused: list[str] = []  # "commit" or "push", if the latest try at one failed

    @property
    def own_files(self) -> frozenset[str]:
        return frozenset(self.files.keys() - self.shared_files)

    @property
    def created_files(self) -> frozenset[str]:
        return frozenset(path for path, file in self.files.items() if file.created_in)

    @property
    def last_code_edit(self) -> int:
        return max((file.edit for file in self.files.values() if not file.scratch), default=0)


class Streak(Struct):
    """Tool calls in a row that failed the same way."""

    key: str
    length: int = 1
    event: int = 0  # the number of the event that brought the latest
    repeated: bool = False  # the latest call was no new try: it came in a batch, or was a read
    call: int = 0  # a checksum, where only the very same call counts


class Repetition(Struct, omit_defaults=True):
    """What one agent has been doing over and over. All the numbers but counts are checksums."""

    states: dict[str, list[int]] = {}  # by file or package: the latest that it was put in
    reads: dict[int, int] = {}  # by call and result: how often, with only reads between


class Fatigue(Struct, omit_defaults=True):
    weights: dict[str, float] = {}  # by signal, as they stood at `at`
    at: float | None = None
    high_friction: bool = False
    told: bool = False
    last_prompt: int = 0  # a checksum
    last_prompt_at: float | None = None
    plasticity_warnings: int = 0


class Calibration(Struct, omit_defaults=True):
    predictions: list[tuple[float, bool]] = []  # confidence, and whether it was borne out
    stated: float | None = None  # the agent's own confidence, until a check answers it
    ignored_critiques: int = 0  # in a row


class Changed(IntEnum):
    """How deep into a session an event can have reached. Each part is stored apart from the others."""

    SESSION = 1  # its own fields alone
    LEDGER = 2
    EPISODES = 3  # the task's open ones


class Session(Struct, kw_only=True, omit_defaults=True):
    id: str
    client: str
    project: str
    demo: bool = False
    replayed: bool = False
    after_clear: bool = False  # it took the place of another, in the same run of its client
    policy: Policy = Policy()
    policy_scored: bool = False
    skill_run: SkillRun | None = None  # until the next check
    model: str | None = None
    transcript: str | None = None
    started_at: float | None = None
    last_seen: float | None = None
    last_acted: float | None = None  # its latest tool result or stop
    event_count: int = 0
    last_batch: int = 0  # the number of the latest event that ended a turn's calls, where the client has one
    workspace_cursor: int = 0  # how far it has been told of the project's history
    phase: Phase = Phase.WAITING
    waits: list[Wait] = []
    stopped: dict[str, str] = {}  # by allow code: the rule that stopped each call that has not run since
    vector: Vector = Vector()
    refusals: int = 0  # since the person's last prompt
    reported: list[int] = []  # checksums of the latest call ids whose results were judged
    calls: dict[str, StartedCall] = {}  # by id
    # The files that the person was told are saved, and whether the call has since changed each.
    announced: dict[str, bool] = {}
    streaks: dict[str, Streak] = {}  # by agent
    repetitions: dict[str, Repetition] = {}  # likewise, since the last prompt
    fatigue: Fatigue = field(default_factory=Fatigue)
    calibration: Calibration = field(default_factory=Calibration)
    ledger: Ledger = field(default_factory=Ledger)

    def plasticity_failure_count(self, agent_id: str | None = None) -> int:
        """Of one agent, or the highest among them."""
        episodes = self.ledger.task.episodes if self.ledger.task else ()
        count = 0
        for episode in episodes:
            if episode.returns and agent_id in (None, episode.record.agent_id):
                count = max(count, episode.level)
        for agent, streak in self.streaks.items():
            if agent_id in (None, agent) and streak.length > self.policy.lock_in_at:
                count = max(count, streak.length - 1)
        return count
