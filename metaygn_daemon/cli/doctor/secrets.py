"""`doctor --secrets`: tell where secrets are stored, without showing one, and offer to erase them."""

import shlex
import sqlite3
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from metaygn_daemon.cli import lifecycle, remains
from metaygn_daemon.cli.output import show, show_json, tell
from metaygn_daemon.engine import stored_secrets
from metaygn_daemon.engine.stored_secrets import Found
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.text import counted
from metaygn_daemon.server.daemon import only_instance
from metaygn_daemon.store.home import Home, private_folder
from metaygn_daemon.store.remains import earlier_copies
from metaygn_daemon.store.settings_file import load_settings

_UNITS = {
    "journal": ("row", "rows"),
    "lessons": ("row", "rows"),
    "memory": ("entry", "entries"),
    "trajectories": ("record", "records"),
    "logs": ("line", "lines"),
}
_QUESTION = "Erase them? The signed records go for good; elsewhere only the secrets do."


def search_and_erase(home: Home, given: Sequence[Path], *, yes: bool, as_json: bool) -> bool:
    """Returns whether all is clean in the end."""
    private_folder(home.data)
    try:
        stored_secrets.learn_projects(home)
        found = stored_secrets.find(home)
    except sqlite3.DatabaseError as error:
        raise MetaygnError(
            f"a database in {home.data} cannot be read ({error}). Run `metaygn doctor`."
        ) from None
    copies = _in_copies(home, given)
    if not as_json:
        _show(found, copies)
    may_ask = sys.stdin.isatty() and not as_json
    erased = bool(found.places) and (yes or (may_ask and click.confirm(_QUESTION, err=True)))
    if erased:
        _erase(home)
    left = remains.find(home)
    is_clean = (erased or not found.places) and not copies and not left.unwiped
    if as_json:
        listed = [{"path": str(path), "places": each and each.places} for path, each in copies.items()]
        show_json(
            {"ok": is_clean, "places": found.places, "kinds": found.kinds, "erased": erased, "copies": listed}
        )
    elif erased:
        show("Erased them. Revoke those that are real: snapshots and the agents' transcripts keep theirs.")
    elif found.places:
        tell("Nothing was changed. `metaygn doctor --secrets --yes` erases them.")
    remains.report(left._replace(copies=[]))  # those that hold a secret have been named
    return is_clean


def _in_copies(home: Home, given: Sequence[Path]) -> dict[Path, Found | None]:
    """Those that hold a secret, and None for those that cannot be read."""
    copies: dict[Path, Found | None] = {}
    backups_here = sorted(Path.cwd().glob("metaygn-*.tar.gz"))
    for path in dict.fromkeys([*map(Path.absolute, given), *backups_here, *earlier_copies(home)]):
        try:
            found = stored_secrets.find_in_copy(home, path)
        except stored_secrets.UNREADABLE:
            copies[path] = None
        else:
            if found.places:
                copies[path] = found
    return copies


def _erase(home: Home) -> None:
    """A running daemon has sessions in memory, and would store their secrets again."""
    settings = load_settings(home)
    was_running = lifecycle.stop(home)
    try:
        with only_instance(home):
            stored_secrets.erase(home, settings)
    finally:
        if was_running:
            lifecycle.ensure_running(home)


def _show(found: Found, copies: dict[Path, Found | None]) -> None:
    if found.places:
        show(f"Found {counted(found.kinds.total(), 'secret')} in {_places(found)}:", fg="red")
        for kind, count in found.kinds.most_common():
            show(f"{count:>6}  {kind}")
    else:
        show("No secret was found in the journal, lessons, memory, trajectories or logs.", fg="green")
    if copies:
        show("These copies are never changed. Delete them, and make a new backup or export:", fg="red")
    for path, each in copies.items():
        what = f"secrets in {_places(each)}" if each else "it cannot be read, so it may hold some"
        show(f"  {shlex.quote(str(path))}: {what}")


def _places(found: Found) -> str:
    return ", ".join(f"{place} ({counted(count, *_UNITS[place])})" for place, count in found.places.items())
