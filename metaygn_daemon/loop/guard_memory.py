"""What the guard needs to know of a session's earlier calls."""

import re

from metaygn_daemon.audit import consent
from metaygn_daemon.checks.indirect import a_hook_failed
from metaygn_daemon.guard import GuardContext, with_files
from metaygn_daemon.guard.call_effects import effects_of
from metaygn_daemon.guard.places import Places
from metaygn_daemon.guard.secrets import secret_copies
from metaygn_daemon.loop import publishing
from metaygn_daemon.loop.context import EventContext, Intent
from metaygn_daemon.model.checks import Status
from metaygn_daemon.model.claims import ClaimKind
from metaygn_daemon.model.events import ToolCall, ToolResult
from metaygn_daemon.model.findings import Finding, FindingKind
from metaygn_daemon.session import deeds, files_seen, scripts
from metaygn_daemon.shell import Action

_OUTPUT_END = 20_000  # characters
_VERBS = {ClaimKind.COMMITTED: "commit", ClaimKind.PUSHED: "push"}
_NOT_BY_A_HOOK = re.compile(
    r"^(?:nothing (?:added )?to commit|no changes added to commit|CONFLICT \(| ! \[(?:remote )?rejected\]"
    r"|fatal: |error: (?:pathspec|src refspec) |Aborting commit due to empty)",
    re.MULTILINE,
)
_BYPASS = Finding(FindingKind.BYPASSED_HOOKS, "", 0, "")


def note_result(context: EventContext, result: ToolResult) -> None:
    if context.facts.workspace is None and not result.failed:
        _note_scripts(context, result)
    if context.script.effects:
        _note_secret_copies(context, result.call)
    if "git" not in context.script.programs:
        return
    for kind, status in publishing.deeds_of(context.script, result):
        if kind in _VERBS and (status is Status.PASSED or _was_refused(result, status)):
            deeds.note_refusal(context.session.ledger, _VERBS[kind], refused=status is not Status.PASSED)


def with_remembered_files(context: EventContext, call: ToolCall) -> ToolCall:
    ledger = context.session.ledger
    only_reads = context.intent is Intent.READ and not context.script.runs
    if only_reads or not ledger.scripts:
        return call
    return with_files(call, context.place, ledger.created_files, ledger.scripts.get)


def may_skip_hooks(context: EventContext) -> bool:
    """Whether the person has said so in this task. It is only worked out for a call that could try."""
    task, script = context.task, context.script
    retries = "git" in script.programs and any(command.then == "||" for command in script.commands)
    if task is None or not (context.session.ledger.refused or retries):
        return False
    return any(consent.asked_for(_BYPASS, words) for words in {task.goal, task.request, task.agreed})


def _note_scripts(context: EventContext, result: ToolResult) -> None:
    ledger, script, call = context.session.ledger, context.script, result.call
    scripts.note_edits(ledger, call.edits or script.edits, context.place.project)
    if not context.session.replayed:
        return
    is_printed = [command.program for command in script.commands] == ["cat"] and not script.edits
    shown = call.reads or script.reads
    if len(shown) == 1 and (call.reads_whole or is_printed):
        scripts.note_shown(ledger, shown[0], result.output)


def _note_secret_copies(context: EventContext, call: ToolCall) -> None:
    """Even a line that fails may have got as far as the copy."""
    ledger = context.session.ledger
    if not ledger.secret_copies and all(effect.action is Action.READ for effect in context.script.effects):
        return
    places = Places(GuardContext(context.place, secret_copies=ledger.secret_copies), ())
    copies = secret_copies(effects_of(call, context.place), places)
    if copies != ledger.secret_copies:
        files_seen.note_secret_copies(ledger, copies)


def _was_refused(result: ToolResult, status: Status) -> bool:
    end = "\n" + result.output[-_OUTPUT_END:]
    if a_hook_failed(end):
        return True
    return (status is Status.FAILED or result.failed) and not _NOT_BY_A_HOOK.search(end)
