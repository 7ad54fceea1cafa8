from typing import Annotated

from msgspec import Meta

from metaygn_daemon.model.settings.checks import CheckSettings
from metaygn_daemon.model.settings.section import Section
from metaygn_daemon.model.verdicts import Permission

# Anyone can commit rules to a repository, so their number and size are bounded.
Patterns = Annotated[tuple[Annotated[str, Meta(pattern=r"\S", max_length=200)], ...], Meta(max_length=50)]


class CustomRule(Section, frozen=True):
    id: Annotated[str, Meta(pattern=r"^[A-Za-z0-9][\w.-]{0,63}\Z")]
    reason: Annotated[str, Meta(min_length=1, max_length=400)]
    verdict: Permission = Permission.ASK
    commands: Patterns = ()
    edits: Patterns = ()
    reads: Patterns = ()
    tools: Patterns = ()

    def __post_init__(self) -> None:
        if not (self.commands or self.edits or self.reads or self.tools):
            raise ValueError(f"Rule {self.id} matches nothing: give it commands, edits, reads or tools")


class Tightening(Section, frozen=True):
    """What a repository may set too."""

    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    rules: Annotated[tuple[CustomRule, ...], Meta(max_length=100)] = ()


class GuardSettings(Tightening, frozen=True, kw_only=True):
    enabled: bool = True
    off: tuple[str, ...] = ()
    workspaces: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not all(folder.startswith(("/", "~/")) for folder in self.workspaces):
            raise ValueError("Each of `workspaces` must start with / or ~/")


class ProjectSettings(Section, frozen=True):
    """A repository's .metaygn.toml."""

    guard: Tightening = Tightening()
    checks: CheckSettings = CheckSettings()
