"""Finding past sessions, the latest first."""

import re
import sqlite3
from typing import Annotated, Any

from msgspec import Meta, Struct, structs

from metaygn_daemon.coach.prompts import is_acknowledgement
from metaygn_daemon.model.session import Session
from metaygn_daemon.model.text import one_line
from metaygn_daemon.model.trust import Trust
from metaygn_daemon.reports.session_status import standing
from metaygn_daemon.session.verdict import verdict_of
from metaygn_daemon.store import catalogue
from metaygn_daemon.store.checkouts import SAME_PROJECT
from metaygn_daemon.store.journal import NOT_A_PROBE, RECENCY, Journal

SUBJECT_CHARACTERS = 300
MATCH_CHARACTERS = 160
_WORDS_IN_A_SUBJECT = 3
_MOST_TERMS = 20
_TERM = re.compile(r'"([^"]+)"|([^\s"]+)')
_FIRST_PROMPTS = """
SELECT json_extract(entry, '$.text') FROM events WHERE kind = 'prompt' AND id IN (
    SELECT id FROM events WHERE session = (SELECT number FROM sessions WHERE id = ?) ORDER BY id LIMIT 60
) ORDER BY id
"""
_FILTERS = {
    "project": f"project {SAME_PROJECT}",
    "client": "client = :client",
    "verdict": "verdict = :verdict",
    "since": "last_seen >= :since",
    "until": "started_at < :until",
}


class Search(Struct, kw_only=True):
    q: Annotated[str, Meta(max_length=1000)] = ""  # every word, and every "phrase in quotes", must occur
    project: str | None = None
    client: str | None = None
    verdict: Trust | None = None
    since: float | None = None
    until: float | None = None
    limit: Annotated[int, Meta(ge=1, le=200)] = 25
    cursor: Annotated[int, Meta(ge=0, lt=2**62)] | None = None


def search(connection: sqlite3.Connection, wanted: Search, now: float) -> dict[str, Any]:
    terms = [catalogue.fold(phrase or word) for phrase, word in _TERM.findall(wanted.q)][:_MOST_TERMS]
    found = _matching(connection, wanted, terms)
    rest = [row for row in found if wanted.cursor is None or row["recency"] < wanted.cursor]
    page = rest[: wanted.limit]
    return {
        "sessions": [_row(connection, row["id"], row["number"], terms, now) for row in page],
        "total": len(found),
        "next": str(page[-1]["recency"]) if len(rest) > len(page) else None,
    }


def choices(connection: sqlite3.Connection) -> dict[str, list[str]]:
    """What there is to filter by."""
    projects = f"SELECT DISTINCT project FROM sessions WHERE project != '' AND NOT demo AND {NOT_A_PROBE}"
    return {
        "projects": sorted(row[0] for row in connection.execute(projects)),
        "clients": sorted(row[0] for row in connection.execute("SELECT DISTINCT client FROM catalogue")),
    }


def subject_of(connection: sqlite3.Connection, session: Session) -> str:
    """The first prompt that asks for something. Later ones steer the work, or wrap it up."""
    prompts = [text for (text,) in connection.execute(_FIRST_PROMPTS, (session.id,)) if text]
    requests = [text for text in prompts if not is_acknowledgement(text)]
    sentences = [text for text in requests if len(text.split()) >= _WORDS_IN_A_SUBJECT]
    candidates = [*sentences, *requests, *prompts, session.ledger.last_goal]
    return one_line(candidates[0], SUBJECT_CHARACTERS)


def _matching(connection: sqlite3.Connection, wanted: Search, terms: list[bytes]) -> list[sqlite3.Row]:
    values = structs.asdict(wanted)
    conditions = [NOT_A_PROBE, *(test for name, test in _FILTERS.items() if values[name] is not None)]
    for index, term in enumerate(terms):
        conditions.append(f"instr(folded, :term{index})")
        values[f"term{index}"] = term
    return connection.execute(
        f"SELECT number, id, {RECENCY} AS recency FROM sessions LEFT JOIN catalogue c ON c.session = number "
        f"LEFT JOIN catalogue_texts t ON t.session = number WHERE {' AND '.join(conditions)} "
        "ORDER BY recency DESC",
        values,
    ).fetchall()


def _row(
    connection: sqlite3.Connection, session_id: str, number: int, terms: list[bytes], now: float
) -> dict[str, Any]:
    session = Journal(connection).get(session_id)
    return {
        "id": session.id,
        "project": session.project,
        "client": session.client,
        "demo": session.demo,
        "replayed": session.replayed,
        "last_seen": session.last_seen,
        "subject": subject_of(connection, session),
        "standing": standing(connection, session, now),
        "verdict": verdict_of(session).trust,
        "match": _best_match(connection, number, terms) if terms else None,
    }


def _best_match(connection: sqlite3.Connection, number: int, terms: list[bytes]) -> dict[str, str] | None:
    """The text with the most of the terms, from a little before the first of them."""
    (stored,) = connection.execute(
        "SELECT lines FROM catalogue_texts WHERE session = ?", (number,)
    ).fetchone()
    best, most = None, 0
    for kind, text in catalogue.decode_lines(stored):
        folded = catalogue.fold(text)
        places = [folded.find(term) for term in terms if term in folded]
        if len(places) > most:
            before = len(folded[: min(places)].decode(errors="replace"))
            start = max(0, min(before - MATCH_CHARACTERS // 4, len(text) - MATCH_CHARACTERS))
            shown = one_line(text[start:], MATCH_CHARACTERS)
            best, most = {"kind": kind, "text": f"…{shown}" if start else shown}, len(places)
        if most == len(terms):
            break
    return best
