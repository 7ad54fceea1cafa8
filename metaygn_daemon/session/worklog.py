"""The memory's entry for each task.

A turn's work is gathered as it goes, and entered when the turn ends. It begins a new entry if the person
asked for something new. It joins the last one after a mere go-ahead, if it only commits, or if it fixes what
that one left failing. A turn that changed nothing leaves nothing.
"""

import re
import zlib
from collections.abc import Iterable

from metaygn_daemon.coach.attempts import summarise
from metaygn_daemon.coach.prompts import is_acknowledgement, task_type
from metaygn_daemon.model.episodes import TaskType
from metaygn_daemon.model.recall import TASK_SOURCE, Handover, Note, Work, Worklog
from metaygn_daemon.model.session import OpenEpisode, Session
from metaygn_daemon.model.text import one_line, quote
from metaygn_daemon.privacy.redact import excerpt
from metaygn_daemon.session.recap import describe_episode
from metaygn_daemon.session.verdict import verdict_of
from metaygn_daemon.shell.paths import is_within, relative

REQUEST_CHARACTERS = 500
CLOSING_CHARACTERS = 400
TITLE_CHARACTERS = 100
MOST_FILES = 20
MOST_LINES = 5
MOST_REQUESTS = 200
_HEADING = re.compile(r"(?:[^#]{0,60}: )?# (\S.{0,200}?)(?: #|$)")


def note_request(session: Session, prompt: str) -> None:
    log = session.ledger.worklog
    if not is_acknowledgement(prompt) or (prompt.startswith("/") and not log.source):
        log.next_request = _brief(prompt, REQUEST_CHARACTERS)


def note_files(session: Session, paths: Iterable[str]) -> None:
    turn = session.ledger.worklog.turn
    inside = [relative(path, session.project) for path in paths if is_within(path, session.project)]
    turn.files = _joined(turn.files, inside, 2 * MOST_FILES)


def note_fix(session: Session, episode: OpenEpisode) -> None:
    last, turn = episode.record.rounds[-1], session.ledger.worklog.turn
    failures = [
        ": ".join(filter(None, (each.subject, each.message or each.error)))
        for each in last.error.failures[:2]
    ]
    named = ", ".join(quote(failure, 90) for failure in failures if failure) or quote(last.error.command, 70)
    turn.fixes = _joined(turn.fixes, [f"{named}: {summarise(last)}"], MOST_LINES)


def note_commits(session: Session, commits: Iterable[str]) -> None:
    turn = session.ledger.worklog.turn
    turn.commits = _joined(turn.commits, [_brief(commit, TITLE_CHARACTERS) for commit in commits], MOST_LINES)


def end_turn(session: Session, closing_words: str | None, now: float | None) -> list[Note]:
    """Call it before the task ends, while its failures are known. None is for a turn without a stop."""
    log = session.ledger.worklog
    turn, log.turn = _lasting(session, log.turn), Work()
    worked = bool(turn.files or turn.fixes)
    goes_on = not log.next_request or not worked or bool(log.failing and turn.fixes)
    if not worked and not (turn.commits and log.source):
        return []
    if not (log.source and goes_on):
        log = _begin_entry(session, now)
    log.done = Work(
        _joined(log.done.files, turn.files, MOST_FILES),
        _joined(log.done.fixes, turn.fixes, MOST_LINES),
        _joined(log.done.commits, turn.commits, MOST_LINES),
    )
    log.next_request = ""
    if worked:
        verdict = verdict_of(session)
        log.verdict = f"{verdict.trust}. {verdict.reason}"
        log.failing = _failing(session)
        log.closing_words = _brief(closing_words or "", CLOSING_CHARACTERS)
        log.cut_short = closing_words is None
    return [_note(session, log)]


def handover_of(session: Session) -> Handover | None:
    """It changes nothing, since that session may still be running."""
    log, task = session.ledger.worklog, session.ledger.task
    cut_short = bool(log.turn.files) or log.cut_short
    failing = _failing(session) if task else log.failing
    if log.turn.files or not log.source:
        goal, files, words = log.next_request or log.request, log.turn.files, ""
    else:
        goal, files, words = log.request, log.done.files, log.closing_words
    if not goal:
        return None
    lines = [f"Goal: {quote(goal, 300)}", *failing]
    if files:
        lines.append(f"Files changed: {', '.join(quote(path, 80) for path in files[-MOST_LINES:])}")
    if words:
        lines.append(f"The agent's last words: {quote(words, 200)}")
    return Handover(goal, tuple(lines), unfinished=cut_short or bool(failing))


def take_over(session: Session, handover: Handover) -> None:
    """So that a "carry on" is work on that goal."""
    session.ledger.last_goal = session.ledger.worklog.next_request = handover.goal


def note_recalled(session: Session, entries: Iterable[int]) -> None:
    session.ledger.recalled = [*session.ledger.recalled, *entries][-MOST_REQUESTS:]


def _begin_entry(session: Session, now: float | None) -> Worklog:
    """Its source depends on nothing that differs between the hooks and a transcript of the same session."""
    former = session.ledger.worklog
    request = former.next_request or former.request or "Work without a request"
    checksum = zlib.crc32(request.encode())
    session.ledger.worklog = Worklog(
        source=f"{TASK_SOURCE}{session.id}:{checksum:08x}:{former.requests.count(checksum)}",
        request=request,
        started_at=now,
        requests=[*former.requests[-MOST_REQUESTS:], checksum],
    )
    return session.ledger.worklog


def _lasting(session: Session, turn: Work) -> Work:
    """Without the scratch files, and those that were made and removed again."""
    records = {relative(path, session.project): file for path, file in session.ledger.files.items()}
    files = [path for path in turn.files if path in records and not records[path].scratch]
    return Work(files, turn.fixes, turn.commits)


def _failing(session: Session) -> list[str]:
    task = session.ledger.task
    episodes = [each for each in (task.episodes if task else ()) if not all(red.baseline for red in each.red)]
    return [describe_episode(episode) for episode in episodes[-MOST_LINES:]]


def _note(session: Session, log: Worklog) -> Note:
    lines = [f"Request: {log.request}"]
    if log.done.files:
        lines.append(f"Files: {', '.join(log.done.files)}")
    lines.append(f"Verdict: {log.verdict}")
    lines += [f"Fixed: {fix}" for fix in log.done.fixes]
    lines += log.failing
    lines += [f"Commit: {commit}" for commit in log.done.commits]
    if log.closing_words:
        lines.append(f"Closing words: {log.closing_words}")
    return Note(
        source=log.source,
        project=session.project,
        session_id=session.id,
        title=_title(log.request),
        content="\n\n".join(lines),
        type="bug" if task_type(log.request) is TaskType.BUGFIX else "reference",
        tags=("task", session.client),
        time=log.started_at,
    )


def _title(request: str) -> str:
    """A pasted plan is known by its heading, and not by the words that hand it over."""
    heading = _HEADING.match(request)
    return one_line(heading[1] if heading else request, TITLE_CHARACTERS)


def _brief(text: str, limit: int) -> str:
    """The start. More is redacted, so that the cut leaves no half of a secret."""
    return one_line(excerpt(text.strip()[: 8 * limit], 8 * limit), limit)


def _joined(earlier: list[str], later: list[str], most: int) -> list[str]:
    return list(dict.fromkeys([*earlier, *later]))[-most:]
