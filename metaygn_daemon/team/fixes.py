"""A lesson as it travels between machines."""

from pathlib import PurePosixPath

from msgspec import Struct

from metaygn_daemon.loop.lessons import LINE_CHARACTERS, LINES_KEPT, LONGEST_COMMAND, MOST_COMMANDS
from metaygn_daemon.model.learning import Lesson
from metaygn_daemon.model.text import one_line, plain

MOST_FIXES = 5  # for one failure, from one machine
_LONGEST_TEXT = 600


class Fix(Struct):
    """How a lesson has fared on one machine, with the lesson itself if it was learned there."""

    id: str
    told: int = 0
    helped: int = 0
    lesson: Lesson | None = None


def tamed(lesson: Lesson, repository: str, signature: str, author: str = "") -> Lesson:
    """Short and plain, and with no file outside the project."""
    return Lesson(
        project=repository,
        signature=signature,
        subject=one_line(lesson.subject, _LONGEST_TEXT),
        fix=one_line(lesson.fix, _LONGEST_TEXT),
        message=one_line(lesson.message, _LONGEST_TEXT),
        files=tuple(filter(_is_inside_project, _lines(lesson.files))),
        commands=tuple(plain(command[:LONGEST_COMMAND]) for command in lesson.commands[:MOST_COMMANDS]),
        added=_lines(lesson.added),
        removed=_lines(lesson.removed),
        author=author,
    )


def _lines(lines: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(plain(line[:LINE_CHARACTERS]) for line in lines[:LINES_KEPT])


def _is_inside_project(name: str) -> bool:
    path = PurePosixPath(name)
    return not path.is_absolute() and ".." not in path.parts
