"""The team in one line, for `status`, `doctor` and `team status`."""

from datetime import datetime
from typing import Any


def summary_line(summary: dict[str, Any]) -> str:
    """Of what `Membership.summary` gives."""
    synced = "not synced yet"
    if summary["synced_at"]:
        synced = f"last synced {datetime.fromtimestamp(summary['synced_at']):%Y-%m-%d %H:%M}"
    line = f"{summary['name']} as {summary['role']}, {synced}"
    return f"{line}: {summary['problem']}" if summary["problem"] else line
