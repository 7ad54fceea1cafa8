"""What differs between clients. The table in docs/clients.md is made from this, and the tests hold to it."""

from typing import NamedTuple


class Abilities(NamedTuple):
    title: str
    tested_version: str
    transport: str
    asks: bool  # it can put the guard's question to its user
    exit_status: str  # where a command's is found
    reports_failed_edits: bool
    follows_background_runs: bool
    tells_subagents_apart: bool
    reports_compaction: bool
    tokens: str  # where their counts are found
    own_cost: str  # where it says what it has spent; empty if nowhere
    proxy: str  # how its model requests are sent through the proxy; empty if they cannot be
    runs_hooks: str  # on what condition
    blind_spot: str = ""  # what it does without telling any hook


ABILITIES = {
    "claude-code": Abilities(
        title="Claude Code",
        tested_version="2.1.358",
        transport="http or relay",
        asks=True,
        exit_status="Hook",
        reports_failed_edits=True,
        follows_background_runs=True,
        tells_subagents_apart=True,
        reports_compaction=True,
        tokens="Transcript",
        own_cost="Status line",
        proxy="`install --proxy`",
        runs_hooks="At once",
    ),
    "codex": Abilities(
        title="Codex CLI",
        tested_version="0.177.3",
        transport="Relay",
        asks=False,
        exit_status="Transcript",
        reports_failed_edits=False,
        follows_background_runs=False,
        tells_subagents_apart=False,
        reports_compaction=False,
        tokens="Transcript",
        own_cost="",
        proxy="",
        runs_hooks="Once you approve them",
        blind_spot="what the agent types into a running program, such as a bare `bash`",
    ),
    "gemini": Abilities(
        title="Gemini CLI",
        tested_version="0.72.0",
        transport="Relay",
        asks=False,
        exit_status="Hook",
        reports_failed_edits=True,
        follows_background_runs=False,
        tells_subagents_apart=False,
        reports_compaction=False,
        tokens="Transcript",
        own_cost="",
        proxy="",
        runs_hooks="In trusted folders",
    ),
    "copilot": Abilities(
        title="Copilot CLI",
        tested_version="1.0.102",
        transport="Relay",
        asks=True,
        exit_status="Hook",
        reports_failed_edits=True,
        follows_background_runs=True,
        tells_subagents_apart=True,
        reports_compaction=False,
        tokens="Transcript",
        own_cost="",
        proxy="With your own provider",
        runs_hooks="At once; a project's, in trusted folders",
    ),
    "opencode": Abilities(
        title="OpenCode",
        tested_version="1.19.5",
        transport="Plugin, then relay",
        asks=False,
        exit_status="Hook",
        reports_failed_edits=True,
        follows_background_runs=False,
        tells_subagents_apart=True,
        reports_compaction=True,
        tokens="Hook",
        own_cost="Hook",
        proxy="By its `baseURL`",
        runs_hooks="At once",
    ),
}
