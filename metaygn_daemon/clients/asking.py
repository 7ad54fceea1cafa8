"""For clients that cannot put a question to their user."""

from msgspec.structs import replace

from metaygn_daemon.clients.abilities import ABILITIES
from metaygn_daemon.model.verdicts import Permission, Verdict


def as_able(client: str, verdict: Verdict) -> Verdict:
    """There, a question becomes a denial that the user can lift.

    The agent is given the code too, as a notice may never be shown.
    """
    guard = verdict.guard
    if ABILITIES[client].asks or guard is None or guard.verdict is not Permission.ASK:
        return verdict
    reason = guard.reason
    if verdict.allow_code:
        reason += (
            f" If it is needed, ask the user to run `metaygn allow-once {verdict.allow_code}` in a terminal"
            " of their own, then repeat this exact call."
        )
    return replace(verdict, guard=replace(guard, verdict=Permission.DENY, reason=reason))
