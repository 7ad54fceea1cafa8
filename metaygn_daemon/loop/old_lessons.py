"""Lessons that 0.1.0 stored. It kept only their words, and did not audit the change behind them."""

import re

from msgspec import structs

from metaygn_daemon.audit.diff import Revision, audit, audit_command
from metaygn_daemon.checks.file_roles import is_code, is_test_file
from metaygn_daemon.coach.hosts import reaches_another_host
from metaygn_daemon.model.events import Place
from metaygn_daemon.model.learning import Lesson
from metaygn_daemon.shell import analyse

_QUOTED = re.compile(r"«([^«»]*)»")
_BRANCH = re.compile(r"\b(?:if|elif|case|when|unless|try|except|catch|rescue)\b|\?")


def with_parts(lesson: Lesson) -> Lesson:
    """Its files, line or command, as its words give them."""
    if lesson.fix.startswith("ran "):
        return structs.replace(lesson, commands=tuple(_QUOTED.findall(lesson.fix)))
    files, _, line = lesson.fix.partition(" («")
    added = _QUOTED.findall(f"«{line}")
    return structs.replace(lesson, files=tuple(_QUOTED.findall(files)), added=tuple(added))


def objection(lesson: Lesson) -> str:
    """Why the audit would have refused it, or could not have cleared it. Empty if it may be told."""
    place = Place(lesson.project, lesson.project, "/")
    for command in lesson.commands:
        if command.endswith("…") or reaches_another_host(command):
            return "its command is cut short, or fetches from another host"
        if audit_command(analyse(command, place)):
            return "its command gets round a check"
    if lesson.commands:
        return ""
    if any(is_test_file(path) or not is_code(path) for path in lesson.files):
        return "it changed a test, or a file that is not code"
    if not (lesson.files and lesson.added):
        return "too little of its change was kept to audit it"
    line = lesson.added[0]
    if _BRANCH.search(line):
        return "it added a branch, which may be a special case for the test"
    findings = audit([Revision(path, "", f"{line}\n") for path in lesson.files])
    return f"its change {findings[0].phrase}" if findings else ""
