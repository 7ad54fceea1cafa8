"""A quick look at git, with a deadline and off the event loop."""

import asyncio
import os
import subprocess
from collections.abc import Sequence

DEADLINE_SECONDS = 0.5
# The repository may be anybody's: its file-system monitor is a program that it names, and must not run.
_STATUS = ("git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false", "status")


async def uncommitted(folder: str, paths: Sequence[str] = ()) -> list[str] | None:
    """Changed and untracked files, relative to the repository. None if git cannot say in time."""
    return await asyncio.to_thread(_status, folder, paths) if os.access(folder, os.X_OK) else None


def _status(folder: str, paths: Sequence[str]) -> list[str] | None:
    untracked = "--untracked-files=all" if paths else "--untracked-files=normal"
    try:
        done = subprocess.run(
            [*_STATUS, "--porcelain", "-z", "--no-renames", untracked, "--", *paths],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=DEADLINE_SECONDS,
            check=True,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return [entry[3:] for entry in done.stdout.decode(errors="replace").split("\0") if entry]
