"""An episode's way into the signed log: held, released when its task ends, sealed, and perhaps erased."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec
import structlog

from metaygn_daemon.model.episodes import Attachments, Episode, TaskOutcome
from metaygn_daemon.model.errors import MetaygnError, NotFoundError
from metaygn_daemon.model.settings import TrajectorySettings
from metaygn_daemon.model.text import one_line
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.store import forgotten, keys
from metaygn_daemon.store.database import empty_log, lock_patience, open_database, transaction
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.projects import is_excluded
from metaygn_daemon.store.proven_fixes import ProvenFixes
from metaygn_daemon.store.signed_log import SEGMENT_LINES, Head, SignedLog
from metaygn_daemon.store.trajectory_files import TrajectoryFiles
from metaygn_daemon.trajectories import records
from metaygn_daemon.trajectories.entries import Json
from metaygn_daemon.trajectories.signing import Signer, fingerprint

TokenCounter = Callable[[Episode], int | None]
BATCH = 4

logger = structlog.get_logger()


class Released(NamedTuple):
    """An episode whose task has ended, as it is stored."""

    number: int
    episode: bytes
    task: bytes

    def decode(self) -> tuple[Episode, TaskOutcome]:
        return msgspec.json.decode(self.episode, type=Episode), msgspec.json.decode(
            self.task, type=TaskOutcome
        )


class TrajectoryLog:
    """Any number of processes may use one home at once. Only `hold` and `release` join a transaction."""

    def __init__(self, connection: sqlite3.Connection, home: Home, settings: TrajectorySettings) -> None:
        self._connection, self.home = connection, home
        self.folder = home.data / os.path.expanduser(settings.folder or "trajectories")
        self.hide_home = records.home_hider([str(Path.home()), str(Path.home().resolve())])
        self._excluded = settings.exclude_projects
        self.fixes = ProvenFixes(connection)
        self._work = self.log(demo=False)
        self._written = 0  # the files were right up to here when this process last looked
        self._files_behind = False

    def log(self, *, demo: bool) -> SignedLog:
        return SignedLog(self._connection, demo=demo)

    def clean(self, text: str) -> str:
        """As text may stand in a record."""
        return redact(self.hide_home(text))

    def hold(self, episode: Episode) -> None:
        self._connection.execute(
            """INSERT INTO held_episodes (session_id, id, task_id, episode) VALUES (?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET episode = excluded.episode""",
            (episode.session_id, episode.id, episode.task_id, msgspec.json.encode(episode)),
        )

    def held(self, task_id: str) -> list[Episode]:
        query = "SELECT episode FROM held_episodes WHERE task_id = ? ORDER BY number"
        return [
            msgspec.json.decode(row[0], type=Episode) for row in self._connection.execute(query, (task_id,))
        ]

    def waiting(self) -> int:
        return int(self._connection.execute("SELECT count(*) FROM held_episodes").fetchone()[0])

    def release(self, task: TaskOutcome) -> None:
        """The task's episodes, which must all have been held by now, are ready to be sealed."""
        of_task = "task_id = ? AND session_id = ? AND task IS NULL"
        if is_excluded(task.project, self._excluded):
            self._connection.execute(f"DELETE FROM held_episodes WHERE {of_task}", (task.id, task.session_id))
        else:
            self._connection.execute(
                f"UPDATE held_episodes SET task = ? WHERE {of_task}",
                (msgspec.json.encode(task), task.id, task.session_id),
            )

    def released(self, limit: int = BATCH) -> list[Released]:
        query = (
            "SELECT number, episode, task FROM held_episodes WHERE task IS NOT NULL ORDER BY number LIMIT ?"
        )
        return [Released(*row) for row in self._connection.execute(query, (limit,))]

    def sign(self, batch: Mapping[Released, Attachments], tokens: TokenCounter | None = None) -> int:
        """Returns how many episodes left the queue."""
        if not batch:
            if self._files_behind:
                self._write_files()
            return 0
        # The bodies are made before the write lock is taken.
        bodies = {released: self._body(released, attached, tokens) for released, attached in batch.items()}
        with self._signing() as signer:
            for released, body in bodies.items():
                self._seal(released, body, signer)
        self._write_files()
        return len(batch)

    def seal(self, limit: int = BATCH, tokens: TokenCounter | None = None) -> int:
        """Sign released episodes as they are. `engine.sealing` gives them their patches too."""
        return self.sign(dict.fromkeys(self.released(limit), Attachments()), tokens)

    def repair(self) -> None:
        if self.folder.is_dir():
            self._files(self.folder).repair()
        if self._work.head().size:
            self._written = 0
            self._write_files()

    def signed_head(self, *, demo: bool = False) -> tuple[Head, Signer]:
        """The end of a log and the key that may sign for it, as they were at one moment."""
        with self._signing() as signer:
            return self.log(demo=demo).head(), signer

    def rotate_key(self) -> None:
        with self._signing():  # the write lock keeps others from signing with a key that is retiring
            keys.rotate_key(self.home)
        self._write_files()

    def erase_records(self, ids: Sequence[str]) -> int:
        for record_id in ids:
            if not self._is_signed(record_id):
                raise NotFoundError(
                    f"no record has the id {one_line(record_id, 40)}. Use the `id` of a line of an export."
                )
        return self._erase("id IN (SELECT value FROM json_each(?))", msgspec.json.encode(ids).decode())

    def erase_session(self, session_id: str) -> int:
        """Its episodes that are not signed yet go too."""
        self._connection.execute("DELETE FROM held_episodes WHERE session_id = ?", (session_id,))
        fixes = self.fixes.erase_session(session_id)
        return self._erase("session_id = ?", session_id, fixes)

    def erase_project(self, project: str) -> int:
        """Call it before deleting the project's sessions: they say whose the unsigned episodes are."""
        self._connection.execute(
            """DELETE FROM held_episodes WHERE json_extract(CAST(task AS TEXT), '$.project') = ?1
            OR session_id IN (SELECT id FROM sessions WHERE project = ?1)""",
            (project,),
        )
        fixes = self.fixes.erase_project(self.hide_home(project))
        return self._erase("project = ?", self.hide_home(project), fixes)

    @contextmanager
    def _signing(self) -> Iterator[Signer]:
        """The write lock, and the current key, which both logs have been told of."""
        with transaction(self._connection):
            keyring = keys.load_keyring(self.home)
            self.log(demo=True).adopt(keyring)
            if lost := self._work.adopt(keyring):
                logger.warning(
                    "the signing key was lost, so new records are signed with another",
                    lost=fingerprint(lost),
                    new=fingerprint(keyring.signer.key),
                )
            yield keyring.signer

    def _body(self, released: Released, attached: Attachments, tokens: TokenCounter | None) -> Json | None:
        """One bad episode must not hold up the ones behind it."""
        try:
            episode, task = released.decode()
            if tokens and episode.tokens is None:
                episode.tokens = _counted(tokens, episode)
            return records.trajectory(episode, task, attached, time.time(), self.clean)
        except Exception:
            logger.exception("an episode cannot be signed and stays in held_episodes", number=released.number)
            return None

    def _seal(self, released: Released, body: Json | None, signer: Signer) -> None:
        """Another process may have sealed, replaced or erased the episode since it was read."""
        change = "DELETE FROM held_episodes" if body else "UPDATE held_episodes SET task = NULL"
        taken = self._connection.execute(f"{change} WHERE number = ? AND episode = ? AND task = ?", released)
        if body and taken.rowcount and not self._is_signed(body["id"]):
            self.log(demo=body["demo"]).append(body, signer)

    def _is_signed(self, record_id: str) -> bool:
        return bool(
            self._connection.execute("SELECT 1 FROM trajectories WHERE id = ?", (record_id,)).fetchone()
        )

    def _erase(self, condition: str, value: str, fixes: int = 0) -> int:
        query = f"SELECT demo, position, id FROM trajectories WHERE kind = 'trajectory' AND {condition}"
        found = self._connection.execute(query, (value,)).fetchall()
        forgotten.note(self.home, "record", [record_id for _, _, record_id in found])
        for start in range(0, len(found), 100):  # in short transactions, for hooks wait behind each
            with self._signing() as signer:
                for demo, position, _ in found[start : start + 100]:
                    self.log(demo=demo).erase(position, signer)
        touched = {position // SEGMENT_LINES for demo, position, _ in found if not demo}
        for (folder,) in self._connection.execute("SELECT path FROM trajectory_folders").fetchall():
            if os.path.isdir(folder):
                self._files(Path(folder)).scrub(touched)
        empty_log(self.home.database)
        self._write_files()
        return len(found) + fixes

    def _files(self, folder: Path) -> TrajectoryFiles:
        """It waits for the folder's lock no longer than for the database's."""
        return TrajectoryFiles(self._work, folder, lock_patience(self._connection))

    def _write_files(self) -> None:
        self._files_behind = False
        head, signer = self.signed_head()
        if not head.size:
            return
        self._connection.execute("INSERT OR IGNORE INTO trajectory_folders VALUES (?)", (str(self.folder),))
        try:
            self._written = self._files(self.folder).extend(self._written, signer)
        except BlockingIOError:
            self._files_behind = True  # another process is writing them, so the next `seal` tries again
        except OSError as error:
            raise MetaygnError(
                f"cannot write trajectories to {self.folder}: {error.strerror}. They are safe in the "
                "database; make the folder writable, or change `trajectories.folder`."
            ) from None


def _counted(tokens: TokenCounter, episode: Episode) -> int | None:
    try:
        return tokens(episode)
    except Exception:
        logger.exception("an episode's tokens could not be counted")
        return None


@contextmanager
def open_trajectories(home: Home, settings: TrajectorySettings) -> Iterator[TrajectoryLog]:
    """On a connection of its own, for a command or a worker thread."""
    with closing(open_database(home.database)) as connection:
        yield TrajectoryLog(connection, home, settings)
