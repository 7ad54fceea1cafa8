"""What is left of a session's edits, once those that were taken back are set aside."""

from metaygn_daemon.model.session import FileRecord, Ledger
from metaygn_daemon.session import versions


def net_changes(ledger: Ledger) -> dict[str, FileRecord]:
    return {path: file for path, file in ledger.files.items() if not _is_back(ledger, path, file)}


def changed_code(ledger: Ledger) -> list[str]:
    """The most recently changed last."""
    return [path for path, file in net_changes(ledger).items() if file.edit and not file.scratch]


def _is_back(ledger: Ledger, path: str, file: FileRecord) -> bool:
    if file.seen:
        return file.origin == file.content
    if file.created_in:
        return file.deleted
    return versions.is_original(ledger, path)
