"""Review a session as its project stands now, or a branch with no session. Neither needs the daemon."""

import sqlite3
from contextlib import closing

from msgspec import structs

from metaygn_daemon.audit.diff import Revision, audit
from metaygn_daemon.checks.file_roles import is_named_as_test, is_test_file
from metaygn_daemon.coach.recurrence import share_a_topic
from metaygn_daemon.engine import texts
from metaygn_daemon.engine.check_facts import load_declared
from metaygn_daemon.engine.world import build_world
from metaygn_daemon.loop import runner
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.model.events import Event, EventKind
from metaygn_daemon.model.findings import FindingKind
from metaygn_daemon.model.session import FindingEntry, Level, Session
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.model.text import counted
from metaygn_daemon.model.trust import Trust
from metaygn_daemon.proving.store import new_proofs
from metaygn_daemon.reports.review import ChangedFile, Review, ShownFinding, review_of
from metaygn_daemon.session.net_change import net_changes
from metaygn_daemon.shell.paths import relative
from metaygn_daemon.store import credentials
from metaygn_daemon.store.home import Home
from metaygn_daemon.workspace.branch import Branch
from metaygn_daemon.workspace.credentials import learn_credentials
from metaygn_daemon.workspace.history import History
from metaygn_daemon.workspace.recorder import Workspace
from metaygn_daemon.workspace.texts import read_texts

MOST_TESTS = 50
_WITHOUT_SNAPSHOTS = "There are no snapshots of this session, so this rests on what its hooks reported."


def review_session(
    home: Home, settings: Settings, connection: sqlite3.Connection, session: Session
) -> Review:
    """It blocks. It also changes the session and stores nothing, so give it a copy."""
    if not (session.workspace_cursor and History.exists(home, session.project)):
        review = review_of(connection, session, session.ledger.findings, ())
        return structs.replace(review, note=_WITHOUT_SNAPSHOTS)
    learn_credentials(home, session.project)
    world = build_world(home, settings, connection)
    event = Event(client=session.client, name="review", kind=EventKind.OTHER, session_id=session.id)
    with closing(Workspace(home, session.project, settings.snapshots)) as workspace:
        workspace.catch_up()
        seen = workspace.history.facts(session.id, session.workspace_cursor)
        facts = Facts(workspace=seen, declared=load_declared(world.place_of(session, event)))
        facts = structs.replace(facts, proofs=new_proofs(home, session))
        facts = texts.reader(facts, session, lists_tests=True)(workspace)
        runner.catch_up(session, event, world, facts)
        findings = _in_net_diff(session, workspace.history)
    review = review_of(connection, session, findings, facts.test_files)
    if seen.gap:
        review.note = f"Some changes may be missing: {seen.gap}."
    return review


def review_branch(root: str, base: str) -> Review:
    credentials.learn(root)
    branch = Branch(root, base)
    revisions = [Revision(path, before, after) for path, before, after in branch.changed_texts()]
    source = [revision.path for revision in revisions if not is_test_file(revision.path)]
    tests = [path for path in branch.paths if is_named_as_test(path) and share_a_topic([path], source)]
    findings = audit(revisions, tests=branch.texts_at_base(tests[:MOST_TESTS]))
    files = [ChangedFile(path, status) for path, status in branch.changes.items()]
    if not files:
        return Review(
            session_id=None, verdict=Trust.UNCHANGED, reason=f"Nothing differs from {branch.base[:12]}."
        )
    return Review(
        session_id=None,
        verdict=Trust.UNPROVEN,
        reason=f"{counted(len(findings), 'finding')} since {branch.base[:12]}. No check was run.",
        files=files,
        findings=[ShownFinding.of(finding) for finding in findings],
    )


def _in_net_diff(session: Session, history: History) -> list[FindingEntry]:
    """Each edit was audited as it came. The whole diff gives today's lines, and clears a moved test."""
    entries = session.ledger.findings
    suspected = {entry.finding.path for entry in entries}
    may_have_moved = any(entry.finding.kind is FindingKind.DELETED_TEST for entry in entries)
    files = {relative(path, session.project): file for path, file in net_changes(session.ledger).items()}
    wanted = {
        path: file
        for path, file in files.items()
        if file.seen and (path in suspected or (may_have_moved and is_test_file(path)))
    }
    known = read_texts(
        history, {side for file in wanted.values() for side in (file.origin, file.content) if side}
    )
    revisions = [
        Revision(path, known.get(file.origin or ""), known.get(file.content or ""))
        for path, file in wanted.items()
        if all(side in known for side in (file.origin, file.content) if side)
    ]
    audited = {revision.path for revision in revisions}
    net = {finding.key: finding for finding in audit(revisions)}
    kept = []
    for entry in entries:
        finding = net.pop(entry.finding.key, None)
        if finding or entry.hides or entry.level is Level.TAMPERING or entry.finding.path not in audited:
            kept.append(structs.replace(entry, finding=finding or entry.finding))
    listed = {(entry.finding.kind, entry.finding.path) for entry in kept if entry.hides}
    return kept + [
        FindingEntry(finding) for finding in net.values() if (finding.kind, finding.path) not in listed
    ]
