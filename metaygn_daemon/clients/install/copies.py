"""The subagents and skills that are copied into a client's folder.

The home remembers what was copied, so that an upgrade replaces it, and a file that is the user's, or that
the user has edited, is neither overwritten nor removed.
"""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from metaygn_daemon.clients.install.draft import Draft
from metaygn_daemon.model.resources import bundled


class Agent(NamedTuple):
    name: str
    description: str
    tools: list[str]
    instructions: str
    source: str  # the whole file, as Claude Code reads it

    def tools_of(self, server: str) -> list[str]:
        prefix = f"mcp__{server}__"
        return [tool.removeprefix(prefix) for tool in self.tools if tool.startswith(prefix)]

    def as_markdown(self, **front_matter: object) -> str:
        fields = front_matter | {"description": self.description}
        lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items())
        return f"---\n{lines}---\n\n{self.instructions}"


def agents() -> list[Agent]:
    return [_agent(path) for path in sorted(bundled("agents").glob("*.md"))]


def skills() -> dict[str, bytes]:
    files = (path for path in sorted(bundled("skills").rglob("[!.]*")) if path.is_file())
    return {str(path.relative_to(bundled())): path.read_bytes() for path in files if path.suffix != ".pyc"}


def keep_in_step(draft: Draft, folder: Path, shipped: dict[str, bytes], *, wanted_there: bool) -> None:
    """Leave in `folder` what is `shipped` and nothing else of ours, or nothing of ours at all."""
    record_file = draft.home.data / "copied.json"
    try:
        record = dict(json.loads(draft.read(record_file) or b"{}"))
    except (ValueError, TypeError):
        record = {}
    # A file that is just as we would write it is ours, even if the record went with an earlier home.
    known = {
        name: _digest(content) for name, content in shipped.items() if draft.read(folder / name) == content
    }
    recorded: dict[str, str] = record.pop(str(folder), {})
    before, wanted = recorded | known, shipped if wanted_there else {}
    after = {}
    for name in sorted({*before, *wanted}):
        path, content = folder / name, wanted.get(name)
        found = draft.read(path)
        if path.is_symlink() or (found not in (None, content) and _digest(found) != before.get(name)):
            draft.notes.append(f"Left your own {path} as it is.")
            continue
        draft.write(path, content, tidy_up_to=folder)
        if content is not None:
            after[name] = _digest(content)
    if after != recorded:
        record |= {str(folder): after} if after else {}
        draft.write(record_file, json.dumps(record, indent=2).encode())


def _digest(content: bytes | None) -> str:
    return hashlib.sha256(content or b"").hexdigest()


def _agent(path: Path) -> Agent:
    source = path.read_text(encoding="utf-8")
    _, front_matter, instructions = source.split("---\n", 2)
    lines = (line.partition(":") for line in front_matter.splitlines())
    fields = {key: value.strip().strip('"') for key, _, value in lines}
    tools = fields.get("tools", "").replace(",", " ").split()
    return Agent(fields["name"], fields["description"], tools, instructions.lstrip(), source)
