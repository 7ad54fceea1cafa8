"""What `install`, `uninstall` and `up` share: whose settings, which changes, and how they are shown."""

import difflib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from metaygn_daemon.cli import lifecycle
from metaygn_daemon.cli.api import find_daemon
from metaygn_daemon.cli.output import show, tell
from metaygn_daemon.clients.install import INSTALLERS
from metaygn_daemon.clients.install.draft import Draft, FileUpdate
from metaygn_daemon.clients.install.installer import Installer, Transport, Wiring
from metaygn_daemon.clients.install.launchers import write_launchers
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.text import counted
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.projects import project_root
from metaygn_daemon.store.settings_file import load_settings

agents_argument = click.argument(
    "agents", nargs=-1, type=click.Choice(list(INSTALLERS)), metavar="[AGENT]..."
)
scope_option = click.option(
    "--scope",
    type=click.Choice(["user", "project"]),
    default="user",
    help="Every project (the default), or only the one that you are in.",
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")

_CREDENTIAL = re.compile(r"(?<=Bearer )[^\s\"]+")


def chosen(home: Home, names: Sequence[str], scope: str = "user") -> list[Installer]:
    """The installers with these names; without any, all of them."""
    project = current_project() if scope == "project" else None
    installers = [INSTALLERS[name](home, project) for name in dict.fromkeys(names or INSTALLERS)]
    if project == Path.home().resolve() or (project and any(i.folder == i.user_folder() for i in installers)):
        raise MetaygnError(f"{project} holds your own settings. Go to a project, or leave out `--scope`.")
    return installers


def current_project() -> Path:
    return project_root(Path.cwd())


def wiring(home: Home, transport: Transport | None = None) -> Wiring:
    """A running daemon's port counts, since `serve --port` overrides the settings."""
    settings, address = load_settings(home).daemon, find_daemon(home)
    port = address.port if address and not lifecycle.runs_old_settings(home) else settings.port
    return Wiring(port, settings.fail_closed, transport)


def plan(home: Home, installers: Sequence[Installer], transport: Transport | None = None) -> Draft:
    draft = Draft(home)
    for installer in installers:
        installer.install(draft, wiring(home, transport))
    return draft


def has_stale_hooks(installer: Installer) -> bool:
    """As after a change of port, token or `fail_closed`."""
    return installer.installed_hooks() != installer.hooks(Draft(installer.home), wiring(installer.home))


def command_for(installers: Sequence[Installer]) -> str:
    scope = " --scope project" if installers[0].project else ""
    return f"metaygn install {' '.join(installer.name for installer in installers)}{scope}"


def install(draft: Draft, installers: Sequence[Installer]) -> None:
    write_launchers(draft.home)
    changed = apply(draft)
    for installer in installers:
        show(f"{installer.title}: {'installed' if changed else 'already installed'}.", fg="green")
        for obstacle in installer.obstacles():
            tell(f"{installer.title} will not run the hooks yet: {obstacle}", fg="yellow")
    if changed and installers[0].project:
        tell("These settings hold no secret, but they name paths on this machine. Keep them out of commits.")
    if changed:
        tell("Restart any agent that is open now, so that it reads its new settings.")


def apply(draft: Draft) -> bool:
    changes = _worth_showing(draft, draft.apply())
    copies: Counter[tuple[str, Path | None]] = Counter()
    for change in changes:
        verb = _verb(change, "Created", "Changed", "Removed")
        if change.is_settings:
            show(f"{verb} {change.path}")
        else:
            copies[verb, change.tidy_up_to] += 1
    for (verb, folder), count in copies.items():
        show(f"{verb} {counted(count, 'file')} of subagents and skills in {folder}")
    if backup := next((change.backup for change in changes if change.backup), None):
        show(f"The earlier settings are kept in {backup.parent}")
    for note in draft.notes:
        tell(note)
    return bool(changes)


def preview(draft: Draft) -> None:
    changes = _worth_showing(draft, draft.changes)
    for change in changes:
        show(f"Would {_verb(change, 'create', 'change', 'remove')} {change.path}", bold=True)
        if change.is_settings:
            _show_difference(change)
    for note in draft.notes:
        tell(note)
    if not changes:
        show("Nothing would change.")


def _worth_showing(draft: Draft, changes: list[FileUpdate]) -> list[FileUpdate]:
    """Not our own records."""
    return [
        change for change in changes if change.path.parent != draft.home.data or change.path.suffix != ".json"
    ]


def _verb(change: FileUpdate, create: str, alter: str, remove: str) -> str:
    return create if change.old is None else remove if change.new is None else alter


def _show_difference(change: FileUpdate) -> None:
    from metaygn_daemon.privacy.redact import redact

    old, new = ((content or b"").decode().splitlines() for content in (change.old, change.new))
    for line in list(difflib.unified_diff(old, new, n=0, lineterm=""))[2:]:
        show(redact(_CREDENTIAL.sub("…", line)), fg={"+": "green", "-": "red"}.get(line[0]))
