"""A snapshot as a folder. It holds the files' bytes, unredacted."""

import os
import stat
from collections import defaultdict
from pathlib import Path

from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.workspace.content_ids import mode_of
from metaygn_daemon.workspace.history import History


class NotSavedError(MetaygnError):
    code = "not_saved"
    http_status = 404


def write_out(history: History, snapshot: str, folder: Path, *, ignored: bool = True) -> list[str]:
    """Fill an empty folder. Returns the files that are missing from it, because they were not saved."""
    paths: dict[str, list[str]] = defaultdict(list)
    for path, content in history.files(snapshot, ignored=ignored).items():
        paths[content].append(path)
    start = len(os.path.join(history.root, ""))
    for parent in {os.path.dirname(path[start:]) for same in paths.values() for path in same}:
        os.makedirs(folder / parent, exist_ok=True)
    for content, data in history.contents.read_each(list(paths)):
        for path in paths.pop(content):
            create(f"{folder}/{path[start:]}", mode_of(content), data)
    return sorted(path for same in paths.values() for path in same)


def create(path: str, mode: int, data: bytes, *, durable: bool = False) -> None:
    """Make a file or a link where there is none."""
    if stat.S_ISLNK(mode):
        os.symlink(data, path)
        return
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(data)
        file.flush()
        os.fchmod(file.fileno(), stat.S_IMODE(mode))
        if durable:
            os.fsync(file.fileno())
