"""Following failures from one check to the next: which episode a result belongs to, and what it clears."""

from msgspec import structs

from metaygn_daemon.checks.coverage import covers, includes, is_inline, never_started, within_package
from metaygn_daemon.coach import recurrence
from metaygn_daemon.loop.attention import was_aimed_at
from metaygn_daemon.loop.context import EventContext, FailedCheck
from metaygn_daemon.loop.records import Observation
from metaygn_daemon.loop.tasks import stable_id
from metaygn_daemon.model.checks import Check, CheckKind, Failure, Status
from metaygn_daemon.model.episodes import Action, Ending, Episode, Round, VerifiableError
from metaygn_daemon.model.session import FIXES, Change, OpenEpisode, OpenFailure, Task

MOST_OPEN = 8
MOST_RED = 60
MOST_ROUNDS = 40
MOST_ACTIONS = 30
FAILURES_PER_ROUND = 10
GOAL_KEPT = 200  # characters


def append_action(actions: list[Action], action: Action) -> None:
    if not actions or actions[-1] is not action:
        actions.append(action)
        del actions[:-MOST_ACTIONS]


def new_record(turn: EventContext, task: Task, seen: Observation, what: object) -> Episode:
    attempt = list(task.attempt)
    append_action(attempt, seen.action)
    return Episode(
        id=stable_id(task.id, turn.session.event_count, seen.id, what),
        session_id=turn.session.id,
        task_id=task.id,
        agent_id=turn.event.agent_id,
        model=turn.session.model,
        initial_attempt=attempt,
        opened_at=turn.event.time,
    )


def follow(turn: EventContext, task: Task, seen: Observation, check: Check) -> FailedCheck | None:
    """Enter one check's result. Episodes that it clears go to `turn.cleared`."""
    failed = check.status is Status.FAILED
    if failed:
        check = _under_known_names(check, task)
    own = _episode_of(check, task, turn.event.agent_id) if failed else None
    for episode in list(task.episodes):
        if episode is not own and (not failed or check.passed_count):
            _clear(turn, task, episode, seen, check)
    if not failed:
        return None
    return _continue(turn, task, own, seen, check) if own else _open(turn, task, seen, check)


def mark_baseline(task: Task, check: Check) -> None:
    """The check ran with the work stashed, so what fails in it was already there."""
    signatures = {failure.signature for failure in check.failures}
    for episode in task.episodes:
        for red in episode.red:
            if red.failure.signature in signatures and not recurrence.request_is_about(
                task.goal, red.failure
            ):
                red.baseline = True


def _under_known_names(check: Check, task: Task) -> Check:
    """Cut-off output names a failing test without its error. It is still the failure that we know."""
    known = {red.failure.subject: red.failure for episode in task.episodes for red in episode.red}
    if check.kind is not CheckKind.TEST or not known:
        return check

    def named(failure: Failure) -> Failure:
        twin = known.get(failure.subject) if failure.subject else None
        same = twin and not (twin.error and failure.error)
        return structs.replace(failure, signature=twin.signature) if twin and same else failure

    return structs.replace(check, failures=tuple(map(named, check.failures)))


def _episode_of(check: Check, task: Task, agent_id: str) -> OpenEpisode | None:
    mine = [episode for episode in reversed(task.episodes) if episode.record.agent_id == agent_id]
    for episode in mine:
        if any(failure.signature in episode.returns for failure in check.failures):
            return episode
    for episode in mine:
        if _same_scope(episode.last_check, check) or any(
            covers(check, r.scope, r.failure) for r in episode.red
        ):
            return episode
    return None


def _same_scope(one: Check, other: Check) -> bool:
    return one.kind is other.kind and includes(one.scope, other.scope) and includes(other.scope, one.scope)


def _still_red(episode: OpenEpisode, check: Check) -> list[OpenFailure]:
    """The earlier failures that this check does not show to be gone."""
    if check.status is Status.FAILED and check.partial:
        got_going = not any(map(never_started, check.failures))
        return [red for red in episode.red if not (got_going and never_started(red.failure))]
    failing = {failure.signature for failure in check.failures}
    edited = {path for round_ in episode.record.rounds for action in round_.revision for path in action.paths}
    scopes = {red.scope for red in episode.red}
    views = {scope: {scope, within_package(scope, check.scope, edited)} for scope in scopes}
    return [
        red
        for red in episode.red
        if red.failure.signature in failing
        or not any(covers(check, scope, red.failure) for scope in views[red.scope])
    ]


def _clear(turn: EventContext, task: Task, episode: OpenEpisode, seen: Observation, check: Check) -> None:
    episode.red = _still_red(episode, check)
    if episode.red:
        episode.others_pass |= check.kind is CheckKind.TEST and check.status is Status.PASSED
        return
    append_action(episode.record.rounds[-1].revision, seen.action)
    task.episodes = [other for other in task.episodes if other is not episode]
    turn.cleared.append((episode, _ending(episode, task, seen.call)))


def _ending(episode: OpenEpisode, task: Task, passing_command: str) -> Ending:
    error = episode.record.rounds[-1].error
    if not episode.tampered_files.isdisjoint(task.tampering):
        return Ending.TAMPERED
    if episode.changes - {Change.WAIT}:
        return Ending.FIXED
    if passing_command == error.command:
        return Ending.UNCHANGED
    # Another script that passes shows nothing about this one, which was only dropped.
    if is_inline(episode.last_check.scope):
        return Ending.ABANDONED
    # A check that could not even start is rightly fixed by running it another way.
    return Ending.UNCHANGED if any(failure.subject for failure in error.failures) else Ending.FIXED


def _open(turn: EventContext, task: Task, seen: Observation, check: Check) -> FailedCheck:
    goal = task.goal if recurrence.goes_on(task.request) else task.request or task.goal
    episode = OpenEpisode(
        record=new_record(turn, task, seen, check.scope), last_check=check, goal=goal[:GOAL_KEPT]
    )
    task.episodes.append(episode)
    if len(task.episodes) > MOST_OPEN:
        turn.cleared.append((task.episodes.pop(0), Ending.ABANDONED))
    written_to_fail = task.changes - {Change.PROBE} == {Change.TESTS}
    _enter(turn, task, episode, seen, check)
    news = None if written_to_fail and not check.hidden else 0
    return FailedCheck(episode=episode, check=check, news=news, expected=written_to_fail)


def _continue(
    turn: EventContext, task: Task, episode: OpenEpisode, seen: Observation, check: Check
) -> FailedCheck:
    new = [i for i, failure in enumerate(check.failures) if failure.signature not in episode.returns]
    baseline = {red.failure.signature for red in episode.red if red.baseline}
    same_check = _same_scope(episode.last_check, check)
    earlier = {failure for round_ in episode.record.rounds for failure in round_.error.failures}
    back = {
        failure.signature
        for failure in check.failures
        if failure.signature in episode.returns
        and failure.signature not in baseline
        and recurrence.is_recognisable(failure, check, same_check=same_check)
        and not recurrence.says_something_new(failure, earlier)
        and was_aimed_at(failure, check, episode, task)
    }
    progress = same_check and recurrence.shows_progress(episode.last_check, check, episode.returns)
    attempted = recurrence.was_an_attempt(
        episode.changes,
        same_check=same_check,
        same_command=seen.call == episode.record.rounds[-1].error.command,
        new_failures=bool(new),
    )
    climbed = bool(back) and attempted and not progress
    if climbed:
        for signature in back:
            episode.returns[signature] += 1
        levels = [episode.returns[f.signature] if f.signature in back else 0 for f in check.failures]
        news: int | None = levels.index(max(levels))
    else:
        is_first_result = all(never_started(red.failure) for red in episode.red)
        news = new[0] if new and (episode.changes & FIXES or is_first_result) else None
    if climbed or new or episode.changes - {Change.WAIT, Change.PROBE}:  # otherwise it was only a second look
        append_action(episode.record.rounds[-1].revision, seen.action)
        _enter(turn, task, episode, seen, check)
    episode.changes, episode.others_pass, episode.in_doubt = set(), False, False
    episode.escalated = episode.escalated and episode.level > 0
    episode.set_aside = episode.set_aside and not new
    return FailedCheck(
        episode=episode, check=check, news=news, attempted=attempted, climbed=climbed, progress=progress
    )


def _enter(turn: EventContext, task: Task, episode: OpenEpisode, seen: Observation, check: Check) -> None:
    """Start a round with this failure."""
    untouched = (
        check.kind is not CheckKind.SCRIPT and turn.session.ledger.last_code_edit <= task.edits_at_start
    )
    red = {red.failure.signature: red for red in _still_red(episode, check)}
    for failure in check.failures:
        if failure.signature not in red:
            baseline = untouched and not recurrence.request_is_about(f"{task.goal}\n{task.request}", failure)
            red[failure.signature] = OpenFailure(failure, check.scope, baseline)
        episode.returns.setdefault(failure.signature, 0)
    episode.red = list(red.values())[-MOST_RED:]
    episode.returns = dict(list(episode.returns.items())[-4 * MOST_RED :])
    episode.last_check = check
    error = VerifiableError(
        check.kind, seen.call, seen.output or "", seen.exit_code, check.failures[:FAILURES_PER_ROUND], seen.id
    )
    rounds = episode.record.rounds
    rounds.append(Round(error))
    if len(rounds) > MOST_ROUNDS:
        del rounds[MOST_ROUNDS // 2]
