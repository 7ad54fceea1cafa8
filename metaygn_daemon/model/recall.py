"""What is kept of finished work, what is said of it later, and the person's standing instructions."""

from enum import StrEnum

from msgspec import Struct, field

TASK_SOURCE = "task:"  # opens the source of a task's entry. A file's source is its path.


class Note(Struct, frozen=True, kw_only=True):
    """An entry for the memory. It replaces the one with the same source, and without content deletes it."""

    source: str
    project: str
    session_id: str
    title: str
    content: str
    type: str = "reference"
    tags: tuple[str, ...] = ()
    time: float | None = None


class Work(Struct, omit_defaults=True):
    """What one or more turns did. Each line is redacted and short."""

    files: list[str] = []
    fixes: list[str] = []
    commits: list[str] = []


class Worklog(Struct, kw_only=True, omit_defaults=True):
    """The entry that is being written, and the turn that has yet to join it or to begin the next."""

    source: str = ""
    request: str = ""
    started_at: float | None = None
    done: Work = field(default_factory=Work)
    verdict: str = ""
    failing: list[str] = []
    closing_words: str = ""
    cut_short: bool = False  # its last turn did not reach a stop
    next_request: str = ""
    turn: Work = field(default_factory=Work)
    requests: list[int] = []  # checksums of the earlier entries', since the same one can be made twice


class Pointer(Struct, frozen=True):
    """An entry of the memory, in brief."""

    entry: int
    day: str
    title: str
    gist: str
    is_decision: bool = False


class Handover(Struct, frozen=True):
    """Where an earlier session left off."""

    goal: str
    lines: tuple[str, ...]
    unfinished: bool


class Ban(StrEnum):
    COMMAND = "command"  # its subject is a program, perhaps with a subcommand
    PATH = "path"  # its subject is a file, a folder, or the name of either


# Subjects of a ban on paths, which last only until the next prompt.
EVERY_FILE, ALL_CODE = "*", "<code>"


class Instruction(Struct, frozen=True):
    ban: Ban
    subject: str
    words: str  # as the person put it
