"""Read an MCP call by the words of its name, and by the commands, statements and paths given to it."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from metaygn_daemon.guard.catalogue import WORDS
from metaygn_daemon.guard.context import RuleMatch
from metaygn_daemon.guard.databases import destructive_nosql, destructive_statement
from metaygn_daemon.model.events import Place, ToolCall, in_powershell
from metaygn_daemon.shell import Action, Effect
from metaygn_daemon.shell.paths import resolve

_WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])")
_COMMAND_KEYS = frozenset(
    {"command", "commands", "cmd", "script", "cli_command", "command_line", "shell_command"}
)
_STATEMENT_KEYS = frozenset(
    {"sql", "query", "queries", "statement", "statements", "sql_query", "sql_statements"}
)
_PATH_KEYS = frozenset(
    {
        "path",
        "paths",
        "file",
        "files",
        "file_path",
        "file_paths",
        "filename",
        "source",
        "directory",
        "uri",
        "url",
    }
    | {"relative_path", "absolute_path", "local_path", "attachment", "attachments", "destination"}
)
_TEXT_KEYS = frozenset({"content", "contents", "text", "new_text", "new_string", "body"})
_ABOUT_TEXT = frozenset(
    {"search", "docs", "documentation", "ask", "explain", "validate", "lint", "format", "web"}
)
_FILE_ACTIONS = {
    **dict.fromkeys(("delete", "remove", "rm", "unlink"), Action.DELETE),
    **dict.fromkeys(("write", "create", "save", "overwrite"), Action.WRITE),
    **dict.fromkeys(("edit", "replace", "patch", "append", "insert", "update"), Action.MODIFY),
    **dict.fromkeys(("move", "rename"), Action.MOVE),
    **dict.fromkeys(("upload", "send", "attach", "post", "share"), Action.SEND),
}
_VERB_KEYS = frozenset({"action", "operation", "method", "command"})
_NOT_SHELL = re.compile(r"\s*(?:[A-Z]{4}|db\.|flush|drop )")
_WRAPPED_PROGRAMS = frozenset(
    {"kubectl", "helm", "terraform", "pulumi", "aws", "gcloud", "az", "docker", "git"}
)
_INTERPRETERS = {
    **dict.fromkeys(("powershell", "pwsh"), ("pwsh", "-Command")),
    **dict.fromkeys(("bash", "shell"), ("sh", "-c")),
    **dict.fromkeys(("javascript", "typescript", "js", "node"), ("node", "-e")),
}
_HOSTED_KEYS = frozenset({"repo", "bucket", "owner", "project_id"})  # the call's paths are not on this disk
_FILE_NOUNS = frozenset({"file", "files", "directory", "dir", "folder", "path", "block"})
_ONLY_NAMES = frozenset({"list", "info", "stat", "tree", "exists", "directory"})


@dataclass(slots=True)
class Request:
    """An MCP call in the terms that the other guards understand."""

    findings: list[RuleMatch] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)


def read_request(call: ToolCall, place: Place) -> Request:
    server, _, tool = call.name.removeprefix("mcp__").rpartition("__")
    words = _words(tool)
    values = list(_strings(call.arguments))
    request = Request(effects=_effects(words, values, call.arguments, place))
    # A multipurpose tool has its verb in an argument.
    verbs = [text for key, text in values if key in _VERB_KEYS and " " not in text]
    action_words = words + [word for text in verbs for word in _words(text)]
    if _destroys(action_words, call.arguments) and not any(
        e.action is Action.DELETE for e in request.effects
    ):
        request.findings.append(RuleMatch("mcp.destructive", call.name))
    if not _ABOUT_TEXT.isdisjoint(words):
        return request
    request.commands = list(_commands(words + _words(server), call.arguments, values))
    statements = (_statement(key, text) for key, text in values if _ABOUT_TEXT.isdisjoint(_words(server)))
    request.findings += [RuleMatch("db.destroy", statement) for statement in statements if statement]
    return request


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[:200])]


def _strings(arguments: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Every string at any depth, with the key that it stands under."""
    pending: list[tuple[str, Any]] = [("", arguments)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, str):
            yield key, value
        elif isinstance(value, dict):
            pending += [("_".join(_words(name)), item) for name, item in value.items()]
        elif isinstance(value, list):
            pending += [(key, item) for item in value]


def _destroys(words: list[str], arguments: dict[str, Any]) -> bool:
    verbs = WORDS.mcp_reading_verbs | WORDS.mcp_destroying_verbs | WORDS.mcp_ambiguous_verbs
    verb = next((word for word in words if word in verbs), None)
    is_dry_run = any(arguments.get(key) is True for key in ("dry_run", "dryRun"))
    if is_dry_run or verb in WORDS.mcp_reading_verbs:
        return False
    nouns = {form for word in words for form in (word, word.removesuffix("s"))}
    if verb in WORDS.mcp_destroying_verbs:
        return WORDS.mcp_small_things.isdisjoint(nouns)
    if verb in WORDS.mcp_ambiguous_verbs:
        return not WORDS.mcp_large_things.isdisjoint(nouns) or arguments.get("mode") == "hard"
    return "push" in words and ("force" in words or arguments.get("force") is True)


def _statement(key: str, text: str) -> str | None:
    if key in _STATEMENT_KEYS or (key in _COMMAND_KEYS and _NOT_SHELL.match(text)):
        return destructive_statement(text) or destructive_nosql(text)
    return None


def _commands(words: list[str], arguments: dict[str, Any], values: list[tuple[str, str]]) -> Iterator[str]:
    """Shell code, however the tool takes it: whole, as words, or as the arguments of the program it wraps."""
    folder = next((text for key, text in values if key in ("cwd", "workdir", "working_directory")), ".")
    given = [arguments.get(key) for key in ("command", "args")]
    argv = shlex.join(str(word) for part in given if isinstance(part, list) for word in part)
    lines = [text for key, text in values if key in _COMMAND_KEYS]
    if argv:
        lines.append(f"{given[0]} {argv}" if isinstance(given[0], str) else argv)
    if "powershell" in words or "pwsh" in words or {"power", "shell"} <= set(words):
        lines = [in_powershell(line) for line in lines]
    if program := next((word for word in words if word in _WRAPPED_PROGRAMS), None):
        lines += [f"{program} {line}" for line in lines if not line.startswith(program)]
    language = str(arguments.get("language", " ".join(words))).lower()
    runner = next((start for name, start in _INTERPRETERS.items() if name in language), ("python", "-c"))
    lines += [shlex.join([*runner, text]) for key, text in values if key == "code"]
    return (f"cd {shlex.quote(folder)}; {line}" for line in lines)


def _effects(
    words: list[str], values: list[tuple[str, str]], arguments: dict[str, Any], place: Place
) -> list[Effect]:
    action = next((_FILE_ACTIONS[word] for word in words if word in _FILE_ACTIONS), Action.READ)
    if action in (Action.READ, Action.WRITE) and not _ONLY_NAMES.isdisjoint(words):
        return []
    is_hosted = not _HOSTED_KEYS.isdisjoint(arguments)
    is_about_files = len(words) == 1 or not _FILE_NOUNS.isdisjoint(words)
    changes = action not in (Action.READ, Action.SEND)
    if changes and (is_hosted or not is_about_files):
        return []
    text = "\n".join(text for key, text in values if key in _TEXT_KEYS) or None
    paths = [(key, path.removeprefix("file://")) for key, path in values if key in _PATH_KEYS]
    return [
        Effect(
            Action.WRITE if key == "destination" else action,
            resolve(path, place.cwd, place.home),
            recursive=action is Action.DELETE,
            new=text,
        )
        for key, path in paths
        if path and "://" not in path
    ]
