"""Real clients' sessions, put where the clients keep them."""

from pathlib import Path

FIXTURES = Path(__file__).with_name("fixtures")
_PLACES = {
    "claude-code-2.1.358.jsonl": ".claude/projects/project/s.jsonl",
    "claude-code-2.1.358/subagents/agent-1.jsonl": ".claude/projects/project/s/subagents/agent-1.jsonl",
    "codex-0.177.3.jsonl": ".codex/sessions/2026/12/25/rollout-s.jsonl",
    "gemini-0.72.0.jsonl": ".gemini/tmp/project/chats/session-s.jsonl",
}


def leave_history(user_home, project="/home/dev/project"):
    for name, place in _PLACES.items():
        path = user_home / place
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text((FIXTURES / name).read_text().replace("/home/dev/project", str(project)))
