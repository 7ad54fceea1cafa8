"""Erase signed records, leaving a log that verifies and shows the gap.

ID is a record's `id`, or the `record_id` of a training row. This cannot be undone, and does not reach
exports already made.
"""

import os
import sys

import click

from metaygn_daemon.cli import remains
from metaygn_daemon.cli.output import confirm, json_option, show, show_json, tell
from metaygn_daemon.model.text import counted, one_line
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.settings_file import load_settings
from metaygn_daemon.store.trajectories import open_trajectories


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--session", metavar="ID", help="Every record of this session.")
@click.option("--project", metavar="FOLDER", help="Every record of this project.")
@click.option("--yes", is_flag=True, help="Do not ask before erasing a session's or a project's records.")
@json_option
def command(ids: tuple[str, ...], session: str | None, project: str | None, yes: bool, as_json: bool) -> None:
    if sum(map(bool, (ids, session, project))) != 1:
        raise click.UsageError("Give record ids, or --session, or --project.")
    folder = project and os.path.abspath(os.path.expanduser(project))
    if not ids:
        what = one_line(folder or f"session {session}", 200)
        confirm(f"Erase every record of {what}, for good?", yes=yes)
    home = Home.locate()
    with open_trajectories(home, load_settings(home).trajectories) as log:
        if session:
            erased = log.erase_session(session)
        else:
            erased = log.erase_project(folder) if folder else log.erase_records(ids)
    left = remains.find(home)
    if as_json:
        show_json({"erased": erased} | left.as_json())
    else:
        done = "Removed, but not yet wiped:" if left.unwiped else "Erased"
        show(f"{done} {counted(erased, 'record')}.")
    remains.report(left)
    if erased:
        tell("The session's journal and any exports already made keep their own copies of the text.")
    elif not ids:
        sys.exit(1)
