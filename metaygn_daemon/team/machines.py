"""The team's machines: joining, leaving, and remembering what the others were seen with."""

from typing import NamedTuple

from metaygn_daemon.model.errors import BadInputError, NotFoundError
from metaygn_daemon.model.text import one_line
from metaygn_daemon.store.database import transaction
from metaygn_daemon.store.keys import Keyring, load_keyring
from metaygn_daemon.store.trajectories import TrajectoryLog
from metaygn_daemon.team import admin
from metaygn_daemon.team.server import Server, ServerError
from metaygn_daemon.team.state import State
from metaygn_daemon.trajectories.checkpoints import Checkpoint, read_checkpoint
from metaygn_daemon.trajectories.entries import BadLineError
from metaygn_daemon.trajectories.lines import parse


class Machine(NamedTuple):
    """As the server has it."""

    id: int
    role: str
    log: str
    key: str
    epoch: str
    version: int
    checkpoint: bytes | None
    has_left: bool


class Seen(NamedTuple):
    """What this home saw of a machine before."""

    role: str
    key: str
    checkpoint: bytes | None


class NotAMemberError(ServerError):
    """The server answers, and no longer has this machine."""


def join(server: Server, state: State, log: TrajectoryLog) -> Machine:
    """Joining again changes the URL, and registers the key anew if the old one was lost."""
    before = state.find_membership()
    head, signer = log.signed_head()
    with server.transaction():
        server.check_schema()
        _refuse_if_removed(server)
        role = server.row("SELECT current_user::text AS role").role
        ours = _find(read_machines(server), role, head.id)
        is_same_team = before is None or (before.name, before.role) == (server.name, role)
        if before and not (is_same_team or (ours and ours.id == before.machine)):
            raise BadInputError(
                f"this machine is in the team at {before.name}, as {before.role}. "
                "Run `metaygn team leave` first."
            )
        if ours is None:
            server.rows("INSERT INTO machines (log, key) VALUES (%s, %s)", (head.id, signer.key))
        elif not vouches_for(ours.key, load_keyring(log.home)):
            server.rows("UPDATE machines SET key = %s WHERE id = %s", (signer.key, ours.id))
        joined = _find(read_machines(server), role, head.id)
    assert joined
    with transaction(state.db):
        # A server that has lost this machine may have lost the others, and given their numbers away.
        state.db.execute("DELETE FROM team_machines WHERE id = ? OR ?", (joined.id, ours is None))
        state.join(server.whole_url, server.name, role, joined.id)
    return joined


def leave(server: Server, state: State, log: TrajectoryLog) -> None:
    """Take back all that this machine has shared."""
    with server.transaction():
        server.check_schema()
        ours = _find(read_machines(server), state.membership().role, log.log(demo=False).head().id)
        if ours:
            admin.retire(server, ours.id)


def retire_other(server: Server, state: State, machine: int) -> None:
    """One of this member's own that can no longer leave for itself."""
    membership = state.membership()
    with server.transaction():
        server.check_schema()
        own = [
            each.id for each in read_machines(server) if each.role == membership.role and not each.has_left
        ]
        if machine == membership.machine or machine not in own:
            raise NotFoundError(f"you have no other machine {machine}. `metaygn team status` lists them.")
        admin.retire(server, machine)


def read_machines(server: Server) -> list[Machine]:
    query = (
        "SELECT id, role::text, log, key, epoch::text, version, checkpoint, left_at IS NOT NULL AS has_left "
        "FROM machines ORDER BY role, id"
    )
    return [Machine(*row) for row in server.rows(query)]


def require_membership(server: Server) -> None:
    """To anybody else the tables only look empty."""
    if server.row("SELECT machines_of(current_user) AS machines").machines is None:
        _refuse_if_removed(server)
        raise _unknown_machine()


def roll_call(server: Server, state: State, log: TrajectoryLog) -> tuple[Machine, list[Machine]]:
    """This machine, and all of them. It raises if the server cannot be used."""
    membership = state.membership()
    server.check_schema()
    _refuse_if_removed(server)
    machines = read_machines(server)
    ours = _find(machines, membership.role, log.log(demo=False).head().id)
    if ours is None or ours.id != membership.machine:
        raise _unknown_machine()
    return ours, machines


def last_seen(state: State) -> dict[int, Seen]:
    rows = state.db.execute("SELECT id, role, key, checkpoint FROM team_machines")
    return {machine: Seen(*rest) for machine, *rest in rows}


def remember(state: State, machines: list[Machine]) -> None:
    """A machine keeps the key that it was first seen with, and the longest log that it has signed.

    An export holds the server to both.
    """
    with transaction(state.db):
        seen = last_seen(state)
        for machine in machines:
            if machine.has_left:
                continue
            if machine.id not in seen:
                state.db.execute(
                    "INSERT INTO team_machines (id, role, key, checkpoint) VALUES (?, ?, ?, ?)",
                    (machine.id, machine.role, machine.key, machine.checkpoint),
                )
            elif _has_grown(seen[machine.id].checkpoint, machine.checkpoint):
                update = "UPDATE team_machines SET checkpoint = ? WHERE id = ?"
                state.db.execute(update, (machine.checkpoint, machine.id))


def forget_departed(state: State, machines: list[Machine]) -> None:
    departed = [(machine.id,) for machine in machines if machine.has_left]
    state.db.executemany("DELETE FROM team_machines WHERE id = ?", departed)


def trust(state: State, role: str) -> None:
    """Forget what a member's machines were seen with, so that the server's next word is taken."""
    if not state.db.execute("DELETE FROM team_machines WHERE role = ?", (role,)).rowcount:
        raise NotFoundError(f"{one_line(role, 63)} is no member. `metaygn team status` lists them.")


def vouches_for(registered: str, keyring: Keyring) -> bool:
    """Whether the registered key is the present one, or has handed over to it."""
    return registered in (keyring.signer.key, *(handover.old for handover in keyring.handovers))


def checkpoint_in(line: bytes | None) -> Checkpoint | None:
    """None unless it is whole, and signed by the key that it names."""
    try:
        return read_checkpoint(parse(line.decode(errors="replace"))) if line else None
    except BadLineError:
        return None


def _has_grown(old_line: bytes | None, new_line: bytes | None) -> bool:
    if old_line == new_line:
        return False
    old, new = checkpoint_in(old_line), checkpoint_in(new_line)
    return new is not None and (old is None or new.size > old.size)


def _find(machines: list[Machine], role: str, log: str) -> Machine | None:
    return next(
        (each for each in machines if (each.role, each.log, each.has_left) == (role, log, False)), None
    )


def _unknown_machine() -> NotAMemberError:
    return NotAMemberError("the team's server no longer has this machine. Run `metaygn team join URL` again.")


def _refuse_if_removed(server: Server) -> None:
    if server.row("SELECT is_removed(current_user) AS removed").removed:
        raise NotAMemberError(
            "the team's admin has removed this member. Ask to be let back in, or run `metaygn team leave`."
        )
