"""Writing an undo's steps to the disk, each whole or not at all."""

import errno
import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from msgspec import Struct

from metaygn_daemon.workspace import content_ids
from metaygn_daemon.workspace.content_ids import is_file, is_folder, mode_of
from metaygn_daemon.workspace.contents import Contents
from metaygn_daemon.workspace.coverage import UNDO_DRAFT
from metaygn_daemon.workspace.scan import is_reached_directly, read_file

BY_SOMEONE_ELSE = "someone else has changed it since"
GONE = "its earlier content is no longer in the store or in git"


class Step(Struct, frozen=True):
    path: str
    present: str | None  # a content id
    wanted: str | None

    @property
    def action(self) -> str:
        if self.wanted is None:
            return "delete"
        return "restore" if self.present is None else "revert"

    @property
    def is_folder(self) -> bool:
        return not (is_file(self.present) or is_file(self.wanted))


class _MovedOnError(Exception):
    """The disk no longer holds what the plan saw."""


def carry_out(steps: Sequence[Step], contents: Contents) -> dict[str, str]:
    """Returns the paths that were left as they are, with the reason for each."""
    failed: dict[str, str] = {}
    deepest_first = sorted(steps, key=lambda step: step.path, reverse=True)
    for step in filter(_needs_removal, deepest_first):
        with _noting_failure(step, failed):
            _remove(step)
    files: dict[str, list[Step]] = defaultdict(list)
    for step in steps:
        if is_file(step.wanted) and step.path not in failed:
            files[step.wanted].append(step)
    for content, data in contents.read_each(list(files)):
        for step in files.pop(content):
            with _noting_failure(step, failed):
                _write(step, mode_of(content), data)
    failed |= {step.path: GONE for unread in files.values() for step in unread}
    # A folder gets its mode last, for that may forbid writing in it.
    for step in deepest_first:
        if step.wanted and is_folder(step.wanted) and step.path not in failed:
            with _noting_failure(step, failed):
                _make_folder(step.path, mode_of(step.wanted))
    return failed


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


def remove_drafts(paths: Iterable[str]) -> None:
    """What an undo of these paths may have left when it was killed."""
    for folder in set(map(os.path.dirname, paths)):
        with suppress(OSError):
            os.unlink(os.path.join(folder, UNDO_DRAFT))


@contextmanager
def _noting_failure(step: Step, failed: dict[str, str]) -> Iterator[None]:
    try:
        yield
    except _MovedOnError:
        failed[step.path] = BY_SOMEONE_ELSE
    except OSError as error:
        failed[step.path] = f"it could not be written: {error.strerror}"


def _needs_removal(step: Step) -> bool:
    if step.present is None:
        return False
    return step.wanted is None or is_folder(step.present) != is_folder(step.wanted)


def _remove(step: Step) -> None:
    _expect(step.path, step.present)
    if not is_folder(step.present):
        os.unlink(step.path)
        return
    try:
        os.rmdir(step.path)
    except OSError as error:
        # A folder that holds something else by now simply stays, unless a file needs its place.
        if step.wanted or error.errno != errno.ENOTEMPTY:
            raise


def _write(step: Step, mode: int, data: bytes) -> None:
    if not is_reached_directly(step.path):
        raise _MovedOnError
    folder = os.path.dirname(step.path)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, UNDO_DRAFT)
    remove_drafts([step.path])
    try:
        create(draft, mode, data, durable=step.present is not None)
        _expect(step.path, None if _needs_removal(step) else step.present)
        os.replace(draft, step.path)
    except BaseException:
        remove_drafts([step.path])
        raise


def _make_folder(path: str, mode: int) -> None:
    if os.path.realpath(path) != path:
        raise _MovedOnError
    os.makedirs(path, exist_ok=True)
    os.chmod(path, stat.S_IMODE(mode))


def _expect(path: str, content: str | None) -> None:
    if not is_reached_directly(path) or _content_of(path) != content:
        raise _MovedOnError


def _content_of(path: str) -> str | None:
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(status.st_mode):
        return content_ids.of_folder(status.st_mode)
    return content_ids.of_bytes(status.st_mode, read_file(path, status))
