"""The to-do lists that clients keep for their agents."""

import re
from typing import Any

from msgspec.structs import replace

from metaygn_daemon.clients import fields
from metaygn_daemon.model.events import Todo, ToolCall

# Tools that send the whole list: the key of the list, and that of an item's text.
_WHOLE_LISTS = {
    "TodoWrite": ("todos", "content"),
    "todowrite": ("todos", "content"),
    "update_plan": ("plan", "step"),
    "write_todos": ("todos", "description"),
}
_NEW_TASK = re.compile(r"#(\d{1,9})")


def with_todos(call: ToolCall, response: dict[str, Any] | None = None) -> ToolCall:
    arguments = call.arguments
    if call.name in _WHOLE_LISTS:
        list_key, text_key = _WHOLE_LISTS[call.name]
        items = enumerate(fields.tables(arguments, list_key))
        todos = tuple(Todo(str(n), fields.text(item, text_key), _is_pending(item)) for n, item in items)
        return replace(call, todos=todos, lists_all_todos=True)
    if call.name == "TaskUpdate" and "status" in arguments:
        return replace(call, todos=(Todo(fields.name(arguments, "taskId"), "", _is_pending(arguments)),))
    if call.name == "TaskCreate" and (task_id := _new_task_id(response or {})):
        return replace(call, todos=(Todo(task_id, fields.text(arguments, "subject"), pending=True),))
    return call


def _is_pending(item: dict[str, Any]) -> bool:
    return item.get("status") == "pending"


def _new_task_id(response: dict[str, Any]) -> str:
    if said := _NEW_TASK.search(fields.text(response, "content")):
        return said[1]
    return fields.name(fields.table(response, "task"), "id")
