"""Typed settings. config/defaults.toml explains each one, and a test keeps the two in step."""

from typing import Annotated, Literal

from msgspec import Meta

from metaygn_daemon.model.settings.guard import GuardSettings
from metaygn_daemon.model.settings.memory import MemorySettings
from metaygn_daemon.model.settings.proxy import ProxySettings
from metaygn_daemon.model.settings.section import Section
from metaygn_daemon.model.settings.snapshots import SnapshotSettings
from metaygn_daemon.model.verdicts import InterventionKind

NotNegative = Annotated[float, Meta(ge=0)]


class DaemonSettings(Section, frozen=True):
    port: Annotated[int, Meta(ge=1, le=65535)] = 28946
    fail_closed: bool = False


class JournalSettings(Section, frozen=True):
    retention_days: Annotated[int, Meta(ge=0)] = 90


class CoachSettings(Section, frozen=True):
    enabled: bool = True
    first_failure: Literal["facts", "always"] = "facts"
    mute: tuple[InterventionKind, ...] = ()
    hints: bool = True
    stop_gate: bool = True


class BudgetSettings(Section, frozen=True):
    tokens: Annotated[int, Meta(ge=0)] = 0
    minutes: NotNegative = 0
    cost_usd: NotNegative = 0
    input_usd_per_million: NotNegative = 5
    output_usd_per_million: NotNegative = 25
    cache_read_factor: NotNegative = 0.05
    cache_write_factor: NotNegative = 1.25
    cache_write_hour_factor: NotNegative = 2


class FatigueSettings(Section, frozen=True):
    enabled: bool = True


class LearningSettings(Section, frozen=True):
    evolve: bool = True
    withhold_share: Annotated[float, Meta(ge=0, le=0.5)] = 0


class TeacherSettings(Section, frozen=True):
    enabled: bool = False
    api: Literal["anthropic", "openai"] = "anthropic"
    base_url: Annotated[str, Meta(pattern=r"^(https?://\S+)?$")] = ""
    model: str = ""
    api_key_variable: str = "METAYGN_TEACHER_KEY"
    wait_seconds: Annotated[float, Meta(gt=0, le=8)] = 4
    max_output_tokens: Annotated[int, Meta(ge=100)] = 2000
    max_cost_usd: NotNegative = 0.10
    input_usd_per_million: NotNegative = 1
    output_usd_per_million: NotNegative = 5
    withhold_error: bool = False

    def __post_init__(self) -> None:
        if self.enabled and not (self.base_url and self.model):
            raise ValueError("set `base_url` and `model`, or turn `enabled` off")


class TrajectorySettings(Section, frozen=True):
    folder: str = ""
    exclude_projects: tuple[str, ...] = ()


class TeamSettings(Section, frozen=True):
    sync_seconds: NotNegative = 60


class Settings(Section, frozen=True):
    daemon: DaemonSettings = DaemonSettings()
    journal: JournalSettings = JournalSettings()
    guard: GuardSettings = GuardSettings()
    snapshots: SnapshotSettings = SnapshotSettings()
    coach: CoachSettings = CoachSettings()
    budget: BudgetSettings = BudgetSettings()
    fatigue: FatigueSettings = FatigueSettings()
    trajectories: TrajectorySettings = TrajectorySettings()
    memory: MemorySettings = MemorySettings()
    proxy: ProxySettings = ProxySettings()
    learning: LearningSettings = LearningSettings()
    teacher: TeacherSettings = TeacherSettings()
    team: TeamSettings = TeamSettings()
