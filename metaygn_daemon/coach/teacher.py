"""Hints that name the kind of mistake and what to examine. Their text is in config/critiques/."""

import re
from functools import cache

import msgspec
from msgspec import Struct

from metaygn_daemon.model.checks import Check, CheckKind, Failure
from metaygn_daemon.model.episodes import CritiqueStyle
from metaygn_daemon.model.events import ToolKind
from metaygn_daemon.model.resources import bundled
from metaygn_daemon.model.text import quote

_READ_AT_MOST = 400  # characters of an error, which bounds what a pattern can cost


class Hint(Struct, frozen=True):
    error_class: str
    text: str
    certain: bool = False


class ErrorClass(Struct, frozen=True, forbid_unknown_fields=True):
    """The fields are explained at the top of the first file in config/critiques/."""

    samples: tuple[str, ...]
    direct: tuple[str, ...]
    socratic: tuple[str, ...]
    pattern: str
    certain: bool = False
    kinds: tuple[CheckKind, ...] = tuple(CheckKind)
    refines: str = ""


class ToolFault(Struct, frozen=True, forbid_unknown_fields=True):
    text: str
    samples: tuple[str, ...]
    pattern: str
    tools: tuple[ToolKind, ...] = tuple(ToolKind)


def hint(check: Check, failure: Failure, angle: int, style: CritiqueStyle) -> Hint:
    """`angle` counts up from 0 as the failure returns, and wraps."""
    error = ": ".join(filter(None, (failure.error, failure.message)))
    for key, found in error_classes().items():
        if check.kind in found.kinds and _fits(found, error):
            angles = found.direct if style is CritiqueStyle.DIRECT else found.socratic
            return Hint(key, angles[angle % len(angles)], found.certain)
    return Hint("", _where_to_start(failure))


def tool_hint(tool: ToolKind, error: str) -> str:
    """For several calls in a row that failed in the same way. Empty for an error of no known class."""
    for fault in tool_faults().values():
        if tool in fault.tools and _matches(fault.pattern, error):
            return fault.text
    return ""


def _fits(found: ErrorClass, error: str) -> bool:
    if found.refines and not _fits(error_classes()[found.refines], error):
        return False
    return _matches(found.pattern, error)


def _where_to_start(failure: Failure) -> str:
    if failure.files:
        return f"Start at {quote(failure.files[-1])}, the innermost of the project's files that it names."
    return "It names none of the project's files, so look for the first error in the full output."


@cache
def error_classes() -> dict[str, ErrorClass]:
    """In order of precedence."""
    files = sorted(bundled("config", "critiques").glob("[0-9]*.toml"))
    return msgspec.toml.decode(b"\n".join(file.read_bytes() for file in files), type=dict[str, ErrorClass])


@cache
def tool_faults() -> dict[str, ToolFault]:
    """In order of precedence."""
    file = bundled("config", "critiques", "tools.toml")
    return msgspec.toml.decode(file.read_bytes(), type=dict[str, ToolFault])


def _matches(pattern: str, error: str) -> bool:
    return bool(_compiled(pattern).search(error[:_READ_AT_MOST]))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace("\n", ""))
