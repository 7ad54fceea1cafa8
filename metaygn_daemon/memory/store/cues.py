"""Which earlier tasks and decisions a prompt clearly matches. It reads SQLite alone, with no worker."""

import math
from collections import Counter
from sqlite3 import Connection

from metaygn_daemon.memory.shapes import day_of
from metaygn_daemon.memory.store import reading
from metaygn_daemon.memory.text.cues import cues_of
from metaygn_daemon.model.recall import TASK_SOURCE, Pointer

_OPENING = 500  # characters: a request says at its start what it is about
_MOST_COMPARED = 3000
_MOST_POINTERS = 3
_LEAST_EVIDENCE = 1.4  # the weight of the shared words: one is never enough
_LEAST_LIKENESS = 0.35  # the cosine between the two sets of words
_WORDS_TO_SAY_THE_SAME, _LIKENESS_TO_SAY_THE_SAME = 3, 0.5
_DETAIL_WEIGHT = 0.5
# A small project cannot show which of its words are common, so it counts as having this many more entries.
_PRIOR_ENTRIES = 100
_IS_RECALLED = f"(type = 'decision' OR source GLOB '{TASK_SOURCE}*')"


def refresh(db: Connection, entry: int) -> None:
    db.execute("DELETE FROM cues WHERE entry = ?", (entry,))
    row = db.execute(
        f"SELECT title, source FROM entries WHERE id = ? AND {_IS_RECALLED}", (entry,)
    ).fetchone()
    if row is None:
        return
    content, _ = reading.texts(db, entry)
    subject, details = cues_of(row["title"]), cues_of(content[:_OPENING])
    if _is_task(row["source"]):
        parts = _parts(content)
        asked = cues_of(parts.get("Request", row["title"]))
        done = cues_of(" ".join(parts.get(name, "") for name in ("Files", "Fixed", "Open", "Commit")))
        # A word of the request that comes back in the work is its subject. The rest may be mere talk.
        subject = asked & (done | cues_of(parts.get("Closing words", "")))
        details = asked | done
    db.execute("INSERT INTO cues VALUES (?, ?, ?)", (entry, " ".join(subject), " ".join(details - subject)))


def fill_in(db: Connection) -> None:
    """For the decisions that an earlier version stored."""
    missing = f"SELECT id FROM entries WHERE {_IS_RECALLED} AND id NOT IN (SELECT entry FROM cues)"
    for (entry,) in db.execute(missing).fetchall():
        refresh(db, entry)


def pointers_for(
    db: Connection, project: int, prompt: str, session_id: str, told: list[int]
) -> list[Pointer]:
    """The best first, without the session's own entries and those that it has been told of."""
    wanted = cues_of(prompt[:_OPENING])
    if len(wanted) < _LEAST_EVIDENCE:
        return []
    rows = db.execute(
        "SELECT e.id, headline, details, agent_session = ? AS own FROM cues JOIN entries e ON e.id = entry "
        "JOIN sessions s ON s.id = e.session WHERE e.project = ? "
        "ORDER BY type = 'decision' DESC, created_at DESC, e.id DESC LIMIT ?",
        (session_id, project, _MOST_COMPARED),
    ).fetchall()
    counts = Counter(cue for row in rows for cue in f"{row['headline']} {row['details']}".split())

    entries = len(rows) + _PRIOR_ENTRIES

    def weight(cues: set[str]) -> float:
        """A word that only one entry has weighs 1."""
        return sum((math.log(entries / max(counts[cue], 1)) / math.log(entries)) ** 2 for cue in cues)

    scores, whole = {}, weight(wanted)
    for entry, headline, details, own in rows:
        subject = set(headline.split())
        in_subject, in_details = wanted & subject, wanted.intersection(details.split())
        if own or entry in told or not in_subject:
            continue
        shared = weight(in_subject) + _DETAIL_WEIGHT * weight(in_details)
        likeness = shared / math.sqrt(whole * weight(subject | in_details))
        shares_rare_words = shared >= _LEAST_EVIDENCE and likeness >= _LEAST_LIKENESS
        # Work that has been returned to many times has made its own words common.
        says_the_same = len(in_subject) >= _WORDS_TO_SAY_THE_SAME and likeness >= _LIKENESS_TO_SAY_THE_SAME
        if shares_rare_words or says_the_same:
            scores[entry] = likeness
    pointers: dict[str, Pointer] = {}  # by title, since the same request may have been made many times
    for entry in sorted(scores, key=lambda entry: -scores[entry]):
        pointer = _pointer(db, entry)
        pointers.setdefault(pointer.title, pointer)
        if len(pointers) == _MOST_POINTERS:
            break
    return list(pointers.values())


def latest_task(db: Connection, project: int, session_id: str) -> list[Pointer]:
    rows = db.execute(
        "SELECT e.id FROM entries e JOIN sessions s ON s.id = e.session WHERE e.project = ? "
        f"AND source GLOB '{TASK_SOURCE}*' AND agent_session != ? "
        "ORDER BY created_at DESC, e.id DESC LIMIT 1",
        (project, session_id),
    )
    return [_pointer(db, entry) for (entry,) in rows.fetchall()]


def _pointer(db: Connection, entry: int) -> Pointer:
    row = db.execute("SELECT title, source, created_at FROM entries WHERE id = ?", (entry,)).fetchone()
    gist, is_task = reading.texts(db, entry)[0][: 20 * _OPENING], _is_task(row["source"])
    if is_task:
        parts = _parts(gist)
        verdict = parts.get("Verdict", "").partition(".")[0]
        gist = f"{verdict}: {parts.get('Open') or parts.get('Files') or parts.get('Fixed', '')}"
    day = day_of(row["created_at"]).isoformat()
    return Pointer(entry, day, row["title"], gist[:_OPENING], is_decision=not is_task)


def _is_task(source: str | None) -> bool:
    return (source or "").startswith(TASK_SOURCE)


def _parts(content: str) -> dict[str, str]:
    """A task's entry is paragraphs such as `Files: a.py`."""
    parts: dict[str, str] = {}
    for paragraph in content.split("\n\n"):
        name, _, text = paragraph.partition(": ")
        parts[name] = f"{parts.get(name, '')} {text[: 2 * _OPENING]}".strip()
    return parts
