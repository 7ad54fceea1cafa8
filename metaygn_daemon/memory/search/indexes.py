"""What the two indexes have in common: their matches, and a folder that can be thrown away."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.store.home import private_folder, write_private

# How many matches of each sort enter the ranking.
DEPTH = 200


class Match(Struct, frozen=True, order=True, gc=False):  # a search makes a thousand
    score: float
    entry: int
    start: int = 0
    end: int = 0


class DamagedIndexError(MetaygnError):
    code = "damaged_index"


@contextmanager
def noticing_damage() -> Iterator[None]:
    """Both engines report a bad file in many ways, among them a Rust panic, which is no Exception."""
    try:
        yield
    except BaseException as error:
        if isinstance(error, DamagedIndexError | KeyboardInterrupt | SystemExit):
            raise
        raise DamagedIndexError(f"a search index failed ({error}). Run `metaygn memory reindex`.") from error


class IndexFolder(NamedTuple):
    """The stamp says what the index was built from and how. With any other, it is rebuilt."""

    path: Path
    stamp: str

    def is_current(self) -> bool:
        with suppress(OSError):
            return (self.path / "stamp").read_bytes() == self.stamp.encode()
        return False

    def empty(self) -> None:
        with suppress(OSError):
            self.path.unlink()
        shutil.rmtree(self.path, ignore_errors=True)
        write_private(private_folder(self.path) / "stamp", self.stamp.encode())
