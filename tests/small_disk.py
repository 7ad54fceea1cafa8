"""A file system of 4 MB, for tests that fill it."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import unavailable


def with_small_disk(folder, function):
    """Calls `function` with the folder, in a process and a mount namespace of its own."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        unavailable("a small disk needs a mount namespace")
    folder.mkdir()
    call = f"import {function.__module__} as module; module.{function.__name__}({str(folder)!r})"
    script = 'mount -t tmpfs -o size=4m none "$0" && exec "$@"'
    command = ["unshare", "-rm", "sh", "-c", script, folder, sys.executable, "-c", call]
    done = subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
