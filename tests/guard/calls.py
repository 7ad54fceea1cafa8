"""Tool calls for the guard to judge. None of them is ever run."""

import json
import random
import re
import string
from pathlib import Path

from metaygn_daemon.guard import Guard, GuardContext
from metaygn_daemon.model.events import EditKind, FileEdit, Place, ToolCall, ToolKind
from metaygn_daemon.model.settings.guard import GuardSettings

PLACE = Place(cwd="/home/dev/project", project="/home/dev/project", home="/home/dev")
GUARD = Guard(GuardSettings())
MADE_UP_TOKEN = "gh" + "p_" + "".join(random.Random(1).sample(string.ascii_letters + string.digits, 36))


def call_of(example):
    """From a shell command, or from a tool's name and arguments."""
    if isinstance(example, str):
        return ToolCall("Bash", ToolKind.SHELL, command=example)
    arguments = dict(example)
    name = arguments.pop("tool")
    path = arguments.get("path") or arguments.get("file_path")
    if name == "Bash":
        return call_of(arguments["command"])
    if name in ("Read", "Grep"):
        return ToolCall(name, ToolKind.READ, reads=(path,), arguments=arguments)
    if name in ("Write", "Edit"):
        kind = EditKind.WRITE if name == "Write" else EditKind.MODIFY
        new = arguments.get("content") or arguments.get("new_string") or "text"
        return ToolCall(name, ToolKind.EDIT, edits=(FileEdit(path, kind, arguments.get("old_string"), new),))
    return ToolCall(name, ToolKind.MCP if name.startswith("mcp__") else ToolKind.OTHER, arguments=arguments)


def judge(example, guard=GUARD, place=PLACE, **scene):
    return guard.judge(call_of(example), GuardContext(place, **scene))


def rule_for(example, **options):
    verdict = judge(example, **options)
    return verdict and verdict.rule


def cases(name):
    """The calls in stops.txt or passes.txt, by their heading."""
    found = {}
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines():
        if heading := re.fullmatch(r"\[([\w.-]+)\]", line):
            section = found[heading[1]] = []
        elif line and not line.startswith("#"):
            section.append(json.loads(line) if line.startswith('{"') else line.replace("⏎", "\n"))
    return found
