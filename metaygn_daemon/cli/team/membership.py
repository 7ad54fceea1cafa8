"""Setting a team up, joining and leaving it, and seeing how it stands."""

import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from metaygn_daemon.cli.output import confirm, json_option, show, show_json, tell
from metaygn_daemon.cli.team.common import (
    member_argument,
    member_client,
    server_at,
    sync_if_possible,
    team_client,
    yes_option,
)
from metaygn_daemon.cli.team.summary import describe_moved, summary_line
from metaygn_daemon.model.errors import BadInputError, MetaygnError
from metaygn_daemon.model.text import counted, one_line
from metaygn_daemon.trajectories.signing import fingerprint

if TYPE_CHECKING:
    from metaygn_daemon.team.client import Client
    from metaygn_daemon.team.server import Server


@click.command()
@click.argument("url")
def init(url: str) -> None:
    """Create the team's schema, or upgrade it. The role in URL becomes the admin."""
    with server_at(url) as server:
        from metaygn_daemon.team import admin

        applied = admin.migrate(server)
        show(f"The team at {server.name} is {'ready' if applied else 'up to date'}.")
        tell("Each member now runs `metaygn team join URL`, with a role of their own.")
        if admin.is_open_to_every_role(server):
            tell(
                "Every role on this server may connect to the database, and so may join. To choose who can, "
                "revoke CONNECT on the database from PUBLIC and grant it to the members."
            )


@click.command()
@click.argument("url")
def join(url: str) -> None:
    """Register this machine's public key, and start receiving the team's lessons."""
    with server_at(url) as server, team_client() as client:
        machine = client.join(server)
        show(f"Joined {server.name} as {machine.role}, with the key {fingerprint(machine.key)}.")
        if server.is_exposed:
            tell("The connection is not encrypted. Join again with ?sslmode=verify-full in the URL.")
        if "PGPASSWORD" in os.environ:
            tell("The daemon may not have PGPASSWORD. For it to sync, put the password in ~/.pgpass.")
        sync_if_possible(client)
        if projects := client.state.projects():
            tell(f"This machine goes on sharing {', '.join(projects)}.")
        else:
            tell("Nothing leaves this machine until you run `metaygn team share` in a project.")


@click.command()
@click.option("--offline", is_flag=True, help="Do not tell the server. What was shared stays on it.")
@click.option(
    "--machine",
    type=click.IntRange(min=1),
    metavar="N",
    help="For another of your machines, which is lost or wiped.",
)
@yes_option
def leave(offline: bool, machine: int | None, yes: bool) -> None:
    """Take back all that this machine has shared, and delete its copies of teammates' lessons."""
    if offline and machine:
        raise click.UsageError("--machine needs the server, so it cannot go with --offline.")
    with team_client() as client:
        from metaygn_daemon.team import machines
        from metaygn_daemon.team.server import ServerError

        name = client.state.membership().name
        # This machine's own rows can all be shared again, so only another's need a question.
        if machine:
            confirm(f"Delete all that your machine {machine} has shared?", yes=yes)
            with client.connect() as server:
                machines.retire_other(server, client.state, machine)
            show(f"Machine {machine} has left {name}.")
            return
        try:
            client.leave(tell_server=not offline)
        except ServerError as error:
            raise ServerError(f"{error} To leave with your rows still on it, add --offline.") from None
    show(f"Left {name}. What this machine shared {'stays on' if offline else 'is deleted from'} the server.")


@click.command()
@member_argument
@click.option("--url", metavar="URL", help="The admin's, if this machine has not joined as the admin.")
@click.option("--undo", is_flag=True, help="Let a removed member join again.")
@yes_option
def remove(member: str, url: str | None, undo: bool, yes: bool) -> None:
    """As the admin, shut a member out and delete all that it has shared."""
    with _admins_server(url) as server:
        from metaygn_daemon.team import admin

        if undo:
            admin.readmit(server, member)
            show(f"{member} may join again.")
            return
        confirm(f"Remove {member}, and delete all that it has shared?", yes=yes)
        show(f"Removed {member}, with {counted(admin.remove(server, member), 'machine')}.")


@click.command()
@member_argument
def trust(member: str) -> None:
    """Accept a member's new key or rewritten log, once the member has confirmed it."""
    with member_client() as client:
        from metaygn_daemon.team import machines

        with client.exclusively():
            machines.trust(client.state, member)
        sync_if_possible(client)
    show(f"The keys and logs of {member} are taken as the server has them now.")


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether the server answers, what is shared and who is in the team. Exits 1 on a problem."""
    with team_client() as client:
        report = _report(client)
    if as_json:
        show_json(report)
    else:
        for label, text in _lines(report):
            show(f"{label:<10}{text}")
    sys.exit(bool(report["problem"]))


def _admins_server(url: str | None) -> "Server":
    if url is not None:
        return server_at(url)
    with team_client() as client:
        if client.state.find_membership() is None:
            raise BadInputError("this machine is in no team. Give the admin's URL with --url.")
        return client.connect()


def _report(client: "Client") -> dict[str, Any]:
    state = client.state
    membership = state.membership()
    report, machines = membership.summary(), []
    try:
        machines = client.probe()
    except MetaygnError as error:
        report["problem"] = str(error)
    report["projects"] = [
        {
            "repository": repository,
            "shares_trajectories": with_trajectories,
            "failures": state.count_sent("lesson-note", repository),
            "notes": state.count_sent("note", repository),
            "trajectories": state.count_sent("trajectory", repository),
            "held_back": client.moved(repository)._asdict(),
        }
        for repository, with_trajectories in state.projects().items()
    ]
    report["machines"] = [
        {
            "id": each.id,
            "member": each.role,
            "key": fingerprint(each.key),
            "is_this": each.id == membership.machine,
        }
        for each in machines
    ]
    report["copied_lessons"] = len(state.copied_lessons())
    report["muted"] = {"authors": state.muted("author"), "lessons": state.muted("lesson")}
    return report


def _lines(report: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Team", summary_line(report)
    shared = [_project_line(project) for project in report["projects"]]
    yield from _labelled("Shared", shared or ["nothing. Run `metaygn team share` in a project."])
    for project in report["projects"]:
        if moved := describe_moved(**project["held_back"]):
            yield "Held back", f"{moved}. Run `metaygn team share` in {project['repository']} to send it."
    yield "Received", counted(report["copied_lessons"], "lesson")
    muted = [*report["muted"]["authors"], *report["muted"]["lessons"]]
    if muted:
        yield "Muted", ", ".join(one_line(name, 63) for name in muted)
    yield from _labelled("Members", [_machine_line(machine) for machine in report["machines"]])


def _machine_line(machine: dict[str, Any]) -> str:
    which = " (this one)" if machine["is_this"] else ""
    return f"{one_line(machine['member'], 63)}, machine {machine['id']}{which}, {machine['key']}"


def _project_line(project: dict[str, Any]) -> str:
    parts = [f"lessons on {counted(project['failures'], 'failure')}", counted(project["notes"], "note")]
    if project["shares_trajectories"]:
        parts.append(counted(project["trajectories"], "trajectory", "trajectories"))
    return f"{project['repository']}: {', '.join(parts)}"


def _labelled(label: str, lines: list[str]) -> Iterator[tuple[str, str]]:
    return (("" if index else label, line) for index, line in enumerate(lines))


COMMANDS = (init, join, leave, remove, trust, status)
