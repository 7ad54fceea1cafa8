"""Words that `status`, `doctor` and the team's commands have in common."""

from datetime import datetime
from typing import Any

from metaygn_daemon.model.text import counted


def summary_line(summary: dict[str, Any]) -> str:
    """Of what `Membership.summary` gives."""
    synced = "not synced yet"
    if summary["synced_at"]:
        synced = f"last synced {datetime.fromtimestamp(summary['synced_at']):%Y-%m-%d %H:%M}"
    line = f"{summary['name']} as {summary['role']}, {synced}"
    return f"{line}: {summary['problem']}" if summary["problem"] else line


def describe_moved(folders: list[str], notes: int) -> str:
    """Empty if nothing has moved."""
    parts = [f"the work in {folder}" for folder in folders]
    if notes:
        parts.append(counted(notes, "note"))
    return f"{' and '.join(parts)}, begun under another remote or none" if parts else ""
