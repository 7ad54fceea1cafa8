"""One archive of all that cannot be rebuilt: the databases, the signing key and the settings."""

import os
import shutil
import sqlite3
import tarfile
import tempfile
import zlib
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.store import forgotten
from metaygn_daemon.store.database import open_database
from metaygn_daemon.store.home import Home, private_folder
from metaygn_daemon.store.keys import key_file
from metaygn_daemon.store.recovery import set_aside


class Restored(NamedTuple):
    replaced: list[Path]  # where the files that it replaced are kept
    revived: forgotten.Revived


def _files(home: Home) -> dict[str, Path]:
    return {
        path.name: path for path in (home.database, home.memory_database, key_file(home), home.settings_file)
    }


def back_up(home: Home, archive: Path) -> list[str]:
    """Consistent while the daemon writes. Returns the names of the files taken."""
    if not home.database.exists():
        raise BadInputError(f"there is nothing to back up in {home.data} yet.")
    if archive.exists():
        raise BadInputError(f"{archive} exists. Choose another name.")
    if not archive.parent.is_dir():
        raise BadInputError(f"there is no folder {archive.parent}. Create it first.")
    present = {name: path for name, path in _files(home).items() if path.exists()}
    with tempfile.TemporaryDirectory(dir=archive.parent, prefix=".metaygn-") as folder:
        draft = Path(folder, "archive")
        draft.touch(mode=0o600)
        with tarfile.open(draft, "w:gz", compresslevel=3, dereference=True) as tar:
            for name, path in present.items():
                tar.add(_snapshot(path, Path(folder, name)) if name.endswith(".db") else path, name)
        draft.rename(archive)
    return list(present)


def restore(home: Home, archive: Path) -> Restored:
    """With the daemon stopped."""
    files = _files(home)
    with tempfile.TemporaryDirectory(dir=private_folder(home.data), prefix=".restoring-") as folder:
        unpacked = _unpack(archive, Path(folder), home)
        # The search indexes describe the memory that is being replaced, and are rebuilt from the new one.
        shutil.rmtree(home.data / "index", ignore_errors=True)
        kept = [set_aside(files[name], "replaced") for name in unpacked if files[name].exists()]
        for name in unpacked:
            shutil.move(Path(folder, name), private_folder(files[name].parent) / name)
    return Restored(kept, forgotten.revived(home, since=unpacked[home.database.name]))


def _snapshot(database: Path, copy: Path) -> Path:
    with closing(sqlite3.connect(database)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)
    return copy


def _is_sound(database: Path) -> bool:
    with closing(sqlite3.connect(database)) as connection:
        return bool(connection.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")


def _unpack(archive: Path, folder: Path, home: Home) -> dict[str, float]:
    """Only the files that a backup has, and all checked before anything is replaced. Returns their times."""
    times = {}
    try:
        with tarfile.open(archive, "r:gz") as tar:
            for member in tar:
                if member.name in _files(home) and member.isfile() and (content := tar.extractfile(member)):
                    with open(os.open(folder / member.name, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                        shutil.copyfileobj(content, file)
                    times[member.name] = member.mtime
        if home.database.name in times:
            open_database(folder / home.database.name).close()  # brings it up to date, or finds it too new
            if all(_is_sound(folder / name) for name in times if name.endswith(".db")):
                return times
    except (tarfile.TarError, EOFError, zlib.error, sqlite3.DatabaseError):
        pass
    raise BadInputError(f"{archive} is not a whole backup from `metaygn backup`. Nothing was changed.")
