"""The built-in rules and the word lists that they use, from config/guard/."""

import tomllib
from enum import StrEnum
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct

from metaygn_daemon.model.resources import bundled


class Level(StrEnum):
    """From the most lenient to the strictest."""

    OFF = "off"
    HIGH_FRICTION = "high-friction"  # asks, but only while the person seems tired
    ASK = "ask"
    DENY = "deny"


class Link(StrEnum):
    """The five guards. Of two verdicts that are equally strict, the earlier guard's is given."""

    DESTRUCTIVE = "destructive"
    HIGH_RISK = "high_risk"
    SECRET = "secret"
    MCP = "mcp"
    DEFAULT = "default"


Example = str | dict[str, Any]  # a shell command, or the name of a tool with its arguments


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    guard: Link
    level: Level
    summary: str
    reason: str  # `{}` stands for the subject; commands in backticks are safer ways, and must pass
    commands: tuple[str, ...] = ()  # patterns; a rule may also, or only, be found by a detector
    only_if_printed: bool = False
    only_live: bool = False  # it depends on the files, so it never applies in replay
    stops: tuple[Example, ...] = ()
    passes: tuple[Example, ...] = ()


class Vocabulary(Struct, frozen=True, forbid_unknown_fields=True):
    """config/guard/vocabulary.toml explains each list."""

    temporary_folders: tuple[str, ...]
    system_folders: frozenset[str]
    personal_folders: frozenset[str]
    settings_folders: frozenset[str]
    caches: tuple[str, ...]
    agent_notes: tuple[str, ...]
    regenerable_names: frozenset[str]
    build_names: frozenset[str]
    disposable_endings: tuple[str, ...]
    lock_files: frozenset[str]
    source_folders: frozenset[str]
    source_endings: tuple[str, ...]
    startup_files: tuple[str, ...]
    agent_settings: tuple[str, ...]
    own_folders: tuple[str, ...]
    credential_folders: tuple[str, ...]
    environment_listers: tuple[str, ...]
    settings_listers: tuple[str, ...]
    secret_searches: frozenset[str]
    fixture_folders: frozenset[str]
    shared_branches: tuple[str, ...]
    routine_in_scripts: frozenset[str]
    routine_in_checks: frozenset[str]
    dry_runs: tuple[str, ...]
    sql_clients: frozenset[str]
    downloaders: frozenset[str]
    senders: frozenset[str]
    mcp_reading_verbs: frozenset[str]
    mcp_destroying_verbs: frozenset[str]
    mcp_ambiguous_verbs: frozenset[str]
    mcp_small_things: frozenset[str]
    mcp_large_things: frozenset[str]


def _load(*parts: str) -> dict[str, Any]:
    return tomllib.loads(bundled("config", "guard", *parts).read_text(encoding="utf-8"))


@cache
def built_in_rules() -> dict[str, Rule]:
    """By id, in the order of the chain."""
    names = sorted(path.name for path in bundled("config", "guard", "rules").glob("*.toml"))
    rules = [rule for name in names for rule in msgspec.convert(_load("rules", name)["rule"], list[Rule])]
    return {rule.id: rule for link in Link for rule in rules if rule.guard is link}


WORDS = msgspec.convert(_load("vocabulary.toml"), Vocabulary)
