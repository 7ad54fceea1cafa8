"""What every command that removes text says of the copies that are left."""

import shlex
from pathlib import Path
from typing import NamedTuple

from metaygn_daemon.cli.output import tell
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.remains import earlier_copies, finish_wiping
from metaygn_daemon.team.state import membership_of


class Remains(NamedTuple):
    unwiped: list[Path]  # databases whose files still have the text
    copies: list[Path]
    team: str  # its name, if this machine is in one

    def as_json(self) -> dict[str, object]:
        return {"scrubbed": not self.unwiped, "copies": [str(path) for path in self.copies]}


def find(home: Home) -> Remains:
    membership = membership_of(home)
    return Remains(finish_wiping(home), earlier_copies(home), membership.name if membership else "")


def report(remains: Remains) -> None:
    """Raises if the removal is not complete."""
    if remains.team:
        tell(f"What was shared of it leaves {remains.team} at the next sync, or with `metaygn team sync`.")
    if remains.copies:
        tell("These earlier copies were not touched, and may hold the text. Delete those that you can spare:")
        for path in remains.copies:
            tell(f"  {shlex.quote(str(path))}")
    if remains.unwiped:
        databases = " and ".join(map(str, remains.unwiped))
        raise MetaygnError(
            f"another program is reading {databases}, so the text is still in its files. "
            "Close that program. The daemon then wipes the text within a minute, or when it next starts."
        )
