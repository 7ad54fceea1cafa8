"""The ledger in words: for an agent whose context was compacted, and for one that asks."""

from metaygn_daemon.coach.attempts import summarise
from metaygn_daemon.model.session import OpenEpisode, Session
from metaygn_daemon.model.text import counted, quote
from metaygn_daemon.session import checks, instructions
from metaygn_daemon.session.net_change import net_changes
from metaygn_daemon.session.verdict import verdict_of
from metaygn_daemon.shell.paths import relative

LISTED = 4
FILES_LISTED = 20


def open_work(session: Session) -> list[str]:
    """The goal, the open failures and what was tried against them."""
    task = session.ledger.task
    if task is None:
        return session.ledger.unfinished
    lines = [f"Goal: {quote(task.goal, 300)}"] if task.goal else []
    if task.request and task.request != task.goal:
        lines.append(f"Latest request: {quote(task.request, 200)}")
    return lines + [describe_episode(episode) for episode in task.episodes[-LISTED:]]


def full_ledger(session: Session) -> str:
    ledger = session.ledger
    lines = list(open_work(session)) or [f"Last goal: {quote(ledger.last_goal, 300)}"]
    files = [quote(relative(path, session.project)) for path in list(net_changes(ledger))[-FILES_LISTED:]]
    lines.append(f"Files changed: {', '.join(files) or 'none'}")
    for kind, evidence in checks.latest(ledger).items():
        age = "current" if checks.is_current(ledger, evidence) else "stale: code changed since"
        lines.append(f"Latest {kind} check: {quote(evidence.command)} {evidence.status} ({age})")
    if not ledger.checks:
        lines.append("No check has run.")
    lines += filter(None, [instructions.reminder(ledger)])
    verdict = verdict_of(session)
    lines.append(f"Verdict: {verdict.trust}. {verdict.reason}")
    return "\n".join(lines)


def describe_episode(episode: OpenEpisode) -> str:
    rounds = episode.record.rounds
    subjects = list(dict.fromkeys(red.failure.subject or red.failure.error for red in episode.red))
    named = ", ".join(quote(subject, 70) for subject in subjects[:LISTED] if subject)
    line = f"Open: {quote(rounds[-1].error.command, 70)} has {counted(len(episode.red), 'failure')}"
    line += f" ({named})" if named else ""
    if all(red.baseline for red in episode.red):
        line += ", from before the first edit"
    if tried := "; ".join(summarise(round_) for round_ in rounds[-LISTED - 1 : -1]):
        line += f". Already tried: {tried}"
    return line + "."
