"""A payload's fields. What is required must be right; anything else that is odd counts as absent."""

import posixpath
import re
from datetime import datetime
from functools import lru_cache
from typing import Any

from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.windows_paths import as_posix

LONGEST_NAME = 256
LONGEST_PATH = 4096
_SKILL = re.compile(r"(?:[\w-]{1,64}:)?([\w-]{1,64})(?!\S)")


def text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    return value if type(value) is str else ""


def name(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    return value[:LONGEST_NAME] if type(value) is str else ""


def table(fields: dict[str, Any], key: str) -> dict[str, Any]:
    value = fields.get(key)
    return value if type(value) is dict else {}


def tables(fields: dict[str, Any], key: str) -> list[dict[str, Any]]:
    value = fields.get(key)
    return [item for item in value if type(item) is dict] if type(value) is list else []


def count(fields: dict[str, Any], key: str) -> int:
    value = fields.get(key)
    return value if type(value) is int and 0 <= value < 2**40 else 0


def amount(fields: dict[str, Any], key: str) -> float:
    value = fields.get(key)
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e9 else 0


def required_name(fields: dict[str, Any], key: str) -> str:
    if not 0 < len(value := text(fields, key)) <= LONGEST_NAME:
        raise BadInputError(f"`{key}` must be a string of 1 to {LONGEST_NAME} characters.")
    return value


def required_table(fields: dict[str, Any], key: str) -> dict[str, Any]:
    if type(fields.get(key)) is not dict:
        raise BadInputError(f"`{key}` must be an object.")
    return table(fields, key)


def folder(fields: dict[str, Any], key: str) -> str:
    value = text(fields, key)
    return _folder(value) if 0 < len(value) <= 2 * LONGEST_PATH else ""


@lru_cache(maxsize=64)  # every event of a session names the same ones
def _folder(path: str) -> str:
    value = as_posix(path)
    usable = value.startswith("/") and len(value) <= LONGEST_PATH and "\0" not in value
    return posixpath.normpath(value) if usable else ""


def absolute(path: str, cwd: str) -> str:
    path = as_posix(path[:LONGEST_PATH].replace("\0", ""), cwd)
    return posixpath.normpath(posixpath.join(cwd, posixpath.expanduser(path) if path[:2] == "~/" else path))


def timestamp(fields: dict[str, Any]) -> float | None:
    """ISO 8601, or Unix time in seconds or milliseconds."""
    value = fields.get("timestamp")
    try:
        if isinstance(value, str):
            value = datetime.fromisoformat(value).timestamp()
    except (ValueError, OverflowError):
        return None
    if not isinstance(value, int | float) or not 0 < value < 1e13:
        return None
    return value / 1000 if value > 1e10 else float(value)


def skill_named(word: str, sign: str = "") -> str:
    """The skill that `word` names after `sign`, as in `/plugin:name arguments`, without its plugin."""
    found = _SKILL.match(word, len(sign)) if word.startswith(sign) else None
    return found[1] if found else ""


def content_text(content: object) -> str:
    """A string, or the text of a list of content blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, (text(block, "text") for block in content if type(block) is dict)))
    return content if isinstance(content, str) else ""


def asks_permission(payload: dict[str, Any]) -> bool:
    """Whether this is a request for permission that says which call it is for."""
    if payload.get("hook_event_name") != "PermissionRequest":
        return False
    return bool(name(payload, "tool_name")) and isinstance(payload.get("tool_input"), dict)


def questions(arguments: dict[str, Any]) -> str:
    """What a tool for asking the person asks. The clients all give it the same shape."""
    return " ".join(text(each, "question") for each in tables(arguments, "questions")).strip()
