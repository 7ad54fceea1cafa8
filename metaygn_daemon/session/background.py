"""Checks whose outcome has yet to be collected: those in the background, and those that wrote to a log."""

from collections.abc import Iterable

from metaygn_daemon.model.session import Ledger, PendingRun
from metaygn_daemon.session import versions

MOST_PENDING = 20


def start(ledger: Ledger, call_id: str, command: str, names: Iterable[str]) -> None:
    run = PendingRun(names=tuple(names), edit=ledger.edit_count)
    ledger.background[call_id] = command
    ledger.pending_runs[call_id] = run
    for oldest in list(ledger.background)[:-MOST_PENDING]:
        finish(ledger, oldest)


def find(ledger: Ledger, names: Iterable[str]) -> str | None:
    """The id of the call that started the run with one of these names, unless the code has changed since."""
    wanted = set(names)
    for call_id in ledger.background:
        run = ledger.pending_runs.get(call_id, PendingRun(edit=ledger.edit_count))
        if call_id in wanted or not wanted.isdisjoint(run.names):
            return call_id if versions.is_same_as(ledger, run.edit) else None
    return None


def note_overwritten(ledger: Ledger, logs: Iterable[str]) -> None:
    """Another check has written to these, so they no longer tell how the earlier ones went."""
    paths = set(logs)
    for call_id in [key for key, run in ledger.pending_runs.items() if not paths.isdisjoint(run.names)]:
        finish(ledger, call_id)


def note_exit(ledger: Ledger, call_id: str, exit_code: int | None) -> None:
    if call_id in ledger.pending_runs:
        ledger.pending_runs[call_id].exit_code = exit_code


def finish(ledger: Ledger, call_id: str) -> None:
    ledger.background.pop(call_id, None)
    ledger.pending_runs.pop(call_id, None)
