"""Remove a session or a project for good.

That covers its events, snapshots, lessons, statistics and memories, and the bodies of its signed records.
The log of trajectories still verifies, and shows that they were erased. Backups and earlier exports keep
theirs. It exits 1 while another program's read keeps the text on the disk.
"""

from pathlib import Path

import click

from metaygn_daemon.cli import api, remains
from metaygn_daemon.cli.lifecycle import ensure_running
from metaygn_daemon.cli.output import json_option, show, show_json, tell
from metaygn_daemon.model.errors import NotFoundError
from metaygn_daemon.model.text import counted, plain
from metaygn_daemon.store.home import Home


@click.command()
@click.argument("session", required=False)
@click.option("--project", type=click.Path(file_okay=False, path_type=Path), help="The project's folder.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@json_option
def command(session: str | None, project: Path | None, yes: bool, as_json: bool) -> None:
    if bool(session) == bool(project):
        raise click.UsageError("Give either a session's id or --project.")
    folder = str(project.resolve()) if project else ""
    what = plain(f"the project {folder}" if project else f"the session {session}")
    if not yes:
        others = ", with its repository's other worktrees and clones" if project else ""
        click.confirm(f"Forget {what}{others}? This cannot be undone.", abort=True, err=True)
    home = Home.locate()
    ensure_running(home)
    gone = api.call(
        home, "POST", "/api/forget", {"session_id": session or "", "project": folder}, timeout=3600
    )
    gone["memories"] = _forget_memories(home, {"project": folder} if project else {"session": session})
    left = remains.find(home)
    if not any(gone[kind] for kind in ("sessions", "trajectories", "snapshots", "memories")):
        remains.report(left)
        hint = "" if project else " `metaygn sessions --json` gives whole ids."
        raise NotFoundError(f"nothing is stored for {what}.{hint}")
    if as_json:
        show_json(gone | left.as_json())
    else:
        sessions = counted(gone["sessions"], "session")
        trajectories = counted(gone["trajectories"], "trajectory", "trajectories")
        memories = counted(gone["memories"], "memory", "memories")
        done = "Removed, but not yet wiped:" if left.unwiped else "Forgot"
        show(f"{done} {sessions}, {trajectories} and {memories}.")
    remains.report(left)


def _forget_memories(home: Home, whose: object) -> int:
    if not home.memory_database.exists():
        return 0
    answer = api.call(home, "POST", "/api/memory/forget", whose, timeout=3600)
    if "notice" in answer:
        tell(answer["notice"])
    return int(answer["deleted"])
