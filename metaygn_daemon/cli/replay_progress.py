"""What an unfinished replay has found so far, so that the next one need not begin again."""

import contextlib
import hashlib
import os
import time

import msgspec
from msgspec import Struct

from metaygn_daemon import __version__
from metaygn_daemon.cli.replay_summary import Gaps, Summary
from metaygn_daemon.clients.history.items import Transcript
from metaygn_daemon.store.home import Home, private_folder
from metaygn_daemon.store.settings_file import load_settings

_SECONDS_WORTH_SAVING = 2
_SECONDS_KEPT = 86_400


class Outcome(Struct):
    """Of one transcript."""

    key: str
    summary: Summary
    gaps: Gaps
    lines: bytes = b""


def key_of(transcript: Transcript) -> str:
    return f"{transcript.name} {transcript.stamp()}"


class Progress:
    """A short replay writes nothing, and one that ends leaves nothing."""

    def __init__(self, home: Home) -> None:
        # Another version, or other settings, would have found something else.
        conditions = hashlib.sha256(msgspec.json.encode((__version__, load_settings(home)))).hexdigest()
        self._path = home.data / f"replay-{conditions[:12]}.progress"
        self._made_folder = not home.data.exists()
        self._began = time.monotonic()
        self._unsaved: list[Outcome] = []

    def load(self) -> dict[str, Outcome]:
        outcomes = {}
        with contextlib.suppress(OSError):
            for path in self._path.parent.glob("replay-*.progress"):
                if path != self._path or time.time() - path.stat().st_mtime > _SECONDS_KEPT:
                    path.unlink()
            for line in self._path.read_bytes().splitlines():
                with contextlib.suppress(msgspec.DecodeError):  # cut short by the interruption
                    outcome = msgspec.json.decode(line, type=Outcome)
                    outcomes[outcome.key] = outcome
        return outcomes

    def save(self, outcome: Outcome) -> None:
        self._unsaved.append(outcome)
        if time.monotonic() - self._began < _SECONDS_WORTH_SAVING:
            return
        with contextlib.suppress(OSError):  # the replay itself needs no disk
            private_folder(self._path.parent)
            with open(os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb") as file:
                file.write(b"\n" + msgspec.json.Encoder().encode_lines(self._unsaved))
        self._unsaved.clear()

    def finish(self) -> None:
        with contextlib.suppress(OSError):
            self._path.unlink()
            if self._made_folder:
                self._path.parent.rmdir()
