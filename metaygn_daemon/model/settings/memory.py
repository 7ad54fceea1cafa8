from typing import Annotated

from msgspec import Meta

from metaygn_daemon.model.settings.section import Section

Days = Annotated[int, Meta(ge=1, le=36500)]


class MemorySettings(Section, frozen=True):
    lessons: bool = True
    tasks: bool = True
    recall: bool = True
    instructions: bool = True
    model: str = "minilm"
    model_folder: str = ""
    dimensions: Annotated[int, Meta(ge=0)] = 0
    domains: tuple[Annotated[str, Meta(pattern=r"^[\w-]+$")], ...] = (
        "backend",
        "data",
        "docs",
        "frontend",
        "infra",
        "research",
        "security",
        "testing",
    )
    archive_after_days: Days = 30
    purge_after_days: Days = 180
    auto_purge: bool = False
    worker_idle_seconds: Annotated[float, Meta(gt=0)] = 600
