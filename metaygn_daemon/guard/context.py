"""What the guard is told about a call's surroundings, and what its detectors report."""

from typing import NamedTuple

from msgspec import Struct

from metaygn_daemon.model.events import Place
from metaygn_daemon.model.settings.guard import ProjectSettings


class GuardContext(Struct, frozen=True):
    place: Place
    high_friction: bool = False
    own_files: frozenset[str] = frozenset()  # clean before, and changed by this agent alone
    guarded_paths: tuple[str, ...] = ()  # MetaYGN's folders, and clients' settings folders that were moved
    own_port: int | None = None
    own_pid: int | None = None
    project_rules: ProjectSettings | None = None


class RuleMatch(NamedTuple):
    rule: str
    subject: str  # the path, command or tool that the reason names
