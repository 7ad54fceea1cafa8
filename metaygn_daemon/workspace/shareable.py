"""Patches that may leave the machine.

A patch with a word blacked out would apply and give the wrong code, or not apply at all. So a file is in a
patch exactly, or else it is left out and named.
"""

import os
from collections.abc import Callable, Mapping, Sequence

from metaygn_daemon.model.text import well_formed
from metaygn_daemon.model.workspace import FileChange
from metaygn_daemon.privacy.files import is_credential_file
from metaygn_daemon.shell.paths import is_within
from metaygn_daemon.workspace.history import History
from metaygn_daemon.workspace.patches import diffs_of, is_text

PATCH_CHARACTERS = 200_000
# What is read to make one patch, which the daemon holds in memory meanwhile.
MOST_FILES = 500
MOST_FILE_BYTES = 2_000_000
MOST_BYTES = 16_000_000
READ_AT_ONCE = 20

CREDENTIALS = "it is a credential file"
PRIVATE = "its diff would show a secret or the home folder"
TOO_LARGE = "the patch would be too large"
NOT_SAVED = "its bytes were not saved"
NESTED = "it is in another repository"


class PatchMaker:
    """Makes patches that follow one another: a file that one leaves out, the next leaves out too."""

    def __init__(self, history: History, clean: Callable[[str], str]) -> None:
        """`clean` alters any text that must not be shown."""
        self.left_out: dict[str, str] = {}  # why, by relative path
        self._history, self._clean = history, clean
        self._nested = history.nested_checkouts()

    def diffs(self, changes: Sequence[FileChange]) -> dict[str, str]:
        """By relative path. Files that git ignores, and those outside the project, are no part of a patch."""
        wanted: dict[str, FileChange] = {}
        for change in changes:
            if change.ignored or not is_within(change.path, self._history.root):
                continue
            name = os.path.relpath(change.path, self._history.root)
            reason = self.left_out.get(name) or self._why_not_to_read(name, change.path, len(wanted))
            if reason:
                self.left_out[name] = reason
            else:
                wanted[name] = change
        blobs = self._read(wanted)
        saved = [change for name, change in wanted.items() if name not in self.left_out]
        diffs = diffs_of(self._history, saved, blobs)
        room = PATCH_CHARACTERS
        for name in sorted(diffs, key=lambda name: len(diffs[name])):
            if len(diffs[name]) > room:
                self.left_out[name] = TOO_LARGE
            elif any(self._would_leak(blobs[side], diffs[name]) for side in _sides(wanted[name])):
                self.left_out[name] = PRIVATE
            else:
                room -= len(diffs[name])
        return {name: diff for name, diff in diffs.items() if name not in self.left_out}

    def patch(self, changes: Sequence[FileChange]) -> str:
        return "".join(self.diffs(changes).values())

    def problems(self) -> list[str]:
        return [
            f"{self._clean(well_formed(name))} is left out, as {reason}."
            for name, reason in self.left_out.items()
        ]

    def _why_not_to_read(self, name: str, path: str, taken: int) -> str:
        if is_credential_file(path):
            return CREDENTIALS
        if self._is_private(well_formed(name)):
            return PRIVATE
        if any(is_within(path, root) for root in self._nested):
            return NESTED
        if taken >= MOST_FILES:
            return TOO_LARGE
        return ""

    def _read(self, changes: Mapping[str, FileChange]) -> dict[str, bytes]:
        names, room = list(changes), MOST_BYTES
        kept: dict[str, bytes] = {}
        for start in range(0, len(names), READ_AT_ONCE):
            batch = {name: _sides(changes[name]) for name in names[start : start + READ_AT_ONCE]}
            blobs = self._history.contents.read(side for sides in batch.values() for side in sides)
            for name, sides in batch.items():
                sizes = [len(blobs[side]) for side in sides if side in blobs]
                if len(sizes) < len(sides):
                    self.left_out[name] = NOT_SAVED
                elif max(sizes) > MOST_FILE_BYTES or sum(sizes) > room:
                    self.left_out[name] = TOO_LARGE
                else:
                    room -= sum(sizes)
                    kept |= {side: blobs[side] for side in sides}
        return kept

    def _would_leak(self, data: bytes, diff: str) -> bool:
        """The whole file is searched, since a hunk can show part of a key without its telling first line."""
        if not is_text(data):  # a zero byte may end a string, or pad a character of UTF-16
            readings = (data.replace(b"\0", between) for between in (b"\n", b""))
            return any(self._is_private(reading.decode("ascii", errors="replace")) for reading in readings)
        text = data.decode()
        private_lines = set(text.split("\n")) - set(self._clean(text).split("\n"))
        if "\nGIT binary patch\n" in diff:  # the other side is binary, so all of this one is in it
            return bool(private_lines)
        return any(line[1:] in private_lines for line in diff.split("\n"))

    def _is_private(self, text: str) -> bool:
        return self._clean(text) != text


def _sides(change: FileChange) -> list[str]:
    return [side for side in (change.before, change.after) if side]
