"""Episodes that failed checks open: which one a result belongs to, and which ones it closes."""

import posixpath
from collections.abc import Collection, Sequence

from msgspec import Struct, structs

from metaygn_daemon.checks.coverage import (
    covers,
    includes,
    is_inline,
    may_have_skipped,
    may_include,
    never_started,
    within_package,
)
from metaygn_daemon.checks.file_roles import is_test_file
from metaygn_daemon.coach import recurrence
from metaygn_daemon.model.checks import Check, CheckKind, Failure, Status
from metaygn_daemon.model.episodes import Action, Ending, Observation, Round, VerifiableError
from metaygn_daemon.model.events import Event
from metaygn_daemon.model.findings import FindingKind
from metaygn_daemon.model.session import (
    FIXES,
    Change,
    FailedRun,
    Ledger,
    OpenEpisode,
    OpenFailure,
    Session,
    Task,
)
from metaygn_daemon.model.workspace import WorkspaceFacts
from metaygn_daemon.session import episode_records, relevance
from metaygn_daemon.session.episode_states import Signal, signal
from metaygn_daemon.session.net_change import changed_code
from metaygn_daemon.shell.paths import relative

MOST_OPEN = 8
MOST_FAILURES = 60
MOST_ROUNDS = 40
FAILURES_PER_ROUND = 10
GOAL_CHARACTERS = 200


class FailedCheck(Struct, kw_only=True):
    """A failed check, placed in its episode."""

    episode: OpenEpisode
    check: Check
    is_first: bool = False  # it opened the episode
    news: int | None  # which of the check's failures is worth a message, if one is
    expected: bool = False  # only tests were written, so this one may be meant to fail
    attempted: bool = False  # something was tried since the last one
    climbed: bool = False  # a failure survived that attempt
    progress: bool = False
    level: int = 0  # the episode's, just after this check
    before: Check | None = None  # the last run of the same tests, if something was changed since
    wrote_tests: bool = False  # among those changes


class Closed(Struct):
    episode: OpenEpisode
    ending: Ending


class Followed(Struct, kw_only=True):
    """What one check did to the episodes."""

    check: Check
    failed: FailedCheck | None
    closed: list[Closed]
    own_failures: bool  # after it, something fails that did not fail before the work


def follow(session: Session, task: Task, event: Event, seen: Observation, check: Check) -> Followed:
    """Enter a check that passed or failed."""
    own, failed = None, None
    if check.status is Status.FAILED:
        check = _under_known_names(check, task)
        own = _episode_of(check, task, event.agent_id)
    closed = []
    if check.status is Status.PASSED or check.passed_count:
        others = [episode for episode in task.episodes if episode is not own]
        closed = _clear(session.ledger, task, others, seen, check)
    if check.status is Status.FAILED:
        if own:
            failed = _continue(session.ledger, task, own, seen, check)
        else:
            failed = _open(session, task, event, seen, check)
    if len(task.episodes) > MOST_OPEN:
        closed.append(_close(task, task.episodes[0], Ending.ABANDONED))
    return Followed(check=check, failed=failed, closed=closed, own_failures=has_own_failures(task))


def note_code(followed: Followed, workspace: WorkspaceFacts | None) -> None:
    """Keep the snapshot that the check ran on, so that its episodes can be replayed."""
    for closed in followed.closed:
        if closed.ending is not Ending.ABANDONED:
            episode_records.note_run(closed.episode.record, workspace, is_first=False)
    if followed.failed:
        episode_records.note_run(followed.failed.episode.record, workspace, is_first=followed.failed.is_first)


def has_own_failures(task: Task) -> bool:
    return any(not red.baseline for episode in task.episodes for red in episode.red)


def note_attempt(task: Task, action: Action, changes: set[Change], paths: Sequence[str]) -> None:
    relevance.note_files(task, paths, Signal.FILE_EDITED)
    for episode in task.episodes:
        episode.changes |= changes
        if changes != {Change.WAIT}:
            episode_records.add_revision(episode.record, action)
        for red in episode.red:
            if red.baseline and recurrence.edits_are_about(paths, red.failure):
                red.baseline = False


def note_formatting(task: Task, action: Action) -> None:
    """Running a formatter is an attempt at a linter's failure, and at no other."""
    for episode in task.episodes:
        if episode.last_check.kind is CheckKind.LINT:
            episode.changes.add(Change.ENVIRONMENT)
            episode_records.add_revision(episode.record, action)


def note_pause(task: Task) -> None:
    for episode in task.episodes:
        episode.changes.add(Change.WAIT)


def note_scratch_script(task: Task) -> None:
    """A new file has been run by itself, so writing it was no fix."""
    for episode in task.episodes:
        if Change.NEW_FILE in episode.changes:
            episode.changes = episode.changes - {Change.NEW_FILE} | {Change.TESTS}


def note_script(task: Task, seen: Observation) -> None:
    """A migration or a set-up script can be the whole fix. Running what fails again is none."""
    for episode in task.episodes:
        if episode.last_check.kind is not CheckKind.SCRIPT:
            episode.changes.add(Change.SCRIPT)
            episode_records.add_revision(episode.record, seen.action)


def doubt_included(task: Task, check: Check) -> None:
    """The check did not fail, and may have run these episodes' tests without showing it."""
    for episode in task.episodes:
        if all(may_include(check, scope) for scope in {red.scope for red in episode.red}):
            signal(episode, Signal.UNREAD_RUN)


def doubt_kind(task: Task, kind: CheckKind) -> None:
    for episode in task.episodes:
        if episode.last_check.kind is kind:
            signal(episode, Signal.UNREAD_RUN)


def mark_baseline(task: Task, check: Check) -> None:
    """The check ran with the work stashed, so what fails in it was already there."""
    signatures = {failure.signature for failure in check.failures}
    for episode in task.episodes:
        for red in episode.red:
            if red.failure.signature in signatures and not recurrence.request_is_about(
                task.goal, red.failure
            ):
                red.baseline = True


def close_deleted(task: Task, names: set[str]) -> list[Closed]:
    """A scratch script or a throwaway test that is gone can never pass."""
    gone = [episode for episode in task.episodes if all(lived_in(red, names) for red in episode.red)]
    return [_close(task, episode, Ending.ABANDONED) for episode in gone]


def lived_in(red: OpenFailure, names: set[str]) -> bool:
    targets = set(map(posixpath.basename, red.scope.targets))
    tests = {posixpath.basename(file) for file in red.failure.files if is_test_file(file)}
    return any(files <= names for files in (targets, tests) if files)


def _under_known_names(check: Check, task: Task) -> Check:
    """Cut-off output names a failing test without its error. It is still the failure that we know."""
    known = {red.failure.subject: red.failure for episode in task.episodes for red in episode.red}
    known.pop("", None)
    if check.kind is not CheckKind.TEST or not known:
        return check

    def named(failure: Failure) -> Failure:
        twin = known.get(failure.subject)
        if twin is None or (twin.error and failure.error):
            return failure
        return structs.replace(failure, signature=twin.signature)

    return structs.replace(check, failures=tuple(map(named, check.failures)))


def _episode_of(check: Check, task: Task, agent_id: str) -> OpenEpisode | None:
    mine = [episode for episode in reversed(task.episodes) if episode.record.agent_id == agent_id]
    for episode in mine:
        if any(failure.signature in episode.returns for failure in check.failures):
            return episode
    for episode in mine:
        if _same_scope(episode.last_check, check):
            return episode
        if any(covers(check, red.scope, red.failure) for red in episode.red):
            return episode
    return None


def _same_scope(one: Check, other: Check) -> bool:
    return one.kind is other.kind and includes(one.scope, other.scope) and includes(other.scope, one.scope)


def _left_in(ledger: Ledger, episode: OpenEpisode, check: Check) -> list[OpenFailure]:
    edited = {path for round_ in episode.record.rounds for action in round_.revision for path in action.paths}
    return still_failing(ledger, episode.red, episode.last_check, check, edited)


def still_failing(
    ledger: Ledger, failures: list[OpenFailure], earlier: Check, check: Check, edited: Collection[str]
) -> list[OpenFailure]:
    """The earlier failures that this check does not show to be gone."""
    if check.status is Status.FAILED and check.partial:
        if any(map(never_started, check.failures)):
            return list(failures)
        return [red for red in failures if not never_started(red.failure)]
    if any(entry.finding.kind is FindingKind.SKIPPED_TEST for entry in ledger.findings):
        check = structs.replace(check, skipped=())  # the audit answers for a skip that is in the code
    elif may_have_skipped(check, earlier):
        return list(failures)
    failing = {failure.signature for failure in check.failures}
    scopes = {red.scope for red in failures}
    views = {scope: {scope, within_package(scope, check.scope, edited)} for scope in scopes}

    def is_gone(red: OpenFailure) -> bool:
        if red.failure.signature in failing:
            return False
        return any(covers(check, scope, red.failure) for scope in views[red.scope])

    return [red for red in failures if not is_gone(red)]


def _clear(
    ledger: Ledger, task: Task, episodes: list[OpenEpisode], seen: Observation, check: Check
) -> list[Closed]:
    closed = []
    for episode in episodes:
        episode.red = _left_in(ledger, episode, check)
        if not episode.red:
            episode_records.add_revision(episode.record, seen.action)
            closed.append(_close(task, episode, _ending(episode, seen.call)))
        elif check.kind is CheckKind.TEST and check.status is Status.PASSED:
            signal(episode, Signal.OTHER_TESTS_PASSED)
    return closed


def _close(task: Task, episode: OpenEpisode, ending: Ending) -> Closed:
    task.episodes = [other for other in task.episodes if other is not episode]
    return Closed(episode, ending)


def _ending(episode: OpenEpisode, passing_command: str) -> Ending:
    error = episode.record.rounds[-1].error
    if episode.changes - {Change.WAIT}:
        return Ending.FIXED
    if passing_command == error.command:
        return Ending.UNCHANGED
    # Another script that passes shows nothing about this one, which was only dropped.
    if is_inline(episode.last_check.scope):
        return Ending.ABANDONED
    if any(failure.subject for failure in error.failures):
        return Ending.UNCHANGED
    # A check that could not even start is rightly fixed by running it another way.
    return Ending.FIXED


def _open(session: Session, task: Task, event: Event, seen: Observation, check: Check) -> FailedCheck:
    goal = task.goal
    if task.request and not recurrence.goes_on(task.request):
        goal = task.request
    record = episode_records.begin(session, task, event, seen, check.scope)
    record.folder = _folder_of(check, session.project)
    episode = OpenEpisode(record=record, last_check=check, goal=goal[:GOAL_CHARACTERS])
    task.episodes.append(episode)
    _start_round(session.ledger, task, episode, seen, check)
    written_to_fail = task.changes - {Change.PROBE} == {Change.TESTS}
    failed = FailedCheck(episode=episode, check=check, is_first=True, news=0, expected=written_to_fail)
    if written_to_fail and not check.hidden:
        failed.news = None
    return failed


def _folder_of(check: Check, project: str) -> str | None:
    if check.scope.folder == project:
        return "."
    return relative(check.scope.folder, project) or None


def _continue(
    ledger: Ledger, task: Task, episode: OpenEpisode, seen: Observation, check: Check
) -> FailedCheck:
    new = [index for index, failure in enumerate(check.failures) if failure.signature not in episode.returns]
    same_check = _same_scope(episode.last_check, check)
    survivors = _survivors(episode, check, same_check=same_check)
    failed = FailedCheck(episode=episode, check=check, news=None)
    failed.progress = same_check and recurrence.shows_progress(episode.last_check, check, episode.returns)
    last_error = episode.record.rounds[-1].error
    is_same_call = seen.id is not None and seen.id == last_error.call_id  # one line can hold two checks
    failed.attempted = not is_same_call and recurrence.was_an_attempt(
        episode.changes,
        same_check=same_check,
        same_command=seen.call == last_error.command,
        new_failures=bool(new),
    )
    if same_check and episode.changes & FIXES:
        failed.before, failed.wrote_tests = episode.last_check, Change.TESTS in episode.changes
    failed.climbed = bool(survivors) and failed.attempted and not failed.progress
    if failed.climbed:
        failed.news = _count_returns(episode, check, survivors)
    elif new:
        is_first_result = all(never_started(red.failure) for red in episode.red)
        if is_first_result or episode.changes & FIXES:
            failed.news = new[0]
    changed = episode.changes - {Change.WAIT, Change.PROBE}
    if failed.climbed or new or changed:  # otherwise it was only a second look
        episode_records.add_revision(episode.record, seen.action)
        _start_round(ledger, task, episode, seen, check)
    episode.changes = set()
    signal(episode, Signal.FAILED_AGAIN)
    failed.level = episode.level
    if failed.level == 0:
        signal(episode, Signal.REPEATS_GONE)
    return failed


def _survivors(episode: OpenEpisode, check: Check, *, same_check: bool) -> set[str]:
    """The signatures of known failures that are back, although the work since was meant for them."""
    known = episode.returns.keys() - {red.failure.signature for red in episode.red if red.baseline}
    earlier = {failure for round_ in episode.record.rounds for failure in round_.error.failures}

    def survived(failure: Failure) -> bool:
        if not recurrence.is_recognisable(failure, check, same_check=same_check):
            return False
        if recurrence.says_something_new(failure, earlier):
            return False
        return relevance.was_aimed_at(failure, check, episode)

    return {
        failure.signature for failure in check.failures if failure.signature in known and survived(failure)
    }


def _count_returns(episode: OpenEpisode, check: Check, survivors: set[str]) -> int:
    """Returns the index of the failure that has come back most often."""
    for signature in survivors:
        episode.returns[signature] += 1
    indexes = [index for index, failure in enumerate(check.failures) if failure.signature in survivors]
    return max(indexes, key=lambda index: episode.returns[check.failures[index].signature])


def _start_round(ledger: Ledger, task: Task, episode: OpenEpisode, seen: Observation, check: Check) -> None:
    may_predate = ledger.last_code_edit <= task.edits_at_start and check.kind is not CheckKind.SCRIPT
    follows_source = not all(map(is_test_file, changed_code(ledger)))
    failing = {red.failure.signature: red for red in _left_in(ledger, episode, check)}
    for failure in check.failures:
        if failure.signature not in failing:
            baseline = may_predate and not recurrence.request_is_about(
                f"{task.goal}\n{task.request}", failure
            )
            failing[failure.signature] = OpenFailure(
                failure, check.scope, baseline, follows_source=follows_source
            )
        episode.returns.setdefault(failure.signature, 0)
    episode.red = list(failing.values())[-MOST_FAILURES:]
    episode.returns = dict(list(episode.returns.items())[-4 * MOST_FAILURES :])
    episode.last_check = check
    error = VerifiableError(
        check.kind, seen.call, seen.output or "", seen.exit_code, check.failures[:FAILURES_PER_ROUND], seen.id
    )
    rounds = episode.record.rounds
    rounds.append(Round(error))
    episode.runs.append(FailedRun(ledger.edit_count, tuple(failure.signature for failure in error.failures)))
    for kept in (rounds, episode.runs):
        if len(kept) > MOST_ROUNDS:
            del kept[MOST_ROUNDS // 2]
