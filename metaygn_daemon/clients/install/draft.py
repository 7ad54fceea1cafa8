"""Changes to other programs' files, gathered first, so that one unreadable file stops them all."""

import codecs
import copy
import json
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from metaygn_daemon.clients.install import jsonc
from metaygn_daemon.model.errors import BadInputError, MetaygnError
from metaygn_daemon.store.home import Home, write_private

if TYPE_CHECKING:
    from tomlkit import TOMLDocument


@dataclass
class FileUpdate:
    path: Path
    old: bytes | None
    new: bytes | None
    is_settings: bool = False  # the user's own, so it is backed up and shown
    has_secret: bool = False
    tidy_up_to: Path | None = None  # folders below this one go with their last file
    backup: Path | None = None


class Draft:
    """Reads see earlier edits. Nothing reaches the disk before `apply`."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.notes: list[str] = []  # for the user
        self._files: dict[Path, FileUpdate] = {}

    @property
    def changes(self) -> list[FileUpdate]:
        return [change for change in self._files.values() if change.new != change.old]

    def read(self, path: Path) -> bytes | None:
        return self._file(path).new

    def write(self, path: Path, content: bytes | None, *, tidy_up_to: Path | None = None) -> None:
        """None removes the file."""
        change = self._file(path)
        change.new, change.tidy_up_to = content, tidy_up_to

    def keep_private(self, path: Path) -> None:
        self._file(path).has_secret = True

    @contextmanager
    def json(self, path: Path, *, comments: bool = False) -> Iterator[dict[str, Any]]:
        """The file's object, to change in place. `comments` says whether the file's owner accepts them."""
        text = self._text(path)
        if not (jsonc.without_comments(text) if comments else text).strip():
            text += "\n{}\n" if text.strip() else "{}\n"
        try:
            before = json.loads(jsonc.without_comments(text) if comments else text, parse_constant=_refuse)
            settings = copy.deepcopy(before)
        except (ValueError, RecursionError) as error:
            if not comments and jsonc.without_comments(text) != text:
                raise unusable(path, "has comments, for which its agent ignores all of it") from None
            raise unusable(path, f"is not valid JSON ({error})") from None
        if type(settings) is not dict:
            raise unusable(path, "does not hold a JSON object")
        yield settings
        if settings != before:
            self._set_text(path, jsonc.rewritten(text, settings))

    @contextmanager
    def toml(self, path: Path) -> Iterator["TOMLDocument"]:
        import tomlkit

        text = self._text(path)
        newline = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
        text = text.replace(newline, "\n")
        try:
            document = tomlkit.parse(text)
        except tomlkit.exceptions.TOMLKitError as error:
            raise unusable(path, f"is not valid TOML ({error})") from None
        before = document.unwrap()
        yield document
        if document.unwrap() != before:
            ending = text[len(text.rstrip("\r\n")) :] if text else "\n"
            text = tomlkit.dumps(document).rstrip("\r\n")
            self._set_text(path, (text and text + ending).replace("\n", newline))

    def apply(self) -> list[FileUpdate]:
        changes = self.changes
        for change in changes:
            _check_writable(change)
        for change in changes:
            if change.is_settings and change.old:
                change.backup = self._back_up(change.path, change.old)
            _write(change)
        _remove_emptied_folders([change for change in changes if change.new is None])
        return changes

    def _file(self, path: Path) -> FileUpdate:
        if path not in self._files:
            content = _on_disk(path)
            self._files[path] = FileUpdate(path, content, content)
        return self._files[path]

    def _text(self, path: Path) -> str:
        try:
            return (self.read(path) or b"").decode("utf-8-sig")
        except UnicodeDecodeError:
            raise unusable(path, "is not saved as UTF-8") from None

    def _set_text(self, path: Path, text: str) -> None:
        change = self._file(path)
        mark = codecs.BOM_UTF8 if (change.old or b"").startswith(codecs.BOM_UTF8) else b""
        change.new, change.is_settings = mark + text.encode(errors="backslashreplace"), True

    def _back_up(self, path: Path, content: bytes) -> Path:
        """In our own home: beside the file, a copy could be committed with it."""
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{path.parent.name.lstrip('.')}-{path.name.lstrip('.')}"
        backup = self.home.data / "backups" / name
        while backup.exists():
            backup = backup.with_name(backup.name + "~")
        write_private(backup, content)
        return backup


def unusable(path: Path, problem: str) -> BadInputError:
    return BadInputError(f"{path} {problem}. It was left as it is; correct it and try again.")


def table_in(settings: dict[str, Any], key: str, path: Path) -> dict[str, Any]:
    """The object under `key`, which is made if it is missing."""
    if settings.get(key) is None:
        settings[key] = {}
    if not isinstance(table := settings[key], dict):
        raise unusable(path, f"has a `{key}` that is not an object")
    return table


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a JSON value")


def _on_disk(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise unusable(path, f"cannot be read ({error.strerror})") from None


def _check_writable(change: FileUpdate) -> None:
    if _on_disk(change.path) != change.old:
        raise MetaygnError(f"another program has just changed {change.path}. Try again.")
    target = change.path.resolve()
    folder = next(parent for parent in target.parents if parent.exists())
    if not os.access(folder, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise MetaygnError(f"{target} is read-only. Make it writable, or copy from `--dry-run` by hand.")


def _remove_emptied_folders(removals: list[FileUpdate]) -> None:
    folders = {
        folder for gone in removals for folder in gone.path.parents if gone.tidy_up_to in folder.parents
    }
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


def _write(change: FileUpdate) -> None:
    target = change.path.resolve()  # a link into somebody's dotfiles must stay a link
    if change.new is None:
        change.path.unlink()
        return
    before = target.stat() if change.old is not None else None
    mode = stat.S_IMODE(before.st_mode) if before and not change.has_secret else 0o600
    write_private(target, change.new, mode=mode)
    if before:
        with suppress(PermissionError):
            os.chown(target, before.st_uid, before.st_gid)
