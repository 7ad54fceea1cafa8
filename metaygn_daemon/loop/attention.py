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

FAILURES_COMPARED = 5


def was_aimed_at(failure: Failure, check: Check, episode: OpenEpisode, task: Task) -> bool:
    """Whether what was done since the episode's last round can have been meant for this failure."""
    paths = [path for action in episode.record.rounds[-1].revision for path in action.paths]
    if episode.set_aside:
        return False
    if episode.examined or not paths or Change.ENVIRONMENT in episode.changes:
        return True
    if check.kind is CheckKind.LINT:
        elsewhere = bool(failure.subject)
    elif check.kind is CheckKind.TEST:
        elsewhere = episode.others_pass and _is_broad(check) and recurrence.in_other_packages(paths, failure)
    else:
        elsewhere = check.kind is not CheckKind.SCRIPT and recurrence.in_other_packages(paths, failure)
    return (
        not elsewhere
        or recurrence.edits_are_about(paths, failure)
        or recurrence.request_is_about(task.request, failure)
    )


def note_files(task: Task, paths: Sequence[str], *, read: bool) -> None:
    """Reading or editing a file that a failure names takes that failure up."""
    for episode in task.episodes if paths else ():
        if (episode.set_aside or (read and not episode.examined)) and any(
            recurrence.edits_are_about(paths, failure) for failure in _failures(episode)
        ):
            episode.examined, episode.set_aside = read, False


def note_commit(task: Task) -> None:
    """Whoever commits over a failure has accepted it, unless they were asked to fix it."""
    for episode in task.episodes:
        if not _is_asked_for(episode, task):
            episode.examined, episode.set_aside = False, True


def note_request(task: Task) -> None:
    goes_on = is_curt(task.request) or recurrence.goes_on(task.request)
    for episode in task.episodes:
        if _is_asked_for(episode, task):
            episode.set_aside = False
        elif not goes_on:
            episode.examined, episode.set_aside = False, True


def _is_asked_for(episode: OpenEpisode, task: Task) -> bool:
    return any(recurrence.request_is_about(task.request, failure) for failure in _failures(episode))


def _failures(episode: OpenEpisode) -> Sequence[Failure]:
    return episode.last_check.failures[:FAILURES_COMPARED]


def _is_broad(check: Check) -> bool:
    scope = check.scope
    by_name = any(each.startswith(BY_NAME) for each in scope.filters)
    return not by_name and set(scope.targets) <= {".", "...", "./..."}
