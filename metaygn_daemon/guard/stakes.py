"""Decide from the files at stake whether a loss is worth a question, a line to the person, or nothing.

    What the call would lose                                      Answer
    nothing                                                       no opinion
    saved: this session's own work, or files outside the project  no opinion
    saved: other files of the project                             tell the person
    through git: work that is not this session's                  ask, naming the files
    anything that is not saved                                    ask, saying why

A stash loses nothing, so it asks only when it would take files from under another session.
"""

import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from metaygn_daemon.guard.places import Places
from metaygn_daemon.model.stakes import Loss, LossKind
from metaygn_daemon.model.text import counted, quote
from metaygn_daemon.model.workspace import FileAtRisk, GitState
from metaygn_daemon.privacy.redact import redact

FILES_NAMED = 3
LONGEST_NAME = 80


class Weighed(NamedTuple):
    question: str = ""  # what to add to the rule's reason; empty when there is nothing to ask
    saved: tuple[str, ...] = ()  # files that the person should be told of


def weigh(loss: Loss, found: Sequence[FileAtRisk], places: Places, *, strict: bool) -> Weighed:
    """With `strict`, a saved copy is no reason to keep quiet."""
    files = [file for file in found if not _can_be_made_again(file, places)]
    foreign = [file for file in files if file.author != places.context.session_id]
    if loss.kind is LossKind.STASH:
        return Weighed(_whose([file for file in foreign if file.author], places))
    unsaved = _why_unsaved([file for file in files if file.unsaved], places)
    if foreign and (strict or loss.kind is LossKind.DISCARD):
        return Weighed(f"{_whose(foreign, places)} {unsaved or 'A copy is saved for `metaygn undo`.'}")
    if unsaved:
        return Weighed(unsaved)
    return Weighed(saved=tuple(file.path for file in foreign if places.in_workspace(file.path)))


def name_files(paths: Sequence[str], project: str) -> str:
    names = [_name(path, project) for path in paths[:FILES_NAMED]]
    if len(paths) <= FILES_NAMED:
        return ", ".join(names)
    return f"{', '.join(names)} and {counted(len(paths) - FILES_NAMED, 'more file')}"


def _name(path: str, project: str) -> str:
    """A long name keeps its end, which tells one file from another."""
    name = redact(min(path, posixpath.relpath(path, project), key=len))
    if len(name) > LONGEST_NAME:
        name = "…" + name[1 - LONGEST_NAME :]
    return quote(name, LONGEST_NAME)


def _can_be_made_again(file: FileAtRisk, places: Places) -> bool:
    return file.state is not GitState.CHANGED and places.is_generated(file.path)


def _whose(files: Sequence[FileAtRisk], places: Places) -> str:
    persons = [file.path for file in files if file.author is None]
    sessions = [file.path for file in files if file.author is not None]
    sentences = []
    if persons:
        sentences.append(f"The user's work is in {name_files(persons, places.project)}.")
    if sessions:
        sentences.append(f"Another session's work is in {name_files(sessions, places.project)}.")
    return " ".join(sentences)


def _why_unsaved(files: Sequence[FileAtRisk], places: Places) -> str:
    """Give the first file's reason, with the files that share it."""
    if not files:
        return ""
    why = files[0].unsaved
    alike = [file.path for file in files if file.unsaved == why]
    sentence = f"No copy is saved of {name_files(alike, places.project)}: {why}."
    if len(alike) < len(files):
        sentence += f" Nor is one of {counted(len(files) - len(alike), 'other file')}."
    return sentence
