"""Adding, changing and deleting entries."""

import sys
from typing import Any

import click

from metaygn_daemon.cli import remains
from metaygn_daemon.cli.memory.asking import (
    KINDS,
    TYPES,
    ask,
    call_daemon,
    options,
    project_named,
    project_option,
    report,
)
from metaygn_daemon.cli.output import confirm, json_option, tell
from metaygn_daemon.memory import rendering
from metaygn_daemon.memory.shapes import entry_path
from metaygn_daemon.model.text import counted, decode_file
from metaygn_daemon.store.home import Home

_about_options = options(
    click.option("--type", type=TYPES, help="[default for a new entry: reference]"),
    click.option("--kind", type=KINDS, help="Episodic happened once; semantic holds in general."),
    click.option("--confidence", type=click.IntRange(1, 5)),
    click.option("--context", help="The discussion that led to it."),
    click.option("--tag", "tags", multiple=True, help="Repeatable."),
    click.option(
        "--link", "links", type=int, multiple=True, metavar="ID", help="A related entry. Repeatable."
    ),
)
_yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")


@click.command()
@click.argument("title")
@click.argument("content", default="-")
@_about_options
@click.option("--ticket", help="Keeps the entry active until the ticket is closed.")
@click.option("--domain", help="One of `memory.domains`.")
@click.option("--session-id", envvar="CLAUDE_CODE_SESSION_ID", help="The agent's session that it belongs to.")
@project_option
@json_option
def add(content: str, as_json: bool, **fields: Any) -> None:
    """Remember something. Without CONTENT, it is read from stdin."""
    saved = ask("POST", "", _given(fields | {"content": _text(content)}))
    similar = ask("GET", "/suggestions", entry=saved["id"])
    text = f"{rendering.saved(saved)}\n{rendering.suggestions(similar)}".strip()
    report(saved | {"suggestions": similar["suggestions"]}, text, as_json=as_json)
    if similar["suggestions"] and not as_json:
        tell("Answer a suggestion with `metaygn memory accept ID` or `reject ID`.", dim=True)
    if saved["notice"]:
        tell(saved["notice"], dim=True)


@click.command()
@click.argument("entry")
@click.option("--title")
@click.option("--content", help="The new content, or - for stdin.")
@_about_options
@click.option("--untag", multiple=True, metavar="TAG", help="A tag to remove.")
@click.option("--unlink", type=int, multiple=True, metavar="ID", help="A link to remove.")
@json_option
def edit(entry: str, untag: tuple[str, ...], unlink: tuple[int, ...], as_json: bool, **fields: Any) -> None:
    """Change an entry. With no option, its content opens in your editor."""
    current = call_daemon("GET", entry_path(entry), peek=True)
    changes = _given(fields)
    if "content" in changes:
        changes["content"] = _text(changes["content"])
    elif not (changes or untag or unlink):
        if not sys.stdin.isatty():
            raise click.UsageError("Say what to change, for instance with --content.")
        changes = _given({"content": click.edit(current["content"], extension=".md")})
    changes["tags"] = [*set(current["tags"]) - {tag.casefold() for tag in untag}, *fields["tags"]]
    changes["links"] = [*set(current["links"]) - set(unlink), *fields["links"]]
    edited = call_daemon("PATCH", entry_path(entry), changes)
    report(edited, rendering.headline(edited), as_json=as_json)


@click.command()
@click.argument("entries", nargs=-1, required=True, metavar="ENTRY...")
@_yes_option
def delete(entries: tuple[str, ...], yes: bool) -> None:
    """Delete entries for good."""
    found = {entry: call_daemon("GET", entry_path(entry), peek=True) for entry in entries}
    confirm("\n".join([*map(rendering.headline, found.values()), "Delete for good?"]), yes=yes)
    distinct = {about["id"]: entry for entry, about in found.items()}
    answers = [call_daemon("DELETE", entry_path(entry)) for entry in distinct.values()]
    _tell_of_deletion(sum(answer["deleted"] for answer in answers), answers[-1].get("notice"))


@click.command()
@click.option("--project", "-p", help="A project's folder or name.")
@click.option("--session", help="A session's label, or the agent's id for it.")
@_yes_option
def forget(project: str | None, session: str | None, yes: bool) -> None:
    """Delete every entry of a project or of a session, for good."""
    if not (project or session):
        raise click.UsageError("Give --project, --session or both.")
    what = _given({"project": project_named(project) if project else None, "session": session})
    named = " and ".join(f"{name} {value}" for name, value in what.items())
    confirm(f"Delete every entry of {named} for good?", yes=yes)
    answer = ask("POST", "/forget", what)
    _tell_of_deletion(answer["deleted"], answer.get("notice"))
    sys.exit(not answer["deleted"])


def _tell_of_deletion(deleted: int, notice: str | None) -> None:
    tell(f"Deleted {counted(deleted, 'entry', 'entries')}.")
    if notice:
        tell(notice)
    remains.report(remains.find(Home.locate()))


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, ())}


def _text(argument: str) -> str:
    if argument != "-":
        return argument
    if sys.stdin.isatty():
        tell("Type the content, then Ctrl-D.", dim=True)
    return decode_file(sys.stdin.buffer.read(), "stdin")


COMMANDS = (add, edit, delete, forget)
