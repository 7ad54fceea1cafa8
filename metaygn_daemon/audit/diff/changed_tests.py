"""The tests that a change adds, edits or removes, and how to know them by a runner's names."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from pathlib import PurePosixPath
from typing import NamedTuple

from metaygn_daemon.audit.diff import readable_changes
from metaygn_daemon.audit.diff.blocks import Block
from metaygn_daemon.audit.diff.revisions import Revision
from metaygn_daemon.audit.diff.suites import suites_of
from metaygn_daemon.checks.file_roles import is_code


class Fate(Enum):
    ADDED = auto()
    EDITED = auto()
    REMOVED = auto()


class ChangedTest(NamedTuple):
    path: str
    owner: str  # the class or group that it is in
    name: str
    fate: Fate

    @property
    def label(self) -> str:
        return "::".join(filter(None, (self.path, self.owner, self.name)))

    def is_called(self, reported: str) -> bool:
        """Whether a runner means this test by that name, or one of its cases."""
        where, _, rest = reported.partition("::")
        if self.path.endswith(".go"):
            return rest.partition("/")[0] == self.name
        if is_code(where) and not f"/{self.path}".endswith(f"/{where}"):
            return False
        if self.path.endswith(".py") and PurePosixPath(self.path).stem not in re.split(r"\W", where):
            return False
        ending = rf"(?:^|[\s.:#]){re.escape(self.name)}(?:\(\))?(?:\[.*\])?$"
        return self.owner in reported and bool(re.search(ending, reported))


def changed_tests(revisions: Sequence[Revision]) -> list[ChangedTest]:
    """A change of layout or of comments is none."""
    found = []
    for suite in suites_of(readable_changes(revisions)):
        for key, block in (suite.old | suite.new).items():
            fate = _fate(suite.old.get(key), suite.new.get(key))
            if fate and block.is_test:
                found.append(ChangedTest(suite.change.path, block.owner, block.name, fate))
    return found


def _fate(old: Block | None, new: Block | None) -> Fate | None:
    if old is None:
        return Fate.ADDED
    if new is None:
        return Fate.REMOVED
    if [each.key for each in old.statements] == [each.key for each in new.statements]:
        return None
    return Fate.EDITED
