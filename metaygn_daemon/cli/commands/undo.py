"""Put back the files that an agent changed.

By default it undoes the last turn of the latest session in this project. It shows what it would do, and asks.
A file that someone else has changed since is left alone. The daemon need not be running.

Exits 1 if a file was left alone or had not been saved.
"""

import os
import sys
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Literal

import click

from metaygn_daemon.cli.output import json_option, show, show_json, tell
from metaygn_daemon.model.errors import BadInputError, NotFoundError
from metaygn_daemon.model.text import counted, one_line, well_formed
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.shell.paths import is_within
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.settings_file import load_settings
from metaygn_daemon.workspace import retention, undo
from metaygn_daemon.workspace.content_ids import is_file
from metaygn_daemon.workspace.coverage import is_too_wide
from metaygn_daemon.workspace.credentials import learn_credentials
from metaygn_daemon.workspace.history import History
from metaygn_daemon.workspace.recorder import Workspace
from metaygn_daemon.workspace.records import MomentKind

MOST_LINES = 40  # of each list, unless it is a dry run
_DONE = {"restore": "restored", "revert": "reverted", "delete": "deleted"}


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))
@click.option("--session", metavar="ID", help="A session's id, or the start of it.")
@click.option("--call", metavar="ID", help="Undo only this call.")
@click.option(
    "--to",
    type=click.Choice(["prompt", "green", "start"]),
    help="Go back to the latest prompt (the default), the last passing check, or the session's start.",
)
@click.option("--redo", is_flag=True, help="Take back the latest undo.")
@click.option(
    "--list", "listing", is_flag=True, help="List the session's prompts, and the calls that changed files."
)
@click.option(
    "--force", is_flag=True, help="Also put back files that have changed since. They are saved first."
)
@click.option("--dry-run", is_flag=True, help="Only show what would be done.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@json_option
def command(
    paths: tuple[str, ...],
    session: str | None,
    call: str | None,
    to: Literal["prompt", "green", "start"] | None,
    redo: bool,
    listing: bool,
    force: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    if sum([call is not None, to is not None, redo, listing]) > 1:
        raise click.UsageError("Give only one of --call, --to, --redo and --list.")
    if "" in (session, call, *paths):
        raise click.UsageError("A path or an id is empty.")
    home = Home.locate()
    with closing(Workspace(home, _project(home, session), load_settings(home).snapshots)) as workspace:
        history = workspace.history
        learn_credentials(home, history.project)
        session_id = history.find_session(session) if session else history.latest_session()
        if listing:
            workspace.catch_up()
            _list(workspace.history, session_id, as_json=as_json)
            return
        absolute = tuple(map(os.path.abspath, paths))
        request = undo.Request(to=to or "prompt", call=call, redo=redo, paths=absolute, force=force)
        plan = undo.plan(workspace, session_id, request)
        if plan.steps and not dry_run:
            if not yes:
                _ask(plan)
            plan = undo.apply(workspace, plan)
    if as_json:
        show_json(_as_json(plan, done=not dry_run))
    else:
        _report(plan, done=not dry_run)
    sys.exit(1 if plan.left or plan.gaps else 0)


def _project(home: Home, session: str | None) -> str:
    """The nearest folder with snapshots, from here upward. A session that is named may be anywhere."""
    here = Path.cwd()
    nearby = [str(folder) for folder in (here, *here.parents) if History.exists(home, str(folder))]
    if session is None:
        if not nearby or not _belongs(here, Path(nearby[0])):
            raise NotFoundError(
                f"there are no snapshots of {here}. Run this where the agent worked, or give --session."
            )
        return nearby[0]
    projects = retention.projects_of(home, session)
    candidates = [project for project in nearby if project in projects][:1] or projects
    if not candidates:
        raise NotFoundError(
            f"there are no snapshots of a session {session!r}. `metaygn sessions` lists sessions."
        )
    if len(candidates) > 1:
        raise BadInputError(f"sessions in several projects begin with {session!r}. Give more of the id.")
    return candidates[0]


def _belongs(here: Path, project: Path) -> bool:
    """A session in the home folder is not the latest of every project below it."""
    return here == project or not is_too_wide(str(project))


def _ask(plan: undo.Plan) -> None:
    for line in _lines(plan, done=False, limit=MOST_LINES):
        tell(line)
    if not sys.stdin.isatty():
        raise BadInputError("nothing was changed. Without a terminal, add --yes.")
    click.confirm("Go ahead?", abort=True, err=True)


def _report(plan: undo.Plan, *, done: bool) -> None:
    for line in _lines(plan, done=done, limit=MOST_LINES if done else sys.maxsize):
        show(line)
    if any(left.reason in undo.FORCIBLE for left in plan.left):
        tell("--force saves such a file, and then puts it back too.")
    if not (plan.steps or plan.left):
        tell("`metaygn undo --list` shows the calls that changed files.")
    elif plan.steps and done and plan.redoes is None:
        tell("`metaygn undo --redo` takes this back.")


def _lines(plan: undo.Plan, *, done: bool, limit: int) -> Iterable[str]:
    what = plan.what if plan.redoes is None else f"the undo of {plan.what}"
    where = f"in session {one_line(plan.session, 40)}"
    if plan.steps:
        yield f"{'Took' if done else 'This takes'} back {what}, {where}:"
    elif plan.left:
        yield f"Nothing of {what} can be taken back, {where}:"
    else:
        yield f"There is nothing to take back of {what}, {where}."
    shown = [step for step in plan.steps if not step.is_folder] or plan.steps
    steps = [f"{_DONE[step.action] if done else step.action:<11}{_name(step.path)}" for step in shown]
    left = [f"left alone {_name(left.path)}: {left.reason}" for left in plan.left]
    for lines in (steps, left):
        yield from (f"  {line}" for line in lines[:limit])
        if len(lines) > limit:
            yield f"  and {len(lines) - limit:,} more. --dry-run and --json list them all."
    yield from (f"This may not be everything: {gap}." for gap in plan.gaps)
    yield from plan.notes


def _as_json(plan: undo.Plan, *, done: bool) -> dict[str, object]:
    return {
        "session_id": plan.session,
        "what": plan.what,
        "done": done,
        "files": [
            {"path": _shown(step.path), "action": step.action} for step in plan.steps if not step.is_folder
        ],
        "left": [{"path": _shown(left.path), "reason": left.reason} for left in plan.left],
        "gaps": plan.gaps,
        "notes": plan.notes,
    }


def _list(history: History, session_id: str, *, as_json: bool) -> None:
    rows = []
    for moment in history.timeline(session_id):
        changes = history.changes_by(moment)
        changed = {change.path for change in changes if is_file(change.before) or is_file(change.after)}
        if changed or moment.green or moment.kind is MomentKind.PROMPT:
            rows.append((moment, sorted(map(_shown, changed))))
    if as_json:
        steps = [
            {
                "kind": step.kind,
                "call": step.call,
                "text": _shown(step.label),
                "green": step.green,
                "files": files,
            }
            for step, files in rows
        ]
        show_json({"session_id": session_id, "steps": steps})
        return
    for moment, files in rows:
        clock = time.strftime("%H:%M:%S", time.localtime(moment.number / 1e6))
        remarks = [counted(len(files), "file")] if files else []
        if moment.green:
            remarks.append("green")
        outcome = f"  ({', '.join(remarks)})" if remarks else ""
        label = one_line(_shown(moment.label), 70)
        show(f"{clock}  {one_line(moment.call or moment.kind, 80)}  {label}{outcome}")


def _shown(text: str) -> str:
    return redact(well_formed(text))


def _name(path: str) -> str:
    if is_within(path, os.getcwd()):
        path = os.path.relpath(path)
    return _shown(path).replace("\n", "\\n")
