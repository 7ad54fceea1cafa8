"""Putting files back.

An undo is planned from the session's own changes, and enters the history as a step of that session, so it can
be taken back in turn. It replaces only content that is saved, one whole file at a time: killed at any point
it has lost nothing, and running it again finishes the work.
"""

import os
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct, structs

from metaygn_daemon.model.errors import NotFoundError
from metaygn_daemon.model.text import quote
from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.shell.paths import is_within
from metaygn_daemon.store.database import transaction
from metaygn_daemon.workspace import restore
from metaygn_daemon.workspace.content_ids import is_file
from metaygn_daemon.workspace.history import History
from metaygn_daemon.workspace.recorder import Workspace
from metaygn_daemon.workspace.records import Change, Moment, MomentKind
from metaygn_daemon.workspace.restore import BY_SOMEONE_ELSE, GONE, Step
from metaygn_daemon.workspace.targets import locate

UNDONE_NAME = "undone"  # a file in the store, whose time tells the daemon that there is news
BY_A_LATER_CALL = "a later call has changed it"
CONTESTED = "another session's command was running too, and may have made the change"
FORCIBLE = (BY_SOMEONE_ELSE, BY_A_LATER_CALL, CONTESTED)


class Request(Struct, frozen=True, kw_only=True):
    to: Literal["prompt", "green", "start"] = "prompt"
    call: str | None = None  # only this call, instead
    redo: bool = False  # the latest undo, instead
    paths: tuple[str, ...] = ()  # absolute files or folders; empty for all
    force: bool = False


class LeftAlone(Struct, frozen=True):
    path: str
    reason: str


class Plan(Struct, frozen=True, kw_only=True):
    session: str
    what: str  # to follow "undo" or "redo"
    redoes: int | None = None  # the number of the undo that it takes back
    whole: bool = True  # it is not limited to some paths
    steps: tuple[Step, ...] = ()
    left: tuple[LeftAlone, ...] = ()
    gaps: tuple[str, ...] = ()  # why files may be missing from it
    notes: tuple[str, ...] = ()


class _Span(Struct, frozen=True):
    what: str
    start: Moment
    moments: Sequence[Moment]  # those whose changes are taken back
    single: bool = False  # one call or one undo, and not all that came after a point
    expired: bool = False

    @property
    def gaps(self) -> tuple[str, ...]:
        gaps = [moment.gap for moment in self.moments if moment.gap]
        if self.expired:
            gaps.append("the session's first snapshots have expired")
        return tuple(dict.fromkeys(gaps))


def plan(workspace: Workspace, session_id: str, request: Request) -> Plan:
    """Nothing in the project is touched."""
    with workspace.locked():
        workspace.catch_up()
        history = workspace.history
        span = _span(history, history.timeline(session_id), request)
        chosen = [locate(path) for path in request.paths]
        paths = _by_path(history.changes_since(span.start.number), chosen)
        workspace.look_at([path for path in paths if _is_beyond_snapshots(workspace, path)])
        steps, left = _decide(workspace, span, chosen, force=request.force)
        wanted = [step.wanted for step in steps if is_file(step.wanted)]
        gone = set(wanted).difference(content for content, _ in history.contents.read_each(wanted))
        return Plan(
            session=session_id,
            what=span.what,
            redoes=span.start.number if request.redo else None,
            whole=not chosen,
            steps=tuple(step for step in steps if step.wanted not in gone),
            left=(*left, *(LeftAlone(step.path, GONE) for step in steps if step.wanted in gone)),
            gaps=span.gaps,
            notes=_notes(span.start.head, history.latest()[1]),
        )


def apply(workspace: Workspace, planned: Plan) -> Plan:
    """Returns what was done. A file that has changed since the plan was made is left alone."""
    if not planned.steps:
        return planned
    with workspace.locked():
        moment = _begin(workspace, planned)
        failed = restore.carry_out(planned.steps, workspace.history.contents)
        moment.ended_at = time.time()
        workspace.conclude(moment)
        undo = workspace.history.moment(planned.redoes)
        if undo and planned.whole and not (failed or planned.left):
            undo.redone = True
            workspace.history.save_moment(undo)
        (workspace.store / UNDONE_NAME).touch(mode=0o600)
        while workspace.rescue():
            pass
    return structs.replace(
        planned,
        steps=tuple(step for step in planned.steps if step.path not in failed),
        left=(*planned.left, *(LeftAlone(path, reason) for path, reason in failed.items())),
    )


def _span(history: History, timeline: list[Moment], request: Request) -> _Span:
    if not timeline:
        raise NotFoundError("this session has no snapshots, or they have expired.")
    if request.redo:
        undos = [moment for moment in timeline if moment.kind is MomentKind.UNDO and not moment.redone]
        undo = _last([undo for undo in undos if history.changes_by(undo)], "there is no undo to take back.")
        return _Span(undo.label, undo, [undo], single=True)
    if request.call:
        calls = [moment for moment in timeline if moment.call == request.call]
        call = _last(
            calls, f"the session has no call {request.call!r} that could write. `--list` shows them."
        )
        return _Span(f"the call {quote(redact(call.label))}", call, [call], single=True)
    prompts = [moment for moment in timeline if moment.kind is MomentKind.PROMPT]
    if request.to == "green":
        greens = [moment for moment in timeline if moment.green]
        start = _last(greens, "no check has passed in this session with no failure open.")
        what = f"the changes since {quote(redact(start.label))} passed"
    elif request.to == "prompt" and prompts:
        start, what = prompts[-1], "the last turn"
    else:
        expired = timeline[0].kind is not MomentKind.START
        return _Span("the whole session", timeline[0], timeline, expired=expired)
    return _Span(what, start, [moment for moment in timeline if moment.number > start.number])


def _last(moments: list[Moment], otherwise: str) -> Moment:
    if not moments:
        raise NotFoundError(otherwise)
    return moments[-1]


def _by_path(changes: list[Change], chosen: Sequence[str]) -> dict[str, list[Change]]:
    by_path = defaultdict(list)
    for change in changes:
        if not chosen or any(is_within(change.path, path) for path in chosen):
            by_path[change.path].append(change)
    return dict(sorted(by_path.items()))


def _is_beyond_snapshots(workspace: Workspace, path: str) -> bool:
    entry = workspace.tree.get(path)
    return entry is None or entry.named_only


def _decide(
    workspace: Workspace, span: _Span, chosen: Sequence[str], *, force: bool
) -> tuple[list[Step], list[LeftAlone]]:
    history = workspace.history
    in_span = {moment.number for moment in span.moments}
    in_session = {moment.number for moment in history.timeline(span.start.session)}
    # A path that is both named and forced goes back whoever changed it.
    anybodys = force and bool(chosen) and not span.single
    kinds: dict[int | None, MomentKind] = {}
    if not span.single:
        kinds = {moment.number: moment.kind for moment in span.moments}
    steps, left = [], []
    for path, recorded in _by_path(history.changes_since(span.start.number), chosen).items():
        changes = _standing(recorded, kinds)
        own = [change for change in changes if anybodys or change.moment in in_span]
        entry = workspace.tree.get(path)
        present = entry.content if entry else None
        if not own or present == own[0].before:
            continue
        step = Step(path, present, own[0].before)
        if own[0].unsaved:
            left.append(LeftAlone(path, f"it was not saved, as {own[0].unsaved}"))
        elif entry and entry.unsaved:
            left.append(LeftAlone(path, f"what is there now could not be saved, as {entry.unsaved}"))
        elif force or _is_all_own(step, own):
            steps.append(step)
        else:
            left.append(LeftAlone(path, _conflict(own, changes, in_session)))
    return steps, left


def _standing(changes: list[Change], kinds: Mapping[int | None, MomentKind]) -> list[Change]:
    """One path's changes, less those that have been taken back.

    An undo is not work to be undone, or the next would bring back the damage that it mended. An undo or a
    redo returns the file to an earlier content, and with that to the changes that had led there.
    """
    standing: list[Change] = []
    led_to = {changes[0].before: standing}
    for change in changes:
        kind = kinds.get(change.moment)
        if kind in (MomentKind.UNDO, MomentKind.REDO) and change.after in led_to:
            standing = led_to[change.after]
        elif kind is MomentKind.UNDO:  # it went further back than these changes go
            standing = []
        else:
            standing = [*standing, change]
        led_to[change.after] = standing
    return standing


def _is_all_own(step: Step, own: list[Change]) -> bool:
    """Whether these changes lead from the wanted content to the present one with nobody's work in between."""
    # Bringing back a deleted file takes nothing from anybody.
    if step.present is not None and any(change.contested for change in own):
        return False
    found = [*(change.before for change in own[1:]), step.present]
    return found == [change.after for change in own]


def _conflict(own: list[Change], changes: list[Change], in_session: set[int]) -> str:
    others = [change for change in changes if change.snapshot > own[0].snapshot and change not in own]
    if others and all(change.moment in in_session for change in others):
        return BY_A_LATER_CALL
    if not others and any(change.contested for change in own):
        return CONTESTED
    return BY_SOMEONE_ELSE


def _notes(then: str | None, now: str | None) -> tuple[str, ...]:
    if then == now:
        return ()
    before, after = (commit[:10] if commit else "no commit" for commit in (then, now))
    return (f"HEAD has moved from {before} to {after}. Undo restores files, not branches or stashes.",)


def _begin(workspace: Workspace, planned: Plan) -> Moment:
    """Write down what is about to be done, and have it on the disk before any file is touched."""
    history = workspace.history
    for killed in history.running():
        if killed.kind is not MomentKind.CALL:
            restore.remove_drafts(map(os.fsdecode, killed.named))
            workspace.conclude(killed)
    workspace.look_at([step.path for step in planned.steps if is_file(step.present)])
    moment = Moment(
        session=planned.session,
        kind=MomentKind.UNDO if planned.redoes is None else MomentKind.REDO,
        label=planned.what,
        started_at=time.time(),
        running=True,
        named={os.fsencode(step.path): step.wanted for step in planned.steps},
    )
    with transaction(workspace.history.connection):
        workspace.enter(moment)
    workspace.history.connection.execute("PRAGMA wal_checkpoint(FULL)")
    return moment
