"""What snapshots of the project's files tell the core."""

from enum import StrEnum

from msgspec import Struct


class FileChange(Struct, frozen=True, omit_defaults=True):
    """One file, between two snapshots. Equal content ids mean equal bytes and an equal mode."""

    path: str  # absolute
    before: str | None  # a content id; None where there was no file
    after: str | None
    call: str | None = None  # the id of this session's call that made it; None for somebody else's change
    ignored: bool = False  # by git: local settings, a database, output


class Restoration(Struct, frozen=True):
    """An undo or a redo of this session's work. Its files are also among the changes, as somebody else's."""

    what: str  # to follow "undid" or "redid", such as "the last turn"
    paths: tuple[str, ...]  # absolute
    redo: bool = False


class WorkspaceFacts(Struct, frozen=True, kw_only=True):
    snapshot: str  # names the content as it was last seen, leaving out the files that git ignores
    changes: tuple[FileChange, ...] = ()  # those that the session has not been told of yet, the oldest first
    gap: str = ""  # why changes may be missing, because the snapshot is late or partial
    head: str | None = None  # the commit that is checked out
    restorations: tuple[Restoration, ...] = ()  # those that the session has not been told of yet
    unsaved: int = 0  # files whose changes are seen, but whose bytes are not kept
    cursor: int = 0  # how far into the project's history these facts reach


class Commit(Struct, frozen=True):
    id: str  # abbreviated
    date: str
    subject: str  # redacted, but untrusted
    paths: tuple[str, ...]  # relative to the project


class GitState(StrEnum):
    CHANGED = "changed"
    UNTRACKED = "untracked"
    IGNORED = "ignored"
    NO_REPOSITORY = "no repository"


class FileAtRisk(Struct, frozen=True):
    """A file whose content is not committed, or a folder with too many files to list."""

    path: str  # absolute
    state: GitState
    author: str | None = None  # the session that made all its uncommitted changes; None for the person
    unsaved: str = ""  # why undo could not bring it back; empty if it can


def same_bytes(first: str | None, second: str | None) -> bool:
    """Whether two content ids differ at most in the file's mode."""
    if first is None or second is None:
        return first == second
    return first.partition(":")[2] == second.partition(":")[2]
