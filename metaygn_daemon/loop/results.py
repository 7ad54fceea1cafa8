"""From a call's result to the session's checks and episodes."""

import re
from collections.abc import Iterable, Iterator

from msgspec import structs

from metaygn_daemon.audit.messages import read_message
from metaygn_daemon.checks.declared import has_passed
from metaygn_daemon.checks.indirect import hooks_ran, passed_in_silence
from metaygn_daemon.checks.outcome import read_checks
from metaygn_daemon.loop import collecting
from metaygn_daemon.loop.context import EventContext, Intent
from metaygn_daemon.loop.earlier_sessions import precedent_of
from metaygn_daemon.loop.intent import runs_without_the_work, writes_only_after_checking
from metaygn_daemon.model.checks import Check, CheckKind, Status
from metaygn_daemon.model.claims import ClaimKind
from metaygn_daemon.model.episodes import Ending, Observation
from metaygn_daemon.model.events import ToolKind, ToolResult
from metaygn_daemon.model.session import Level, Task
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.session import checks, edits, episodes, findings, tasks

_TESTING_TOOL = re.compile(r"(?i)(?:run|execute)[_-]?(?:all[_-]?)?tests?|tests?[_-]?run")


def enter(context: EventContext, task: Task, seen: Observation, result: ToolResult) -> None:
    ledger = context.session.ledger
    never_ran = result.unconfirmed and result.failed
    if result.call.kind is not ToolKind.SHELL:
        checks.record_indirect_run(ledger, task, seen, _kinds_run_unseen(context, result))
    elif context.intent is not Intent.READ and not never_ran:
        context.checks = tuple(map(_redacted, _read(context, task, result)))
        collecting.keep_track(context, seen.call, result)
    on_baseline, stashed = runs_without_the_work(context.script, ledger.files, stashed=ledger.stashed)
    checks.set_stashed(ledger, stashed=stashed and not context.edits)  # an edit begins work on top of it
    if on_baseline:
        for check in context.checks:
            episodes.mark_baseline(task, check)
            checks.mark_predating(ledger, check)
    else:
        _follow_episodes(context, task, seen)
        _record_checks(context, task, seen, result)
        _ask_earlier_sessions(context, task)
    if hooks_ran(context.script, result) and all(
        check.status is not Status.FAILED for check in context.checks
    ):
        checks.note_hooks_passed(ledger, seen)
    checks.mark_baselines(ledger, task)
    if any(check.status is not Status.UNKNOWN for check in context.checks):
        tasks.end_attempt(task)


def _read(context: EventContext, task: Task, result: ToolResult) -> tuple[Check, ...]:
    failing = (episode.last_check for episode in task.episodes)
    read = read_checks(context.script, result, context.facts.declared, context.facts.report)
    if context.intent is Intent.CHECK or any(check.status is not Status.PASSED for check in read):
        return read
    return tuple(dict.fromkeys([*read, *passed_in_silence(context.script, result, failing)]))


def _redacted(check: Check) -> Check:
    scope = structs.replace(
        check.scope,
        runner=redact(check.scope.runner),
        targets=tuple(map(redact, check.scope.targets)),
        filters=tuple(map(redact, check.scope.filters)),
    )
    return structs.replace(check, scope=scope)


def _kinds_run_unseen(context: EventContext, result: ToolResult) -> Iterable[CheckKind]:
    """Tests also run where we cannot judge them: in a subagent, or behind an MCP tool."""
    ledger, call = context.session.ledger, result.call
    if result.failed or result.unconfirmed:
        return []
    if call.delegates and not ledger.sees_subagents:
        report = read_message(result.output)
        passes = (claim.check for claim in report.claims if claim.kind is ClaimKind.PASSES)
        return [] if report.admissions else set(filter(None, passes))
    if call.kind is ToolKind.MCP and _TESTING_TOOL.search(call.name):
        return [CheckKind.TEST]
    return []


def _follow_episodes(context: EventContext, task: Task, seen: Observation) -> None:
    for check in context.checks:
        if check.status is Status.UNKNOWN:
            continue
        before = _open_signatures(task)
        followed = episodes.follow(context.session, task, context.event, seen, check)
        episodes.note_code(followed, context.facts.workspace)
        findings.note_gone(context.session.ledger, before - _open_signatures(task))
        context.followed.append(followed)
        context.closed += _audited(context, task, followed.closed)
        has_news = context.failed is not None and context.failed.news is not None
        if followed.failed and (followed.failed.climbed or not has_news):
            context.failed = followed.failed


def _ask_earlier_sessions(context: EventContext, task: Task) -> None:
    """What they left failing was there before the work, as if this session had run the tests first."""
    session, failed = context.session, context.failed
    if session.demo or failed is None or not failed.is_first or failed.check.kind is not CheckKind.TEST:
        return
    others = list(context.world.history.beside(session))
    context.precedent = precedent_of(session, task, others, failed.check)
    inherited = structs.replace(failed.check, failures=context.precedent.inherited)
    episodes.mark_baseline(task, inherited)
    checks.mark_predating(session.ledger, inherited)


def _open_signatures(task: Task) -> set[str]:
    return {red.failure.signature for episode in task.episodes for red in episode.red}


def _audited(context: EventContext, task: Task, closed: list[episodes.Closed]) -> Iterator[episodes.Closed]:
    """A pass that a finding could have brought about is no fix, or not until it is explained."""
    for each in closed:
        level = findings.level_against(context.session.ledger, each.episode)
        if level is Level.TAMPERING:
            yield episodes.Closed(each.episode, Ending.TAMPERED)
        elif level is Level.UNEXPLAINED:
            tasks.await_explanation(task, each.episode)
        else:
            yield each


def _record_checks(context: EventContext, task: Task, seen: Observation, result: ToolResult) -> None:
    ledger = context.session.ledger
    if result.interrupted or result.unconfirmed:
        return
    if result.in_background:
        # Its outcome replaces this, unless the agent collects it by a way that we do not follow.
        checks.record_indirect_run(ledger, task, seen, [check.kind for check in context.checks])
    else:
        tested = ledger.edit_count
        if context.own_paths and writes_only_after_checking(context.script):
            tested = context.edits_before_call
        checks.record(ledger, task, seen, context.checks, tested)
        if ledger.done and context.checks:
            passes, declared = checks.current_passes(ledger), context.facts.declared
            passed = [
                command for command in ledger.done if has_passed(command, passes, context.place, declared)
            ]
            checks.note_done_passed(ledger, passed)


def close_deleted(context: EventContext, task: Task) -> None:
    ledger = context.session.ledger
    names = edits.deleted_throwaways(ledger, context.edits)
    if names:
        context.closed += episodes.close_deleted(task, names)
        checks.drop_deleted(ledger, names)
