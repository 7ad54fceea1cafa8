"""A content id is a mode in octal, a colon, and what the path holds.

100644:9daeafb9…   a file, by git's hash of its bytes
120777:2e65efe2…   a symbolic link, by the hash of its target
40755:             a folder
100644:?5f1c…      a file that was not read, by its size and times
40755:?            a folder that was left out
"""

import hashlib
import os
import stat
from typing import TypeGuard


def blob_hash(data: bytes) -> str:
    """The same as git's, so that committed bytes can be left in the repository."""
    digest = hashlib.sha1(b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


def stamp_of(status: os.stat_result) -> int:
    """Changes whenever the file does. No program can set the ctime back."""
    return hash((status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino))


def of_bytes(mode: int, data: bytes) -> str:
    return of_hash(mode, blob_hash(data))


def of_hash(mode: int, hashed: str) -> str:
    return f"{mode:o}:{hashed}"


def of_folder(mode: int) -> str:
    return f"{mode:o}:"


def of_unread(status: os.stat_result) -> str:
    if stat.S_ISDIR(status.st_mode):
        return f"{status.st_mode:o}:?"
    return f"{status.st_mode:o}:?{abs(stamp_of(status)):x}"


def mode_of(content: str) -> int:
    return int(content.partition(":")[0], 8)


def hash_of(content: str) -> str:
    return content.partition(":")[2]


def is_folder(content: str | None) -> bool:
    return content is not None and content.startswith("4")


def is_file(content: str | None) -> TypeGuard[str]:
    """Links count as files."""
    return content is not None and not content.startswith("4")


def is_unread(content: str | None) -> bool:
    return content is not None and "?" in content
