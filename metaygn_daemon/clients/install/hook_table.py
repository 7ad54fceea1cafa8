"""The `hooks` table that most clients keep in one shape: event, then groups, then hooks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from metaygn_daemon.clients.install.draft import table_in, unusable

Hook = dict[str, Any]

# Every hook of ours holds this, as the end of the launcher's path or in a header. The relay knows it too.
MARK = "/metaygn-hook"
MARK_HEADER = "X-Installed-By"


def is_ours(hook: object) -> bool:
    if not isinstance(hook, dict):
        return False
    headers = hook.get("headers")
    marked = headers.get(MARK_HEADER) if isinstance(headers, dict) else command_of(hook)
    return isinstance(marked, str) and (marked.endswith(MARK) or any(MARK + end in marked for end in " '"))


def command_of(hook: Hook) -> Any:
    return hook.get("command", hook.get("bash"))


def positions(settings: dict[str, Any]) -> Iterator[tuple[str, int, int, Hook]]:
    """Each hook of ours, after its event, its group's index, and its index in that group."""
    table = settings.get("hooks")
    for event, groups in table.items() if isinstance(table, dict) else ():
        for group_index, group in enumerate(_listed(groups)):
            for index, hook in enumerate(_hooks_of(group)):
                if is_ours(hook):
                    yield event, group_index, index, hook


def our_hooks(settings: dict[str, Any]) -> dict[str, Hook]:
    return {event: hook for event, _, _, hook in positions(settings)}


def set_our_hooks(settings: dict[str, Any], wanted: dict[str, Hook], path: Path) -> None:
    """A hook is changed where it stands, because Codex files its approvals by position."""
    if not (wanted or our_hooks(settings)):
        return
    table, missing = table_in(settings, "hooks", path), dict(wanted)
    for event in our_hooks(settings):
        groups = [_updated(group, event, missing) for group in table[event]]
        table[event] = [group for group in groups if group is not None]
        if not table[event]:
            del table[event]
    for event, hook in missing.items():
        if not isinstance(table.setdefault(event, []), list):
            raise unusable(path, f"has a `hooks.{event}` that is not a list")
        table[event].append({"hooks": [hook]})
    if not table:
        del settings["hooks"]


def _updated(group: Any, event: str, missing: dict[str, Hook]) -> Any:
    """None if nothing is left of the group. One with a matcher would hide other tools from us."""
    if not any(map(is_ours, _hooks_of(group))):
        return group
    hooks = []
    for hook in group["hooks"]:
        if not is_ours(hook):
            hooks.append(hook)
        elif event in missing and not group.get("matcher"):
            hooks.append(missing.pop(event))
    return group | {"hooks": hooks} if hooks else None


def _hooks_of(group: object) -> list[Any]:
    return _listed(group.get("hooks")) if isinstance(group, dict) else []


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
