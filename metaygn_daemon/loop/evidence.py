"""The latest check of each kind, which is what the stop gate holds a claim against."""

import re
from collections.abc import Iterable

from metaygn_daemon.audit.claims import read_claims
from metaygn_daemon.checks.arguments import VARIANT
from metaygn_daemon.checks.coverage import may_include, never_started
from metaygn_daemon.loop.context import EventContext, Intent
from metaygn_daemon.loop.records import Observation
from metaygn_daemon.model.checks import Check, CheckKind, Scope, Status
from metaygn_daemon.model.events import ToolKind, ToolResult
from metaygn_daemon.model.session import Evidence, Ledger, Task
from metaygn_daemon.model.text import one_line

_DELEGATING_TOOLS = frozenset({"Agent", "Task"})
_TESTING_TOOL = re.compile(r"(?i)(?:run|execute)[_-]?(?:all[_-]?)?tests?|tests?[_-]?run")
_RUNS_EVERYTHING = re.compile(r" (?:all|checks?|ci|pre-?commit|validate|verify)$")
_WHOLE_PARTS = ("only ", "task ", VARIANT)  # filters that choose a package or a suite, and run all of it
_OUTPUT_END = 3000  # characters
_PASSING = re.compile(
    r"^ok {1,2}\t|\b\d{1,6} pass(?:ed|ing)?\b|\tpass\t|[✓✔]\W{1,3}\w{0,20}test|checks were successful"
    r"|completed with 'success'",
    re.MULTILINE,
)
_FAILING = re.compile(r"FAIL|\b[1-9]\d{0,5} fail|\t(?:fail|pending)\t")


def enter_checks(turn: EventContext, seen: Observation, result: ToolResult) -> None:
    ledger = turn.session.ledger
    if result.interrupted or result.unconfirmed:
        return
    if result.in_background:
        # Its outcome replaces this, unless the agent collects it by a way that we do not follow.
        _enter_secondhand(ledger, [check.kind for check in turn.checks], seen)
        return
    # A failure is entered last, so that it stands where one line ran two checks of a kind.
    for check in sorted(turn.checks, key=lambda check: check.status is Status.FAILED):
        if check.status is Status.UNKNOWN and check.passed_count == 0:
            continue
        if check.failures and all(map(never_started, check.failures)) and _adds_nothing(check, ledger):
            continue
        if check.status is Status.PASSED:
            _doubt_what_it_includes(turn, check)
        for episode in ledger.task.episodes if ledger.task and check.status is not Status.FAILED else ():
            episode.in_doubt |= all(may_include(check, scope) for scope in {red.scope for red in episode.red})
        before = ledger.evidence.pop(check.kind, None)
        ledger.evidence[check.kind] = Evidence(
            status=check.status,
            command=one_line(seen.call, 200),
            edit=ledger.edit_count,
            failing=check.failures[0].subject if check.failures else "",
            narrowed=_is_narrowed(check.scope) and not _is_full_pass(before, ledger),
            passed_count=check.passed_count,
        )


def mark_baselines(ledger: Ledger, task: Task) -> None:
    for kind, evidence in ledger.evidence.items():
        red = [red for episode in task.episodes if episode.last_check.kind is kind for red in episode.red]
        if red:
            evidence.baseline = all(failure.baseline for failure in red)


def enter_hearsay(turn: EventContext, seen: Observation, result: ToolResult) -> None:
    """Tests also run where we cannot judge them: in a subagent, a commit hook, CI or an unknown tool."""
    ledger, call = turn.session.ledger, result.call
    if result.failed or result.unconfirmed or turn.intent is not Intent.OTHER:
        return
    kinds: Iterable[CheckKind] = ()
    if call.name in _DELEGATING_TOOLS and not ledger.sees_subagents:
        claims = read_claims(result.output)
        kinds = () if claims.admits_failure else claims.checks
    elif call.kind is ToolKind.MCP and _TESTING_TOOL.search(call.name):
        kinds = [CheckKind.TEST]
    elif call.kind is ToolKind.SHELL and ledger.edit_count and not turn.script.reads:
        end = result.output[-_OUTPUT_END:]
        kinds = [CheckKind.TEST] if _PASSING.search(end) and not _FAILING.search(end) else ()
    _enter_secondhand(ledger, kinds, seen)


def doubt_failures(ledger: Ledger, kinds: Iterable[CheckKind] = CheckKind) -> None:
    """They may no longer hold, so they contradict no claim."""
    for kind in kinds:
        if (evidence := ledger.evidence.get(kind)) and evidence.status is Status.FAILED:
            evidence.status, evidence.secondhand = Status.UNKNOWN, True


def _enter_secondhand(ledger: Ledger, kinds: Iterable[CheckKind], seen: Observation) -> None:
    for kind in kinds:
        for episode in ledger.task.episodes if ledger.task else ():
            episode.in_doubt |= episode.last_check.kind is kind
        if not _is_full_pass(ledger.evidence.get(kind), ledger):
            ledger.evidence.pop(kind, None)
            ledger.evidence[kind] = Evidence(
                status=Status.UNKNOWN,
                command=one_line(seen.call, 200),
                edit=ledger.edit_count,
                secondhand=True,
            )


def _doubt_what_it_includes(turn: EventContext, passed: Check) -> None:
    """Go's tests compile the code, a build checks types, and `make check` may do anything."""
    ledger = turn.session.ledger
    kinds = {episode.last_check.kind for episode, _ in turn.cleared}
    if turn.task:
        kinds -= {episode.last_check.kind for episode in turn.task.episodes}
    guessed = {CheckKind.TYPECHECK} if passed.kind is CheckKind.BUILD else set()
    if _RUNS_EVERYTHING.search(passed.scope.runner):
        guessed = {CheckKind.BUILD, CheckKind.TYPECHECK, CheckKind.LINT}
    kinds |= {
        kind for kind in guessed & ledger.evidence.keys() if ledger.evidence[kind].edit < ledger.edit_count
    }
    doubt_failures(ledger, kinds)


def _adds_nothing(not_started: Check, ledger: Ledger) -> bool:
    """A mistyped command takes nothing from a pass on the same code."""
    return _is_full_pass(ledger.evidence.get(not_started.kind), ledger)


def _is_narrowed(scope: Scope) -> bool:
    return any(not each.startswith(_WHOLE_PARTS) for each in scope.filters)


def _is_full_pass(evidence: Evidence | None, ledger: Ledger) -> bool:
    if evidence is None or evidence.status is not Status.PASSED or evidence.narrowed:
        return False
    return evidence.edit >= ledger.last_code_edit
