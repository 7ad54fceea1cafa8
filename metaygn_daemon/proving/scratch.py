"""A scratch folder and the processes that run in it, none of which outlives the proof."""

import os
import shutil
import signal
import subprocess
import tempfile
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_CHUNK_BYTES = 1 << 16
MOST_OUTPUT_BYTES = 32 << 20  # the end is kept, where runners put their verdict
_LOW_PRIORITY = ("nice", "-n", "10")
# It is told each process group that starts. Its input ends when we do, even by kill -9.
_JANITOR = """
trap '' HUP INT TERM
while read -r line; do group=$line; done
[ -z "$group" ] || kill -s KILL -- "-$group"
rm -rf -- "$1" || { sleep 1; chmod -R u+rwX -- "$1"; rm -rf -- "$1"; }
"""


class Finished(NamedTuple):
    output: str
    exit_code: int


class Scratch:
    """Only for the holder of the lock on `parent`."""

    def __init__(self, parent: Path) -> None:
        for stale in parent.iterdir():  # from before a power cut
            shutil.rmtree(stale, ignore_errors=True)
        self.folder = os.path.realpath(tempfile.mkdtemp(dir=parent))
        self._janitor = subprocess.Popen(
            ["/bin/sh", "-c", _JANITOR, "metaygn-janitor", self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env={"PATH": os.environ.get("PATH", "") + os.pathsep + os.defpath},
            start_new_session=True,
        )

    def close(self) -> None:
        self._janitor.communicate()

    def run(self, argv: Sequence[str], cwd: str, variables: Mapping[str, str], seconds: float) -> Finished:
        """Raises subprocess.TimeoutExpired."""
        process = subprocess.Popen(
            [*_LOW_PRIORITY, *argv],
            cwd=cwd,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self._tell_janitor(str(process.pid))
        chunks: deque[bytes] = deque(maxlen=MOST_OUTPUT_BYTES // _CHUNK_BYTES)
        reader = threading.Thread(target=_collect, args=(process, chunks), daemon=True)
        reader.start()
        try:
            exit_code = process.wait(seconds)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            self._tell_janitor("")
        reader.join(2)  # a process that has left the group may hold the pipe open
        return Finished(b"".join(chunks.copy()).decode(errors="replace"), exit_code)

    def _tell_janitor(self, group: str) -> None:
        assert self._janitor.stdin
        self._janitor.stdin.write(f"{group}\n".encode())


def _collect(process: subprocess.Popen[bytes], chunks: deque[bytes]) -> None:
    assert process.stdout
    with process.stdout as pipe:
        while chunk := os.read(pipe.fileno(), _CHUNK_BYTES):
            if chunks and len(chunks[-1]) < _CHUNK_BYTES:
                chunks[-1] += chunk
            else:
                chunks.append(chunk)
