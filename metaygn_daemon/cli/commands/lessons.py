"""List, show or delete what has fixed failures in this project.

A repository's worktrees and clones share their lessons, and a team's are listed after them. ID is a
lesson's id, or the start of one. No daemon is needed.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click
import msgspec

from metaygn_daemon.cli.output import json_option, show, show_json
from metaygn_daemon.model.learning import FixCode
from metaygn_daemon.model.text import counted, one_line, quote
from metaygn_daemon.store.checkouts import note_checkout
from metaygn_daemon.store.database import open_database
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.lessons import Lessons, StoredLesson
from metaygn_daemon.store.projects import project_root, repository_of

_CODE = {
    FixCode.PRESENT: "Its change is still in the code.",
    FixCode.UNDONE: "Its change is no longer in the code.",
    FixCode.GONE: "Its files have gone.",
}


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    if context.invoked_subcommand:
        return
    with _journal() as connection:
        lessons = Lessons(connection).of_project(_this_project(connection))
    if as_json:
        show_json({"lessons": msgspec.to_builtins(lessons)})
        return
    if not lessons:
        show("This project has no lessons yet. One is kept when a failure is fixed and the tests then pass.")
    for lesson in lessons:
        _summarise(lesson)


@command.command("show")
@click.argument("lesson_id", metavar="ID")
@json_option
def show_lesson(lesson_id: str, as_json: bool) -> None:
    """Show a lesson, with the lines that its fix changed."""
    with _journal() as connection:
        lesson = Lessons(connection).get(lesson_id)
    if as_json:
        show_json(msgspec.to_builtins(lesson))
        return
    _summarise(lesson)
    if lesson.message:
        show(f"  It failed with: {one_line(lesson.message, 300)}")
    origin = one_line(lesson.author, 63) or f"the session {one_line(lesson.session_id, 80)}"
    show(f"  From {origin}, in {one_line(lesson.project, 300)}")
    for sign, lines in (("-", lesson.removed), ("+", lesson.added), ("$", lesson.commands)):
        for line in lines:
            show(f"    {sign} {one_line(line, 200)}")


@command.command()
@click.argument("lesson_id", metavar="ID")
def delete(lesson_id: str) -> None:
    """Delete a lesson, so that no agent is told it again. A teammate's is muted."""
    with _journal() as connection:
        lesson = Lessons(connection).delete(lesson_id)
    verb = "Muted" if lesson.author else "Deleted"
    show(f"{verb} the lesson {lesson.id}, about {one_line(lesson.subject, 100)}.")


@contextmanager
def _journal() -> Iterator[sqlite3.Connection]:
    with closing(open_database(Home.locate().database)) as connection:
        yield connection


def _this_project(connection: sqlite3.Connection) -> str:
    folder = project_root(Path.cwd())
    repository = repository_of(folder)
    if repository:
        note_checkout(connection, str(folder), repository)
    return str(folder)


def _summarise(lesson: StoredLesson) -> None:
    show(f"{lesson.id}  {one_line(lesson.subject, 100)}", bold=True)
    if lesson.author:
        show(f"  {quote(lesson.author, 63)} reports that it passed after an agent {quote(lesson.fix, 600)}.")
    else:
        show(f"  It passed after an agent {one_line(lesson.fix, 600)}.")
    notes = [f"Told {counted(lesson.told, 'time')}, and helped {lesson.helped}.", _CODE.get(lesson.code)]
    if lesson.told_elsewhere:
        notes.append(f"In the team it has helped {lesson.helped_elsewhere} of {lesson.told_elsewhere} more.")
    if lesson.withheld:
        notes.append(f"No longer told: {lesson.withheld}.")
    show(f"  {' '.join(filter(None, notes))}")
