from typing import Annotated

from msgspec import Meta

from metaygn_daemon.model.settings.section import Section

MEGABYTE = 1_000_000
Megabytes = Annotated[float, Meta(gt=0, le=1e9)]
# A file is held in memory while it is saved, and SQLite takes no value over 1 GB.
FileMegabytes = Annotated[float, Meta(gt=0, le=900)]


class SnapshotSettings(Section, frozen=True):
    enabled: bool = True
    max_file_mb: FileMegabytes = 50
    max_ignored_file_mb: FileMegabytes = 10
    max_snapshot_mb: Megabytes = 500
    max_files: Annotated[int, Meta(ge=1)] = 200_000
    max_store_mb: Megabytes = 2000
    retention_days: Annotated[int, Meta(ge=1, le=36500)] = 14
