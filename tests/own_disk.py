"""A file system of a test's own: a small one to fill, or one at a path that is the same on every machine."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import unavailable


def with_own_disk(folder, function, *arguments, megabytes=4):
    """Calls `function` with the folder and the arguments, in a process and a mount namespace of its own."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        unavailable("a disk of its own needs a mount namespace")
    folder.mkdir(exist_ok=True)
    call = (
        f"import {function.__module__} as module; module.{function.__name__}(*{[str(folder), *arguments]!r})"
    )
    script = f'mount -t tmpfs -o size={megabytes}m none "$0" && exec "$@"'
    command = ["unshare", "-rm", "sh", "-c", script, folder, sys.executable, "-c", call]
    done = subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
