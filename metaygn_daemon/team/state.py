"""What this home knows of its team, in its own database. Nothing here touches the network."""

import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from typing import Any, Literal, NamedTuple

from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.store.database import open_reader, transaction
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.projects import is_portable

Kind = Literal["lesson", "lesson-note", "note", "trajectory"]
MuteKind = Literal["author", "lesson"]

_THIS_MACHINE = "id = (SELECT machine FROM team)"
_OF_ONE_TEAM = ("team", "team_projects", "team_sent", "team_outbox", "team_scopes", "team_machines")


class Membership(NamedTuple):
    url: str
    name: str
    role: str
    machine: int
    epoch: str
    version: int
    log_size: int
    synced_at: float | None
    problem: str

    def summary(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("name", "role", "synced_at", "problem")}


class Sent(NamedTuple):
    """A row on the server. Without a digest, one that was taken off it."""

    kind: Kind
    key: str
    repository: str
    digest: str | None


def membership_of(home: Home) -> Membership | None:
    """Without creating or upgrading the database. If that is damaged, others say so."""
    with suppress(sqlite3.Error), closing(open_reader(home.database)) as db:
        return State(db).find_membership()
    return None


class State:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def find_membership(self) -> Membership | None:
        row = self.db.execute(f"SELECT {', '.join(Membership._fields)} FROM team").fetchone()
        return Membership(*row) if row else None

    def membership(self) -> Membership:
        membership = self.find_membership()
        if membership is None:
            raise BadInputError("this machine is in no team. Join one with `metaygn team join URL`.")
        return membership

    def join(self, url: str, name: str, role: str, machine: int) -> None:
        """The stamp is blank, so the next sync asks the server what it holds."""
        query = "REPLACE INTO team (only, url, name, role, machine) VALUES (1, ?, ?, ?, ?)"
        self.db.execute(query, (url, name, role, machine))

    def leave(self) -> None:
        with transaction(self.db):
            for table in (*_OF_ONE_TEAM, "team_tellings", "team_mutes"):
                self.db.execute(f"DELETE FROM {table}")

    def note_sync(self, problem: str) -> None:
        if problem:
            self.db.execute("UPDATE team SET problem = ?", (problem,))
        else:
            self.db.execute("UPDATE team SET problem = '', synced_at = ?", (time.time(),))

    def projects(self) -> dict[str, bool]:
        """The repositories that are shared, each with whether its trajectories are."""
        rows = self.db.execute("SELECT repository, trajectories FROM team_projects ORDER BY repository")
        return {repository: bool(trajectories) for repository, trajectories in rows}

    def repositories(self) -> list[str]:
        """Those with a remote that are shared or have been worked in."""
        query = "SELECT repository FROM team_projects UNION SELECT repository FROM checkouts"
        return [repository for (repository,) in self.db.execute(query) if is_portable(repository)]

    def share(self, repository: str, *, trajectories: bool) -> None:
        with transaction(self.db):
            self.db.execute("REPLACE INTO team_projects VALUES (?, ?)", (repository, trajectories))
            self.db.execute("UPDATE checkouts SET moved = 0 WHERE repository = ?", (repository,))

    def moved_folders(self, repository: str) -> list[str]:
        """Its checkouts that have a past under another remote, or none, which nobody has agreed to share."""
        query = "SELECT folder FROM checkouts WHERE repository = ? AND moved ORDER BY folder"
        return [folder for (folder,) in self.db.execute(query, (repository,))]

    def unshare(self, repository: str) -> None:
        self.db.execute("DELETE FROM team_projects WHERE repository = ?", (repository,))

    def muted(self, kind: MuteKind) -> list[str]:
        return [name for (name,) in self.db.execute("SELECT name FROM team_mutes WHERE kind = ?", (kind,))]

    def mute(self, kind: MuteKind, name: str) -> None:
        self.db.execute("INSERT OR IGNORE INTO team_mutes VALUES (?, ?)", (kind, name))

    def unmute(self, kind: MuteKind, name: str) -> None:
        self.db.execute("DELETE FROM team_mutes WHERE kind = ? AND name = ?", (kind, name))

    def members(self) -> set[str]:
        return {role for (role,) in self.db.execute("SELECT role FROM team_machines")}

    def drop_copies(self) -> None:
        with transaction(self.db):
            self.db.execute("DELETE FROM team_lessons")
            self.db.execute("UPDATE team_machines SET version = 0")

    def copied_lessons(self) -> set[str]:
        """Their ids."""
        return {name for (name,) in self.db.execute("SELECT id FROM team_lessons WHERE details IS NOT NULL")}

    def queue(self, kind: Kind, keys: Iterable[object]) -> None:
        """A key that is queued again takes a new turn, so finishing its old one does not clear it."""
        with transaction(self.db):
            rows = [(kind, str(key)) for key in keys]
            self.db.executemany("REPLACE INTO team_outbox (kind, key) VALUES (?, ?)", rows)

    def queued(self, kind: Kind, limit: int) -> dict[int, str]:
        """The oldest keys, by turn. They stay queued until they are finished."""
        query = "SELECT turn, key FROM team_outbox WHERE kind = ? ORDER BY turn LIMIT ?"
        return dict(self.db.execute(query, (kind, limit)).fetchall())

    def finish(self, turns: Iterable[int]) -> None:
        with transaction(self.db):
            self.db.executemany("DELETE FROM team_outbox WHERE turn = ?", [(turn,) for turn in turns])

    def scope(self, kind: Kind) -> str | None:
        row = self.db.execute("SELECT digest FROM team_scopes WHERE kind = ?", (kind,)).fetchone()
        return str(row["digest"]) if row else None

    def change_scope(self, kind: Kind, digest: str, keys: Iterable[object]) -> None:
        """Queue these keys, and all that the server has."""
        with transaction(self.db):
            self.queue(kind, keys)
            self.db.execute(
                "REPLACE INTO team_outbox (kind, key) SELECT kind, key FROM team_sent WHERE kind = ?", (kind,)
            )
            self.db.execute("REPLACE INTO team_scopes VALUES (?, ?)", (kind, digest))

    def sent(self, kind: Kind, key: object) -> dict[str, str]:
        """Digests, by repository."""
        query = "SELECT repository, digest FROM team_sent WHERE kind = ? AND key = ?"
        return dict(self.db.execute(query, (kind, str(key))).fetchall())

    def count_sent(self, kind: Kind, repository: str | None = None) -> int:
        query = "SELECT count(*) FROM team_sent WHERE kind = ?1 AND (?2 IS NULL OR repository = ?2)"
        return int(self.db.execute(query, (kind, repository)).fetchone()[0])

    def note_written(self, version: int, rows: Iterable[Sent]) -> None:
        with transaction(self.db):
            self.db.execute("UPDATE team SET version = ?", (version,))
            for row in rows:
                if row.digest is None:
                    self.db.execute(
                        "DELETE FROM team_sent WHERE (kind, key, repository) = (?, ?, ?)", row[:3]
                    )
                else:
                    self.db.execute("REPLACE INTO team_sent VALUES (?, ?, ?, ?)", row)

    def note_log_size(self, size: int) -> None:
        self.db.execute("UPDATE team SET log_size = ?", (size,))

    def own_checkpoint(self) -> bytes | None:
        """Of the longest log that this machine has put on the server."""
        row = self.db.execute(f"SELECT checkpoint FROM team_machines WHERE {_THIS_MACHINE}").fetchone()
        return row["checkpoint"] if row else None

    def note_own_checkpoint(self, line: bytes | None) -> None:
        self.db.execute(f"UPDATE team_machines SET checkpoint = ? WHERE {_THIS_MACHINE}", (line,))

    def start_epoch(self, epoch: str, version: int, rows: Iterable[Sent]) -> None:
        """Take the server's word for what it holds. With no scopes, every row is then compared with that."""
        with transaction(self.db):
            self.db.execute("DELETE FROM team_sent")
            self.db.execute("DELETE FROM team_scopes")
            self.db.execute("UPDATE team SET epoch = ?", (epoch,))
            self.note_written(version, rows)
