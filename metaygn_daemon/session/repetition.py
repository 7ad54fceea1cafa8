"""Loops in which nothing fails: a file or package that goes back and forth, or one read over and over."""

import zlib
from enum import Enum, auto

from msgspec import Struct

from metaygn_daemon.model.events import EditKind, FileEdit, ToolResult
from metaygn_daemon.model.session import Repetition, Session
from metaygn_daemon.privacy.redact import hide_known

LONGEST_CYCLE = 4  # two edits, and the undoing of each
READS_IN_A_LOOP = 8
MOST_FOLLOWED = 24
MOST_AGENTS = 8


class Pattern(Enum):
    FILE = auto()
    PACKAGE = auto()
    READ = auto()


class Loop(Struct, frozen=True):
    pattern: Pattern
    subject: str  # untrusted


def note_edit(session: Session, agent_id: str, edit: FileEdit) -> Loop | None:
    """Making a file and clearing it away, or rewriting a scratch script, is how things are tried out."""
    repetition, file = _of(session, agent_id), session.ledger.files.get(edit.path)
    if edit.kind is EditKind.DELETE or (file and file.scratch):
        return None
    content = edit.change.after if edit.change else edit.new or edit.patch
    if content is None:  # the call does not show what it wrote
        repetition.states.pop(edit.path, None)
        return None
    if _goes_round(repetition, edit.path, _checksum(content)):
        return Loop(Pattern.FILE, edit.path)
    return None


def note_package(session: Session, agent_id: str, name: str, version: str | None) -> Loop | None:
    """A `version` of None is a removal."""
    if _goes_round(_of(session, agent_id), name, _checksum(version)):
        return Loop(Pattern.PACKAGE, name)
    return None


def note_read(session: Session, agent_id: str, result: ToolResult, label: str) -> Loop | None:
    reads = _of(session, agent_id).reads
    key = _checksum((result.call.command or result.call.arguments, result.output[-2000:], len(result.output)))
    count = reads.pop(key, 0) + 1
    if count == READS_IN_A_LOOP:
        return Loop(Pattern.READ, label)
    reads[key] = count
    if len(reads) > MOST_FOLLOWED:
        del reads[next(iter(reads))]
    return None


def forget_reads(session: Session, agent_id: str) -> None:
    """Something was done or waited for, so the same read may now give another answer."""
    if agent_id in session.repetitions:
        session.repetitions[agent_id].reads.clear()


def clear(session: Session) -> None:
    session.repetitions.clear()


def _of(session: Session, agent_id: str) -> Repetition:
    repetition = session.repetitions.pop(agent_id, None) or Repetition()
    session.repetitions[agent_id] = repetition
    if len(session.repetitions) > MOST_AGENTS:
        del session.repetitions[next(iter(session.repetitions))]
    return repetition


def _goes_round(repetition: Repetition, subject: str, state: int) -> bool:
    """Whether a third lap of the same states has begun. Going back once is how a fix is tried out."""
    states = repetition.states.pop(subject, [])
    if states[-1:] != [state]:
        states = [*states[-2 * LONGEST_CYCLE :], state]
    for length in range(2, LONGEST_CYCLE + 1):
        laps = states[-2 * length - 1 :]
        if len(laps) > 2 * length and laps[length:] == laps[:-length]:
            return True
    repetition.states[subject] = states
    if len(repetition.states) > MOST_FOLLOWED:
        del repetition.states[next(iter(repetition.states))]
    return False


def _checksum(value: object) -> int:
    return zlib.crc32(hide_known(ascii(value)).encode())
