"""Writes the table in docs/clients.md: python -m tests.clients.ability_table"""

import re

from metaygn_daemon.clients.abilities import ABILITIES
from metaygn_daemon.model.resources import bundled

PAGE = bundled("docs", "clients.md")
MARK = "<!-- Generated: python -m tests.clients.ability_table -->"
ROWS = {
    "Tested version": lambda client: client.tested_version,
    "Transport": lambda client: client.transport,
    "Runs the hooks": lambda client: client.runs_hooks,
    "When the guard asks": lambda client: "Its own prompt" if client.asks else "Denied, with a code",
    "A command's exit status, from": lambda client: client.exit_status,
    "Edits that fail to apply are noticed": lambda client: client.reports_failed_edits,
    "Background commands are followed": lambda client: client.follows_background_runs,
    "Subagents are told apart": lambda client: client.tells_subagents_apart,
    "Task state after compaction": lambda client: client.reports_compaction,
    "Token counts, from": lambda client: client.tokens,
    "Its own cost, from": lambda client: client.own_cost,
    "The proxy": lambda client: client.proxy,
    "Unseen by the guard": lambda client: client.blind_spot[:1].upper() + client.blind_spot[1:] or " ",
}


def page():
    clients = ABILITIES.values()
    rows = [
        ["", *(client.title for client in clients)],
        ["Name in `metaygn install`", *(f"`{name}`" for name in ABILITIES)],
        *([title, *(_cell(value(client)) for client in clients)] for title, value in ROWS.items()),
    ]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    lines.insert(1, "|---" * len(rows[0]) + "|")
    return re.sub(rf"{MARK}\n\n(?:\|.*\n)*", lambda _: "\n".join([MARK, "", *lines, ""]), PAGE.read_text())


def _cell(value):
    return "Yes" if value is True else (value or "No").strip()


if __name__ == "__main__":
    PAGE.write_text(page())
