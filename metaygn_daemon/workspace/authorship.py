"""Which call made a change.

A change belongs to a call that was running when it was made: first to one that names the path, then to one
that can write anywhere. With none, it is somebody else's: the person's, or a program's that runs in the
background.
"""

import os
from collections.abc import Callable, Sequence

from msgspec import structs

from metaygn_daemon.workspace.content_ids import is_folder
from metaygn_daemon.workspace.records import Change, Moment, MomentKind

# A call that is interrupted or refused may never be heard of again. It is taken to have run this long at
# most.
LONGEST_COMMAND_SECONDS = 15 * 60
LONGEST_EDIT_SECONDS = 10
# Files get their times from a coarser clock, which runs a little behind.
CLOCK_LAG_SECONDS = 0.02


class Claims:
    def __init__(self, running: Sequence[Moment], others_work_in: Callable[[str, float], bool]) -> None:
        """`others_work_in` says whether another session has been active in a path's checkout since a time."""
        # The call that has just ended comes first, then the latest to start.
        self._running = sorted(running, key=lambda moment: (moment.ended_at is None, -moment.started_at))
        self._others_work_in = others_work_in
        self._above = {moment.number: _folders_above(moment) for moment in running}

    def assign(self, change: Change, changed_at: float | None) -> Change:
        """`changed_at` is None for a deletion, which leaves no time behind."""
        candidates = [moment for moment in self._running if _was_running(moment, changed_at)]
        naming = [moment for moment in candidates if self._names(moment, change)]
        if naming:
            exact = [moment for moment in naming if not moment.anywhere]
            return structs.replace(change, moment=(exact or naming)[0].number)
        roaming = [moment for moment in candidates if moment.anywhere]
        if not roaming or self._others_work_in(change.path, roaming[0].started_at):
            return change
        contested = len({moment.session for moment in roaming}) > 1
        return structs.replace(change, moment=roaming[0].number, contested=contested)

    def _names(self, moment: Moment, change: Change) -> bool:
        path = os.fsencode(change.path)
        if is_folder(change.after) and path in self._above[moment.number]:
            return True
        if moment.kind is not MomentKind.CALL:
            # An undo that replaces a file by a folder, or the reverse, may be killed when neither is there.
            return path in moment.named and change.after in (moment.named[path], None)
        while path:
            if path in moment.named:
                return True
            path = path.rpartition(b"/")[0]
        return False


def last_possible_write(moment: Moment) -> float:
    if moment.ended_at is not None:
        return moment.ended_at
    is_edit = moment.kind is MomentKind.CALL and not moment.anywhere
    return moment.started_at + (LONGEST_EDIT_SECONDS if is_edit else LONGEST_COMMAND_SECONDS)


def _was_running(moment: Moment, changed_at: float | None) -> bool:
    if changed_at is None:
        return True
    # After a timely snapshot, every change is later than the call's start, even one to a file with an old
    # time.
    too_early = bool(moment.gap) and changed_at < moment.started_at - CLOCK_LAG_SECONDS
    return not too_early and changed_at <= last_possible_write(moment)


def _folders_above(moment: Moment) -> set[bytes]:
    folders = set()
    for path in moment.named:
        while path:
            path = path.rpartition(b"/")[0]
            folders.add(path)
    return folders
