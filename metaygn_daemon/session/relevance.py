"""Whether the agent is working on an open failure, or on something else while that failure stays red.

Agents edit first and check later, so a failure that was always there looks like their own. Seeing it again
after work on something else is no failed attempt.
"""

from collections.abc import Sequence

from metaygn_daemon.checks.arguments import BY_NAME
from metaygn_daemon.coach import recurrence
from metaygn_daemon.coach.prompts import is_curt
from metaygn_daemon.model.checks import Check, CheckKind, Failure
from metaygn_daemon.model.session import Change, OpenEpisode, Task
from metaygn_daemon.session.episode_states import Signal, State, can_take, is_in, signal

FAILURES_COMPARED = 5


def was_aimed_at(failure: Failure, check: Check, episode: OpenEpisode, request: str) -> bool:
    """Whether what was done since the episode's last round can have been meant for this failure."""
    if is_in(episode, State.SET_ASIDE):
        return False
    if is_in(episode, State.EXAMINED) or Change.ENVIRONMENT in episode.changes:
        return True
    paths = [path for action in episode.record.rounds[-1].revision for path in action.paths]
    if not paths or not _is_elsewhere(failure, check, episode, paths):
        return True
    return recurrence.edits_are_about(paths, failure) or recurrence.request_is_about(request, failure)


def note_files(task: Task, paths: Sequence[str], what: Signal) -> None:
    """Reading or editing a file that a failure names takes that failure up."""
    if not paths:
        return
    for episode in task.episodes:
        if not can_take(episode, what):
            continue
        if any(recurrence.edits_are_about(paths, failure) for failure in _failures(episode)):
            signal(episode, what)


def note_commit(task: Task) -> None:
    """Whoever commits over a failure has accepted it, unless they were asked to fix it."""
    for episode in task.episodes:
        if not _is_asked_for(episode, task.request):
            signal(episode, Signal.MOVED_ON)


def note_request(task: Task) -> None:
    goes_on = is_curt(task.request) or recurrence.goes_on(task.request)
    for episode in task.episodes:
        if _is_asked_for(episode, task.request):
            signal(episode, Signal.ASKED_FOR)
        elif not goes_on:
            signal(episode, Signal.MOVED_ON)


def _is_elsewhere(failure: Failure, check: Check, episode: OpenEpisode, edited: list[str]) -> bool:
    if check.kind is CheckKind.SCRIPT:
        return False
    if check.kind is CheckKind.LINT:
        return bool(failure.subject)
    if check.kind is CheckKind.TEST and not (is_in(episode, State.OTHERS_PASS) and _is_broad(check)):
        return False
    return recurrence.in_other_packages(edited, failure)


def _is_asked_for(episode: OpenEpisode, request: str) -> bool:
    return any(recurrence.request_is_about(request, failure) for failure in _failures(episode))


def _failures(episode: OpenEpisode) -> Sequence[Failure]:
    return episode.last_check.failures[:FAILURES_COMPARED]


def _is_broad(check: Check) -> bool:
    if any(each.startswith(BY_NAME) for each in check.scope.filters):
        return False
    return set(check.scope.targets) <= {".", "...", "./..."}
