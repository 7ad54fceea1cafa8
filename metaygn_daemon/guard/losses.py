"""Name what a call could lose, so that it can be looked up before the guard judges the call."""

from itertools import islice

from metaygn_daemon.guard.call_effects import CallEffects, effects_of, effects_with_scripts
from metaygn_daemon.guard.context import GuardContext, RuleMatch
from metaygn_daemon.guard.discards import discard_findings
from metaygn_daemon.guard.files import file_finding
from metaygn_daemon.guard.places import Places
from metaygn_daemon.guard.settings import LOOKING
from metaygn_daemon.model.events import Place, ToolCall, ToolKind
from metaygn_daemon.model.stakes import Loss

MOST_LOSSES = 1000  # the rest are judged by the call's text


def losses_of(call: ToolCall, place: Place) -> tuple[Loss, ...]:
    if call.kind is ToolKind.READ:
        return ()
    findings = _findings(call, effects_of(call, place), place)
    if call.files:
        findings += _findings(call, effects_with_scripts(call, place), place)
    losses = dict.fromkeys(finding.loss for finding in findings if finding and finding.loss)
    return tuple(islice(losses, MOST_LOSSES))


def _findings(call: ToolCall, actions: CallEffects, place: Place) -> list[RuleMatch | None]:
    changes = [effect for effect in actions.effects if effect.action not in LOOKING]
    if not (changes or actions.runs_git or call.discards_worktree):
        return []
    places = Places(GuardContext(place), ())
    return [
        *discard_findings(call, actions.commands, places),
        *(file_finding(effect, places) for effect in changes),
    ]
