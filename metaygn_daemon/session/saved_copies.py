"""Tell the person once that a file of theirs was saved, however often the agent then rewrites it."""

from collections.abc import Iterable, Sequence

from metaygn_daemon.model.session import Session
from metaygn_daemon.model.workspace import FileChange
from metaygn_daemon.privacy.redact import redact

MOST_FILES = 20


def take_unannounced(session: Session, paths: Sequence[str]) -> list[str]:
    """A file stays news until a call that was announced has really changed it."""
    news = [path for path in paths if not session.announced.get(redact(path))]
    session.announced.update(dict.fromkeys(map(redact, news[:MOST_FILES]), False))
    for path in list(session.announced)[:-MOST_FILES]:
        del session.announced[path]
    return news


def note_changes(session: Session, changes: Iterable[FileChange]) -> None:
    if not session.announced:
        return
    for change in changes:
        if change.path not in session.announced:
            continue
        if change.call is None:
            del session.announced[change.path]
        else:
            session.announced[change.path] = True
