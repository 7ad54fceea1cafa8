"""The history of the code's content, which tells what differs between any two moments of a session.

Every change to code, by anyone, takes the next number. A file's version is a hash of its content. Where only
an edit's two sides are known, both are folded into the hash, so that the opposite edit still takes it back.
"""

import hashlib
from collections.abc import Iterator

from metaygn_daemon.model.events import FileEdit
from metaygn_daemon.model.session import Ledger

MOST_FILES = 500
VERSIONS_PER_FILE = 10
MOST_ALIASES = 100


def note(ledger: Ledger, edit: FileEdit) -> int:
    """Returns the change's number."""
    ledger.edit_count += 1
    history = ledger.versions.pop(edit.path, None) or [(0, _before(ledger, edit))]
    version = _after(ledger, edit, history[-1][1])
    ledger.versions[edit.path] = [*history[1 - VERSIONS_PER_FILE :], (ledger.edit_count, version)]
    if len(ledger.versions) > MOST_FILES:
        oldest = ledger.versions.pop(next(iter(ledger.versions)))
        ledger.forgotten_until = oldest[-1][0]
    return ledger.edit_count


def note_equivalent(ledger: Ledger, edit: FileEdit) -> None:
    """The edit changed only comments or layout, so what it left is the same version."""
    if edit.change:
        ledger.aliases[_hash(edit.path, edit.change.after)] = _before(ledger, edit)
        if len(ledger.aliases) > MOST_ALIASES:
            del ledger.aliases[next(iter(ledger.aliases))]


def forget(ledger: Ledger, path: str) -> None:
    """The file turned out to be no part of the code."""
    ledger.versions.pop(path, None)


def changed_since(ledger: Ledger, number: int) -> Iterator[str]:
    """The files that differ from what they were after that change, the most recently changed first."""
    for path in reversed(ledger.versions):
        history = ledger.versions[path]
        if history[-1][0] <= number:
            return
        then = [version for changed_at, version in history if changed_at <= number]
        if not then or then[-1] != history[-1][1]:
            yield path


def is_same_as(ledger: Ledger, number: int) -> bool:
    return number >= ledger.forgotten_until and not any(changed_since(ledger, number))


def is_original(ledger: Ledger, path: str) -> bool:
    history = ledger.versions.get(path)
    return history is not None and history[0] == (0, history[-1][1])


def _before(ledger: Ledger, edit: FileEdit) -> int:
    return _version_of(ledger, edit.path, edit.change.before) if edit.change else 0


def _after(ledger: Ledger, edit: FileEdit, version: int) -> int:
    if edit.change:
        return _version_of(ledger, edit.path, edit.change.after)
    if edit.old is not None and edit.new is not None:
        return version ^ _hash(edit.old) ^ _hash(edit.new)
    return _hash("unknown change", ledger.edit_count)  # nothing takes it back


def _version_of(ledger: Ledger, path: str, content: str | None) -> int:
    version = _hash(path, content)
    return ledger.aliases.get(version, version)


def _hash(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(ascii(parts).encode(), digest_size=7).digest())
