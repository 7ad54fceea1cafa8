"""Stage 12: close episodes and tasks into records, lessons and outcomes."""

import posixpath

from msgspec import structs

from metaygn_daemon.checks.file_roles import is_test_file
from metaygn_daemon.coach.attempts import summarise
from metaygn_daemon.loop import stopped_calls, trials
from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.loop.evidence import doubt_failures
from metaygn_daemon.loop.tasks import closed, end_task, has_own_failures, is_verified
from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.model.episodes import Action, Ending
from metaygn_daemon.model.events import EditKind, EventKind
from metaygn_daemon.model.learning import Lesson
from metaygn_daemon.model.session import Change, Ledger, OpenEpisode, OpenFailure, Phase, Task
from metaygn_daemon.model.text import quote
from metaygn_daemon.model.verdicts import Decision

LESSONS_PER_EPISODE = 3


def run(turn: EventContext) -> None:
    trials.follow_skill(turn)
    if (task := turn.task) is None:
        if turn.event.kind is EventKind.STOP and turn.session.phase is Phase.WORKING:
            turn.session.phase = Phase.WAITING
        return
    if turn.sighting and turn.critique and any(message.kind is turn.critique.kind for message in turn.said):
        turn.sighting.episode.record.rounds[-1].critique = turn.critique
    if turn.edits:
        _drop_deleted_scripts(turn, task)
    trials.settle(turn, task)
    trials.begin(turn, task)
    for episode, ending in turn.cleared:
        _close(turn, episode, ending)
    stopped_calls.follow(turn, task)
    if turn.event.kind is EventKind.STOP and turn.decision is not Decision.REVISE:
        _stop(turn, task)
    elif turn.event.kind is EventKind.SESSION_END:
        turn.effects += end_task(turn.session, turn.event.time)


def _drop_deleted_scripts(turn: EventContext, task: Task) -> None:
    """A scratch script or a throwaway test that is gone can never pass."""
    ledger = turn.session.ledger
    gone = {
        posixpath.basename(edit.path)
        for edit in turn.edits
        if edit.kind is EditKind.DELETE and _was_throwaway(edit.path, task, ledger)
    }
    for episode in list(task.episodes) if gone else ():
        if all(_lived_in(red, gone) for red in episode.red):
            task.episodes = [other for other in task.episodes if other is not episode]
            turn.cleared.append((episode, Ending.ABANDONED))
            if all(other.last_check.kind is not episode.last_check.kind for other in task.episodes):
                doubt_failures(ledger, [episode.last_check.kind])


def _was_throwaway(path: str, task: Task, ledger: Ledger) -> bool:
    file = ledger.files.get(path)
    return file is None or (file.created_in == task.id and is_test_file(path))


def _lived_in(red: OpenFailure, names: set[str]) -> bool:
    targets = set(map(posixpath.basename, red.scope.targets))
    tests = {posixpath.basename(file) for file in red.failure.files if is_test_file(file)}
    return any(files and files <= names for files in (targets, tests))


def _close(turn: EventContext, episode: OpenEpisode, ending: Ending) -> None:
    session = turn.session
    turn.effects.append(closed(episode.record, ending, session, turn.event.time))
    if ending is not Ending.FIXED or session.demo or not turn.world.settings.memory.lessons:
        return
    if episode.changes == {Change.TESTS} and episode.last_check.kind is CheckKind.SCRIPT:
        return  # mending a throwaway script teaches nothing about the project
    last = episode.record.rounds[-1]
    fix = summarise(structs.replace(last, revision=[a for a in last.revision if not _is_scratch(a, turn)]))
    for failure in last.error.failures[:LESSONS_PER_EPISODE]:
        # That an error in a file was fixed by editing that file is no news.
        if (subject := failure.subject or failure.error) and fix != f"edited {quote(subject, 60)}":
            turn.effects.append(Lesson(session.project, failure.signature, subject, fix))


def _is_scratch(action: Action, turn: EventContext) -> bool:
    files = (turn.session.ledger.files.get(posixpath.join(turn.place.project, path)) for path in action.paths)
    return bool(action.paths) and all(file is None or file.scratch for file in files)


def _stop(turn: EventContext, task: Task) -> None:
    session = turn.session
    if turn.event.background_pending:
        return
    if session.ledger.last_code_edit <= task.edits_at_start and not has_own_failures(task):
        session.phase = Phase.WAITING
    else:
        session.phase = Phase.VERIFIED if is_verified(session.ledger) else Phase.UNVERIFIED
    if not task.episodes:
        turn.effects += end_task(session, turn.event.time)
