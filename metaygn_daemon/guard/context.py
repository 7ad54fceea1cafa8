"""What the guard is told about a call's surroundings, and what its detectors report."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from msgspec import Struct

from metaygn_daemon.model.events import Place
from metaygn_daemon.model.settings.guard import ProjectSettings
from metaygn_daemon.model.stakes import Loss, Stakes


class GuardContext(Struct, frozen=True):
    place: Place
    high_friction: bool = False
    own_files: frozenset[str] = frozenset()  # without a workspace: those that only this agent has changed
    guarded_paths: tuple[str, ...] = ()  # MetaYGN's folders, and clients' settings folders that were moved
    own_port: int | None = None
    own_pid: int | None = None
    project_rules: ProjectSettings | None = None
    session_id: str = ""
    stakes: Stakes = {}  # what was found where the call could lose something
    created_files: Container[str] = ()  # those that this session made
    secret_copies: Mapping[str, str] = {}  # files made from a credential in earlier calls, and from which
    refused: tuple[str, ...] = ()  # "commit" or "push", if the latest try at one failed
    may_skip_hooks: bool = False  # the person said so


class RuleMatch(NamedTuple):
    rule: str
    subject: str  # the path, command or tool that the reason names
    loss: Loss | None = None  # where it can be looked up, the files decide whether the rule applies
    presumed: bool = True  # whether the rule applies when they cannot
