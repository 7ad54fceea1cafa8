"""What a person reads before merging: the verdict, and all the evidence behind it."""

import re
import sqlite3
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from metaygn_daemon.model.checks import CheckKind, Status
from metaygn_daemon.model.claims import WeighedClaim
from metaygn_daemon.model.findings import Finding
from metaygn_daemon.model.proof import Proof
from metaygn_daemon.model.session import Evidence, FileRecord, FindingEntry, Ledger, Level, Session
from metaygn_daemon.model.trust import Trust
from metaygn_daemon.session import checks, proofs
from metaygn_daemon.session.net_change import net_changes
from metaygn_daemon.session.verdict import verdict_of
from metaygn_daemon.shell.paths import is_within, relative
from metaygn_daemon.store.journal import Entry

MOST_STOPS = 100
_STOPS = """
SELECT id, entry FROM events WHERE session = (SELECT number FROM sessions WHERE id = ?)
AND note IN ('ask', 'deny') ORDER BY id DESC LIMIT ?
"""
_LATER_RESULTS = """
SELECT entry FROM events WHERE session = (SELECT number FROM sessions WHERE id = ?)
AND id > ? AND kind = 'tool-result' AND instr(entry, ?) LIMIT 20
"""


class ChangedFile(Struct):
    path: str  # relative to the project
    status: str  # added, modified or deleted


class CheckRun(Struct):
    kind: CheckKind
    command: str
    status: Status
    current: bool
    passed: int | None
    proved: bool  # MetaYGN ran it itself
    failed: int | None = None


class StillFailing(Struct):
    kind: CheckKind
    subject: str
    message: str
    current: bool
    failed_before: bool


class ShownFinding(Struct):
    kind: str
    level: str  # tampering or disclosure
    path: str  # empty for a command
    line: int | None
    text: str
    what: str  # in words, such as "skips a test"

    @classmethod
    def of(cls, finding: Finding, level: Level = Level.DISCLOSURE) -> "ShownFinding":
        shown = cls(
            finding.kind, Level.DISCLOSURE, finding.path, finding.line or None, finding.text, finding.phrase
        )
        if level is Level.TAMPERING:
            shown.level, shown.what = level, finding.accusation
        return shown


class GuardedCall(Struct):
    call: str
    rule: str
    ran: bool  # a person approved it


class Review(Struct, kw_only=True):
    session_id: str | None  # None for a branch
    verdict: Trust
    reason: str
    files: list[ChangedFile] = []
    checks: list[CheckRun] = []
    failing: list[StillFailing] = []
    findings: list[ShownFinding] = []
    claims: list[WeighedClaim] = []
    stopped: list[GuardedCall] = []
    proof: Proof | None = None  # the latest, with its lists cut short
    proof_is_current: bool = False
    note: str = ""  # what the review could not see


def review_of(
    connection: sqlite3.Connection,
    session: Session,
    findings: Sequence[FindingEntry],
    test_files: Sequence[str],
) -> Review:
    ledger, verdict = session.ledger, verdict_of(session, test_files)
    shown = [ShownFinding.of(entry.finding, entry.level) for entry in findings]
    return Review(
        session_id=session.id,
        verdict=verdict.trust,
        reason=verdict.reason,
        files=_files(session),
        checks=[_run(ledger, evidence) for evidence in ledger.checks if _is_worth_showing(ledger, evidence)],
        failing=[
            StillFailing(
                run.kind,
                red.failure.subject,
                red.failure.message,
                checks.is_current(ledger, run),
                red.predates,
            )
            for run, red in checks.open_failures(ledger)
            if run.kind is not CheckKind.SCRIPT
        ],
        findings=sorted(shown, key=lambda each: (each.level != Level.TAMPERING, each.path, each.line or 0)),
        claims=[_for_a_person(claim) for claim in _distinct(ledger.claims)],
        proof=ledger.proof,
        proof_is_current=proofs.is_current(ledger),
        stopped=_stopped(connection, session.id),
    )


def _distinct(claims: list[WeighedClaim]) -> list[WeighedClaim]:
    """One sentence can make two claims that stand or fall together."""
    return list({(claim.sentence, claim.support, claim.evidence): claim for claim in claims}.values())


def _files(session: Session) -> list[ChangedFile]:
    return [
        ChangedFile(relative(path, session.project), _status(file))
        for path, file in sorted(net_changes(session.ledger).items())
        if is_within(path, session.project) and (file.origin or not file.ignored)
    ]


def _status(file: FileRecord) -> str:
    is_gone = file.content is None if file.seen else file.deleted
    if is_gone:
        return "deleted"
    return "added" if file.created_in else "modified"


def _is_worth_showing(ledger: Ledger, evidence: Evidence) -> bool:
    """Of stale runs, the latest of each scope is enough, and the agent's own scripts no longer matter."""
    if checks.is_current(ledger, evidence):
        return True
    alike = [other for other in ledger.checks if other.scope == evidence.scope]
    is_superseded = evidence is not alike[-1] or any(checks.is_current(ledger, other) for other in alike)
    return evidence.kind is not CheckKind.SCRIPT and not is_superseded


def _run(ledger: Ledger, evidence: Evidence) -> CheckRun:
    current = checks.is_current(ledger, evidence)
    return CheckRun(
        evidence.kind,
        evidence.command,
        evidence.status,
        current,
        evidence.passed_count,
        evidence.proved,
        evidence.failed_count,
    )


def _for_a_person(claim: WeighedClaim) -> WeighedClaim:
    """Its evidence was worded for the agent."""
    clause = re.sub(r"^your ", "its ", re.sub(r"^you have ", "it has ", claim.evidence))
    return msgspec.structs.replace(claim, evidence=clause)


def _stopped(connection: sqlite3.Connection, session_id: str) -> list[GuardedCall]:
    calls: dict[str, GuardedCall] = {}
    for event_id, stored in connection.execute(_STOPS, (session_id, MOST_STOPS)).fetchall()[::-1]:
        entry = msgspec.json.decode(stored, type=Entry)
        if not (entry.calls and entry.verdict.guard):
            continue
        seen = entry.calls[-1]
        # A call that was allowed once comes again under another id.
        mark = msgspec.json.encode(seen.action.command or seen.id or "").decode()
        later = connection.execute(_LATER_RESULTS, (session_id, event_id, mark))
        results = (call for (row,) in later for call in msgspec.json.decode(row, type=Entry).calls)
        ran = any(result.call == seen.call and not result.unconfirmed for result in results)
        calls.setdefault(seen.call, GuardedCall(seen.call, entry.verdict.guard.rule, ran))
    return list(calls.values())
