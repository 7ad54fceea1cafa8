"""What a call could lose, and what the workspace finds there."""

from collections.abc import Mapping
from enum import StrEnum

from msgspec import Struct

from metaygn_daemon.model.workspace import FileAtRisk, GitState


class LossKind(StrEnum):
    DELETE = "delete"
    OVERWRITE = "overwrite"
    DISCARD = "discard"  # git throws uncommitted work away
    STASH = "stash"  # git takes it out of the checkout, and keeps it


class Loss(Struct, frozen=True):
    """Files that one step of a call would take, as far as the call's text tells."""

    kind: LossKind
    paths: tuple[str, ...]  # absolute; each a file, a folder or a glob. With none, all of `checkout`
    states: frozenset[GitState] = frozenset(GitState)
    checkout: str = ""  # where git runs. It leaves other repositories alone, nested ones included
    recursive: bool = True
    source: str = ""  # what is copied or moved to the path, which may turn out to be a folder


# A loss that is missing could not be looked up. One with no files would lose nothing.
Stakes = Mapping[Loss, tuple[FileAtRisk, ...]]
