"""What snapshots of the project's files tell the core."""

from msgspec import Struct


class FileChange(Struct, frozen=True, omit_defaults=True):
    """One file, between two snapshots. Equal content ids mean equal bytes and an equal mode."""

    path: str  # absolute
    before: str | None  # a content id; None where there was no file
    after: str | None
    call: str | None = None  # the id of this session's call that made it; None for somebody else's change


class Restoration(Struct, frozen=True):
    """An undo or a redo of this session's work. Its files are also among the changes, as somebody else's."""

    what: str  # to follow "undid" or "redid", such as "the last turn"
    paths: tuple[str, ...]  # absolute
    redo: bool = False


class WorkspaceFacts(Struct, frozen=True, kw_only=True):
    snapshot: str  # names the content as it was last seen
    changes: tuple[FileChange, ...] = ()  # those that the session has not been told of yet, the oldest first
    gap: str = ""  # why the snapshot is late or partial; empty when it is whole
    head: str | None = None  # the commit that is checked out
    restorations: tuple[Restoration, ...] = ()  # those that the session has not been told of yet
