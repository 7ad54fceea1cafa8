"""Choosing what leaves this machine and whose lessons reach its agents, and syncing."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec
import orjson

from metaygn_daemon.cli.output import confirm, json_option, show, show_json
from metaygn_daemon.cli.team import common
from metaygn_daemon.cli.team.common import (
    member_client,
    repository_named,
    sync_if_possible,
    team_client,
    yes_option,
)
from metaygn_daemon.cli.team.summary import describe_moved
from metaygn_daemon.model.errors import BadInputError, NotFoundError
from metaygn_daemon.model.text import counted, one_line
from metaygn_daemon.store.projects import project_root
from metaygn_daemon.team.state import MuteKind

if TYPE_CHECKING:
    from metaygn_daemon.team.outgoing import Outgoing, Source


@click.command()
@click.option(
    "--trajectories/--no-trajectories", default=None, help="Share its signed trajectories too, or stop that."
)
@click.option("--dry-run", is_flag=True, help="Print the rows that would leave, as JSON Lines. Send nothing.")
@yes_option
def share(trajectories: bool | None, dry_run: bool, yes: bool) -> None:
    """Share this project's lessons and your notes on it, now and from now on."""
    with team_client() if dry_run else member_client() as client:
        repository, state = repository_named(None), client.state
        if trajectories is None:
            trajectories = state.projects().get(repository, False)
        client.find_checkouts({str(project_root(Path.cwd())): repository})
        if client.is_excluded(repository):
            raise BadInputError(
                f"`trajectories.exclude_projects` keeps {repository} private. Take it out first."
            )
        with client.outgoing({repository: trajectories}, with_moved=True) as outgoing:
            if dry_run:
                _show_rows(outgoing)
                return
            _describe(repository, state.membership().name, outgoing, trajectories=trajectories)
        if moved := describe_moved(*client.moved(repository)):
            show(f"That includes {moved}. Check that it is all this project's.")
        confirm("Share these, and those that come later?", yes=yes)
        client.share(repository, trajectories=trajectories)
        sync_if_possible(client)
    show(f"{repository} is shared. `metaygn team unshare` takes it all back.")


@click.command()
@click.argument("project", required=False)
def unshare(project: str | None) -> None:
    """Stop sharing a project, and take back what it has shared. PROJECT is a folder or an address."""
    with member_client() as client:
        repository = repository_named(project)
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
    with member_client() as client:
        state = client.state
        kind, found = _one_of(
            name, state.members(), state.copied_lessons(), "is no member or teammate's lesson"
        )
        state.mute(kind, found)
    show(f"Muted the {kind} {found}.")


@click.command()
@click.argument("name", metavar="MEMBER|LESSON")
def unmute(name: str) -> None:
    """Undo `mute`."""
    with member_client() as client:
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


def _rows(source: "Source") -> Iterator[tuple[str, str, Any]]:
    for key in source.keys():  # noqa: SIM118
        for repository, value in source.rows(key).items():
            yield repository, key, value


def _show_rows(outgoing: "Outgoing") -> None:
    for source in outgoing:
        for repository, key, value in _rows(source):
            row = orjson.loads(value) if isinstance(value, bytes) else msgspec.to_builtins(value)
            show_json({"kind": source.kind, "repository": repository, "key": key, "row": row})


def _describe(repository: str, team: str, outgoing: "Outgoing", *, trajectories: bool) -> None:
    lessons = sum(len(note.lessons) for _, _, note in _rows(outgoing.lesson_notes))
    notes, records = (sum(1 for _ in _rows(source)) for source in (outgoing.notes, outgoing.trajectories))
    show(f"From {repository}, every member of {team} will be able to read, with secrets redacted:")
    show(
        f"  {counted(lessons, 'lesson')}: each failure, the lines or the command that fixed it, "
        "and how often a lesson was told and helped."
    )
    show(
        f"  {counted(notes, 'note')}: entries of the memory that you added or tagged `team`, with their "
        "context. "
        "The tag `private` keeps one here."
    )
    if trajectories:
        show(
            f"  {counted(records, 'trajectory', 'trajectories')}: prompts, commands, output, "
            "diffs and patches. Of other projects, only the number of records shows."
        )
    else:
        show("  No trajectories. Add --trajectories to share them.")
    if held_back := len(outgoing.trajectories.keys()) - records:
        show(f"  Not {held_back:,} more, signed before MetaYGN could tell the secrets in them.")
    show("Events, snapshots and fatigue never leave. --dry-run prints every row.")


COMMANDS = (share, unshare, sync, mute, unmute)
