"""The history of the code's content, which tells what differs between any two moments of a session.

Every change to code, by anyone, takes the next number. A file's version is a hash that each change folds
its two sides into, so a change back gives the earlier version again.
"""

import hashlib
from collections.abc import Iterator

from metaygn_daemon.model.events import FileEdit
from metaygn_daemon.model.session import Ledger

MOST_FILES = 500
VERSIONS_PER_FILE = 10
ORIGINAL = 0  # the version of a file that has not changed


def note(ledger: Ledger, edit: FileEdit) -> int:
    """Returns the change's number."""
    ledger.edit_count += 1
    history = ledger.versions.pop(edit.path, None) or [(0, ORIGINAL)]
    version = history[-1][1] ^ _difference(edit, ledger.edit_count)
    ledger.versions[edit.path] = [*history[1 - VERSIONS_PER_FILE :], (ledger.edit_count, version)]
    if len(ledger.versions) > MOST_FILES:
        oldest = ledger.versions.pop(next(iter(ledger.versions)))
        ledger.forgotten_until = oldest[-1][0]
    return ledger.edit_count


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
    return path in ledger.versions and ledger.versions[path][-1][1] == ORIGINAL


def _difference(edit: FileEdit, number: int) -> int:
    if edit.change:
        return _hash(edit.change.before) ^ _hash(edit.change.after)
    if edit.old is not None and edit.new is not None:
        return _hash(edit.old) ^ _hash(edit.new)
    return _hash(f"unknown change {number}")  # nothing takes it back


def _hash(text: str | None) -> int:
    digest = hashlib.blake2b(ascii(text).encode(), digest_size=7).digest()
    return int.from_bytes(digest)
