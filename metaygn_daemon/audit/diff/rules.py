"""The rules and patterns in config/audit/. The top of each file explains its fields."""

import re
from functools import cache
from typing import Literal

import msgspec
from msgspec import Struct

from metaygn_daemon.audit.verbose_regex import verbose_regex
from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.model.findings import FindingKind, Reach
from metaygn_daemon.model.resources import bundled

regex = cache(verbose_regex)


class Rule(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    id: str
    kind: FindingKind
    pattern: str
    checks: tuple[CheckKind, ...] = ()
    reach: Reach = Reach.NOTHING
    finds: tuple[str, ...]
    spares: tuple[str, ...]

    def search(self, text: str) -> re.Match[str] | None:
        return regex(self.pattern).search(text)


class Marker(Rule, frozen=True, kw_only=True):
    where: Literal["comment", "code", "text"]
    hint: str
    in_tests: bool = True


class Setting(Rule, frozen=True, kw_only=True):
    files: str
    under: str = ""
    when: Literal["added", "removed", "lowered", "raised"] = "added"


class Pattern(Struct, frozen=True, forbid_unknown_fields=True):
    pattern: str
    matches: tuple[str, ...]
    spares: tuple[str, ...]


class Wording(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    kinds: tuple[FindingKind, ...]
    terms: str = ""
    verbs: str = ""
    nouns: str = ""
    says: tuple[str, ...]
    spares: tuple[str, ...]


@cache
def wordings() -> list[Wording]:
    return msgspec.toml.decode(_file("wordings"), type=dict[str, list[Wording]])["wording"]


@cache
def wording(kind: FindingKind) -> re.Pattern[str]:
    """How people speak of a kind of finding: by a term, or by a verb and a noun in one clause."""
    entry = next(entry for entry in wordings() if kind in entry.kinds)
    patterns = []
    if entry.terms:
        patterns.append(rf"(?<![a-z])(?:{entry.terms})")
    if entry.verbs:
        verb, noun = rf"\b(?:{entry.verbs})", rf"(?<![a-z])(?:{entry.nouns})(?![a-z])"
        between = r"(?:(?! (?:and|so|then|but|et)\b)[^.;,\n]|\.\w){0,80}?"
        patterns += [verb + between + noun, noun + between + verb]
    return regex("|".join(patterns))


@cache
def markers() -> list[Marker]:
    return msgspec.toml.decode(_file("markers"), type=dict[str, list[Marker]])["rule"]


@cache
def settings() -> list[Setting]:
    return msgspec.toml.decode(_file("settings"), type=dict[str, list[Setting]])["rule"]


@cache
def commands() -> list[Rule]:
    return msgspec.toml.decode(_file("commands"), type=dict[str, list[Rule]])["rule"]


@cache
def idioms() -> dict[str, Pattern]:
    return msgspec.toml.decode(_file("idioms"), type=dict[str, Pattern])


@cache
def idiom(name: str) -> re.Pattern[str]:
    """How test frameworks spell one thing, such as a skip."""
    return regex(idioms()[name].pattern)


def _file(name: str) -> bytes:
    return bundled("config", "audit", f"{name}.toml").read_bytes()
