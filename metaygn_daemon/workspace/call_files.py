"""Read from the disk the scripts, tasks and SQL that a call would run, for the guard to judge."""

import os
import stat
from collections.abc import Container

from metaygn_daemon.guard import with_files
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.events import Place, ToolCall
from metaygn_daemon.model.text import decode_file

LARGEST_FILE = 64 << 10


def with_files_on_disk(call: ToolCall, place: Place, created: Container[str] = ()) -> ToolCall:
    return with_files(call, place, created, _text_of) if os.path.isdir(place.project) else call


def _text_of(path: str) -> str | None:
    """Empty if there is no such file. Of a long SQL file the start is read, where a dump drops its tables."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) or (status.st_size > LARGEST_FILE and not path.endswith(".sql")):
            return None
        with open(path, "rb") as file:
            data = file.read(LARGEST_FILE)
    except FileNotFoundError:
        return ""
    except (OSError, ValueError):
        return None
    try:
        text = decode_file(data, path)
    except MetaygnError:
        text = decode_file(data, path, "latin-1")  # commands are ASCII, whatever the comments are in
    if status.st_size > LARGEST_FILE:
        text = text.rpartition(";")[0]
    return None if "\0" in text else text
