"""What a project's history is made of."""

from enum import StrEnum

from msgspec import Struct


class Entry(Struct, frozen=True, gc=False):
    """A file, link or folder as it was last seen."""

    content: str
    stamp: int  # 0 if it must be looked at again whatever its times say
    copied: int = 0  # its size, if the store has its own copy. An empty file counts as 1
    ignored: bool = False
    named_only: bool = False  # beyond what snapshots cover, and known only because a call named it
    unsaved: str = ""  # why its bytes are not kept


class Change(Struct, frozen=True, gc=False):
    snapshot: int  # the number of the first snapshot that has it
    path: str
    before: str | None
    after: str | None
    ignored: bool = False
    unsaved: str = ""  # why the bytes of `before` are not kept
    moment: int | None = None  # the number of the call or the undo that made it
    contested: bool = False  # another session's call was running too, and neither named the path


class MomentKind(StrEnum):
    START = "start"
    PROMPT = "prompt"
    CALL = "call"
    STOP = "stop"
    UNDO = "undo"
    REDO = "redo"


class Moment(Struct, kw_only=True, omit_defaults=True):
    """A step in a session's timeline. Only calls that can write are in it."""

    number: int = 0
    session: str
    kind: MomentKind
    call: str | None = None
    label: str = ""  # redacted
    before: str = ""  # a snapshot's name
    after: str = ""
    head: str | None = None  # the commit that was checked out before it
    started_at: float
    ended_at: float | None = None
    running: bool = False
    anywhere: bool = False  # it can write to paths that it does not name
    named: dict[bytes, str | None] = {}  # by path, as bytes. For an undo, with the content that it puts there
    gap: str = ""  # why the snapshot before it is late or partial
    green: bool = False  # a check that passed, with no failure open
    redone: bool = False  # an undo that was taken back
