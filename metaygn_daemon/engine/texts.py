"""The text of changed files and of failing tests, read from the snapshots for the audit."""

import posixpath
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from metaygn_daemon.checks import breadth
from metaygn_daemon.checks.file_roles import is_test_file
from metaygn_daemon.engine.snapshots import Snapshots
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.model.events import Event, EventKind
from metaygn_daemon.model.session import Purpose, Session
from metaygn_daemon.model.workspace import FileChange, WorkspaceFacts
from metaygn_daemon.session import checks
from metaygn_daemon.session.net_change import changed_code
from metaygn_daemon.workspace.recorder import Workspace
from metaygn_daemon.workspace.texts import LARGEST_TEXT, read_texts, test_files_in

MOST_FILES = 500
MOST_TESTS = 5


async def with_texts(facts: Facts, session: Session, event: Event, snapshots: Snapshots) -> Facts:
    """If the snapshots are too busy, the core goes without."""
    if facts.workspace is None:
        return facts
    is_stop = event.kind is EventKind.STOP
    if is_stop or any(_is_audited(change, session) for change in facts.workspace.changes):
        with suppress(TimeoutError):
            return await snapshots.run(session.project, reader(facts, session, lists_tests=is_stop))
    return facts


def reader(facts: Facts, session: Session, *, lists_tests: bool) -> Callable[[Workspace], Facts]:
    """The session is read now, so that the function can run in another thread."""
    seen = facts.workspace or WorkspaceFacts(snapshot="")
    changes = [change for change in seen.changes if _is_audited(change, session)][:MOST_FILES]
    contents = {side for change in changes for side in (change.before, change.after) if side}
    failing = _failing_test_files(session) if changes else []
    lists_tests = lists_tests and _may_be_narrow(session)

    def read(workspace: Workspace) -> Facts:
        texts = read_texts(workspace.history, contents)
        test_files = test_files_in(workspace.history, seen.snapshot) if lists_tests else []
        return structs.replace(facts, texts=texts, tests=_read(failing), test_files=tuple(test_files))

    return read


def _is_audited(change: FileChange, session: Session) -> bool:
    if change.ignored:
        return False
    if change.path in session.ledger.files:
        return True
    call = session.calls.get(change.call or "")
    return change.call is not None and (call is None or call.purpose is not Purpose.HISTORY)


def _may_be_narrow(session: Session) -> bool:
    """Listing a large project's tests takes time, and is of use only beside a run of some of them."""
    runs = checks.of_kind(session.ledger, CheckKind.TEST)
    is_whole = any(
        breadth.is_whole(run.scope, session.project) for run in runs if checks.is_current(session.ledger, run)
    )
    return bool(runs) and not is_whole and bool(changed_code(session.ledger))


def _failing_test_files(session: Session) -> list[str]:
    paths: dict[str, None] = {}
    failures = checks.open_failures(session.ledger)
    for _, red in failures:
        names = (*red.failure.files, red.failure.subject.partition("::")[0])
        for name in filter(is_test_file, names):
            paths[posixpath.join(red.scope.folder, name)] = None
    if failures:  # a filtered output may name no file, and the tests that were just written are the likeliest
        paths |= dict.fromkeys(filter(is_test_file, reversed(session.ledger.files)))
    return list(paths)[:MOST_TESTS]


def _read(paths: Iterable[str]) -> tuple[str, ...]:
    texts = []
    for path in map(Path, paths):
        with suppress(OSError, ValueError):
            if path.is_file() and path.stat().st_size <= LARGEST_TEXT:
                texts.append(path.read_text(errors="replace"))
    return tuple(texts)
