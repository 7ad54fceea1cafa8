"""Whether the agent is working on an open failure, or on something else while that failure stays red.

Agents edit first and check later, so a failure that was always there looks like their own. Seeing it again
after work on something else is no failed attempt. What changed decides that, and no prompt's wording does.
"""

from collections.abc import Sequence

from metaygn_daemon.checks.arguments import BY_NAME
from metaygn_daemon.coach import attempts, recurrence
from metaygn_daemon.model.checks import Check, CheckKind, Failure
from metaygn_daemon.model.session import Change, OpenEpisode, Task
from metaygn_daemon.session.episode_states import Signal, State, can_take, is_in, signal

FAILURES_COMPARED = 5


def was_aimed_at(failure: Failure, check: Check, episode: OpenEpisode) -> bool:
    """Whether what was done since the episode's last round can have been meant for this failure."""
    paths = [path for action in episode.record.rounds[-1].revision for path in action.paths]
    if recurrence.edits_are_about(paths, failure) or _reworks_last_attempt(episode):
        return True
    if is_in(episode, State.SET_ASIDE):
        return False
    if is_in(episode, State.EXAMINED) or Change.ENVIRONMENT in episode.changes:
        return True
    return not paths or not _is_elsewhere(failure, check, episode, paths)


def note_files(task: Task, paths: Sequence[str], what: Signal) -> bool:
    """Reading or editing a file that a failure names takes that failure up. Returns whether any was."""
    if not paths:
        return False
    is_taken_up = False
    for episode in task.episodes:
        if can_take(episode, what) and recurrence.share_a_topic(paths, _files_named(episode)):
            signal(episode, what)
            is_taken_up = True
    return is_taken_up


def note_break(task: Task) -> None:
    """What follows a commit or a new request is other work, unless its changes show otherwise."""
    for episode in task.episodes:
        signal(episode, Signal.MOVED_ON)


def _reworks_last_attempt(episode: OpenEpisode) -> bool:
    *earlier, latest = episode.record.rounds
    before = earlier[-1].revision if earlier else episode.record.initial_attempt
    return attempts.reworks(latest.revision, before)


def _is_elsewhere(failure: Failure, check: Check, episode: OpenEpisode, edited: list[str]) -> bool:
    if check.kind is CheckKind.SCRIPT:
        return False
    if check.kind is CheckKind.LINT:
        return bool(failure.subject)
    if check.kind is CheckKind.TEST and not (is_in(episode, State.OTHERS_PASS) and _is_broad(check)):
        return False
    return recurrence.in_other_packages(edited, failure)


def _files_named(episode: OpenEpisode) -> set[str]:
    failures = episode.last_check.failures[:FAILURES_COMPARED]
    return {file for failure in failures for file in recurrence.files_of(failure)}


def _is_broad(check: Check) -> bool:
    if any(each.startswith(BY_NAME) for each in check.scope.filters):
        return False
    return set(check.scope.targets) <= {".", "...", "./..."}
