"""The log's copy in JSONL files. The database is the truth: a file that differs from it is written again."""

import io
import os
import tempfile
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

import orjson
import structlog

from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.store.home import private_folder
from metaygn_daemon.store.locks import FileLock
from metaygn_daemon.store.signed_log import Segment, SignedLog
from metaygn_daemon.trajectories.checkpoints import last_checkpoint
from metaygn_daemon.trajectories.entries import BadLineError, Proof, split
from metaygn_daemon.trajectories.lines import Line, read_lines
from metaygn_daemon.trajectories.signing import Signer
from metaygn_daemon.trajectories.verifier import Problem

_CHECKPOINT_SUFFIX = "-checkpoint.json"
_DIVERGED_PREFIX = "diverged-"
_SEGMENT_GLOB = "-" + "[0-9]" * 6 + ".jsonl"

logger = structlog.get_logger()


class TrajectoryFiles:
    """Names start with the log's id, so another machine's or a lost database's files are never touched.

    The folder itself is the lock between the daemon and the commands, so that readers write nothing.
    """

    def __init__(self, log: SignedLog, folder: Path, patience: float) -> None:
        self._log, self._folder = log, folder
        self._lock = FileLock(folder, patience)
        self._id = log.head().id
        self._checkpoint = folder / (self._id + _CHECKPOINT_SUFFIX)
        self._draft = (
            folder / f".{self._id}.draft"
        )  # one name, so that the next write clears a crash's leftover

    def extend(self, from_position: int, signer: Signer) -> int:
        """Bring each file from there on to its right length, and sign the whole. Returns the log's size."""
        private_folder(self._folder)
        with self._lock:
            head = self._log.head()
            for segment in self._log.segments(from_position):
                self._extend(segment)
            if head.key == signer.key:  # or else whoever has just changed the key comes next
                checkpoint = self._log.checkpoint(head, signer).signed_line(signer)
                self._replace(self._checkpoint, [checkpoint])
        return head.size

    def repair(self) -> None:
        """Look at the end, where a crash or an older database leaves trouble that no length shows."""
        with self._lock:
            last = self._log.segments(max(0, self._log.head().size - 1))
            first_name = self._path(last[0]).name if last else ""
            paths = self._folder.glob(self._id + _SEGMENT_GLOB)
            self._set_aside([path for path in paths if path.name >= first_name])
            for segment in last:
                if self._path(segment).exists() and not self._is_intact(segment):
                    self._rewrite(segment)

    def first_difference(self) -> Problem | None:
        """From the database. It takes no lock, so a file that is being extended can seem to be cut off."""
        head = self._log.head()
        for segment in self._log.segments():
            path = self._path(segment)
            if not path.is_file():
                return Problem(str(path), 1, "the file is missing")
            with path.open("rb") as file:
                for number, (found, due) in enumerate(zip_longest(file, self._lines(segment.positions)), 1):
                    if found != due:
                        what = (
                            "the file is cut off" if found is None else "it is not the line that was signed"
                        )
                        return Problem(str(path), number, what)
        if head.size and not self._has_checkpoint_of(head.size):
            return Problem(str(self._checkpoint), 1, "the checkpoint is missing, edited or out of date")
        return None

    def _has_checkpoint_of(self, size: int) -> bool:
        try:
            return last_checkpoint(self._checkpoint).root == self._log.tree().root(size).hex()
        except (BadInputError, OSError):
            return False

    def scrub(self, numbers: set[int]) -> None:
        """After an erasure: rewrite these files if they are here, and any that an earlier one missed."""
        for segment in self._log.segments():
            with FileLock(self._folder):  # an erasure waits for as long as it takes
                path, current = self._path(segment), self._log.segments(segment.positions.start)[0]
                if path.exists() and (segment.number in numbers or path.stat().st_size != current.bytes):
                    self._rewrite(current)

    def _extend(self, segment: Segment) -> None:
        """Append the last lines if they are just what is missing."""
        path, start = self._path(segment), segment.positions.stop
        missing = segment.bytes - (path.stat().st_size if path.exists() else 0)
        while missing > 0 and start > segment.positions.start:
            start -= 1
            missing -= len(self._log.line(start))
        if missing:
            self._rewrite(segment)
        elif start < segment.positions.stop:
            with open(path, "ab", opener=_private) as file:
                file.writelines(self._lines(range(start, segment.positions.stop)))

    def _rewrite(self, segment: Segment) -> None:
        path = self._path(segment)
        self._set_aside([path] if path.exists() else [])
        self._replace(path, self._lines(segment.positions))

    def _is_intact(self, segment: Segment) -> bool:
        with self._path(segment).open("rb") as file:
            return all(file.readline() == line for line in self._lines(segment.positions))

    def _set_aside(self, paths: list[Path]) -> None:
        """Those that may hold the only copy of a record, as after restoring an older database."""
        size = self._log.head().size
        if unknown := [path for path in paths if self._has_unknown_record(path, size)]:
            aside = Path(tempfile.mkdtemp(prefix=_DIVERGED_PREFIX, dir=self._folder))
            for path in filter(Path.exists, [*unknown, self._checkpoint]):
                path.rename(aside / path.name)
            logger.warning("trajectory files hold records that the database lacks", moved_to=str(aside))

    def _has_unknown_record(self, path: Path, size: int) -> bool:
        with path.open("rb") as file:
            proofs = filter(None, map(_proof_in, file))
            return any(proof.index >= size or proof.leaf != self._log.leaf(proof.index) for proof in proofs)

    def _replace(self, path: Path, lines: Iterable[bytes]) -> None:
        """Not synced: the database can always give it again, and every start looks."""
        with open(self._draft, "wb", opener=_private) as file:
            file.writelines(lines)
        self._draft.replace(path)

    def _lines(self, positions: range) -> Iterator[bytes]:
        return (row["line"] for row in self._log.rows(positions))

    def _path(self, segment: Segment) -> Path:
        return self._folder / f"{self._id}-{segment.number:06}.jsonl"


def read_folder(folder: Path) -> Iterator[Line]:
    """The files in order and then their checkpoint, which together are a complete export."""
    with FileLock(folder):
        checkpoints = list(folder.glob(f"[0-9a-f]*{_CHECKPOINT_SUFFIX}"))
        logs = {path.name.partition("-")[0] for path in (*checkpoints, *folder.glob(f"*{_SEGMENT_GLOB}"))}
        if len(logs) != 1:
            raise BadInputError(
                f"{folder} holds the files of {len(logs)} logs. Name an export, or a folder with one log."
            )
        paths = [*sorted(folder.glob(f"*{_SEGMENT_GLOB}")), *checkpoints]
        latest = {path: path.read_bytes() for path in paths[-2:]}  # the daemon may go on appending
    for path in paths:
        with io.BufferedReader(io.BytesIO(latest[path])) if path in latest else path.open("rb") as file:
            yield from read_lines(file, str(path))


def files_set_aside(folder: Path, log_id: str) -> list[Path]:
    """Records that this log does not hold: those that diverged from it, and those of a log that was lost."""
    others = [path for path in folder.glob(f"*{_SEGMENT_GLOB}") if not path.name.startswith(log_id)]
    return [*folder.glob(f"{_DIVERGED_PREFIX}*"), *others]


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _proof_in(line: bytes) -> Proof | None:
    try:
        return split(orjson.loads(line))[1]
    except (BadLineError, ValueError, TypeError):
        return None  # torn by a crash
