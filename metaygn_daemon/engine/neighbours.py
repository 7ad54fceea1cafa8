"""Where no snapshot shows an edit, other sessions in the project still hear of it."""

from collections import OrderedDict, deque
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from metaygn_daemon.model.session import Session
from metaygn_daemon.shell.paths import is_within

EDITS_KEPT = 200
SESSIONS_KEPT = 1000


class _Report(NamedTuple):
    number: int
    session_id: str
    path: str


class ReportedEdits:
    def __init__(self) -> None:
        self._count = 0
        self._reports: deque[_Report] = deque(maxlen=EDITS_KEPT)
        self._heard: OrderedDict[str, int] = OrderedDict()  # by session: the count when it last asked

    def add(self, session: Session, paths: Iterable[str]) -> None:
        for path in paths:
            self._count += 1
            self._reports.append(_Report(self._count, session.id, path))

    def take(self, session: Session) -> tuple[str, ...]:
        """What others have edited since this session last asked."""
        heard = self._heard.pop(session.id, self._count)
        self._heard[session.id] = self._count
        if len(self._heard) > SESSIONS_KEPT:
            self._heard.popitem(last=False)
        if heard == self._count:
            return ()
        new = takewhile(lambda report: report.number > heard, reversed(self._reports))
        return tuple(
            each.path
            for each in new
            if each.session_id != session.id and is_within(each.path, session.project)
        )
