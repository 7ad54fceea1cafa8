"""What the team's commands share."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from metaygn_daemon.cli.output import tell
from metaygn_daemon.model.errors import BadInputError, MetaygnError
from metaygn_daemon.model.text import well_formed
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.projects import is_portable, project_root, repository_of, typed_address
from metaygn_daemon.store.settings_file import load_settings
from metaygn_daemon.team import require_extra

if TYPE_CHECKING:
    from metaygn_daemon.team.client import Client, Synced
    from metaygn_daemon.team.server import Server

_LONGEST_REPOSITORY = 400

yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
member_argument = click.argument("member", type=well_formed)


def team_client() -> AbstractContextManager["Client"]:
    require_extra()
    from metaygn_daemon.team.client import open_client

    home = Home.locate()
    return open_client(home, load_settings(home).trajectories)


@contextmanager
def member_client() -> Iterator["Client"]:
    """Of a machine that has joined a team."""
    with team_client() as client:
        client.state.membership()
        yield client


def server_at(url: str) -> "Server":
    require_extra()
    from metaygn_daemon.team.server import Server, check_url

    check_url(url)
    return Server(url)


def sync(client: "Client", *, resend: bool = False) -> "Synced":
    from metaygn_daemon.team.embedding import local_model

    return client.sync(local_model(load_settings(Home.locate()).memory), resend=resend)


def sync_if_possible(client: "Client") -> None:
    try:
        sync(client)
    except MetaygnError as error:
        tell(f"It takes effect at a later sync, because {error}")


def repository_named(given: str | None) -> str:
    """By a folder, by its address, or the one that we are in."""
    folder = Path(given or ".").expanduser()
    if given and not folder.exists():
        return typed_address(given) or given.lower()
    root = project_root(folder.resolve())
    repository = repository_of(root)
    if repository is None or not is_portable(repository) or len(repository) > _LONGEST_REPOSITORY:
        raise BadInputError(
            f"{root} is not in a git repository with a remote, by whose address a team knows a project. "
            "Add one with `git remote add origin URL`."
        )
    return repository
