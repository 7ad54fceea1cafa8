"""What a run shows of the project's checks that later sessions can use."""

from metaygn_daemon.checks import breadth
from metaygn_daemon.checks.usual import repeatable_line
from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.model.checks import CheckKind, Status
from metaygn_daemon.model.episodes import Ending
from metaygn_daemon.model.learning import CommandPassed, Flake
from metaygn_daemon.session import versions
from metaygn_daemon.session.episodes import Closed

MOST_FLAKES = 3  # when more tests recover at once, it is their surroundings that did


def passed_commands(context: EventContext) -> list[CommandPassed]:
    if len(context.checks) != 1 or context.seen is None:
        return []
    check, project = context.checks[0], context.place.project
    if check.status is not Status.PASSED or check.kind is CheckKind.SCRIPT or check.in_ci:
        return []
    if check.scope.folder != project or check.scope.filters or not breadth.is_whole(check.scope, project):
        return []
    line = repeatable_line(context.seen.call, context.script)
    if not line or line == context.known.commands.get(check.kind):
        return []
    return [CommandPassed(context.session.project, check.kind, line)]


def flakes(context: EventContext, closed: Closed) -> list[Flake]:
    """The very same command passed, with no change, pause or prompt since it failed."""
    episode, seen = closed.episode, context.seen
    if (
        closed.ending is not Ending.UNCHANGED
        or episode.changes
        or episode.last_check.kind is not CheckKind.TEST
    ):
        return []
    if seen is None or seen.call != episode.record.rounds[-1].error.command:
        return []
    if not (episode.runs and versions.is_same_as(context.session.ledger, episode.runs[-1].edit)):
        return []
    tests = {failure.subject for failure in episode.last_check.failures} - {""}
    if len(tests) > MOST_FLAKES:
        return []
    return [Flake(context.session.project, test) for test in sorted(tests)]
