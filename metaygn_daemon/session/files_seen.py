"""Which of the files that the agent has seen were since changed by the person or by another session."""

from collections.abc import Iterable, Mapping
from itertools import islice

from metaygn_daemon.model.session import Ledger
from metaygn_daemon.privacy.redact import redact

MOST_FILES = 60
MOST_PER_CALL = 20


def note_secret_copies(ledger: Ledger, origins: Mapping[str, str]) -> None:
    ledger.secret_copies = {redact(path): redact(origin[:200]) for path, origin in origins.items()}


def note_seen(ledger: Ledger, paths: Iterable[str]) -> None:
    for path in map(redact, islice(paths, MOST_PER_CALL)):
        ledger.files_seen.pop(path, None)
        ledger.files_seen[path] = False
    while len(ledger.files_seen) > MOST_FILES:
        del ledger.files_seen[next(iter(ledger.files_seen))]


def note_changed_by_others(ledger: Ledger, paths: Iterable[str]) -> None:
    for path in ledger.files_seen.keys() & paths:
        ledger.files_seen[path] = True


def outdated(ledger: Ledger) -> list[str]:
    """The most recently seen first."""
    return [path for path, changed in reversed(ledger.files_seen.items()) if changed]
