"""Choosing what leaves this machine and whose lessons reach its agents, and syncing."""

from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec
import orjson

from metaygn_daemon.cli.output import json_option, show, show_json
from metaygn_daemon.cli.team import common
from metaygn_daemon.cli.team.common import (
    confirm,
    repository_named,
    sync_if_possible,
    team_client,
    yes_option,
)
from metaygn_daemon.model.errors import BadInputError, NotFoundError
from metaygn_daemon.model.text import counted, one_line
from metaygn_daemon.store import checkouts
from metaygn_daemon.store.projects import project_root
from metaygn_daemon.team.state import MuteKind, State

if TYPE_CHECKING:
    from metaygn_daemon.team.client import Client


@click.command()
@click.option(
    "--trajectories/--no-trajectories", default=None, help="Share its signed trajectories too, or stop that."
)
@click.option("--dry-run", is_flag=True, help="Print the rows that would leave, as JSON Lines. Send nothing.")
@yes_option
def share(trajectories: bool | None, dry_run: bool, yes: bool) -> None:
    """Share this project's lessons and your notes on it, now and from now on."""
    with team_client() as client:
        repository, state = repository_named(None), client.state
        if trajectories is None:
            trajectories = state.projects().get(repository, False)
        _find_checkouts(state, repository)
        if client.is_excluded(repository):
            raise BadInputError(
                f"`trajectories.exclude_projects` keeps {repository} private. Take it out first."
            )
        rows = _rows(client, repository, trajectories=trajectories)
        if dry_run:
            for row in rows:
                show_json(row)
            return
        name = state.membership().name
        _describe(repository, name, _counts(rows), trajectories=trajectories)
        confirm("Share these, and those that come later?", yes=yes)
        state.share(repository, trajectories=trajectories)
        sync_if_possible(client)
    show(f"{repository} is shared. `metaygn team unshare` takes it all back.")


@click.command()
@click.argument("project", required=False)
def unshare(project: str | None) -> None:
    """Stop sharing a project, and take back what it has shared. PROJECT is a folder or an address."""
    with team_client() as client:
        repository = repository_named(project)
        client.state.membership()
        if repository not in client.state.projects():
            raise NotFoundError(
                f"{one_line(repository, 200)} is not shared. `metaygn team status` lists what is."
            )
        client.state.unshare(repository)
        show(f"{repository} is no longer shared.")
        sync_if_possible(client)


@click.command()
@click.option(
    "--resend", is_flag=True, help="Send every row again, to mend a database that was tampered with."
)
@json_option
def sync(resend: bool, as_json: bool) -> None:
    """Send and fetch what has changed, without waiting for the daemon to."""
    with team_client() as client:
        synced = common.sync(client, resend=resend)
    if as_json:
        show_json(synced._asdict())
    else:
        show(f"Sent {counted(synced.sent, 'change')} and received {synced.received:,}.")


@click.command()
@click.argument("name", metavar="MEMBER|LESSON")
def mute(name: str) -> None:
    """Keep a member's lessons and notes, or one lesson, from your agents and your searches."""
    with team_client() as client:
        state = client.state
        state.membership()
        kind, found = _one_of(
            name, state.members(), state.copied_lessons(), "is no member or teammate's lesson"
        )
        state.mute(kind, found)
    show(f"Muted the {kind} {found}.")


@click.command()
@click.argument("name", metavar="MEMBER|LESSON")
def unmute(name: str) -> None:
    """Undo `mute`."""
    with team_client() as client:
        state = client.state
        kind, found = _one_of(name, state.muted("author"), state.muted("lesson"), "is not muted")
        state.unmute(kind, found)
    show(f"The {kind} {found} is no longer muted.")


def _one_of(
    name: str, authors: Collection[str], lessons: Collection[str], otherwise: str
) -> tuple[MuteKind, str]:
    """A lesson may be named by the start of its id."""
    if name in authors:
        return "author", name
    matches = [lesson for lesson in lessons if name and lesson.startswith(name)]
    if len(matches) > 1:
        raise BadInputError(f"several lessons' ids start with {one_line(name, 40)}. Give more of the id.")
    if not matches:
        raise NotFoundError(
            f"{one_line(name, 63)} {otherwise}. See `metaygn team status` and `metaygn lessons`."
        )
    return "lesson", matches[0]


def _find_checkouts(state: State, repository: str) -> None:
    """The daemon may not have seen them all yet, and what is shown must be all that leaves."""
    found = checkouts.outdated(checkouts.known_folders(state.db))
    for folder, its_repository in (found | {str(project_root(Path.cwd())): repository}).items():
        checkouts.note_checkout(state.db, folder, its_repository)


def _rows(client: "Client", repository: str, *, trajectories: bool) -> Iterator[dict[str, Any]]:
    with client.outgoing({repository: trajectories}) as outgoing:
        for source in outgoing.lessons, outgoing.lesson_notes, outgoing.notes, outgoing.trajectories:
            for key in source.keys():  # noqa: SIM118
                for value in source.rows(key).values():
                    row = orjson.loads(value) if isinstance(value, bytes) else msgspec.to_builtins(value)
                    yield {"kind": source.kind, "repository": repository, "key": key, "row": row}


def _counts(rows: Iterator[dict[str, Any]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for row in rows:
        is_lesson = row["kind"] == "lesson"
        counts[row["kind"]] += sum(fix["lesson"] is not None for fix in row["row"]) if is_lesson else 1
    return counts


def _describe(repository: str, team: str, counts: Counter[str], *, trajectories: bool) -> None:
    show(f"From {repository}, every member of {team} will be able to read, with secrets redacted:")
    show(
        f"  {counted(counts['lesson'], 'lesson')}: each failure, the lines or the command that fixed it, "
        "and how often a lesson was told and helped."
    )
    show(
        f"  {counted(counts['note'], 'note')}: entries of the memory that you added, or tagged `team`. "
        "The tag `private` keeps one here."
    )
    if trajectories:
        show(
            f"  {counted(counts['trajectory'], 'trajectory', 'trajectories')}: prompts, commands, output, "
            "diffs and patches. Of other projects, only the number of records shows."
        )
    else:
        show("  No trajectories. Add --trajectories to share them.")
    show("Events, snapshots and fatigue never leave. --dry-run prints every row.")


COMMANDS = (share, unshare, sync, mute, unmute)
