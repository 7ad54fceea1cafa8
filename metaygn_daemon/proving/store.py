"""Proofs and the cache of runs: small files beside a project's snapshots, which any process can read."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import msgspec

from metaygn_daemon.model.proof import Proof
from metaygn_daemon.model.session import Session
from metaygn_daemon.proving.runs import Run
from metaygn_daemon.store.home import Home, private_folder, write_private
from metaygn_daemon.store.locks import FileLock
from metaygn_daemon.workspace.history import PROOFS_NAME, RUNS_NAME, session_file_name, store_of

MOST_PROOFS = 20  # of a session
MOST_CACHED = 100  # contents and commands, of a project

T = TypeVar("T")


@lru_cache(maxsize=256)  # the daemon looks at each event
def proofs_file(home: Home, project: str, session_id: str) -> Path:
    return store_of(home, project) / PROOFS_NAME / session_file_name(session_id)


def proofs_of(home: Home, project: str, session_id: str) -> list[Proof]:
    """The oldest first."""
    return _read(proofs_file(home, project, session_id), list[Proof])


def new_proofs(home: Home, session: Session) -> tuple[Proof, ...]:
    """Those that the session has not entered."""
    proofs = proofs_of(home, session.project, session.id)
    entered = session.ledger.proof
    times = [proof.time for proof in proofs]
    if entered and entered.time in times:
        return tuple(proofs[times.index(entered.time) + 1 :])
    return tuple(proofs)


def save_proof(home: Home, project: str, proof: Proof) -> None:
    path = proofs_file(home, project, proof.session_id)
    with FileLock(private_folder(path.parent)):
        proofs = [*_read(path, list[Proof]), proof]
        write_private(path, msgspec.json.encode(proofs[-MOST_PROOFS:]))


class RunCache:
    def __init__(self, store: Path) -> None:
        self._folder = store / RUNS_NAME

    @staticmethod
    def key(*conditions: object) -> str:
        return hashlib.sha256(ascii(conditions).encode()).hexdigest()

    def get(self, key: str) -> list[Run]:
        return _read(self._folder / key, list[Run])

    def put(self, key: str, runs: Sequence[Run]) -> None:
        write_private(self._folder / key, msgspec.json.encode(runs))
        for old in sorted(self._folder.iterdir(), key=os.path.getmtime)[:-MOST_CACHED]:
            old.unlink()


def _read(path: Path, shape: type[list[T]]) -> list[T]:
    """All of it can be had again by running the checks, so a damaged file counts as an empty one."""
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=shape)
    return []
