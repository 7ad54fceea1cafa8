"""What an episode that ended in a fix has to teach."""

import posixpath
from collections.abc import Sequence

from metaygn_daemon.checks.commands import check_kinds
from metaygn_daemon.checks.coverage import never_started
from metaygn_daemon.checks.usual import without_trimmings
from metaygn_daemon.coach.attempts import edited_files, is_edit, net_lines
from metaygn_daemon.coach.hosts import reaches_another_host
from metaygn_daemon.coach.recurrence import is_distinctive
from metaygn_daemon.loop import intent
from metaygn_daemon.model.checks import CheckKind, Failure
from metaygn_daemon.model.episodes import Action
from metaygn_daemon.model.events import Place
from metaygn_daemon.model.learning import LESSON_SOURCE, Lesson
from metaygn_daemon.model.recall import Note
from metaygn_daemon.model.session import Change, Ledger, OpenEpisode
from metaygn_daemon.model.text import counted, one_line, quote
from metaygn_daemon.shell import analyse, is_quick_to_analyse

LESSONS_PER_EPISODE = 3
MOST_COMMANDS = 2
LONGEST_COMMAND = 120
LINES_QUOTED = 2  # a longer change is only measured, since one of its lines would misrepresent it
CHARACTERS_QUOTED = 160
LINES_KEPT = 20
LINE_CHARACTERS = 200


def lessons_of(episode: OpenEpisode, ledger: Ledger, place: Place) -> list[Lesson]:
    """The fix is the last attempt. Earlier ones count only for what its lines were at the start."""
    if episode.changes == {Change.TESTS} and episode.last_check.kind is CheckKind.SCRIPT:
        return []  # mending a throwaway script teaches nothing about the project
    last = episode.record.rounds[-1]
    commands = _commands(last.revision, last.error.command, ledger, place)
    edits = _edits(last.revision, commands, ledger, place)
    if not (commands or edits) and any(map(never_started, last.error.failures)):
        commands = [without_trimmings(last.revision[-1].command or "")]  # another way to run it
    if any(len(command) > LONGEST_COMMAND or reaches_another_host(command) for command in commands):
        return []
    files = tuple(dict.fromkeys(path for action in edits for path in action.paths))
    added, removed = _net_change(episode, edits)
    if edits and any(net_lines(edits)) and not (added or removed):
        return []  # it only took back a dead end
    deeds = [_describe_edits(edits, added, removed)] if edits else []
    deeds += [f"ran {quote(command, LONGEST_COMMAND)}" for command in commands]
    if not deeds:
        return []
    fix, parts = " and ".join(deeds), (files, tuple(commands), _clipped(added), _clipped(removed))
    return [
        Lesson(
            place.project, failure.signature, failure.subject or failure.error, fix, failure.message, *parts
        )
        for failure in last.error.failures[:LESSONS_PER_EPISODE]
        if is_distinctive(failure) and not _was_fixed_in_place(failure, files)
    ]


def note_of(lesson: Lesson, session_id: str, time: float | None) -> Note:
    """The entry by which a search of the memory finds it."""
    lines = [f"{quote(lesson.subject, 300)} failed, and passed after an agent {lesson.fix}."]
    if lesson.message:
        lines.append(f"It failed with {quote(lesson.message, 300)}.")
    return Note(
        source=LESSON_SOURCE + lesson.id,
        project=lesson.project,
        session_id=session_id,
        title=f"Lesson: {one_line(lesson.subject, 100)}",
        content="\n".join(lines),
        tags=("lesson",),
        time=time,
    )


def _commands(revision: Sequence[Action], failed: str, ledger: Ledger, place: Place) -> list[str]:
    """Those that set something up, whatever files they touched on the way."""
    commands = []
    for command in dict.fromkeys(action.command for action in revision):
        if command is None or command == failed or not is_quick_to_analyse(command, place):
            continue
        script = analyse(command, place)
        if check_kinds(script) - {CheckKind.SCRIPT}:
            commands.append(intent.set_up_command(script))
        elif intent.changes_environment(script) or intent.runs_project_script(script, ledger.files):
            commands.append(command)
    return list(filter(None, commands))[-MOST_COMMANDS:]


def _edits(revision: Sequence[Action], commands: list[str], ledger: Ledger, place: Place) -> list[Action]:
    def is_kept(path: str) -> bool:
        file = ledger.files.get(posixpath.join(place.project, path))
        return file is not None and not file.scratch

    edits = (action for action in revision if is_edit(action) and action.command not in commands)
    return [action for action in edits if any(map(is_kept, action.paths))]


def _net_change(episode: OpenEpisode, edits: list[Action]) -> tuple[list[str], list[str]]:
    earlier = [action for round_ in episode.record.rounds[:-1] for action in round_.revision]
    added, removed = net_lines(edits)
    # An earlier edit is a part of the fix only where the last attempt went on to change its lines.
    replaced = set(removed)
    chain = []
    for action in reversed(earlier):
        written, overwritten = net_lines([action])
        if replaced.intersection(written):
            replaced.update(overwritten)
            chain.append(action)
    return net_lines([*reversed(chain), *edits]) if chain else (added, removed)


def _describe_edits(edits: list[Action], added: list[str], removed: list[str]) -> str:
    files = edited_files(edits)
    if not (added or removed):
        return f"edited {files}"
    is_short = sum(map(len, added + removed)) <= CHARACTERS_QUOTED
    if not is_short or max(len(added), len(removed)) > LINES_QUOTED:
        return f"edited {files} ({counted(len(added), 'line')} added, {len(removed)} removed)"
    new, old = (" and ".join(quote(line, CHARACTERS_QUOTED) for line in lines) for lines in (added, removed))
    if not removed:
        return f"added {new} to {files}"
    if not added:
        return f"removed {old} from {files}"
    return f"changed {old} to {new} in {files}"


def _was_fixed_in_place(failure: Failure, files: Sequence[str]) -> bool:
    """That an error in a file was fixed by editing that file is no news."""
    if not failure.subject:
        return False
    return any(path.endswith(failure.subject) for path in files)


def _clipped(lines: list[str]) -> tuple[str, ...]:
    return tuple(line[:LINE_CHARACTERS] for line in lines[:LINES_KEPT])
